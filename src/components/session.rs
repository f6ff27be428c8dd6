//! Which files are open, and the worker that holds them.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use gloo::timers::callback::Timeout;
use yew::Callback;

use super::{
    browser,
    worker_link::{Notice, Urgency, WorkerLink},
};
use crate::{
    api::{Answer, Check, Question},
    workers::protocol::{NamedFile, Progress, ToEngine},
};

#[derive(Clone, PartialEq)]
pub enum Phase {
    Empty,
    Loading(Progress),
    /// Counts the loads, so that every view asks again after one.
    Ready(u32),
    Refused(String),
    Crashed,
}

#[derive(Clone)]
pub struct Session(Rc<State>);

struct State {
    engine: RefCell<Option<Rc<WorkerLink>>>,
    /// What the last finished load left open. Cancelling goes back to it.
    open: RefCell<Vec<NamedFile>>,
    /// What the worker holds, or is loading. Empty for a fresh worker.
    held: RefCell<Vec<NamedFile>>,
    is_loading: Cell<bool>,
    loads: Cell<u32>,
    settle: RefCell<Option<Timeout>>,
    set_phase: Callback<Phase>,
}

impl PartialEq for Session {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0)
    }
}

impl Session {
    /// Starts the worker at once, so that it is compiled by the time a file is dropped.
    pub fn new(set_phase: Callback<Phase>) -> Self {
        let session = Self::idle(set_phase);
        session.restart();
        session
    }

    /// With no worker.
    pub fn idle(set_phase: Callback<Phase>) -> Self {
        let (engine, open, held, is_loading, loads, settle) = Default::default();
        Self(Rc::new(State { engine, open, held, is_loading, loads, settle, set_phase }))
    }

    pub fn open(&self, files: Vec<NamedFile>) {
        if !self.0.held.borrow().is_empty() {
            self.restart();
        }
        self.add(files);
    }

    pub fn add(&self, mut files: Vec<NamedFile>) {
        if self.0.is_loading.get() {
            files.splice(..0, self.restart());
        }
        self.0.held.borrow_mut().extend(files.iter().cloned());
        self.0.is_loading.set(true);
        self.0.set_phase.emit(Phase::Loading(Progress::default()));
        let state = self.0.clone();
        self.send(ToEngine::Open(files), Urgency::Awaited, move |opened: Answer<()>| {
            state.is_loading.set(false);
            state.loads.set(state.loads.get() + 1);
            state.open.replace(if opened.is_ok() { state.held.borrow().clone() } else { Vec::new() });
            state
                .set_phase
                .emit(opened.map_or_else(|why| Phase::Refused(why.to_string()), |()| Phase::Ready(state.loads.get())));
        });
    }

    pub fn cancel(&self) {
        let earlier = self.0.open.take();
        self.restart();
        if earlier.is_empty() { self.0.set_phase.emit(Phase::Empty) } else { self.add(earlier) }
    }

    /// After a crash.
    pub fn retry(&self) {
        self.add(self.restart());
    }

    pub fn ask<Q: Question>(&self, question: Q, receive: impl FnOnce(Answer<Q::Answer>) + 'static) {
        self.send(ToEngine::Ask(question.into()), Urgency::Awaited, receive);
    }

    /// Has the checksums verified, in steps that questions can get in between. A new load ends it.
    pub fn check(&self, on_done: impl FnOnce() + 'static) {
        let session = self.clone();
        self.send(ToEngine::Ask(Check {}.into()), Urgency::Background, move |is_done| match is_done {
            Ok(true) => on_done(),
            Ok(false) => session.check(on_done),
            Err(_) => {}
        });
    }

    fn send<T: serde::de::DeserializeOwned>(
        &self,
        message: ToEngine,
        urgency: Urgency,
        receive: impl FnOnce(Answer<T>) + 'static,
    ) {
        let engine = self.0.engine.borrow().clone();
        match engine {
            Some(engine) => engine.send(message, urgency, receive),
            None => self.0.set_phase.emit(Phase::Crashed),
        }
    }

    /// Ending the worker is the one way to stop a parse at once, and to give its memory back. Returns what it held.
    fn restart(&self) -> Vec<NamedFile> {
        let state = Rc::downgrade(&self.0);
        let notify = move |notice| state.upgrade().into_iter().for_each(|state| state.hear(&notice));
        if let Some(old) = self.0.engine.replace(WorkerLink::start("worker", notify.into()).ok().map(Rc::new)) {
            old.stop();
        }
        self.0.is_loading.set(false);
        self.0.held.take()
    }
}

impl State {
    fn hear(&self, notice: &Notice) {
        match *notice {
            Notice::Progress(progress) => self.set_phase.emit(Phase::Loading(progress)),
            Notice::Died => self.set_phase.emit(Phase::Crashed),
            Notice::Busy(true) => {
                self.settle.take();
                browser::set_busy(true);
            }
            // Drawing an answer may ask the next question, and the view is busy until that one is answered too.
            Notice::Busy(false) => drop(self.settle.replace(Some(Timeout::new(0, || browser::set_busy(false))))),
        }
    }
}
