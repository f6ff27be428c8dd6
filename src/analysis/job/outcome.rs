//! Decides how a run went. Views only put the outcome into words.

use itertools::Itertools;

use super::end::End;
use crate::{
    analysis::compile::{coverage, torch_export},
    api::{Finding, Severity},
    logs::{Logs, Run},
    model::{
        Input, Origin, Trace,
        nccl::{Fact, Stage},
    },
};

#[derive(Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The open files only document PyTorch's functions.
    NoLog,
    /// The run has an error or a warning.
    Unhealthy,
    /// Nothing is known to be wrong, but a part of the run is or may be missing, or did not go as it was asked to.
    Unknown,
    /// Nothing is wrong in these parts of the run, and the logs do not show how it ended.
    Unended(Vec<Checked>),
    /// Nothing is wrong in these parts of the run, and it ended well.
    Healthy(Vec<Checked>),
}

/// The logs show this part of a run, so its problems would have been found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Checked {
    Output,
    Dumps,
    Profile,
    Memory,
    Compiles,
    /// `TORCH_LOGS` text shows only the topics that were switched on.
    LoggedTopics,
    Export,
    Network,
    /// Only the lines of links show which network carries them.
    NetworkPaths,
    OnnxExport,
}

impl Outcome {
    pub fn of(logs: &Logs, run: &Run, findings: &[Finding]) -> Self {
        if !logs.inputs.iter().any(Input::is_log) {
            Self::NoLog
        } else if findings.iter().any(|finding| finding.severity < Severity::Note) {
            Self::Unhealthy
        } else if !supports_good_news(run)
            || run.is_in_doubt
            // An export that narrowed a size may then have raised.
            || findings.iter().any(|finding| finding.kind == torch_export::PIN_KIND)
            || run.inputs.iter().filter_map(|&input| logs.dump_of(input)).any(|dump| dump.rank.is_none())
            || logs.memory_snapshots(run).any(|snapshot| !snapshot.has_history())
            || logs.processes(run).any(|process| falls_short(process.trace))
        {
            Self::Unknown
        } else if has_ended_well(run) {
            Self::Healthy(checked(logs, run))
        } else {
            Self::Unended(checked(logs, run))
        }
    }
}

/// What the sender of a shared run left out is unknown, so the rest cannot show that all is well.
pub fn supports_good_news(run: &Run) -> bool {
    !run.is_partial()
}

/// A function of the user's ran eagerly, or may have.
fn falls_short(trace: &Trace) -> bool {
    let mut eager = coverage::left_eager(trace).filter_map(|compile| compile.function.as_ref());
    eager.any(|function| function.is_users()) || coverage::may_hide_a_break(trace)
}

/// A launcher says so, or every member of every communicator left it in good order.
fn has_ended_well(run: &Run) -> bool {
    let stages = run.job.iter().flat_map(|job| &job.members).map(|member| member.stage);
    End::of(run).is_some_and(|end| end.has_finished) || stages.dedup().eq([Stage::Destroyed])
}

fn checked(logs: &Logs, run: &Run) -> Vec<Checked> {
    let of_compiles = logs.processes(run).find_map(|process| match process.trace.origin {
        Origin::Console => Some(Checked::LoggedTopics),
        Origin::Trace => (!process.trace.compiles.is_empty()).then_some(Checked::Compiles),
    });
    let of_export = logs.processes(run).any(|process| torch_export::has_exported(process.trace));
    let of_dumps = run.ranks.iter().any(|rank| rank.dump.is_some()).then_some(Checked::Dumps);
    let of_network = run.job.is_some().then_some(Checked::Network);
    let mut facts = run.job.iter().flat_map(|job| &job.entries).map(|entry| &entry.fact);
    let of_paths = facts.any(|fact| matches!(fact, Fact::Connection(_))).then_some(Checked::NetworkPaths);
    let of_onnx =
        logs.reports.iter().any(|report| run.inputs.contains(&report.at.input)).then_some(Checked::OnnxExport);
    [
        run.output.is_some().then_some(Checked::Output),
        of_dumps,
        of_compiles,
        (!run.profiles.is_empty()).then_some(Checked::Profile),
        logs.memory_snapshots(run).next().map(|_| Checked::Memory),
        of_export.then_some(Checked::Export),
        of_network,
        of_paths,
        of_onnx,
    ]
    .into_iter()
    .flatten()
    .collect()
}
