//! Everything that is open: the model, and the means to read any part of the text again.

mod copies;
mod digested;
mod fingerprint;
mod last_lines;
mod loaded;
mod loader;
mod process;
mod received;
mod reread;
mod runs;
mod unread;

pub use digested::Nodes;
pub use last_lines::LastLine;
pub use loaded::{DigestParts, Loaded};
pub use loader::NoLog;
pub use process::{Process, Side, diff_route, pair_route, raw_route};
pub use reread::TextRange;
pub use runs::{Rank, Run};

use std::{
    cell::{OnceCell, RefCell},
    collections::BTreeMap,
    sync::Arc,
};

use crate::{
    api::{Route, View},
    formats::{
        Work,
        nccl::NcclSummary,
        signatures::{Documentation, Signatures},
        trace::rank_in_name,
    },
    input::Source,
    model::{
        Input, Origin, Trace, Tuning, flight::Dump, memory::MemorySnapshot, nccl::Job, onnx::Report, output::Output,
        profile::Profile,
    },
};

#[derive(Default)]
pub struct Logs {
    pub inputs: Vec<Input>,
    /// They are in the order of their inputs. A trace's index is the process number in links.
    pub traces: Vec<Trace>,
    /// They are by group, and then newest first. There is at least one once the logs are concluded.
    pub runs: Vec<Run>,
    pub reports: Vec<Report>,
    /// These are from console text. A trace has its own.
    pub tunings: Vec<Tuning>,
    /// The files are still being written, so their ends say nothing of the job's.
    pub is_live: bool,
    /// The key of these six is the input.
    dumps: BTreeMap<usize, Dump>,
    profiles: BTreeMap<usize, Profile>,
    memory: BTreeMap<usize, MemorySnapshot>,
    outputs: BTreeMap<usize, Output>,
    nccl: BTreeMap<usize, NcclSummary>,
    documentation: BTreeMap<usize, Documentation>,
    signatures: OnceCell<Signatures>,
    received: Vec<received::Received>,
    opening_view: Option<Route>,
    /// The set that the next inputs belong to.
    set: usize,
    /// The user says that the files are the ranks of one job, so only a rank that repeats tells runs apart.
    are_ranks_given: bool,
    first_pass: Work,
    /// How many inputs have checksums that are still to be verified.
    unchecked: usize,
    /// There is one for each input.
    texts: Vec<Arc<dyn Source>>,
    blocks: reread::BlockCache,
    /// The ranges that are read, for as long as someone wants to know.
    noted: RefCell<Option<Vec<TextRange>>>,
}

impl Logs {
    pub fn process(&self, index: usize) -> Option<Process<'_>> {
        Some(Process { logs: self, index, trace: self.traces.get(index)? })
    }

    pub fn processes<'a>(&'a self, run: &'a Run) -> impl Iterator<Item = Process<'a>> + Clone {
        run.processes.iter().filter_map(|&index| self.process(index))
    }

    /// Each with its index.
    pub fn traces_of(&self, input: usize) -> impl Iterator<Item = (usize, &Trace)> + Clone {
        let first = self.traces.partition_point(|trace| trace.input < input);
        (first..).zip(&self.traces[first..]).take_while(move |(_, trace)| trace.input == input)
    }

    pub fn run_of(&self, input: usize) -> Option<usize> {
        self.runs.iter().position(|run| run.inputs.binary_search(&input).is_ok())
    }

    pub fn overview_of(&self, run: usize) -> Route {
        let of_process = self.processes(&self.runs[run]).next().map(|process| process.route(View::Overview));
        of_process.unwrap_or_else(|| Route::from(View::Overview).with(Route::RUN, run + 1))
    }

    /// The route, with the run's number if there is a choice.
    pub fn in_run(&self, run: &Run, route: Route) -> Route {
        let index = self.runs.iter().position(|own| std::ptr::eq(own, run)).filter(|_| self.runs.len() > 1);
        index.into_iter().fold(route, |route, index| route.with(Route::RUN, index + 1))
    }

    pub fn dump_of(&self, input: usize) -> Option<&Dump> {
        self.dumps.get(&input)
    }

    pub fn profile_of(&self, input: usize) -> Option<&Profile> {
        self.profiles.get(&input)
    }

    /// They are by rank, and then by time.
    pub fn profiles_of<'a>(&'a self, run: &'a Run) -> impl Iterator<Item = &'a Profile> {
        run.profiles.iter().filter_map(|input| self.profiles.get(input))
    }

    pub fn memory_of(&self, input: usize) -> Option<&MemorySnapshot> {
        self.memory.get(&input)
    }

    pub fn memory_snapshots<'a>(&'a self, run: &'a Run) -> impl Iterator<Item = &'a MemorySnapshot> {
        self.memory.values().filter(|snapshot| run.inputs.binary_search(&snapshot.input).is_ok())
    }

    /// The view of an input that has no lines to show.
    pub fn view_of_document(&self, input: usize) -> Option<Route> {
        let of_profile = || self.profile_of(input).map(|_| Route::from(View::Profile).with(Route::PROFILE, input));
        let of_memory = || self.memory_of(input).map(|_| View::Allocations(input).into());
        self.dump_of(input).map(|_| View::Dump(input).into()).or_else(of_profile).or_else(of_memory)
    }

    pub fn output_of(&self, input: usize) -> Option<&Output> {
        self.outputs.get(&input)
    }

    pub fn job_of(&self, input: usize) -> Option<&Job> {
        self.runs[self.run_of(input)?].job.as_ref()
    }

    /// The trace record that holds a line.
    pub fn record_at(&self, input: usize, line: u32) -> Option<Side<'_>> {
        self.traces_of(input).filter(|(_, trace)| trace.origin == Origin::Trace).find_map(|(index, trace)| {
            let id = trace.records.partition_point(|record| record.span.start.line <= line).checked_sub(1)?;
            let span = trace.records[id].span;
            (line - span.start.line <= span.more_lines).then_some((Process { logs: self, index, trace }, id))
        })
    }

    pub fn has_signatures(&self) -> bool {
        !self.documentation.is_empty()
    }

    /// They are worked out when first asked for.
    pub fn signatures(&self) -> &Signatures {
        self.signatures.get_or_init(|| Signatures::of(self.documentation.values()))
    }

    /// Lets the rank in a file's name overrule its records and its times, as tlparse does.
    pub fn prefer_ranks_in_names(&mut self) {
        self.are_ranks_given = true;
        for trace in &mut self.traces {
            trace.rank = rank_in_name(&self.inputs[trace.input].name).or(trace.rank);
        }
    }

    /// A file whose name states another rank than its records do: the name, and the rank that counts.
    pub fn misnamed_file(&self) -> Option<(&str, u32)> {
        self.traces.chunk_by(|a, b| a.input == b.input).find_map(|traces| {
            let name = &self.inputs[traces[0].input].name;
            let named = rank_in_name(name)?;
            traces.iter().all(|trace| trace.rank != Some(named)).then_some((&**name, traces[0].rank?))
        })
    }
}
