//! Tells a file that has only grown from one that was written anew.

use std::io;

use crate::input::Source;

const BYTES: usize = 256;

/// The bytes that a text ended with.
#[derive(Default)]
pub struct Tail {
    offset: u64,
    bytes: Vec<u8>,
}

impl Tail {
    pub fn of(text: &dyn Source) -> io::Result<Self> {
        let offset = text.size().saturating_sub(BYTES as u64);
        Ok(Self { offset, bytes: text.read_range(offset, BYTES)? })
    }

    pub fn is_in(&self, text: &dyn Source) -> io::Result<bool> {
        Ok(text.read_range(self.offset, self.bytes.len())? == self.bytes)
    }
}
