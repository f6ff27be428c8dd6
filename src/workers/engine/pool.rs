//! The engine's end of the readers. Each job goes to the one that has least to do.

use std::{cell::RefCell, rc::Rc};

use futures_channel::mpsc::{self, UnboundedReceiver, UnboundedSender};
use futures_util::{Stream, StreamExt, future};
use web_sys::MessagePort;

use crate::{
    formats::{Digest, Work},
    input::{Setback, broke_off},
    workers::{
        listener,
        protocol::{NamedFile, Numbered},
        stretch::{self, Job, Outcome, Step, Stretch},
    },
};

/// A reader that unpacks answers nothing else until the end of that file.
const UNPACKING_WEIGHT: usize = 1000;

struct Ticket {
    id: u32,
    weight: usize,
    outcomes: UnboundedSender<Outcome>,
}

struct Reader {
    port: MessagePort,
    /// In the order given.
    tickets: Rc<RefCell<Vec<Ticket>>>,
}

pub struct Pool(Vec<Reader>);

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
            Reader { port, tickets }
        };
        Self(stretch::ports().into_iter().map(connect).collect())
    }

    pub fn size(&self) -> usize {
        self.0.len()
    }

    /// Starts at once, not when first polled.
    pub fn condense(&self, stretch: Stretch, work: Work) -> impl Future<Output = Result<Digest, Setback>> + use<> {
        let mut outcomes = self.give(Job::Condense(stretch, work), 1);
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
        self.give(Job::Unpack(file), UNPACKING_WEIGHT).filter_map(step)
    }

    fn give(&self, message: Job, weight: usize) -> UnboundedReceiver<Outcome> {
        let (outcomes, receiver) = mpsc::unbounded();
        let load = |reader: &&Reader| reader.tickets.borrow().iter().map(|ticket| ticket.weight).sum::<usize>();
        if let Some(reader) = self.0.iter().min_by_key(load) {
            let mut tickets = reader.tickets.borrow_mut();
            let id = tickets.last().map_or(0, |last| last.id + 1);
            tickets.push(Ticket { id, weight, outcomes });
            stretch::send(&reader.port, &Numbered { id, message });
        }
        receiver
    }
}
