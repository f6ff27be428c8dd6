//! Starts the engine's worker, and hears of its progress and its end.

use std::{cell::Cell, rc::Rc};

use gloo::{timers::callback::Timeout, utils::window};

use super::{Files, Phase, Session};
use crate::{
    api::Answer,
    components::{
        browser, site,
        worker_link::{Notice, Urgency, WorkerLink},
    },
    workers::protocol::ToEngine,
};

/// More than this only wait for the engine, which puts their scans together.
const MOST_READERS: usize = 8;
const DIED: &str =
    "The usual cause is that the tab ran out of memory. Opening fewer files, or unpacking them first, needs less.";
const MISSING: &str =
    "A part of the viewer could not be fetched. If the site was updated since this page was opened, reload it.";

/// A worker, with its helpers.
pub struct Engine {
    link: WorkerLink,
    number: u32,
    has_crashed: Cell<bool>,
}

impl Engine {
    pub fn is_alive(&self) -> bool {
        !self.has_crashed.get()
    }
}

/// Ending the worker is the one way to stop a parse at once, and to give its memory back.
impl Drop for Engine {
    fn drop(&mut self) {
        self.link.stop();
    }
}

impl Session {
    pub(super) fn send<T: serde::de::DeserializeOwned>(
        &self,
        message: ToEngine,
        urgency: Urgency,
        receive: impl FnOnce(Answer<T>) + 'static,
    ) {
        match self.engine() {
            Some(engine) => engine.link.send(message, urgency, receive),
            None => self.0.set_phase.emit(Phase::Crashed(DIED)),
        }
    }

    fn engine(&self) -> Option<Rc<Engine>> {
        self.0.engine.borrow().clone()
    }

    /// Starts a fresh engine. Returns what the last one held.
    pub(super) fn restart(&self) -> Files {
        let readers = (window().navigator().hardware_concurrency() as usize).clamp(1, MOST_READERS);
        let number = self.0.restarts.get() + 1;
        let state = Rc::downgrade(&self.0);
        let notify = move |notice| {
            if let Some(state) = state.upgrade() {
                Self(state).hear(number, notice);
            }
        };
        let link = WorkerLink::start("worker", readers, notify.into());
        let engine = Engine { link, number, has_crashed: Cell::new(false) };
        self.0.engine.replace(Some(Rc::new(engine)));
        self.0.is_loading.set(false);
        self.0.restarts.set(number);
        self.0.held.take()
    }

    fn hear(&self, from: u32, notice: Notice) {
        let state = &self.0;
        let Some(engine) = self.engine().filter(|engine| engine.number == from) else {
            if matches!(notice, Notice::Missing | Notice::Died) {
                state.standby.borrow_mut().take_if(|standby| standby.engine.number == from);
            }
            return;
        };
        match notice {
            Notice::Started if from == 1 => site::keep_soon(),
            Notice::Started => {}
            Notice::Progress(progress) => state.set_phase.emit(Phase::Loading(progress)),
            Notice::Missing => self.crash(&engine, MISSING),
            Notice::Died => self.crash(&engine, DIED),
            Notice::Busy(true) => {
                state.settle.take();
                browser::set_busy(true);
            }
            // Drawing an answer may ask the next question, and the view is busy until that one is answered too.
            Notice::Busy(false) => drop(state.settle.replace(Some(Timeout::new(0, || browser::set_busy(false))))),
        }
    }

    fn crash(&self, engine: &Engine, cause: &'static str) {
        engine.has_crashed.set(true);
        if self.0.standby.borrow().is_some() {
            self.go_back(Some(format!("The worker that reads the logs has stopped. {cause}")));
        } else {
            self.0.set_phase.emit(Phase::Crashed(cause));
        }
    }
}
