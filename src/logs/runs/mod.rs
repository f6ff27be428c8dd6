//! Tells runs apart. A folder gathers every run ever made, and no line says which it is of, so evidence must.
//!
//! Traces, console text and NCCL lines are first grouped each among themselves, and those parts are then joined by the
//! files and processes that they share, and last by what launchers say.
//! Where the evidence cannot decide, the parts stay apart and are marked.

mod compiling;
mod dumps;
mod job_output;
mod jobs;
mod outputs;
mod parts;
mod profiles;
mod ranks;

pub use job_output::JobOutput;
pub use ranks::Rank;

use std::{cmp::Reverse, sync::Arc};

use itertools::Itertools;

use super::Logs;
use crate::{
    formats::nccl::NcclSummary,
    model::{Group, Origin, base_name, folder_of, nccl::Job, shared::SharedRun},
    order::Ordered,
};
use parts::Part;

#[derive(Default)]
pub struct Run {
    pub group: Group,
    /// What the shared file that it came in says of it.
    pub shared: Option<Arc<SharedRun>>,
    /// Each input belongs to one run.
    pub inputs: Vec<usize>,
    /// Those with a number come first, in its order.
    pub ranks: Vec<Rank>,
    /// The trace of each rank that has one, or else its console text.
    pub processes: Vec<usize>,
    /// The inputs that are profiles, by rank and then by time.
    pub profiles: Vec<usize>,
    pub job: Option<Job>,
    pub output: Option<JobOutput>,
    /// Nothing in the logs says whether it and another such run are one job, so they are never compared as ranks.
    pub is_in_doubt: bool,
    /// Some node's digest has not come, or is damaged.
    pub lacks_nodes: bool,
}

impl Run {
    /// Whether compiles or ranks may be missing, so that nothing follows from what is not there.
    pub fn is_partial(&self) -> bool {
        self.lacks_nodes || self.is_partly_shared()
    }

    pub fn lacks_graphs(&self) -> bool {
        self.shared.as_ref().is_some_and(|shared| shared.omissions.lacks_graphs)
    }

    pub fn is_partly_shared(&self) -> bool {
        self.shared.as_ref().is_some_and(|shared| shared.omissions.is_partial())
    }
}

/// By group, and then newest first. There is always one.
pub fn of(logs: &Logs) -> Vec<Run> {
    let groups = logs.inputs.iter().filter(|input| input.is_log()).map(|input| input.group).unique();
    let runs = groups.flat_map(|group| parts_of(logs, group).into_iter().map(move |part| run(logs, group, part)));
    let runs = runs.collect_vec();
    if runs.is_empty() { vec![Run::default()] } else { runs }
}

fn parts_of(logs: &Logs, group: Group) -> Vec<Part> {
    let inputs =
        || (0..logs.inputs.len()).filter(|&input| logs.inputs[input].group == group && logs.inputs[input].is_log());
    if logs.shared_run(group).is_some_and(|shared| !shared.logs.is_empty()) {
        return vec![Part::of(inputs())];
    }
    let compiling = [Origin::Trace, Origin::Console].map(|origin| compiling::parts(logs, group, origin));
    let parts = parts::join(logs, compiling.into_iter().flatten().chain(jobs::parts(logs, group)).collect());
    let parts = profiles::join(logs, group, dumps::join(logs, group, outputs::join(logs, group, parts)));
    // NCCL's lines have no clock, so a run of nothing else comes last.
    let clock = compiling::Clock::of(logs, parts.iter().flat_map(|part| &part.inputs).copied());
    let age = |part: &Part| {
        let first_name = part.inputs.iter().map(|&input| &logs.inputs[input].name).min();
        let launched = part.inputs.iter().filter_map(|&input| logs.output_of(input)?.clock).min();
        let profiled = part.inputs.iter().filter_map(|&input| Some(logs.profile_of(input)?.clock().start)).min();
        let recorded = part.inputs.iter().filter_map(|&input| recording_number(logs, input)).max();
        (Reverse((recorded, clock.extent(logs, &part.inputs).map(|(start, _)| start), launched, profiled)), first_name)
    };
    let mut parts = parts.into_iter().ordered_by_cached_key(age).collect_vec();
    // Those that it was in doubt about have joined it since.
    if let Ok(only) = parts.iter_mut().filter(|part| part.is_in_doubt).exactly_one() {
        only.is_in_doubt = false;
    }
    // An ONNX report or a memory snapshot tells of no process.
    let placed: rustc_hash::FxHashSet<usize> = parts.iter().flat_map(|part| &part.inputs).copied().collect();
    let others = inputs().filter(|input| !placed.contains(input));
    match parts.first_mut() {
        Some(first) => first.inputs.extend(others),
        None => parts.push(Part::of(others)),
    }
    parts
}

/// `tlview run` fills a folder first, and then `run-1`, `run-2` and so on inside it.
fn recording_number(logs: &Logs, input: usize) -> Option<u32> {
    logs.output_of(input).filter(|output| output.is_transcript)?;
    let folder = folder_of(&logs.inputs[input].name).trim_end_matches(['/', '\\']);
    base_name(folder).strip_prefix("run-")?.parse().ok()
}

fn run(logs: &Logs, group: Group, part: Part) -> Run {
    let job = part.take_job(logs).map(|(_, job)| job);
    let Part { mut inputs, is_in_doubt, .. } = part;
    inputs.sort_unstable();
    let shared = logs.shared_run(group).cloned();
    let output = JobOutput::of(logs, &inputs);
    let ranks = ranks::of(logs, &inputs, job.as_ref(), output.as_ref());
    let processes = ranks.iter().filter_map(|rank| rank.trace.or(rank.console)).collect();
    let profiles = inputs.iter().filter_map(|&input| logs.profile_of(input));
    let profiles = profiles.ordered_by_key(|own| (own.rank, own.clock().start)).map(|own| own.input).collect();
    let lacks_nodes = logs.inputs.iter().any(|input| input.is_lost() && input.group.set == group.set);
    let mut run = Run { group, shared, inputs, ranks, processes, profiles, job, output, is_in_doubt, lacks_nodes };
    let is_partial = run.is_partial();
    run.job.iter_mut().for_each(|job| job.is_partial = is_partial);
    run
}

fn job_of(logs: &Logs, inputs: &[usize]) -> Option<Job> {
    let files =
        inputs.iter().filter_map(|input| Some((&*logs.inputs[*input].name, logs.nccl.get(input)?))).collect_vec();
    (!files.is_empty()).then(|| NcclSummary::job(files))
}
