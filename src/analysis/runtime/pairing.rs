//! Finds the trace of the process that a profile is of.

use itertools::Itertools;

use crate::{
    logs::{Logs, Process, Run},
    model::{Origin, base_name, profile::Profile},
};

/// Why nothing of a profile leads to a compile.
#[derive(Clone, Debug, PartialEq)]
pub enum Unjoined {
    NoTrace,
    /// The text says how that is known.
    OtherRun(String),
    /// The trace's digest lacks the generated code. The text says where the whole file is.
    NotHeld(String),
}

pub fn process_of<'a>(logs: &'a Logs, profile: &Profile) -> Result<Process<'a>, Unjoined> {
    let is_trace = |process: &Process| process.trace.origin == Origin::Trace;
    let run = &logs.runs[logs.run_of(profile.input).unwrap_or(0)];
    let own = logs.processes(run).filter(is_trace).collect_vec();
    let possible = own.iter().filter(|process| profile.is_of_process(process.trace) != Some(false));
    if let Ok(process) = possible.max_set_by_key(|process| profile.is_of_process(process.trace)).iter().exactly_one() {
        return Ok(**process);
    }
    // A trace that has profiles of its own was not meant for this one.
    let is_rival = |other: &&Run| other.group == run.group && other.profiles.is_empty();
    let mut rivals = logs.runs.iter().filter(is_rival).flat_map(|other| logs.processes(other)).filter(is_trace);
    let Some(rival) = rivals.next().filter(|_| own.is_empty()) else { return Err(Unjoined::NoTrace) };
    Err(other_run(
        logs,
        profile,
        rival,
        match (profile.pid, rival.trace.pid) {
            (Some(own), Some(theirs)) if own != theirs => format!("they are of the processes {own} and {theirs}"),
            _ => "their ranks or their times do not fit".into(),
        },
    ))
}

pub fn other_run(logs: &Logs, profile: &Profile, process: Process, evidence: String) -> Unjoined {
    let [own, theirs] = [profile.input, process.trace.input].map(|input| base_name(&logs.inputs[input].name));
    Unjoined::OtherRun(format!("`{own}` and `{theirs}` are not of one run: {evidence}. Nothing was joined."))
}
