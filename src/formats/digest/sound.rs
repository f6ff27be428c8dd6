//! Checks that every index in a stored summary leads somewhere, as it does in one that a reader made.

use super::FileSummary;
use crate::model::{
    Compile, Span, Trace,
    flight::Dump,
    memory::MemorySnapshot,
    profile::{Caller, Profile},
};

pub fn is_sound(summary: &FileSummary) -> bool {
    let input = &summary.input;
    let fits = |span: &Span| {
        span.offset.checked_add(span.len).is_some() && span.start.line.checked_add(span.more_lines).is_some()
    };
    (input.digested.is_some() || summary.manifest.is_some())
        && !input.holds(super::FORMAT.id)
        && input.problems.groups().all(|(_, group)| !group.listed.is_empty())
        && summary.traces.iter().flat_map(|trace| &trace.records).all(|record| fits(&record.span))
        && summary.output.iter().flat_map(|output| &output.events).all(|event| fits(&event.span))
        && summary.traces.iter().all(trace)
        && summary.nccl.iter().all(|nccl| nccl.is_sound())
        && summary.dump.iter().all(dump)
        && summary.profile.iter().all(profile)
        && summary.memory.iter().all(memory)
}

fn are_in<T>(items: &[T], indices: impl IntoIterator<Item = impl TryInto<usize>>) -> bool {
    indices.into_iter().all(|index| index.try_into().is_ok_and(|index| index < items.len()))
}

fn trace(trace: &Trace) -> bool {
    let timeline = &trace.timeline;
    let spans = || timeline.rows.iter().flatten().chain(&timeline.open);
    let records = (trace.compiles.iter().flat_map(records_of))
        .chain(trace.loose_records.iter().chain(trace.dumped_files.values()).copied())
        .chain(trace.execution_order.iter().map(|(record, _)| *record))
        .chain(trace.cudagraph_warnings.iter().map(|(record, _)| *record));
    let compiles = trace.records.iter().map(|record| record.compile).chain(spans().map(|span| span.compile));
    are_in(&trace.records, records)
        && are_in(&trace.compiles, compiles.flatten())
        && are_in(&trace.compiles, trace.last_active)
        && timeline.names.len() == timeline.totals.len()
        && are_in(&timeline.totals, spans().map(|span| span.name))
}

fn records_of(compile: &Compile) -> impl Iterator<Item = usize> {
    let schedules = &compile.schedules;
    (compile.records.iter().copied())
        .chain(compile.metrics.iter().map(|own| own.record))
        .chain(compile.breaks.iter().map(|own| own.record))
        .chain(compile.failed_guards.iter().map(|own| own.record))
        .chain(compile.cache_lookups.iter().map(|own| own.record))
        .chain(compile.specializations.iter().map(|own| own.record))
        .chain(schedules.collectives.iter().map(|(record, _)| *record))
        .chain(schedules.operators.iter().map(|own| own.record))
        .chain(schedules.generated.map(|(record, _)| record))
}

fn dump(dump: &Dump) -> bool {
    are_in(&dump.groups, dump.calls.iter().map(|call| call.group))
        && are_in(&dump.calls, dump.entries.iter().map(|entry| entry.call))
        && are_in(&dump.stacks, dump.entries.iter().map(|entry| entry.stack))
}

fn profile(profile: &Profile) -> bool {
    let with_caller = |label, own: Caller| [Some(label), own.region, own.graph, own.operator, own.function];
    let events = profile.tracks.iter().flat_map(|track| track.rows.iter().flatten());
    let labels = (profile.work.iter().flat_map(|work| with_caller(work.label, work.caller)))
        .chain(profile.stalls.iter().flat_map(|stall| with_caller(stall.label, stall.caller)))
        .chain(events.flat_map(|event| [Some(event.label), event.launcher]))
        .flatten()
        .chain(profile.operators.iter().map(|operator| operator.label))
        .chain(profile.regions.iter().map(|region| region.label));
    are_in(&profile.labels, labels)
}

fn memory(snapshot: &MemorySnapshot) -> bool {
    snapshot.devices.iter().all(|device| {
        let stacks = device.blocks().map(|block| block.stack).chain(device.events.iter().map(|event| event.stack));
        are_in(&snapshot.stacks, stacks)
    })
}
