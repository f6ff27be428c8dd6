//! The page's end of a worker: sends messages, and hands each answer to whoever asked.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use futures_util::future::{OptionFuture, join};
use gloo::events::EventListener;
use serde::{Serialize, de::DeserializeOwned};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::{MessageChannel, MessageEvent, Worker};
use yew::Callback;

use super::launch::Program;
use crate::{
    api::{Answer, Trouble},
    workers::protocol::{FromWorker, Numbered, Progress},
};

pub enum Notice {
    Progress(Progress),
    /// Whether any answer is outstanding.
    Busy(bool),
    /// Its program could not be fetched.
    Missing,
    Died,
}

/// Whether the view waits for an answer.
#[derive(Clone, Copy, PartialEq)]
pub enum Urgency {
    Awaited,
    Background,
}

struct Asker {
    urgency: Urgency,
    receive: Box<dyn FnOnce(JsValue)>,
}

#[derive(Default)]
struct Mailbox {
    next_id: u32,
    waiting: BTreeMap<u32, Asker>,
    /// A worker loses what is sent before its module has loaded.
    unsent: Vec<JsValue>,
    has_started: bool,
    is_stopped: bool,
    /// The one that answers comes first, and then its helpers.
    workers: Vec<Worker>,
    listeners: Vec<EventListener>,
}

#[derive(Clone)]
pub struct WorkerLink {
    mailbox: Rc<RefCell<Mailbox>>,
    notify: Callback<Notice>,
}

impl WorkerLink {
    /// `name` is the worker's binary. It gets a channel to each of so many `readers`.
    pub fn start(name: &'static str, readers: usize, notify: Callback<Notice>) -> Self {
        let link = Self { mailbox: Rc::default(), notify };
        let starting = link.clone();
        spawn_local(async move {
            let reader = OptionFuture::from((readers > 0).then(|| Program::named("reader")));
            let trouble = match join(Program::named(name), reader).await {
                _ if starting.mailbox.borrow().is_stopped => return,
                (None, _) | (_, Some(None)) => Some(Notice::Missing),
                (Some(program), reader) => {
                    starting.launch(&program, vec![reader.flatten(); readers]).err().map(|_| Notice::Died)
                }
            };
            trouble.into_iter().for_each(|trouble| starting.notify.emit(trouble));
        });
        link
    }

    fn launch(&self, program: &Program, readers: Vec<Option<Program>>) -> Result<(), JsValue> {
        let channels = readers.iter().map(|_| MessageChannel::new()).collect::<Result<Vec<_>, _>>()?;
        let mut mailbox = self.mailbox.borrow_mut();
        let worker = program.start(&channels.iter().map(MessageChannel::port1).collect::<Vec<_>>())?;
        let link = self.clone();
        mailbox
            .listeners
            .push(EventListener::new(&worker, "message", move |event| link.receive(event.unchecked_ref())));
        mailbox.workers.push(worker);
        for (reader, channel) in readers.iter().flatten().zip(channels) {
            mailbox.workers.push(reader.start(&[channel.port2()])?);
        }
        for worker in mailbox.workers.clone() {
            let notify = self.notify.clone();
            mailbox.listeners.push(EventListener::new(&worker, "error", move |_| notify.emit(Notice::Died)));
        }
        Ok(())
    }

    fn receive(&self, event: &MessageEvent) {
        match serde_wasm_bindgen::from_value(event.data()) {
            Ok(FromWorker::Started) => {
                self.mailbox.borrow_mut().has_started = true;
                self.flush();
            }
            Ok(FromWorker::Progress(progress)) => self.notify.emit(Notice::Progress(progress)),
            Ok(FromWorker::Answer { id, answer }) => {
                let asker = self.mailbox.borrow_mut().waiting.remove(&id);
                asker.into_iter().for_each(|asker| (asker.receive)(answer.clone()));
                let is_busy = self.mailbox.borrow().waiting.values().any(|asker| asker.urgency == Urgency::Awaited);
                self.notify.emit(Notice::Busy(is_busy));
            }
            Err(_) => self.notify.emit(Notice::Died),
        }
    }

    pub fn send<T: DeserializeOwned>(
        &self,
        message: impl Serialize,
        urgency: Urgency,
        receive: impl FnOnce(Answer<T>) + 'static,
    ) {
        {
            let mut mailbox = self.mailbox.borrow_mut();
            mailbox.next_id += 1;
            let id = mailbox.next_id;
            let decode = |answer| {
                serde_wasm_bindgen::from_value(answer).unwrap_or_else(|error| Err(Trouble::Other(error.to_string())))
            };
            mailbox.waiting.insert(id, Asker { urgency, receive: Box::new(move |answer| receive(decode(answer))) });
            mailbox
                .unsent
                .push(serde_wasm_bindgen::to_value(&Numbered { id, message }).expect_throw("messages are plain data"));
        }
        if urgency == Urgency::Awaited {
            self.notify.emit(Notice::Busy(true));
        }
        self.flush();
    }

    pub fn stop(&self) {
        let stopped = self.mailbox.replace(Mailbox { is_stopped: true, ..Mailbox::default() });
        stopped.workers.iter().for_each(Worker::terminate);
    }

    fn flush(&self) {
        let is_refused = {
            let Mailbox { has_started: true, workers, unsent, .. } = &mut *self.mailbox.borrow_mut() else { return };
            unsent.drain(..).any(|message| workers[0].post_message(&message).is_err())
        };
        if is_refused {
            self.notify.emit(Notice::Died);
        }
    }
}
