//! A worker that peels archives and compression off files. It is fetched when the first such file is opened.

use js_sys::Uint8Array;

use super::{
    blob::BlobSource,
    protocol::NamedFile,
    stretch::{self, Outcome, Step, Stretch},
};
use crate::input::{Setback, TextSink, Unpacker, blocks};

/// Starts taking the engine's files.
pub fn run() {
    stretch::take_jobs(|NamedFile { name, blob }, tell| {
        let source = BlobSource::new(blob);
        Unpacker::new(&mut Forwarder { tell: &*tell, source: &source, told: 0, memory: 0 }).file(&name, &source);
        tell(Outcome::Unpacked);
    });
}

/// Sends the texts on in packed blocks, which the engine keeps and has the readers condense.
struct Forwarder<'a> {
    tell: &'a dyn Fn(Outcome),
    source: &'a BlobSource,
    /// How much of the file the stretches so far stand for.
    told: u64,
    memory: usize,
}

impl TextSink for Forwarder<'_> {
    fn begin(&mut self, name: &str) {
        (self.tell)(Outcome::Step(Step::Begin(name.into())));
    }

    fn push(&mut self, chunk: &[u8]) -> usize {
        let packed = chunk.chunks(blocks::BLOCK).map(blocks::pack).inspect(|block| self.memory += block.len());
        let stretch = Stretch::Packed(packed.map(|block| Uint8Array::from(&*block)).collect());
        let share = self.source.position.get().saturating_sub(self.told);
        self.told += share;
        (self.tell)(Outcome::Step(Step::Stretch { stretch, len: chunk.len() as u64, share }));
        self.memory
    }

    fn end(&mut self, setback: Option<Setback>) {
        (self.tell)(Outcome::Step(Step::End(setback)));
    }

    fn skip(&mut self, name: &str, setback: Setback) {
        (self.tell)(Outcome::Step(Step::Skip(name.into(), setback)));
    }
}
