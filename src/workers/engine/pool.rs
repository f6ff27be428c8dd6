//! The engine's end of its helpers. Each job goes to the one that has least to do.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use futures_channel::mpsc::{self, UnboundedReceiver, UnboundedSender};
use futures_util::{FutureExt, Stream, StreamExt, TryFutureExt, future};
use web_sys::{Blob, MessagePort};

use crate::{
    formats::{FileSummary, Scan, Work, digest::slim},
    input::ReadError,
    workers::{
        chunk::{self, Chunk, HelperReply, Inflated, ReaderJob, Step},
        listener, post,
        protocol::{FromWorker, Helpers, NamedFile, Numbered},
    },
};

struct Ticket {
    id: u32,
    replies: UnboundedSender<HelperReply>,
}

struct Helper {
    port: MessagePort,
    /// In the order given.
    tickets: Rc<RefCell<Vec<Ticket>>>,
}

pub struct Pool {
    readers: Vec<Helper>,
    unpackers: Vec<Helper>,
    has_asked_for_readers: Cell<bool>,
}

impl Pool {
    pub fn connect() -> Self {
        let connect = |port: MessagePort| {
            let tickets = Rc::<RefCell<Vec<Ticket>>>::default();
            let open = tickets.clone();
            port.set_onmessage(Some(&listener(move |Numbered { id, message }| {
                let mut open = open.borrow_mut();
                let is_last = !matches!(message, HelperReply::Step(_) | HelperReply::Inflated(_));
                let Some(at) = open.iter().position(|ticket| ticket.id == id) else { return };
                // Nobody listens after a file turned out to be unreadable.
                let _ = open[at].replies.unbounded_send(message);
                if is_last {
                    open.remove(at);
                }
            })));
            Helper { port, tickets }
        };
        let mut readers: Vec<_> = chunk::ports().into_iter().map(connect).collect();
        Self { unpackers: readers.split_off(readers.len() / 2), readers, has_asked_for_readers: Cell::new(false) }
    }

    pub fn size(&self) -> usize {
        self.readers.len()
    }

    /// Starts at once, not when first polled.
    pub fn scan(&self, chunk: Chunk, work: Work) -> impl Future<Output = Result<Scan, ReadError>> + use<> {
        self.read(ReaderJob::Scan(chunk, work)).map_ok(Scan)
    }

    /// Starts at once too.
    pub fn summarise(&self, file: NamedFile) -> impl Future<Output = Result<FileSummary, ReadError>> + use<> {
        let unpacked = |bytes: Vec<u8>| slim::decode(&mut &bytes[..]).map_err(ReadError::broke_off);
        self.read(ReaderJob::Summarise(file)).map(move |bytes| bytes.and_then(unpacked))
    }

    /// Hands on each part of a digest, or why it is lost. A reader inflates the next ones meanwhile.
    pub async fn inflate(&self, digest: Blob, mut take: impl FnMut(Result<&[u8], ReadError>)) {
        let mut replies = self.give_to_reader(ReaderJob::InflateDigest(digest));
        while let Some(HelperReply::Inflated(Inflated { bytes, parts })) = replies.next().await {
            let mut rest = &bytes.to_vec()[..];
            for part in parts {
                take(part.map(|len| rest.split_off(..len).unwrap_or_default()));
            }
        }
    }

    fn give_to_reader(&self, job: ReaderJob) -> UnboundedReceiver<HelperReply> {
        if !self.has_asked_for_readers.replace(true) {
            post(&FromWorker::Needs(Helpers::Readers));
        }
        give(&self.readers, job)
    }

    fn read(&self, job: ReaderJob) -> impl Future<Output = Result<Vec<u8>, ReadError>> + use<> {
        let mut replies = self.give_to_reader(job);
        async move {
            match replies.next().await {
                Some(HelperReply::Scanned(bytes)) => Ok(bytes.to_vec()),
                Some(HelperReply::Unreadable(why)) => Err(ReadError::broke_off(why)),
                _ => Err(ReadError::broke_off("no worker could read it")),
            }
        }
    }

    pub fn unpack(&self, file: NamedFile) -> impl Stream<Item = Step> + use<> {
        let step = |reply| future::ready(if let HelperReply::Step(step) = reply { Some(step) } else { None });
        post(&FromWorker::Needs(Helpers::Unpackers));
        give(&self.unpackers, ReaderJob::Unpack(file)).filter_map(step)
    }
}

fn give(helpers: &[Helper], message: ReaderJob) -> UnboundedReceiver<HelperReply> {
    let (replies, receiver) = mpsc::unbounded();
    if let Some(helper) = helpers.iter().min_by_key(|helper| helper.tickets.borrow().len()) {
        let mut tickets = helper.tickets.borrow_mut();
        let id = tickets.last().map_or(0, |last| last.id + 1);
        tickets.push(Ticket { id, replies });
        chunk::send(&helper.port, &Numbered { id, message });
    }
    receiver
}
