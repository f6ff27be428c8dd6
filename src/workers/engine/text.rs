//! A text in the browser's keeping, outside the engine's own memory.

use std::io;

use js_sys::Uint8Array;
use wasm_bindgen::JsCast;

use crate::{
    input::{Source, blocks},
    workers::{blob::BlobSource, stretch::Stretch},
};

#[derive(Default)]
pub struct Text {
    pub stretches: Vec<Stretch>,
    /// Where each of them ends.
    ends: Vec<u64>,
}

impl Text {
    pub fn push(&mut self, stretch: Stretch, len: u64) {
        self.stretches.push(stretch);
        self.ends.push(self.size() + len);
    }
}

impl Source for Text {
    fn size(&self) -> u64 {
        self.ends.last().copied().unwrap_or_default()
    }

    fn read_exact_at(&self, mut offset: u64, mut buffer: &mut [u8]) -> io::Result<()> {
        while !buffer.is_empty() {
            let index = self.ends.partition_point(|end| *end <= offset);
            let end = *self.ends.get(index).ok_or(io::ErrorKind::UnexpectedEof)?;
            let within = offset - index.checked_sub(1).map_or(0, |before| self.ends[before]);
            let (part, rest) = buffer.split_at_mut(buffer.len().min((end - offset) as usize));
            match &self.stretches[index] {
                Stretch::Plain(blob) => BlobSource::new(blob.clone()).read_exact_at(within, part)?,
                Stretch::Packed(packed) => blocks::read_at(within, part, |index, block| {
                    blocks::unpack(&packed.get(index as u32).unchecked_into::<Uint8Array>().to_vec(), block)
                })?,
            }
            (offset, buffer) = (end, rest);
        }
        Ok(())
    }
}
