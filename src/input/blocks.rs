//! Keeps a stream that cannot be read twice (inflated text, standard input) in independently compressed blocks,
//! so that any range of it opens at once.

use std::io;

use super::Source;

const BLOCK: usize = 256 << 10;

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
                // A copy, since shrinking the compressor's larger buffer would fragment the heap.
                let block = Box::<[u8]>::from(lz4_flex::compress(&self.tail).as_slice());
                self.packed_bytes += block.len();
                self.packed.push(block);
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

    fn read_exact_at(&self, mut offset: u64, mut buffer: &mut [u8]) -> io::Result<()> {
        while !buffer.is_empty() {
            let inflated;
            let block = match self.packed.get((offset / BLOCK as u64) as usize) {
                Some(packed) => {
                    inflated = lz4_flex::decompress(packed, BLOCK).map_err(io::Error::other)?;
                    &inflated
                }
                None => &self.tail,
            };
            let mut wanted = block.get((offset % BLOCK as u64) as usize..).unwrap_or_default();
            let len = io::Read::read(&mut wanted, buffer)?;
            if len == 0 {
                return Err(io::ErrorKind::UnexpectedEof.into());
            }
            buffer = &mut buffer[len..];
            offset += len as u64;
        }
        Ok(())
    }
}
