//! Reads a zstd stream of any number of frames, and yields what came before a cut.

use std::io::{self, BufRead, Read};

use ruzstd::decoding::{
    BlockDecodingStrategy, FrameDecoder,
    errors::{FrameDecoderError, ReadFrameHeaderError},
};

/// An empty last block and a checksum. The decoder holds a window of output back until it has seen one.
const END_OF_FRAME: &[u8] = &[1, 0, 0, 0, 0, 0, 0];

pub struct ZstdReader<R> {
    inner: R,
    decoder: FrameDecoder,
    /// Reported once the output before it has been read.
    failure: Option<io::Error>,
}

impl<R: BufRead> ZstdReader<R> {
    pub fn new(inner: R) -> Self {
        Self { inner, decoder: FrameDecoder::new(), failure: None }
    }

    fn start_frame(&mut self) -> io::Result<()> {
        match self.decoder.reset(&mut self.inner) {
            Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame { length, .. })) => {
                io::copy(&mut self.inner.by_ref().take(length.into()), &mut io::sink()).map(drop)
            }
            result => result.map_err(io::Error::other),
        }
    }

    fn decode_block(&mut self) -> io::Result<()> {
        let one_block = || BlockDecodingStrategy::UptoBlocks(1);
        if let Err(error) = self.decoder.decode_blocks(&mut self.inner, one_block()) {
            let at_end = self.inner.fill_buf().map_or(true, <[u8]>::is_empty);
            self.failure = Some(if at_end { io::ErrorKind::UnexpectedEof.into() } else { io::Error::other(error) });
            self.decoder.decode_blocks(END_OF_FRAME, one_block()).map_err(io::Error::other)?;
        }
        Ok(())
    }
}

impl<R: BufRead> Read for ZstdReader<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.decoder.can_collect() == 0 {
            if let Some(failure) = self.failure.take() {
                return Err(failure);
            } else if !self.decoder.is_finished() {
                self.decode_block()?;
            } else if self.inner.fill_buf()?.is_empty() {
                return Ok(0);
            } else {
                self.start_frame()?;
            }
        }
        self.decoder.read(buffer)
    }
}
