//! The figures of a whole run. Ranks work side by side, so they do not add up: the worst rank speaks for all.

use std::cmp::Reverse;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::{
    analysis::compile::{breaks, coverage::Coverage, timing::PhaseTimes, torch_export},
    logs::{Logs, Process, Run},
    model::{Compile, Origin, Trace},
};

/// A count, and the process that has it.
#[derive(Clone, Copy)]
pub struct Figure<'a> {
    pub count: usize,
    pub process: Process<'a>,
    /// Some other rank has another count.
    pub varies: bool,
}

impl Figure<'_> {
    pub fn is_known(&self) -> bool {
        is_known(self.count, self.process.trace)
    }
}

/// Console text has only the topics that were switched on, so what it does not show may still have happened.
pub fn is_known(count: usize, trace: &Trace) -> bool {
    count > 0 || trace.origin == Origin::Trace
}

/// A figure is `None` where no log of the run shows it.
pub struct Figures<'a> {
    pub compiles: Option<Figure<'a>>,
    pub graphs: Option<Figure<'a>>,
    pub operators: Option<Figure<'a>>,
    pub eager_functions: Option<Figure<'a>>,
    pub breaks: Option<Figure<'a>>,
    pub recompiles: Option<Figure<'a>>,
    pub failures: Option<Figure<'a>>,
    pub slowest: Option<(Process<'a>, PhaseTimes)>,
}

impl<'a> Figures<'a> {
    pub fn of(logs: &'a Logs, run: &Run) -> Self {
        let processes = run.ranks.iter().filter_map(|rank| logs.process(rank.trace.or(rank.console)?)).collect_vec();
        let covered = processes.iter().filter_map(|process| Some((*process, Coverage::of(process.trace)?)));
        let covered = covered.collect_vec();
        let of_traces =
            |count: fn(&Trace) -> usize| processes.iter().map(|each| (*each, count(each.trace))).collect_vec();
        let of_coverage =
            |count: fn(&Coverage) -> usize| covered.iter().map(|(each, own)| (*each, count(own))).collect_vec();
        let consoles: FxHashMap<_, _> = run.ranks.iter().filter_map(|rank| rank.trace.zip(rank.console)).collect();
        let with_console = |(process, count): (Process<'a>, usize)| {
            (process, consoles.get(&process.index).map_or(count, |&console| count.max(failures(&logs.traces[console]))))
        };
        let timed = processes.iter().map(|process| (*process, PhaseTimes::of_trace(process.trace)));
        let timed = timed.filter(|(_, times)| times.total() > 0.0);
        Self {
            compiles: worst(of_traces(|trace| trace.frame_compiles().count()), Reverse),
            graphs: worst(of_coverage(|coverage| coverage.graphs), |count| count),
            operators: worst(of_coverage(|coverage| coverage.operators), |count| count),
            eager_functions: worst(of_coverage(|coverage| coverage.eager_functions), Reverse),
            breaks: worst(of_traces(breaks::count), Reverse),
            recompiles: worst(of_traces(recompiles), Reverse),
            // An export that fails after its tracing shows that only in its traceback.
            failures: worst(of_traces(failures).into_iter().map(with_console).collect(), Reverse),
            slowest: timed.min_by(|a, b| b.1.total().total_cmp(&a.1.total())),
        }
    }

    /// Each figure comes with its key in JSON output.
    pub fn by_key(&self) -> [(&'static str, Option<Figure<'a>>); 7] {
        [
            ("compiles", self.compiles),
            ("graphs", self.graphs),
            ("operators", self.operators),
            ("eager_functions", self.eager_functions),
            ("graph_breaks", self.breaks),
            ("recompiles", self.recompiles),
            ("failures", self.failures),
        ]
    }
}

/// The worst count is the first by `order`.
fn worst<'a, K: Ord>(counts: Vec<(Process<'a>, usize)>, order: fn(usize) -> K) -> Option<Figure<'a>> {
    let &(process, count) = counts.iter().min_by_key(|(_, count)| order(*count))?;
    Some(Figure { count, process, varies: counts.iter().any(|(_, other)| *other != count) })
}

pub fn recompiles(trace: &Trace) -> usize {
    trace.compiles.iter().filter(|compile| compile.id.number > Some(0)).count()
}

pub fn failures(trace: &Trace) -> usize {
    trace.compiles.iter().filter_map(Compile::real_failure).count() + torch_export::failures(trace).count()
}
