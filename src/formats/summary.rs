//! All that the readers took from one file.

use memchr::memmem;
use serde::{Deserialize, Serialize};

use super::{Format, Reading, nccl::NcclSummary, signatures::Documentation};
use crate::input::{HEAD_BYTES, ReadError, Source};
use crate::model::{
    Content, Input, ProblemKind, Trace, Tuning, flight::Dump, memory::MemorySnapshot, onnx::Report, output::Output,
    profile::Profile, shared::Manifest,
};

/// It depends on no other file and on no order of loading, so files are read side by side and joined afterwards.
/// It refers to payloads by their spans, and is small beside the file.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct FileSummary {
    pub input: Input,
    /// One for each process that compiled.
    pub traces: Vec<Trace>,
    pub output: Option<Output>,
    pub nccl: Option<NcclSummary>,
    pub tunings: Vec<Tuning>,
    pub dump: Option<Dump>,
    pub profile: Option<Profile>,
    pub memory: Option<MemorySnapshot>,
    pub reports: Vec<Report>,
    pub documentation: Option<Documentation>,
    pub manifest: Option<Manifest>,
}

impl FileSummary {
    pub(super) fn named(name: String) -> Self {
        Self { input: Input { name, ..Input::default() }, ..Self::default() }
    }

    /// Notes why the file was not read to its end, or is of no use.
    pub(super) fn conclude(mut self, text: &dyn Source, failure: Option<ReadError>) -> Self {
        let input = &mut self.input;
        if let Some(failure) = failure {
            input.problems.add(failure.kind(), (input.lines > 0).then_some(input.lines), failure);
        }
        if input.contents.is_empty() {
            input.problems.remove(ProblemKind::InvalidUtf8);
            let head = text.read_range(0, HEAD_BYTES).unwrap_or_default();
            input.problems.add(ProblemKind::Skipped, None, why_of_no_use(input, &head));
        }
        self
    }

    /// Notes that the file holds so many `records` of a format.
    pub fn count(&mut self, format: &Format, records: u64) {
        if records > 0 {
            self.input.contents.push(Content { format: format.id.into(), is_log: format.log_title.is_some(), records });
        }
    }

    /// Until now its positions are in no input in particular.
    pub fn place_in(&mut self, input: usize) {
        for trace in &mut self.traces {
            trace.input = input;
            trace.records.iter_mut().for_each(|record| record.span.start.input = input);
        }
        let events = self.output.iter_mut().flat_map(|output| &mut output.events);
        events.for_each(|event| event.span.start.input = input);
        let of_traces = self.traces.iter_mut().flat_map(|trace| &mut trace.tunings);
        self.tunings.iter_mut().chain(of_traces).for_each(|tuning| tuning.at.input = input);
        self.dump.iter_mut().for_each(|dump| dump.input = input);
        self.profile.iter_mut().for_each(|profile| profile.input = input);
        self.memory.iter_mut().for_each(|memory| memory.input = input);
        self.reports.iter_mut().for_each(|report| report.at.input = input);
        self.nccl.iter_mut().for_each(|nccl| nccl.place_in(input));
    }
}

fn why_of_no_use(input: &Input, head: &[u8]) -> &'static str {
    match () {
        () if head.trim_ascii().is_empty() && input.other_lines == 0 => "it is empty",
        () if head.contains(&0) && input.lines > 0 => {
            "it holds NUL bytes, as UTF-16 without a byte order mark does; save it as UTF-8"
        }
        () if holds_wrapped_json(&input.name, head) => "other text stands before its JSON; save the JSON alone",
        () => "none of its lines is from a known log",
    }
}

/// A profile or a dump that was pasted may have a banner or a Markdown fence before it.
fn holds_wrapped_json(name: &str, head: &[u8]) -> bool {
    memmem::find(head, b"\n{").is_some_and(|at| Reading::of(name, &head[at + 1..]) == Reading::Whole)
}
