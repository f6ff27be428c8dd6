//! The engine's end of its helpers. Each job goes to the one that has least to do.

use std::{cell::RefCell, rc::Rc};

use futures_channel::mpsc::{self, UnboundedReceiver, UnboundedSender};
use futures_util::{Stream, StreamExt, future};
use serde::Serialize;
use web_sys::MessagePort;

use crate::{
    formats::{Digest, Work},
    input::{Setback, broke_off},
    workers::{
        listener, post,
        protocol::{FromWorker, NamedFile, Numbered},
        stretch::{self, Outcome, Step, Stretch},
    },
};

struct Ticket {
    id: u32,
    outcomes: UnboundedSender<Outcome>,
}

struct Helper {
    port: MessagePort,
    /// In the order given.
    tickets: Rc<RefCell<Vec<Ticket>>>,
}

pub struct Pool {
    readers: Vec<Helper>,
    unpackers: Vec<Helper>,
}

impl Pool {
    pub fn connect() -> Self {
        let connect = |port: MessagePort| {
            let tickets = Rc::<RefCell<Vec<Ticket>>>::default();
            let open = tickets.clone();
            port.set_onmessage(Some(&listener(move |Numbered { id, message }| {
                let (mut open, is_last) = (open.borrow_mut(), !matches!(message, Outcome::Step(_)));
                let Some(at) = open.iter().position(|ticket| ticket.id == id) else { return };
                // Nobody listens after a file turned out to be unreadable.
                let _ = open[at].outcomes.unbounded_send(message);
                if is_last {
                    open.remove(at);
                }
            })));
            Helper { port, tickets }
        };
        let mut readers: Vec<_> = stretch::ports().into_iter().map(connect).collect();
        Self { unpackers: readers.split_off(readers.len() / 2), readers }
    }

    pub fn size(&self) -> usize {
        self.readers.len()
    }

    /// Starts at once, not when first polled.
    pub fn condense(&self, stretch: Stretch, work: Work) -> impl Future<Output = Result<Digest, Setback>> + use<> {
        let mut outcomes = give(&self.readers, (stretch, work));
        async move {
            match outcomes.next().await {
                Some(Outcome::Condensed(digest)) => Ok(Digest(digest.to_vec())),
                Some(Outcome::Unreadable(why)) => Err(broke_off(why)),
                _ => Err(broke_off("no worker could read it")),
            }
        }
    }

    pub fn unpack(&self, file: NamedFile) -> impl Stream<Item = Step> + use<> {
        let step = |outcome| future::ready(if let Outcome::Step(step) = outcome { Some(step) } else { None });
        post(&FromWorker::NeedsUnpackers);
        give(&self.unpackers, file).filter_map(step)
    }
}

fn give(helpers: &[Helper], message: impl Serialize) -> UnboundedReceiver<Outcome> {
    let (outcomes, receiver) = mpsc::unbounded();
    if let Some(helper) = helpers.iter().min_by_key(|helper| helper.tickets.borrow().len()) {
        let mut tickets = helper.tickets.borrow_mut();
        let id = tickets.last().map_or(0, |last| last.id + 1);
        tickets.push(Ticket { id, outcomes });
        stretch::send(&helper.port, &Numbered { id, message });
    }
    receiver
}
