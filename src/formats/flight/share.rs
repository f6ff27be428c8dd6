//! Writes a dump as JSON, with only what the reader understood. No byte of the original is copied.

use serde_json::{Map, Value, json};

use crate::{
    api::units,
    formats::share::Sieve,
    model::{
        MOST_RANKS,
        flight::{Dump, Entry, State},
    },
};

/// JSON repeats a stack in every entry, so only so many of the last entries keep theirs, and those that are open.
const WITH_STACKS: usize = 64;

pub fn write(dump: &Dump, sieve: &mut Sieve) {
    if sieve.has_chosen_rank(dump.rank) && sieve.has_chosen_compile(None) {
        sieve.keep(1, &written(dump));
    }
}

fn written(dump: &Dump) -> String {
    let counted = (0..dump.least_size.min(MOST_RANKS)).collect::<Vec<_>>();
    let stated = dump.groups.iter().filter_map(|group| {
        let members = units::parse_ranges(group.members.as_ref()?)?;
        Some((group.name.to_string(), json!({ "desc": group.description, "ranks": format!("{members:?}") })))
    });
    let config: Map<_, _> = stated.chain([(String::new(), json!({ "ranks": format!("{counted:?}") }))]).collect();
    let status = dump.counters.iter().map(|own| {
        let counter = json!({ "last_enqueued_collective": own.enqueued, "last_completed_collective": own.completed });
        (own.id.to_string(), counter)
    });
    let first_with_stack = dump.entries.len().saturating_sub(WITH_STACKS);
    let entries =
        dump.entries.iter().enumerate().map(|(index, own)| {
            entry(dump, own, index >= first_with_stack || own.state != State::Completed).to_string()
        });
    let entries = entries.collect::<Vec<_>>().join(",\n");
    format!(
        "{{\"pg_config\": {},\n\"pg_status\": {},\n\"entries\": [\n{entries}]}}",
        json!(config),
        status.collect::<Value>()
    )
}

fn entry(dump: &Dump, entry: &Entry, has_stack: bool) -> Value {
    let (call, group) = (dump.call(entry), dump.group(entry));
    let frames = dump.stack(entry).iter().rev().filter(|_| has_stack);
    let frames = frames.map(|frame| json!({ "name": frame.function, "filename": frame.file, "line": frame.line }));
    json!({
        "record_id": entry.record,
        "pg_id": group.id,
        "process_group": [group.name, group.description],
        "collective_seq_id": entry.sequence,
        "profiling_name": call.name,
        "is_p2p": call.is_point_to_point,
        "input_sizes": call.sizes,
        "input_dtypes": call.dtypes,
        "state": <&str>::from(entry.state),
        "time_created_ns": entry.created,
        "time_discovered_completed_ns": entry.completed,
        "frames": frames.collect::<Value>(),
    })
}
