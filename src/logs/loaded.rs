//! A file that has been read, and is not yet one of the open logs. Any thread can make one.

use std::{io::Read, sync::Arc};

use crate::{
    formats::{FileReader, FileSummary, Reading, Scan, Work, digest},
    input::{Blocks, MemberSink, Packing, ReadError, Source, Unpacker, head_of, is_binary},
    model::{Digested, Input},
};

pub struct Loaded {
    pub summary: FileSummary,
    pub text: Arc<dyn Source>,
}

impl Loaded {
    /// A text of no use is let go at once.
    pub fn new(reader: FileReader, text: Arc<dyn Source>, failure: Option<ReadError>) -> Self {
        let summary = reader.finish(&*text, failure);
        let text = if summary.input.contents.is_empty() { Arc::new(Vec::new()) } else { text };
        Self { summary, text }
    }

    pub fn skipped(name: &str, error: ReadError) -> Self {
        let mut input = Input { name: name.into(), ..Input::default() };
        input.problems.add(error.kind(), None, error);
        Self::without_text(FileSummary { input, ..FileSummary::default() })
    }

    pub fn without_text(summary: FileSummary) -> Self {
        Self { summary, text: Arc::new(Vec::new()) }
    }

    pub fn missing_node(host: &str) -> Self {
        let mut missing = Self::skipped(host, ReadError::NoDigest);
        missing.summary.input.digested = Some(Box::new(Digested { host: host.into(), ..Digested::default() }));
        missing
    }

    pub fn is_digest(&self) -> bool {
        self.summary.input.holds(digest::FORMAT.id)
    }

    /// A digest gives the files that it stands for, and any other file itself.
    pub fn opened(self) -> Vec<Self> {
        if !self.is_digest() {
            return vec![self];
        }
        let mut parts = DigestParts::of(&self);
        digest::inflate(&*self.text, |part| parts.push(part));
        parts.finish()
    }

    /// `None` for a file that the unpacker must take, if only to say why it is of no use.
    pub fn reading_of(name: &str, source: &dyn Source) -> Option<Reading> {
        let head = head_of(source).ok().filter(|head| Packing::of(head).is_none())?;
        Some(Reading::of(name, &head)).filter(|reading| *reading == Reading::Whole || !is_binary(&head))
    }

    /// If the file is lines of plain text, `scan` hands the scan of each chunk of it to its argument.
    pub fn from_source(
        name: &str,
        source: Arc<dyn Source>,
        work: Work,
        scan: impl FnOnce(&mut dyn FnMut(Scan)) -> std::io::Result<()>,
    ) -> Vec<Self> {
        let Some(reading) = Self::reading_of(name, &*source) else {
            return Members::collect(work, |unpacker| unpacker.file(name, &*source));
        };
        Self::from_text(FileReader::new(name, reading, work), source, scan).opened()
    }

    pub fn from_text(
        mut reader: FileReader,
        text: Arc<dyn Source>,
        scan: impl FnOnce(&mut dyn FnMut(Scan)) -> std::io::Result<()>,
    ) -> Self {
        let scanned = if reader.wants_scans() { scan(&mut |scan| reader.push(&scan)) } else { Ok(()) };
        Self::new(reader, text, scanned.err().map(ReadError::broke_off))
    }

    /// Reads what can be read only once, such as standard input.
    pub fn from_stream(name: &str, stream: &mut dyn Read, work: Work) -> Vec<Self> {
        Members::collect(work, |unpacker| unpacker.stream(name, stream))
    }
}

/// Gathers the files that a digest stands for.
pub struct DigestParts {
    summaries: digest::Summaries,
    files: Vec<Loaded>,
    /// It stands for the digest itself, if a part is lost.
    damaged: Input,
}

impl DigestParts {
    pub fn of(digest: &Loaded) -> Self {
        let name = digest.summary.input.name.clone();
        let damaged = Input { name, digested: Some(Box::default()), ..Input::default() };
        Self { summaries: digest::Summaries::default(), files: Vec::new(), damaged }
    }

    pub fn push(&mut self, part: Result<&[u8], ReadError>) {
        match self.summaries.of_next(part) {
            Ok(summary) => self.files.push(Loaded::without_text(summary)),
            Err(error) => self.damaged.problems.add(error.kind(), None, error),
        }
    }

    pub fn finish(mut self) -> Vec<Loaded> {
        if self.damaged.problems.count() > 0 {
            self.files.push(Loaded::without_text(FileSummary { input: self.damaged, ..FileSummary::default() }));
        }
        self.files
    }
}

#[derive(Default)]
struct Members {
    work: Work,
    done: Vec<Loaded>,
    open: Option<(FileReader, Blocks)>,
    /// The memory of the members before the open one.
    kept: usize,
}

impl Members {
    fn collect(work: Work, unpack: impl FnOnce(Unpacker)) -> Vec<Loaded> {
        let mut members = Self { work, ..Self::default() };
        unpack(Unpacker::new(&mut members));
        members.done.into_iter().flat_map(Loaded::opened).collect()
    }
}

impl MemberSink for Members {
    fn recognises(&self, name: &str, head: &[u8]) -> bool {
        Reading::of(name, head) == Reading::Whole
    }

    fn begin(&mut self, name: &str, head: &[u8]) {
        self.open = Some((FileReader::new(name, Reading::of(name, head), self.work), Blocks::default()));
    }

    fn push(&mut self, chunk: &[u8]) -> usize {
        let Some((reader, text)) = &mut self.open else { return self.kept };
        if reader.wants_scans() {
            reader.push(&Scan::of(chunk, self.work));
        }
        text.append(chunk);
        self.kept + text.memory()
    }

    fn end(&mut self, failure: Option<ReadError>) {
        let Some((reader, text)) = self.open.take() else { return };
        let memory = text.memory();
        let loaded = self.done.push_mut(Loaded::new(reader, Arc::new(text), failure));
        self.kept += if loaded.text.size() > 0 { memory } else { 0 };
    }

    fn skip(&mut self, name: &str, error: ReadError) {
        self.done.push(Loaded::skipped(name, error));
    }
}
