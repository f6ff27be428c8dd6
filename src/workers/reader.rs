//! A worker that keeps nothing: it reads stretches and condenses them for the engine. There is one for each core.

use std::{
    cell::RefCell,
    io::{self, Read},
};

use js_sys::{ArrayBuffer, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{Blob, ReadableStreamByobReader, ReadableStreamReadResult};

use super::{
    blob::{BlobSource, describe},
    stretch::{self, Outcome, Stretch},
};
use crate::{
    formats::{Condenser, Work},
    input::{Source, SourceReader, blocks},
};

/// As much as the browser hands over at a time.
const WINDOW_BYTES: u32 = 2 << 20;
/// A record that is still not whole at this size is left to the engine.
const MOST_HELD_BYTES: usize = 8 << 20;

/// These are used again, since fresh memory costs a page fault for every 4 KiB.
#[derive(Default)]
struct Buffers {
    /// Read, and not yet condensed.
    held: Vec<u8>,
    held_len: usize,
    window: Option<ArrayBuffer>,
}

thread_local! {
    static SPARE: RefCell<Vec<Buffers>> = RefCell::default();
}

/// Starts taking the engine's stretches.
pub fn run() {
    stretch::take_jobs(|(stretch, work), tell| spawn_local(async move { tell(condense(stretch, work).await) }));
}

async fn condense(stretch: Stretch, work: Work) -> Outcome {
    let (mut buffers, mut condenser) = (SPARE.with_borrow_mut(Vec::pop).unwrap_or_default(), Condenser::new(work));
    let read = match stretch {
        Stretch::Plain(blob) => read(blob, &mut buffers, &mut condenser).await,
        Stretch::Packed(packed) => packed.iter().try_for_each(|block| {
            let block = block.unchecked_into::<Uint8Array>().to_vec();
            buffers.feed(blocks::BLOCK, &mut condenser, |room| blocks::unpack(&block, room))
        }),
    };
    let digest = condenser.finish(&buffers.held[..std::mem::take(&mut buffers.held_len)]);
    SPARE.with_borrow_mut(|spare| spare.push(buffers));
    read.map_or_else(
        |error| Outcome::Unreadable(error.to_string()),
        |()| Outcome::Condensed(digest.0.as_slice().into()),
    )
}

async fn read(blob: Blob, buffers: &mut Buffers, condenser: &mut Condenser) -> io::Result<()> {
    // Reading into our own buffer is twice as fast as any other way, and makes no garbage. Safari cannot.
    let Ok(reader) = ReadableStreamByobReader::new(&blob.stream()) else {
        let source = BlobSource::new(blob);
        let mut reader = SourceReader::new(&source);
        return (0..source.size().div_ceil(WINDOW_BYTES.into()))
            .try_for_each(|_| buffers.feed(WINDOW_BYTES as usize, condenser, |room| reader.read(room)));
    };
    let mut left = blob.size();
    while left > 0.0 {
        let view = Uint8Array::new(&buffers.window.take().unwrap_or_else(|| ArrayBuffer::new(WINDOW_BYTES)));
        let result: ReadableStreamReadResult =
            JsFuture::from(reader.read_with_array_buffer_view(&view)).await.map_err(describe)?.unchecked_into();
        let view = (result.get_done() != Some(true)).then(|| result.get_value().unchecked_into::<Uint8Array>());
        let view = view.ok_or(io::ErrorKind::UnexpectedEof)?;
        buffers.feed(view.length() as usize, condenser, |room| {
            view.copy_to(room);
            Ok(room.len())
        })?;
        (left, buffers.window) = (left - f64::from(view.length()), Some(view.buffer()));
    }
    Ok(())
}

impl Buffers {
    /// `fill` gets room for `len` bytes, and says how many it wrote.
    fn feed(
        &mut self,
        len: usize,
        condenser: &mut Condenser,
        fill: impl FnOnce(&mut [u8]) -> io::Result<usize>,
    ) -> io::Result<()> {
        self.held.resize(self.held.len().max(self.held_len + len), 0);
        let end = self.held_len + fill(&mut self.held[self.held_len..][..len])?;
        let mut covered = condenser.take(&self.held[..end]);
        if end - covered > MOST_HELD_BYTES {
            condenser.text(&self.held[std::mem::replace(&mut covered, end)..end]);
        }
        self.held.copy_within(covered..end, 0);
        self.held_len = end - covered;
        Ok(())
    }
}
