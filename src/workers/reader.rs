//! A worker that keeps nothing: it scans, summarises or unpacks for the engine.

use std::cell::RefCell;

use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;
use web_sys::Blob;

use super::{
    blob::{self, BlobSource},
    chunk::{self, Chunk, HelperReply, Inflated, ReaderJob},
    protocol::NamedFile,
    unpacker,
};
use crate::{
    formats::{Scanner, WholeFile, Work, digest},
    input::{ReadError, blocks},
};

/// A record that is still not whole at this size is left to the engine.
const MOST_HELD_BYTES: usize = 8 << 20;
/// The engine is sent a digest's parts when they add up to this.
const INFLATED_BYTES: usize = 1 << 20;

/// What has been read, and not yet scanned.
#[derive(Default)]
struct Held {
    bytes: Vec<u8>,
    len: usize,
}

thread_local! {
    /// Used again, to save clearing megabytes for each chunk.
    static SPARE: RefCell<Vec<Held>> = RefCell::default();
}

/// Starts taking the engine's chunks.
pub fn run() {
    chunk::take_jobs(|job, tell| match job {
        ReaderJob::Scan(chunk, work) => spawn_local(async move { tell(scan(chunk, work).await) }),
        ReaderJob::Summarise(file) => spawn_local(async move { tell(summarise(file).await) }),
        ReaderJob::Unpack(file) => unpacker::unpack(file, &*tell),
        ReaderJob::InflateDigest(blob) => inflate_digest(blob, &*tell),
    });
}

fn inflate_digest(blob: Blob, tell: &dyn Fn(HelperReply)) {
    let (mut bytes, mut parts) = (Vec::new(), Vec::new());
    let send = |bytes: &[u8], parts| tell(HelperReply::Inflated(Inflated { bytes: bytes.into(), parts }));
    digest::inflate(&BlobSource::new(blob), |part| {
        parts.push(part.inspect(|part| bytes.extend_from_slice(part)).map(<[u8]>::len));
        if bytes.len() >= INFLATED_BYTES {
            send(bytes.drain(..).as_slice(), std::mem::take(&mut parts));
        }
    });
    send(&bytes, parts);
    tell(HelperReply::Unpacked);
}

async fn summarise(NamedFile { name, blob, .. }: NamedFile) -> HelperReply {
    let source = BlobSource::new(blob.clone());
    let (mut file, mut failure) = (WholeFile::begin(name, &source), None);
    if let Some(reader) = &mut file.parts {
        failure = blob::stream(&blob, |part| reader.push(&part.to_vec())).await.err().map(ReadError::broke_off);
    }
    match postbag::to_slim_vec(&file.finish(&source, failure)) {
        Ok(summary) => HelperReply::Scanned(summary.as_slice().into()),
        Err(error) => HelperReply::Unreadable(error.to_string()),
    }
}

async fn scan(chunk: Chunk, work: Work) -> HelperReply {
    let (mut held, mut scanner) = (SPARE.with_borrow_mut(Vec::pop).unwrap_or_default(), Scanner::new(work));
    let read = match chunk {
        Chunk::Plain(blob) => {
            let take = |part: &Uint8Array| {
                part.copy_to(held.room(part.length() as usize));
                held.advance(part.length() as usize, &mut scanner);
            };
            blob::stream(&blob, take).await
        }
        Chunk::Packed(packed) => packed.iter().try_for_each(|block| {
            let len = blocks::unpack(&block.unchecked_into::<Uint8Array>().to_vec(), held.room(blocks::BLOCK))?;
            held.advance(len, &mut scanner);
            Ok(())
        }),
    };
    let scan = scanner.finish(&held.bytes[..std::mem::take(&mut held.len)]);
    SPARE.with_borrow_mut(|spare| spare.push(held));
    read.map_or_else(
        |error| HelperReply::Unreadable(error.to_string()),
        |()| HelperReply::Scanned(scan.0.as_slice().into()),
    )
}

impl Held {
    fn room(&mut self, len: usize) -> &mut [u8] {
        self.bytes.resize(self.bytes.len().max(self.len + len), 0);
        &mut self.bytes[self.len..][..len]
    }

    /// Takes in the `written` first bytes of the room.
    fn advance(&mut self, written: usize, scanner: &mut Scanner) {
        let end = self.len + written;
        let mut covered = scanner.take(&self.bytes[..end]);
        if end - covered > MOST_HELD_BYTES {
            scanner.text(&self.bytes[std::mem::replace(&mut covered, end)..end]);
        }
        self.bytes.copy_within(covered..end, 0);
        self.len = end - covered;
    }
}
