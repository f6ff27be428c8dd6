//! Keeps a stream that cannot be read twice (inflated text, standard input) in independently compressed blocks,
//! so that any range of it opens at once.

use std::io::{self, Read};

use super::Source;

pub const BLOCK: usize = 256 << 10;

pub fn pack(block: &[u8]) -> Box<[u8]> {
    // A copy, since shrinking the compressor's larger buffer would fragment the heap.
    lz4_flex::compress(block).as_slice().into()
}

/// `room` must hold a whole block. Returns how much of it was filled.
pub fn unpack(packed: &[u8], room: &mut [u8]) -> io::Result<usize> {
    lz4_flex::decompress_into(packed, room).map_err(io::Error::other)
}

/// Fills `buffer` from the blocks that `load` unpacks by their number. All but the last are [`BLOCK`] long.
pub fn read_at(
    mut offset: u64,
    mut buffer: &mut [u8],
    load: impl Fn(usize, &mut [u8]) -> io::Result<usize>,
) -> io::Result<()> {
    let mut block = vec![0; BLOCK];
    while !buffer.is_empty() {
        let filled = load((offset / BLOCK as u64) as usize, &mut block)?;
        let len = block.get((offset % BLOCK as u64) as usize..filled).unwrap_or_default().read(buffer)?;
        if len == 0 {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        buffer = &mut buffer[len..];
        offset += len as u64;
    }
    Ok(())
}

#[derive(Default)]
pub struct Blocks {
    packed: Vec<Box<[u8]>>,
    packed_bytes: usize,
    tail: Vec<u8>,
}

impl Blocks {
    pub fn append(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            let (fits, rest) = bytes.split_at(bytes.len().min(BLOCK - self.tail.len()));
            self.tail.extend_from_slice(fits);
            if self.tail.len() == BLOCK {
                self.packed_bytes += self.packed.push_mut(pack(&self.tail)).len();
                self.tail.clear();
            }
            bytes = rest;
        }
    }

    pub fn memory(&self) -> usize {
        self.packed_bytes + self.tail.capacity()
    }
}

impl Source for Blocks {
    fn size(&self) -> u64 {
        self.packed.len() as u64 * BLOCK as u64 + self.tail.len() as u64
    }

    fn read_exact_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        read_at(offset, buffer, |index, block| match self.packed.get(index) {
            Some(packed) => unpack(packed, block),
            None => self.tail.as_slice().read(block),
        })
    }
}
