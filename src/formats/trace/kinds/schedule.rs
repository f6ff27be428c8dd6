//! Inductor's collective schedules and operator tables, and the order in which graphs ran.

use memchr::{memmem, memrchr};

use super::Incoming;
use crate::{
    formats::json::{self, Json},
    model::{OperatorTable, lasting_hash},
};

pub const NAMESPACE: &str = "c10d_functional.";

pub fn collectives(record: &mut Incoming) {
    let operators = json::array(record.text).unwrap_or_default().into_iter().filter_map(Json::display);
    let schedule = (record.id, operators.map(|operator| record.process.name(&operator)).collect());
    if let Some(compile) = record.compile() {
        compile.schedules.collectives.push(schedule);
    }
}

pub fn operators(record: &mut Incoming) {
    let (mut tensors, mut estimate) = (0, 0.0);
    let read = json::with_object(record.text, |table| {
        let mut values = Vec::new();
        for operator in table.get("ops").items().into_iter().map(Json::fields) {
            estimate += operator.get("estimated_runtime_ns").finite().unwrap_or_default();
            let others = operator.iter().filter(|(key, _)| *key != "estimated_runtime_ns");
            values.extend(others.map(|(_, value)| value.display().unwrap_or_default().into_owned()));
        }
        tensors = lasting_hash(values);
    });
    // Despite its key, the value is in milliseconds, except in builds from before the release of 2.9.
    let version = record.process.trace.torch_version.as_deref();
    let is_nanoseconds = version.map_or(estimate > 1e4, |version| version.starts_with("2.9.0a"));
    let per_second = if is_nanoseconds { 1e9 } else { 1e3 };
    let table = OperatorTable { record: record.id, tensors, estimated_seconds: estimate / per_second };
    if let (Ok(()), Some(compile)) = (read, record.compile()) {
        compile.schedules.operators.push(table);
    }
}

/// Counts the calls of `torch.ops._c10d_functional.OPERATOR.default(` that are not in a comment.
pub fn generated_code(record: &mut Incoming) {
    let (id, code) = (record.id, record.text);
    let Some(compile) = record.compile() else { return };
    let (last, counts) = compile.schedules.generated.get_or_insert_default();
    *last = id;
    for at in memmem::find_iter(code.as_bytes(), NAMESPACE) {
        let near = at.saturating_sub(1000);
        let before =
            &code.as_bytes()[memrchr(b'\n', &code.as_bytes()[near..at]).map_or(near, |start| near + start)..at];
        let call = code[at + NAMESPACE.len()..].split_once('.').filter(|(_, rest)| rest.starts_with("default("));
        if let Some((operator, _)) = call.filter(|_| !before.contains(&b'#')) {
            counts.add(operator);
        }
    }
}

pub fn execution_order(record: &mut Incoming) {
    let names = &mut record.process.names;
    let order = json::with_object(record.text, |fields| {
        let ids = fields.get("graph_execution_order").items().into_iter();
        ids.filter_map(|entry| entry.text().or_else(|| entry.fields().get("compile_id").text()))
            .map(|id| names.get(&id))
            .collect::<Vec<_>>()
    });
    if let Some(order) = order.ok().filter(|order| !order.is_empty()) {
        record.process.trace.execution_order = Some((record.id, order));
    }
}
