//! Which files are open, and what a load that fails or is cancelled goes back to.

mod follow;
mod questions;
mod worker;

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use gloo::timers::callback::Timeout;
use js_sys::Date;
use wasm_bindgen_futures::spawn_local;
use yew::Callback;

use super::{browser, followed::Mirror, hosted, site, worker_link::Urgency};
use crate::{
    api::{Answer, Route},
    workers::protocol::{NamedFile, Progress, ToEngine},
};
use worker::Engine;

#[derive(Clone, PartialEq)]
pub enum Phase {
    Empty,
    Downloading(Progress),
    Loading(Progress),
    /// A job that is followed has written no log yet.
    Waiting,
    Ready {
        /// Counts the loads, so that every view asks again after one.
        load: u32,
        /// Why the files that were to replace these logs did not open.
        refusal: Option<String>,
        following: Option<Following>,
    },
    Refused(String),
    /// With the likely cause.
    Crashed(&'static str),
}

#[derive(Clone, Copy, Default, PartialEq)]
pub struct Following {
    /// Views ask again after each, and keep their place.
    pub updates: u32,
    pub has_stopped: bool,
}

/// Each with the set that it belongs to.
type Files = Vec<(usize, NamedFile)>;

#[derive(Clone)]
pub struct Session(Rc<State>);

/// The engine of the open logs, while others load in their place. Its files may have changed on disk by now, so
/// reading them again is no way back.
struct Standby {
    engine: Rc<Engine>,
    route: Route,
}

#[derive(Default)]
struct State {
    engine: RefCell<Option<Rc<Engine>>>,
    standby: RefCell<Option<Standby>>,
    /// What the last load that succeeded left open. Cancelling or failing goes back to it.
    open: RefCell<Files>,
    /// What the worker holds, or is loading. Empty for a fresh worker.
    held: RefCell<Files>,
    is_loading: Cell<bool>,
    is_warm: Cell<bool>,
    loads: Cell<u32>,
    /// Counts the workers, so that what was begun for one does not reach the next.
    restarts: Cell<u32>,
    /// The last load whose engine has them.
    operators_sent: Cell<Option<u32>>,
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
        if let Some(own) = site::own_logs() {
            session.open(vec![own]);
        } else if hosted::are_named() {
            session.open_hosted();
        } else if let Some(mirror) = Mirror::of_address() {
            spawn_local(session.clone().follow(mirror));
        }
        session
    }

    /// The user is choosing or dragging files, which leaves time to fetch the readers and have their code optimised.
    pub fn expect_files(&self) {
        if self.0.loads.get() == 0 && !self.0.is_warm.replace(true) {
            self.send(ToEngine::WarmUp, Urgency::Background, |_: Answer<()>| ());
        }
    }

    /// With no worker.
    pub fn idle(set_phase: Callback<Phase>) -> Self {
        Self(Rc::new(State { set_phase, ..State::default() }))
    }

    /// What is open stays so until these have opened.
    pub fn open(&self, files: Vec<NamedFile>) {
        if !self.0.held.borrow().is_empty() {
            if !self.0.is_loading.get() {
                let engine = self.0.engine.borrow_mut().take_if(|engine| engine.is_alive());
                self.0.standby.replace(engine.map(|engine| Standby { engine, route: browser::route() }));
            }
            self.restart();
        }
        self.add(files);
    }

    fn open_hosted(&self) {
        let (session, started, worker) = (self.clone(), Date::now(), self.0.restarts.get());
        spawn_local(async move {
            let state = &session.0;
            let is_wanted = || state.restarts.get() == worker && state.held.borrow().is_empty();
            let report = |bytes, total| {
                let progress = Progress { bytes, total, seconds: (Date::now() - started) / 1e3, ..Progress::default() };
                is_wanted().then(|| state.set_phase.emit(Phase::Downloading(progress))).is_some()
            };
            report(0, 0);
            match hosted::download(report).await {
                _ if !is_wanted() => {}
                Ok(files) => session.open(files),
                Err(why) => state.set_phase.emit(Phase::Refused(why)),
            }
        });
    }

    pub fn add(&self, files: Vec<NamedFile>) {
        self.load(files.into_iter().map(|file| (0, file)).collect(), None);
    }

    /// Adds files that are another run, whatever they hold.
    pub fn add_for_comparison(&self, files: Vec<NamedFile>) {
        let set = self.0.held.borrow().iter().map(|(set, _)| set + 1).max().unwrap_or(0);
        self.load(files.into_iter().map(|file| (set, file)).collect(), None);
    }

    /// `refusal` is shown above the logs once they are open.
    fn load(&self, mut files: Files, refusal: Option<String>) {
        if self.0.is_loading.get() {
            files.splice(..0, self.restart());
        }
        self.0.held.borrow_mut().extend(files.iter().cloned());
        self.0.is_loading.set(true);
        self.0.set_phase.emit(Phase::Loading(Progress::default()));
        let session = self.clone();
        self.send(ToEngine::Open(files), Urgency::Awaited, move |opened: Answer<()>| match opened {
            Ok(()) => {
                session.0.standby.take();
                session.show_held(refusal);
            }
            Err(why) => session.go_back(Some(why.to_string())),
        });
    }

    fn show_held(&self, refusal: Option<String>) {
        let state = &self.0;
        site::keep();
        state.is_loading.set(false);
        state.loads.set(state.loads.get() + 1);
        state.open.replace(state.held.borrow().clone());
        state.set_phase.emit(Phase::Ready { load: state.loads.get(), refusal, following: None });
    }

    /// Gives up the load, for what was open before it.
    fn go_back(&self, refusal: Option<String>) {
        let earlier = self.0.open.take();
        if let Some(Standby { engine, route }) = self.0.standby.take() {
            self.0.engine.replace(Some(engine));
            self.0.held.replace(earlier);
            browser::go_to(&route.to_string());
            return self.show_held(refusal);
        }
        self.restart();
        if earlier.is_empty() {
            self.0.set_phase.emit(refusal.map_or(Phase::Empty, Phase::Refused));
        } else {
            self.load(earlier, refusal);
        }
    }

    pub fn cancel(&self) {
        self.go_back(None);
    }

    pub fn close(&self) {
        self.0.standby.take();
        self.0.open.take();
        self.go_back(None);
        browser::go_to("#/");
    }

    /// After a crash.
    pub fn retry(&self) {
        self.load(self.restart(), None);
    }
}
