//! What the views ask of the engine.

use serde_bytes::ByteBuf;
use wasm_bindgen_futures::spawn_local;

use super::Session;
use crate::{
    api::{Answer, FolderStep, Inspect, Page, Question, Route, TakeOperators},
    components::{site, static_html, worker_link::Urgency},
    known_files::OPERATORS_FILE,
    workers::protocol::ToEngine,
};

impl Session {
    pub fn ask<Q: Question>(&self, question: Q, receive: impl FnOnce(Answer<Q::Answer>) + 'static) {
        self.send(ToEngine::Ask(question.into()), Urgency::Awaited, receive);
    }

    pub fn check(&self, on_done: impl FnOnce() + 'static) {
        self.send(ToEngine::Check, Urgency::Background, move |_: Answer<()>| on_done());
    }

    pub fn open_snapshot(&self, data: String, receive: impl FnOnce(Answer<Page>) + 'static) {
        self.send(ToEngine::OpenSnapshot(data), Urgency::Awaited, receive);
    }

    /// The table of operators is fetched for the first such question of each load.
    pub fn inspect(&self, question: Inspect, receive: impl FnOnce(Answer<Option<Page>>) + 'static) {
        let (session, load) = (self.clone(), self.0.loads.get());
        spawn_local(async move {
            if session.0.operators_sent.get() != Some(load)
                && let Some(packed) = site::bytes(OPERATORS_FILE).await
            {
                session.0.operators_sent.set(Some(load));
                session.ask(TakeOperators { packed: packed.to_vec().into() }, drop);
            }
            session.ask(question, receive);
        });
    }

    /// tlparse's folder. The engine writes its files, and has its pages drawn here.
    pub fn zip(&self, route: Route, drawn: Option<String>, receive: Box<dyn FnOnce(Answer<ByteBuf>)>) {
        let session = self.clone();
        self.send(ToEngine::Zip { route: route.clone(), drawn }, Urgency::Awaited, move |step| match step {
            Ok(FolderStep::Draw(page)) => {
                spawn_local(async move { session.zip(route, Some(static_html::render(page).await), receive) })
            }
            Ok(FolderStep::Done(zip)) => receive(Ok(zip)),
            Err(error) => receive(Err(error)),
        });
    }
}
