//! Dynamo's account of a compile: how it started, where it broke, why it ran again.

use super::Incoming;
use crate::formats::{
    json,
    torch::{failed_guard, reason},
};

pub fn start(record: &mut Incoming) {
    let frames = record.frames(record.fields().get("stack"));
    let stack = record.process.stacks.get(&frames);
    if let Some(compile) = record.compile() {
        compile.stack = Some(stack);
    }
}

pub fn dumped_file(record: &mut Incoming) {
    let trace = &mut record.process.trace;
    if let Some(name) = trace.records[record.id].name.clone() {
        trace.dumped_files.insert(name, record.id);
    }
}

pub fn graph_break(record: &mut Incoming) {
    let found = reason::graph_break(record.text, record.id, &mut record.process.names);
    if let Some(compile) = record.compile() {
        compile.breaks.reserve_exact(1);
        compile.breaks.extend(found);
    }
}

pub fn recompile_reasons(record: &mut Incoming) {
    let reasons = match json::array(record.text) {
        Some(items) => items.into_iter().filter_map(|item| item.display()).collect(),
        // PyTorch 2.14 writes a single reason as bare text.
        None => vec![record.text.into()],
    };
    let names = &mut record.process.names;
    let reasons = reasons.iter().filter(|reason| !reason.trim().is_empty());
    let guards: Vec<_> = reasons.map(|reason| failed_guard::parse(reason, record.id, names)).collect();
    if let Some(compile) = record.compile() {
        compile.failed_guards.reserve_exact(guards.len());
        compile.failed_guards.extend(guards);
    }
}

pub fn guards(record: &mut Incoming) {
    if let Some(index) = record.compile {
        let process = &mut *record.process;
        failed_guard::complete(&mut process.trace.compiles[index].failed_guards, record.text, &mut process.names);
    }
}
