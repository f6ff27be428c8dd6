//! UTF-16, as PowerShell's `>` writes it, turned into UTF-8.

use std::io::{self, Cursor, Read};

const CHUNK: u64 = 64 << 10;

pub struct Utf16Reader<R> {
    inner: R,
    to_unit: fn([u8; 2]) -> u16,
    /// Read, but not yet a whole character.
    undecoded: Vec<u8>,
    decoded: Cursor<Vec<u8>>,
}

impl<R: Read> Utf16Reader<R> {
    pub fn new(inner: R, big_endian: bool) -> Self {
        let to_unit = if big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
        Self { inner, to_unit, undecoded: Vec::new(), decoded: Cursor::default() }
    }

    fn refill(&mut self) -> io::Result<()> {
        let read = self.inner.by_ref().take(CHUNK).read_to_end(&mut self.undecoded)?;
        let mut units: Vec<u16> = self.undecoded.as_chunks().0.iter().copied().map(self.to_unit).collect();
        if read as u64 == CHUNK {
            // The second half of this surrogate pair is in the next chunk.
            units.pop_if(|last| (0xd800..0xdc00).contains(last));
        }
        self.undecoded.drain(..units.len() * 2);
        self.decoded = Cursor::new(String::from_utf16_lossy(&units).into_bytes());
        Ok(())
    }
}

impl<R: Read> Read for Utf16Reader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.decoded.position() == self.decoded.get_ref().len() as u64 {
            self.refill()?;
        }
        self.decoded.read(buffer)
    }
}
