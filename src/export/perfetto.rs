//! A process's timeline events in the Chrome trace format, which Perfetto opens.

use crate::{
    api::{Answer, Trouble},
    formats::{json, trace::Envelope},
    logs::Process,
};

/// Browsers refuse a string much longer than this.
const MOST_BYTES: usize = 500 << 20;

/// The events are read again, since the timeline keeps none of their arguments.
pub fn events(process: Process) -> Answer<String> {
    let (trace, mut events) = (process.trace, String::from("["));
    process.logs.each_record(trace.input, |_, record| {
        let is_own = |envelope: &Envelope| {
            record.pid == trace.pid && envelope.rank().is_none_or(|rank| Some(rank) == trace.rank)
        };
        let is_event = json::with_object(&record.envelope, |fields| {
            Some(Envelope::new(fields)).is_some_and(|envelope| envelope.kind == "chromium_event" && is_own(&envelope))
        });
        if is_event.unwrap_or(false) && json::with_object(&record.payload, |_| ()).is_ok() {
            events.push_str(if events.len() > 1 { ",\n" } else { "\n" });
            events.extend(record.payload.split('\n'));
        }
        match events.len() < MOST_BYTES {
            true => Ok(()),
            false => Err(Trouble::Other("Too many events for one file".into())),
        }
    })?;
    Ok(events + "\n]\n")
}
