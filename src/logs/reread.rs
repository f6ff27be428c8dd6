//! Reads parts of the inputs again: a record by its span, or lines from a checkpoint.

use std::{
    cell::RefCell,
    collections::VecDeque,
    ops::{ControlFlow, Range},
    sync::Arc,
};

use super::{Logs, Process};
use crate::{
    api::{Answer, AnswerError},
    formats::{
        console,
        trace::{RecordStart, RecordText},
    },
    input::{Line, LineSplitter, limits},
    model::{Checkpoint, Input, Origin, RecordId},
};

const BLOCK: u64 = 256 << 10;
const CACHED_BLOCKS: usize = 16;

/// A page reads many small records that lie close together, and each read of a browser's file costs a millisecond.
#[derive(Default)]
pub struct BlockCache(RefCell<VecDeque<CachedBlock>>);

struct CachedBlock {
    input: usize,
    index: u64,
    bytes: Arc<[u8]>,
}

/// An input, and some of its bytes.
pub type TextRange = (usize, Range<u64>);

impl Logs {
    /// Notes what is read from now on, and returns what was read since the last call.
    pub fn take_reads(&self) -> Vec<TextRange> {
        self.noted.replace(Some(Vec::new())).unwrap_or_default()
    }

    fn note(&self, input: usize, bytes: Range<u64>) {
        self.noted.borrow_mut().iter_mut().for_each(|noted| noted.push((input, bytes.clone())));
    }

    pub fn read(&self, input: usize, offset: u64, len: usize) -> Answer<Vec<u8>> {
        let rest = self.inputs.get(input).map_or(0, |input| input.bytes.saturating_sub(offset));
        let wanted = rest.min(len as u64) as usize;
        self.note(input, offset..offset + wanted as u64);
        match self.excerpt_from(input, offset) {
            Some(excerpt) if excerpt.len() >= wanted => Ok(excerpt[..wanted].into()),
            _ => self.read_text(input, offset, len),
        }
    }

    fn read_text(&self, input: usize, offset: u64, len: usize) -> Answer<Vec<u8>> {
        if let Some(digested) = self.elsewhere(input).filter(|_| offset < self.inputs[input].bytes) {
            return Err(digested.not_held());
        }
        let (index, within) = (offset / BLOCK, (offset % BLOCK) as usize);
        if within + len > BLOCK as usize {
            return self.read_uncached(input, offset, len);
        }
        let mut cache = self.blocks.0.borrow_mut();
        let cached =
            cache.iter().find(|block| (block.input, block.index) == (input, index)).map(|block| block.bytes.clone());
        let bytes = match cached {
            Some(bytes) => bytes,
            None => {
                let bytes: Arc<[u8]> = self.read_uncached(input, index * BLOCK, BLOCK as usize)?.into();
                cache.truncate(CACHED_BLOCKS - 1);
                cache.push_front(CachedBlock { input, index, bytes: bytes.clone() });
                bytes
            }
        };
        Ok(bytes[within.min(bytes.len())..(within + len).min(bytes.len())].to_vec())
    }

    fn read_uncached(&self, input: usize, offset: u64, len: usize) -> Answer<Vec<u8>> {
        let text = self.texts.get(input).ok_or_else(|| format!("There is no input {input}."))?;
        let Input { name, digested, .. } = &self.inputs[input];
        text.read_range(offset, len).map_err(|error| match digested {
            Some(_) => AnswerError::Other(format!("{name} could not be read: {error}.")),
            None => AnswerError::FileChanged(name.clone()),
        })
    }

    /// The nearest known line start at or before `line`.
    pub fn checkpoint(&self, input: usize, line: u32) -> Checkpoint {
        let checkpoints = self.inputs.get(input).map_or(&[][..], |input| &input.checkpoints);
        let before = checkpoints.partition_point(|checkpoint| checkpoint.line <= line);
        checkpoints[..before].last().copied().unwrap_or(Checkpoint::START)
    }

    pub fn checkpoint_before(&self, input: usize, offset: u64) -> Option<Checkpoint> {
        Checkpoint::up_to(&self.inputs.get(input)?.checkpoints, offset).last().copied()
    }

    /// Visits every trace record of an input with its first line's number, those that the index leaves out included.
    pub fn each_record(&self, input: usize, mut visit: impl FnMut(u32, RecordText) -> Answer<()>) -> Answer<()> {
        let (mut open, mut payload) = (None, Vec::new());
        let mut close = |open: Option<(u32, RecordStart)>, payload: &mut Vec<u8>| {
            let Some((line, record)) = open else { return Ok(()) };
            let record = record.with_payload(payload.strip_suffix(b"\n").unwrap_or(payload));
            payload.clear();
            visit(line, record)
        };
        let failure = self.scan(input, self.checkpoint(input, 1), |line| {
            if !line.bytes.starts_with(b"\t")
                && let Some(record) = RecordStart::on(line.bytes)
            {
                let closed = close(open.replace((line.number, record)), &mut payload);
                return closed.err().map_or(ControlFlow::Continue(()), ControlFlow::Break);
            }
            if payload.len() < limits::RECORD_BYTES
                && let Some(text) = open.as_ref().and_then(|(_, record)| record.opening.payload_line(line.bytes))
            {
                payload.extend_from_slice(&text);
                payload.push(b'\n');
            }
            ControlFlow::Continue(())
        })?;
        failure.map_or_else(|| close(open, &mut payload), Err)
    }

    /// Visits the lines from `start` on, until `visit` breaks with a value or the input ends.
    pub fn scan<T>(
        &self,
        input: usize,
        start: Checkpoint,
        mut visit: impl FnMut(Line) -> ControlFlow<T>,
    ) -> Answer<Option<T>> {
        let mut splitter = LineSplitter::starting_at(start.line, start.offset);
        let (mut offset, mut visited, mut found) = (start.offset, start.offset, None);
        // Most scans want a screenful. One that goes on earns larger reads.
        let mut len = BLOCK - offset % BLOCK;
        while found.is_none() {
            let excerpt = self.excerpt_from(input, offset);
            let chunk = excerpt.map_or_else(|| self.read_text(input, offset, len as usize), Ok)?;
            let mut step = |line: Line| {
                if found.is_none() {
                    visited = line.offset + line.len + u64::from(line.terminated);
                    found = visit(line).break_value();
                }
            };
            if chunk.is_empty() {
                splitter.finish(&mut step);
                break;
            }
            splitter.push(&chunk, step);
            offset += chunk.len() as u64;
            len = (offset - start.offset).next_multiple_of(BLOCK).min(16 * BLOCK);
        }
        self.note(input, start.offset..visited);
        Ok(found)
    }
}

impl Process<'_> {
    /// For work that can do without a record that its digest does not hold.
    pub fn read_if_held(&self, record: RecordId) -> Answer<Option<RecordText>> {
        match self.read(record) {
            Err(AnswerError::NotHeld(_)) => Ok(None),
            read => read.map(Some),
        }
    }

    pub fn read(&self, record: RecordId) -> Answer<RecordText> {
        let span = self.trace.records.get(record).ok_or_else(|| format!("There is no record {record}."))?.span;
        let bytes =
            self.logs.read(span.start.input, span.offset, span.len.min(limits::RECORD_BYTES as u64) as usize)?;
        Ok(match self.trace.origin {
            Origin::Trace => RecordText::read(&bytes),
            Origin::Console => RecordText { payload: console::read_message(&bytes), ..RecordText::default() },
        })
    }
}
