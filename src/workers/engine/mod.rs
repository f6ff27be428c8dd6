//! The worker that holds the logs. To cancel a load, the page ends it and starts another.

mod load;
mod meter;
mod pool;
mod text;
mod warm_up;

use std::{cell::RefCell, collections::VecDeque, rc::Rc};

use futures_util::lock::Mutex;

use super::{
    protocol::{NamedFile, Numbered, ToEngine},
    reply, serve,
};
use crate::{
    api::{Answer, Export, Extract, FolderStep, Request, Route, Trouble},
    engine::Engine,
    folder::{self, Zipped},
    logs::Logs,
};
use meter::Meter;
use pool::Pool;
use text::Text;

struct Host {
    pool: Pool,
    /// Locked for the whole of a load.
    engine: Mutex<Option<Engine>>,
    unchecked: RefCell<VecDeque<(usize, Rc<Text>)>>,
    /// Locked while checksums are being verified.
    checking: Mutex<()>,
    zipped: RefCell<Option<Zipped>>,
}

/// Starts answering the page's messages.
pub fn run() {
    let (engine, unchecked, checking, zipped) = Default::default();
    let host = Rc::new(Host { pool: Pool::connect(), engine, unchecked, checking, zipped });
    serve(move |Numbered { id, message }| {
        let host = host.clone();
        wasm_bindgen_futures::spawn_local(async move { host.handle(id, message).await });
    });
}

impl Host {
    async fn handle(&self, id: u32, message: ToEngine) {
        match message {
            ToEngine::Open(files) => reply(id, &self.open(files).await),
            ToEngine::WarmUp => {
                load::read(&mut Logs::checking_later(), &self.pool, warm_up::file().into_iter().collect(), |_, _| ())
                    .await;
                reply(id, &Ok(()));
            }
            ToEngine::Check => reply(id, &self.check().await),
            ToEngine::Zip { route, drawn } => reply(id, &self.with(|engine| self.zip(engine, &route, drawn)).await),
            ToEngine::Ask(request) => {
                // The summary lists every problem, wrong checksums among them.
                if matches!(request, Request::Extract(Extract { export: Export::Summary, .. })) {
                    let _ = self.check().await;
                }
                reply(id, &self.with(|engine| engine.answer(request)).await);
            }
        }
    }

    async fn with<T>(&self, ask: impl FnOnce(&mut Engine) -> Answer<T>) -> Answer<T> {
        self.engine.lock().await.as_mut().map_or_else(|| Err(Trouble::Other("No log is open.".into())), ask)
    }

    async fn open(&self, files: Vec<NamedFile>) -> Answer<()> {
        let mut engine = self.engine.lock().await;
        let mut logs = engine.take().map_or_else(Logs::checking_later, Engine::into_logs);
        let mut meter = Meter::new(files.iter().map(|file| file.blob.size() as u64).sum());
        let unchecked = load::read(&mut logs, &self.pool, files, |bytes, parser| meter.advance(bytes, parser)).await;
        self.unchecked.borrow_mut().extend(unchecked);
        let concluded = logs.conclude();
        *engine = Some(Engine::new(logs));
        Ok(concluded?)
    }

    async fn check(&self) -> Answer<()> {
        let _alone = self.checking.lock().await;
        let next = || self.unchecked.borrow_mut().pop_front();
        while let Some((input, text)) = next() {
            let pass = load::check(input, &text, &self.pool).await;
            if let Some(engine) = &mut *self.engine.lock().await {
                engine.checked(input, pass);
            }
        }
        Ok(())
    }

    fn zip(&self, engine: &Engine, route: &Route, drawn: Option<String>) -> Answer<FolderStep> {
        let under_way = self.zipped.take().filter(|_| drawn.is_some());
        let zipped =
            under_way.map_or_else(|| Zipped::begin(engine, route, folder::year_of(js_sys::Date::now() / 1e3)), Ok)?;
        let (step, zipped) = zipped.step(engine, &drawn.unwrap_or_default())?;
        self.zipped.replace(zipped);
        Ok(step)
    }
}
