//! The worker that holds the logs. To cancel a load, the page ends it and starts another.

mod load;
mod meter;
mod pool;
mod remote;
mod text;
mod warm_up;

use std::{
    cell::{Cell, RefCell},
    collections::VecDeque,
    rc::Rc,
    sync::Arc,
};

use futures_util::{future::OptionFuture, lock::Mutex};
use js_sys::{Date, Promise};
use wasm_bindgen_futures::{JsFuture, spawn_local};

use super::{
    protocol::{NamedFile, Numbered, Texts, ToEngine},
    reply, scope, serve,
};
use crate::{
    analysis::logs::search,
    api::{Answer, AnswerError, Export, Extract, FolderStep, Request, Route, Search},
    engine::Engine,
    export::snapshot::Snapshot,
    logs::Logs,
    model::Problems,
    tlparse::{self, Zipped},
};
use meter::Meter;
use pool::Pool;
use text::Text;

pub struct Host {
    pool: Pool,
    /// Locked for the whole of a load.
    engine: Mutex<Option<Engine>>,
    /// Each with the number of its input.
    texts: RefCell<Vec<(usize, Arc<Text>)>>,
    unchecked: RefCell<VecDeque<(usize, Arc<Text>)>>,
    /// The address of the command's logs, and those inputs that it is yet to verify.
    unchecked_there: Cell<Option<(String, Vec<usize>)>>,
    /// Locked while the logs of a running job are read beside the open ones.
    following: Mutex<()>,
    /// Locked while checksums are being verified.
    checking: Mutex<()>,
    /// When the last question was answered.
    last_asked: Cell<f64>,
    zipped: RefCell<Option<Zipped>>,
}

/// Starts answering the page's messages.
pub fn run() {
    let host = Rc::new(Host {
        pool: Pool::connect(),
        engine: Mutex::default(),
        texts: RefCell::default(),
        unchecked: RefCell::default(),
        unchecked_there: Cell::default(),
        following: Mutex::default(),
        checking: Mutex::default(),
        last_asked: Cell::default(),
        zipped: RefCell::default(),
    });
    serve(move |Numbered { id, message }| {
        let host = host.clone();
        spawn_local(async move { host.handle(id, message).await });
    });
}

impl Host {
    async fn handle(&self, id: u32, message: ToEngine) {
        // The summary lists every problem, wrong checksums among them.
        if matches!(message, ToEngine::Check | ToEngine::Ask(Request::Extract(Extract { export: Export::Summary, .. })))
        {
            self.check().await;
        }
        if let ToEngine::Ask(Request::Search(Search { from, .. })) = &message {
            let text = self.texts.borrow().iter().find(|(input, _)| *input == from.input).map(|(_, text)| text.clone());
            OptionFuture::from(text.as_ref().map(|text| text.read_ahead(from.offset, search::STEP_BYTES))).await;
        }
        match message {
            ToEngine::Open(files) => reply(id, &self.open(files).await),
            ToEngine::Follow(files) => reply(id, &self.follow(files).await),
            ToEngine::WarmUp => {
                warm_up::run(&self.pool).await;
                reply(id, &Ok(()));
            }
            ToEngine::Check => reply(id, &Ok(())),
            ToEngine::OpenSnapshot(data) => reply(id, &Snapshot::open(&data).map_err(Into::into)),
            ToEngine::Zip { route, drawn } => self.with(id, |engine| reply(id, &self.zip(engine, &route, drawn))).await,
            ToEngine::Ask(request) => self.with(id, |engine| reply(id, &engine.answer(request))).await,
        }
    }

    /// Takes one step towards tlparse's folder. Without a page that was `drawn`, it begins anew.
    fn zip(&self, engine: &Engine, route: &Route, drawn: Option<String>) -> Answer<FolderStep> {
        let zipped = match self.zipped.take() {
            Some(under_way) if drawn.is_some() => under_way,
            _ => Zipped::begin(engine, route, tlparse::year_of(Date::now() / 1e3))?,
        };
        let (step, unfinished) = zipped.step(engine, &drawn.unwrap_or_default())?;
        self.zipped.replace(unfinished);
        Ok(step)
    }

    async fn with(&self, id: u32, answer: impl FnOnce(&mut Engine)) {
        match &mut *self.engine.lock().await {
            Some(engine) => answer(engine),
            None => reply(id, &Answer::<()>::Err(AnswerError::Other("No log is open.".into()))),
        }
        self.last_asked.set(Date::now());
    }

    /// Waits until the page has had time to draw its last answer.
    async fn lull(&self) {
        const MS: i32 = 250;
        while Date::now() - self.last_asked.get() < f64::from(MS) {
            sleep(MS / 2).await;
        }
    }

    async fn open(&self, files: Vec<(usize, NamedFile)>) -> Answer<()> {
        let _after_any_update = self.following.lock().await;
        let mut engine = self.engine.lock().await;
        let mut logs = engine.take().map_or_else(Logs::checking_later, Engine::into_logs);
        let mut meter = Meter::new(files.iter().map(|(_, file)| file.blob.size() as u64).sum());
        for set in files.chunk_by(|a, b| a.0 == b.0) {
            logs.enter_set(set[0].0);
            let (first, files) = (logs.inputs.len(), set.iter().map(|(_, file)| file.clone()).collect());
            let texts =
                load::read(&mut logs, &self.pool, files, |bytes, reader, text| meter.advance(bytes, reader, text))
                    .await;
            self.keep(texts, &logs);
            for (_, file) in set {
                let Some(Texts::Served(url)) = &file.texts else { continue };
                let served = (first..logs.inputs.len()).filter(|&input| logs.inputs[input].digested.is_some());
                let inputs = served.filter(|&input| logs.inputs[input].can_be_checked());
                self.unchecked_there.set(Some((url.clone(), inputs.collect())));
            }
        }
        let concluded = logs.conclude();
        *engine = Some(Engine::new(logs));
        concluded.map_err(|error| AnswerError::Other(error.to_string()))
    }

    async fn follow(&self, files: Vec<NamedFile>) -> Answer<()> {
        let _alone = self.following.lock().await;
        let mut logs = Logs::checking_later();
        logs.is_live = true;
        let texts = load::read(&mut logs, &self.pool, files, |_, _, _| ()).await;
        logs.conclude().map_err(|error| AnswerError::Other(error.to_string()))?;
        // A check that is under way is of the earlier logs.
        self.unchecked.take();
        let _checked = self.checking.lock().await;
        self.texts.take();
        self.keep(texts, &logs);
        *self.engine.lock().await = Some(Engine::new(logs));
        Ok(())
    }

    fn keep(&self, texts: Vec<(usize, Arc<Text>)>, logs: &Logs) {
        let unchecked = texts.iter().filter(|(input, _)| logs.inputs[*input].has_checksums);
        self.unchecked.borrow_mut().extend(unchecked.cloned());
        self.texts.borrow_mut().extend(texts);
    }

    async fn check(&self) {
        let _alone = self.checking.lock().await;
        let next = || self.unchecked.borrow_mut().pop_front();
        while let Some((input, text)) = next() {
            self.checked(input, load::check(&text, &self.pool, async || self.lull().await).await).await;
        }
        if let Some((url, inputs)) = self.unchecked_there.take().filter(|(_, inputs)| !inputs.is_empty()) {
            let mut passes = remote::check(&url).await.unwrap_or_default().into_iter();
            for input in inputs {
                self.checked(input, passes.next().flatten()).await;
            }
        }
    }

    async fn checked(&self, input: usize, pass: Option<Problems>) {
        if let Some(engine) = &mut *self.engine.lock().await {
            engine.checked(input, pass);
        }
    }
}

async fn sleep(ms: i32) {
    let timer =
        Promise::new(&mut |done, _| drop(scope().set_timeout_with_callback_and_timeout_and_arguments_0(&done, ms)));
    let _ = JsFuture::from(timer).await;
}
