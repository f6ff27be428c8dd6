//! `TORCH_TRACE` files: a JSON envelope on one line, then a payload with a tab before each line.

mod envelope;
mod kinds;
mod payload;
mod processes;

pub use envelope::{Envelope, read_stack};

use std::sync::LazyLock;

use md5::{Digest, Md5};
use memchr::memmem::Finder;

use super::{
    Work,
    glog::Header,
    json::{self, Fields},
};
use crate::{
    input::{clean_line, decode, limits, lines_of},
    model::{Input, ProblemKind, Span, Trace},
};
use payload::Framing;
use processes::{Processes, Writer};

static CHECKSUM_KEY: LazyLock<Finder> = LazyLock::new(|| Finder::new("\"has_payload\": \""));

/// A record read again from its span.
#[derive(Default)]
pub struct RecordText {
    /// The line's header, from its level to its source line.
    pub stamp: String,
    pub pid: Option<u64>,
    pub envelope: String,
    pub payload: String,
}

impl RecordText {
    pub fn starts_on(line: &[u8]) -> bool {
        !line.starts_with(b"\t") && Header::find(&decode(&clean_line(line))).is_some_and(|header| header.opens_record())
    }

    pub fn read(span: &[u8]) -> Self {
        let mut lines = lines_of(span);
        let first = lines.next().unwrap_or_default();
        let cleaned = clean_line(first);
        let text = decode(&cleaned);
        let Some(header) = Header::find(&text) else { return Self::default() };
        let framing = Framing::of(&header, cleaned.len() != first.len());
        let payload = lines.filter_map(|line| framing.payload_line(line)).collect::<Vec<_>>().join(&b'\n');
        Self {
            stamp: header.stamp.into(),
            pid: header.pid(),
            envelope: header.body.trim_end().into(),
            payload: decode(&payload).into(),
        }
    }

    /// Hands `read` the object under the record's kind.
    pub fn metadata<R: Default>(&self, read: impl FnOnce(&Fields) -> R) -> R {
        json::with_object(&self.envelope, |fields| read(&Envelope::new(fields).metadata.fields())).unwrap_or_default()
    }
}

/// The record whose payload may still go on. Its buffers serve every record in turn.
#[derive(Default)]
struct OpenRecord {
    span: Span,
    writer: Writer,
    framing: Framing,
    envelope: String,
    checksum: Option<[u8; 32]>,
    payload: Vec<u8>,
    payload_lines: u64,
    payload_len: u64,
    hasher: Md5,
    /// How much of `payload` the hasher has seen.
    hashed: usize,
}

impl OpenRecord {
    fn append(&mut self, line: &[u8]) {
        let separator = if self.payload_lines > 0 { &b"\n"[..] } else { b"" };
        self.payload_lines += 1;
        self.payload_len += (separator.len() + line.len()) as u64;
        if self.payload_len <= limits::RECORD_BYTES as u64 {
            self.payload.extend_from_slice(separator);
            self.payload.extend_from_slice(line);
        } else {
            self.catch_up();
            self.hasher.update(separator);
            self.hasher.update(line);
        }
    }

    fn catch_up(&mut self) {
        self.hasher.update(&self.payload[self.hashed..]);
        self.hashed = self.payload.len();
    }

    fn is_whole(&mut self) -> bool {
        let Some(expected) = self.checksum else { return true };
        self.catch_up();
        let digits = self.hasher.clone().finalize().into_iter().flat_map(|byte| [byte >> 4, byte & 15]);
        digits.map(|digit| b"0123456789abcdef"[usize::from(digit)]).eq(expected)
    }
}

#[derive(Default)]
pub struct TraceParser {
    work: Work,
    record: OpenRecord,
    is_open: bool,
    expects_payload: bool,
    processes: Processes,
}

impl TraceParser {
    pub fn new(work: Work) -> Self {
        Self { work, ..Self::default() }
    }

    /// Adds the line to the open record, if it belongs there.
    pub fn take_payload_line(&mut self, line: &[u8], span: Span) -> bool {
        let text = if self.expects_payload { self.record.framing.payload_line(line) } else { None };
        if let Some(text) = &text {
            self.record.append(text);
            self.record.span.extend_to(span);
        }
        text.is_some()
    }

    /// `was_wrapped` says that the line had colour codes or a container's JSON around it.
    pub fn begin_record(&mut self, header: &Header, was_wrapped: bool, span: Span, input: &mut Input) {
        self.close(false, input);
        let checksum = CHECKSUM_KEY.find(header.body.as_bytes());
        let record = &mut self.record;
        record.span = span;
        record.writer = Writer { pid: header.pid(), clock: header.clock() };
        record.framing = Framing::of(header, was_wrapped);
        record.envelope.clear();
        record.envelope.push_str(header.body);
        record.checksum =
            checksum.and_then(|at| header.body.as_bytes()[at + CHECKSUM_KEY.needle().len()..].first_chunk().copied());
        record.payload.clear();
        record.hasher.reset();
        (record.payload_lines, record.payload_len, record.hashed) = (0, 0, 0);
        (self.is_open, self.expects_payload) = (true, checksum.is_some());
    }

    /// Another writer's line came by. It ends the record only if the payload is complete.
    pub fn interrupt(&mut self, input: &mut Input) {
        if self.is_open && self.record.is_whole() {
            self.close(false, input);
        }
    }

    pub fn finish(mut self, input: &mut Input) -> Vec<Trace> {
        self.close(true, input);
        self.processes.finish()
    }

    fn close(&mut self, at_end: bool, input: &mut Input) {
        if !std::mem::take(&mut self.is_open) {
            return;
        }
        self.expects_payload = false;
        let line = self.record.span.start.line;
        // The last record is always checked, since the findings need to know whether the file is cut.
        let is_whole = !(at_end || self.work.checks()) || self.record.is_whole();
        if !is_whole && !at_end {
            input.problems.add(
                ProblemKind::Checksum,
                line,
                "the payload does not match its checksum; it is shown as found",
            );
        }
        if self.work == Work::Check {
            return;
        }
        let record = &self.record;
        let read = json::with_object(&record.envelope, |fields| {
            let envelope = Envelope::new(fields);
            let process = self.processes.of(&envelope, record.writer, record.span.start.input);
            kinds::apply(process, &envelope, &record.payload, record.checksum.map(|_| record.payload_len), record.span)
        });
        input.contents.trace_records += u64::from(read.is_ok());
        let (kind, message) = match read {
            Err(error) if at_end && error.is_eof() => {
                (ProblemKind::Cut, "the file ends in the middle of this record".into())
            }
            Err(error) => (ProblemKind::DamagedRecord, format!("the record is not valid JSON: {error}")),
            Ok(_) if !is_whole && at_end => {
                (ProblemKind::Cut, "the last record does not match its checksum, so the file is probably cut".into())
            }
            Ok(Err(damage)) => (ProblemKind::DamagedRecord, damage),
            Ok(Ok(())) if record.payload_len > limits::RECORD_BYTES as u64 => (
                ProblemKind::Limit,
                format!("only the first {} MiB of this payload are shown", limits::RECORD_BYTES >> 20),
            ),
            Ok(Ok(())) => return,
        };
        input.problems.add(kind, line, message);
    }
}
