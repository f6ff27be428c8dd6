//! A reader's job of peeling archives and compression off a file.

use js_sys::Uint8Array;

use super::{
    blob::BlobSource,
    chunk::{Chunk, HelperReply, Step},
    protocol::NamedFile,
};
use crate::{
    formats::Reading,
    input::{MemberSink, ReadError, Unpacker, blocks},
};

pub fn unpack(NamedFile { name, blob, .. }: NamedFile, tell: &dyn Fn(HelperReply)) {
    let source = BlobSource::new(blob);
    Unpacker::new(&mut Forwarder { tell, source: &source, told: 0, memory: 0 }).file(&name, &source);
    tell(HelperReply::Unpacked);
}

/// Sends the texts on in packed blocks, which the engine keeps and has the readers scan.
struct Forwarder<'a> {
    tell: &'a dyn Fn(HelperReply),
    source: &'a BlobSource,
    /// How much of the file the chunks so far stand for.
    told: u64,
    memory: usize,
}

impl MemberSink for Forwarder<'_> {
    fn recognises(&self, name: &str, head: &[u8]) -> bool {
        Reading::of(name, head) == Reading::Whole
    }

    fn begin(&mut self, name: &str, head: &[u8]) {
        (self.tell)(HelperReply::Step(Step::Begin(name.into(), Reading::of(name, head))));
    }

    fn push(&mut self, bytes: &[u8]) -> usize {
        let packed = bytes.chunks(blocks::BLOCK).map(blocks::pack).inspect(|block| self.memory += block.len());
        let chunk = Chunk::Packed(packed.map(|block| Uint8Array::from(&*block)).collect());
        let share = self.source.position().saturating_sub(self.told);
        self.told += share;
        (self.tell)(HelperReply::Step(Step::Chunk { chunk, len: bytes.len() as u64, share }));
        self.memory
    }

    fn end(&mut self, failure: Option<ReadError>) {
        (self.tell)(HelperReply::Step(Step::End(failure)));
    }

    fn skip(&mut self, name: &str, failure: ReadError) {
        (self.tell)(HelperReply::Step(Step::Skip(name.into(), failure)));
    }
}
