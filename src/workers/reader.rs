//! A worker that keeps nothing: it reads stretches and condenses them for the engine. There is one for each core.

use std::cell::RefCell;

use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::spawn_local;

use super::{
    blob,
    stretch::{self, Outcome, Stretch},
};
use crate::{
    formats::{Condenser, Work},
    input::blocks,
};

/// A record that is still not whole at this size is left to the engine.
const MOST_HELD_BYTES: usize = 8 << 20;

/// What has been read, and not yet condensed.
#[derive(Default)]
struct Held {
    bytes: Vec<u8>,
    len: usize,
}

thread_local! {
    /// Used again, to save clearing megabytes for each stretch.
    static SPARE: RefCell<Vec<Held>> = RefCell::default();
}

/// Starts taking the engine's stretches.
pub fn run() {
    stretch::take_jobs(|(stretch, work), tell| spawn_local(async move { tell(condense(stretch, work).await) }));
}

async fn condense(stretch: Stretch, work: Work) -> Outcome {
    let (mut held, mut condenser) = (SPARE.with_borrow_mut(Vec::pop).unwrap_or_default(), Condenser::new(work));
    let read = match stretch {
        Stretch::Plain(blob) => {
            let take = |part: &Uint8Array| {
                part.copy_to(held.room(part.length() as usize));
                held.advance(part.length() as usize, &mut condenser);
            };
            blob::stream(&blob, take).await
        }
        Stretch::Packed(packed) => packed.iter().try_for_each(|block| {
            let len = blocks::unpack(&block.unchecked_into::<Uint8Array>().to_vec(), held.room(blocks::BLOCK))?;
            held.advance(len, &mut condenser);
            Ok(())
        }),
    };
    let digest = condenser.finish(&held.bytes[..std::mem::take(&mut held.len)]);
    SPARE.with_borrow_mut(|spare| spare.push(held));
    read.map_or_else(
        |error| Outcome::Unreadable(error.to_string()),
        |()| Outcome::Condensed(digest.0.as_slice().into()),
    )
}

impl Held {
    fn room(&mut self, len: usize) -> &mut [u8] {
        self.bytes.resize(self.bytes.len().max(self.len + len), 0);
        &mut self.bytes[self.len..][..len]
    }

    /// Takes in the `written` first bytes of the room.
    fn advance(&mut self, written: usize, condenser: &mut Condenser) {
        let end = self.len + written;
        let mut covered = condenser.take(&self.bytes[..end]);
        if end - covered > MOST_HELD_BYTES {
            condenser.text(&self.bytes[std::mem::replace(&mut covered, end)..end]);
        }
        self.bytes.copy_within(covered..end, 0);
        self.len = end - covered;
    }
}
