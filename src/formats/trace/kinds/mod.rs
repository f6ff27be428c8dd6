//! What each kind of record adds to the model. A kind with no reader here is still indexed, and shown as it is.

mod cache;
mod dynamo;
mod event;
mod metrics;
mod schedule;
mod symbolic;
mod version;

pub use event::Event;

use super::{
    parsed::{Body, Indexed, ParsedRecord},
    read_stack,
};
use crate::{
    formats::{
        artifacts::ArtifactKind,
        json::{Fields, Json},
        torch::{RecordHead, TraceBuilder},
    },
    model::{Compile, CompileId, Frame, Pass, RecordId, Span},
};

/// The part of a record that its reader looks at. Only that travels from the core that parsed the record.
#[derive(Clone, Copy)]
pub enum Need {
    Nothing,
    /// These members of the object under the record's kind.
    Metadata(&'static [&'static str]),
    Payload,
    /// Nothing of the first compile of a function.
    PayloadOfRecompile,
    /// These members of a JSON payload.
    PayloadKeys(&'static [&'static str]),
    /// The payload's lines that hold this phrase.
    PayloadLines(&'static str),
}

type Reader = fn(&mut Incoming);

fn reader_for(title: &str) -> Option<(Need, Reader)> {
    Some(match ArtifactKind::named(title) {
        Some(ArtifactKind::DumpedFile) => (Need::Nothing, dynamo::dumped_file),
        Some(ArtifactKind::GraphBreak) => (Need::Payload, dynamo::graph_break),
        Some(ArtifactKind::RecompileReasons) => (Need::Payload, dynamo::recompile_reasons),
        Some(ArtifactKind::GuardTree) => (Need::PayloadOfRecompile, dynamo::guards),
        Some(ArtifactKind::CollectiveSchedule) => (Need::Payload, schedule::collectives),
        Some(ArtifactKind::RuntimeEstimates) => (Need::Payload, schedule::operators),
        Some(ArtifactKind::OutputCode) => (Need::PayloadLines(schedule::NAMESPACE), schedule::generated_code),
        Some(ArtifactKind::ExecutionOrder) => (Need::Payload, schedule::execution_order),
        Some(ArtifactKind::TorchVersion) => (Need::Payload, version::from_artifact),
        Some(ArtifactKind::ReproScript) => (Need::PayloadLines("# torch version: "), version::from_script),
        _ if title == "dynamo_start" => (Need::Metadata(&["stack"]), dynamo::start),
        _ if title == "symbolic_shape_specialization" => (Need::Metadata(symbolic::KEYS), symbolic::specialization),
        _ if Pass::of_kind(title).is_some() => (Need::Metadata(metrics::KEYS), metrics::read),
        _ if cache::lookup_of(title).is_some() => (Need::PayloadKeys(cache::KEYS), cache::read),
        _ => return None,
    })
}

pub fn need_of(title: &str) -> Need {
    reader_for(title).map_or(Need::Nothing, |(need, _)| need)
}

pub fn is_cache_lookup(title: &str) -> bool {
    cache::lookup_of(title).is_some()
}

/// A record that has been indexed, and the process that it belongs to.
struct Incoming<'a> {
    process: &'a mut TraceBuilder,
    id: RecordId,
    title: &'a str,
    compile: Option<usize>,
    /// What the reader [needs](Need).
    text: &'a str,
}

impl<'a> Incoming<'a> {
    /// For a reader that needs some members of an object.
    fn fields(&self) -> Fields<'a> {
        Json::of_valid(self.text).fields()
    }

    fn compile(&mut self) -> Option<&mut Compile> {
        self.process.trace.compiles.get_mut(self.compile?)
    }

    fn frames(&mut self, stack: Json) -> Vec<Frame> {
        read_stack(stack, &self.process.trace.file_names, &mut self.process.names)
    }
}

/// The error describes damage that the checksum did not catch.
pub fn apply(process: &mut TraceBuilder, record: ParsedRecord, span: Span) -> Result<(), String> {
    match record.body {
        Body::Definition(number, text) => {
            let text = process.name(&text);
            process.trace.file_names.insert(number, text);
        }
        Body::Event(event) => event?.place(process, record.compile, span.start.line)?,
        Body::Other(indexed) => index(process, &indexed, record.compile, span),
    }
    Ok(())
}

fn index(process: &mut TraceBuilder, record: &Indexed, compile: Option<CompileId>, span: Span) {
    let title = record.title();
    let starts_compile = title == "dynamo_start" || title == ArtifactKind::RecompileReasons.name();
    let compile = compile.map(|id| process.compile(id, starts_compile));
    let stack = read_stack(Json::of_valid(record.stack), &process.trace.file_names, &mut process.names);
    let stack = (!stack.is_empty()).then(|| process.stacks.get(&stack));
    let id = process.add_record(RecordHead {
        span,
        kind: record.kind,
        name: record.name.as_deref(),
        subgraph: record.subgraph.as_deref(),
        compile,
        attempt: record.attempt,
        payload_len: record.payload_len,
        stack,
    });
    process.trace.is_vllm |= record.name.as_deref().is_some_and(|name| name.starts_with("vllm_"));
    if let Some((_, read)) = reader_for(title) {
        read(&mut Incoming { process, id, title, compile, text: &record.needed });
    }
}
