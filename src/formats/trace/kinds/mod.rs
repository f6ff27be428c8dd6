//! What each kind of record adds to the model. A kind with no reader here is still indexed, and shown as it is.

mod cache;
mod dynamo;
mod event;
mod metrics;
mod schedule;
mod symbolic;
mod version;

use super::{Envelope, read_stack};
use crate::{
    formats::{
        json::{Fields, Json},
        torch::{RecordHead, TraceBuilder, names},
    },
    input::decode,
    model::{Compile, Frame, Pass, RecordId, Span},
};

type Reader = fn(&mut Incoming);

/// An artifact goes by its name here, and any other record by its kind.
fn reader_for(title: &str) -> Option<Reader> {
    Some(match title {
        "dynamo_start" => dynamo::start,
        "dump_file" => dynamo::dumped_file,
        names::GRAPH_BREAK => dynamo::graph_break,
        names::RECOMPILE_REASONS => dynamo::recompile_reasons,
        names::GUARD_TREE => dynamo::guards,
        "symbolic_shape_specialization" => symbolic::specialization,
        "inductor_collective_schedule" => schedule::collectives,
        "inductor_runtime_and_tensor_meta" => schedule::operators,
        "inductor_output_code" => schedule::generated_code,
        "graph_execution" => schedule::execution_order,
        "torch_version" => version::from_artifact,
        "fx_graph_runnable" => version::from_script,
        _ if Pass::of_kind(title).is_some() => metrics::read,
        _ if cache::lookup_of(title).is_some() => cache::read,
        _ => return None,
    })
}

/// A record that has been indexed, and the process that it belongs to.
struct Incoming<'a> {
    process: &'a mut TraceBuilder,
    id: RecordId,
    title: &'a str,
    compile: Option<usize>,
    metadata: &'a Fields<'a>,
    payload: &'a str,
}

impl Incoming<'_> {
    fn compile(&mut self) -> Option<&mut Compile> {
        self.process.trace.compiles.get_mut(self.compile?)
    }

    fn frames(&mut self, stack: Json) -> Vec<Frame> {
        read_stack(stack, &self.process.trace.file_names, &mut self.process.names)
    }
}

/// The error describes damage that the checksum did not catch.
pub fn apply(
    process: &mut TraceBuilder,
    envelope: &Envelope,
    payload: &[u8],
    payload_len: Option<u64>,
    span: Span,
) -> Result<(), String> {
    if let Some((text, number)) = envelope.definition() {
        let text = process.name(&text.display().unwrap_or_default());
        process.trace.file_names.insert(number, text);
        return Ok(());
    }
    if envelope.kind == "chromium_event" {
        return event::read(process, envelope.compile_id(), &decode(payload), span.start.line);
    }
    let metadata = envelope.metadata.fields();
    let name = metadata.get("name").display();
    let title = name.as_deref().filter(|_| envelope.kind == "artifact").unwrap_or(envelope.kind);
    let opens = matches!(title, "dynamo_start" | names::RECOMPILE_REASONS);
    let compile = envelope.compile_id().map(|id| process.compile(id, opens));
    let stack = read_stack(envelope.context.get("stack"), &process.trace.file_names, &mut process.names);
    let stack = (!stack.is_empty()).then(|| process.stacks.get(&stack));
    let id = process.add_record(RecordHead {
        span,
        kind: envelope.kind,
        name: name.as_deref(),
        subgraph: envelope.context.get("subgraph_name").display().as_deref(),
        compile,
        attempt: envelope.context.get("attempt").number().unwrap_or_default(),
        payload_len,
        stack,
    });
    process.trace.is_vllm |= name.as_deref().is_some_and(|name| name.starts_with("vllm_"));
    if let Some(read) = reader_for(title) {
        read(&mut Incoming { process, id, title, compile, metadata: &metadata, payload: &decode(payload) });
    }
    Ok(())
}
