//! The page's end of a worker: sends messages, and hands each answer to whoever asked.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use gloo::events::EventListener;
use serde::{Serialize, de::DeserializeOwned};
use wasm_bindgen::prelude::*;
use web_sys::{MessageEvent, Worker};
use yew::Callback;

use crate::{
    api::{Answer, Trouble},
    workers::protocol::{FromWorker, Numbered, Progress},
};

pub enum Notice {
    Progress(Progress),
    /// Whether any answer is outstanding.
    Busy(bool),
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
}

pub struct WorkerLink {
    worker: Worker,
    mailbox: Rc<RefCell<Mailbox>>,
    notify: Callback<Notice>,
    _listeners: [EventListener; 2],
}

impl WorkerLink {
    /// `name` is the worker's binary.
    pub fn start(name: &str, notify: Callback<Notice>) -> Result<Self, JsValue> {
        let worker = Worker::new(&format!("./{name}_loader.js"))?;
        let mailbox = Rc::<RefCell<Mailbox>>::default();
        let on_message = {
            let (worker, mailbox, notify) = (worker.clone(), mailbox.clone(), notify.clone());
            move |event: &web_sys::Event| match serde_wasm_bindgen::from_value(
                event.unchecked_ref::<MessageEvent>().data(),
            ) {
                Ok(FromWorker::Started) => {
                    mailbox.borrow_mut().has_started = true;
                    flush(&worker, &mailbox, &notify);
                }
                Ok(FromWorker::Progress(progress)) => notify.emit(Notice::Progress(progress)),
                Ok(FromWorker::Answer { id, answer }) => {
                    let asker = mailbox.borrow_mut().waiting.remove(&id);
                    asker.into_iter().for_each(|asker| (asker.receive)(answer.clone()));
                    let is_busy = mailbox.borrow().waiting.values().any(|asker| asker.urgency == Urgency::Awaited);
                    notify.emit(Notice::Busy(is_busy));
                }
                Err(_) => notify.emit(Notice::Died),
            }
        };
        let on_error = notify.reform(|()| Notice::Died);
        let listeners = [
            EventListener::new(&worker, "message", on_message),
            EventListener::new(&worker, "error", move |_| on_error.emit(())),
        ];
        Ok(Self { worker, mailbox, notify, _listeners: listeners })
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
        flush(&self.worker, &self.mailbox, &self.notify);
    }

    pub fn stop(&self) {
        self.worker.terminate();
    }
}

fn flush(worker: &Worker, mailbox: &RefCell<Mailbox>, notify: &Callback<Notice>) {
    if mailbox.borrow().has_started {
        let unsent = std::mem::take(&mut mailbox.borrow_mut().unsent);
        if unsent.iter().any(|message| worker.post_message(message).is_err()) {
            notify.emit(Notice::Died);
        }
    }
}
