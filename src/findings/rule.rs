//! One row of the table of findings, and how it is applied to a run.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::{Draft, draft, logs::unchecked, network::Case};
use crate::{
    api::Answer,
    logs::{Logs, Process, Run},
};

/// A check fails when it cannot read a payload that it needs.
type Drafts = Answer<Vec<Draft>>;

pub struct Rule {
    pub kinds: &'static [&'static str],
    check: Check,
}

enum Check {
    Process(fn(Process) -> Drafts),
    Sketched { sketch: fn(Process) -> Drafts, check: fn(Process) -> Drafts },
    Network(fn(&Case) -> Drafts),
    Run(fn(&Logs, &Run) -> Drafts),
}

impl Rule {
    /// The check sees each process by itself, and what it finds is merged across ranks.
    pub const fn of_process(kinds: &'static [&'static str], check: fn(Process) -> Drafts) -> Self {
        Self { kinds, check: Check::Process(check) }
    }

    /// The same, for what thousands of ranks may have alike. `sketch` finds what `check` does, but gives only what
    /// merging weighs: the kind, severity, count and cost. `check` then sees the few processes that speak for all.
    pub const fn sketched(
        kinds: &'static [&'static str],
        sketch: fn(Process) -> Drafts,
        check: fn(Process) -> Drafts,
    ) -> Self {
        Self { kinds, check: Check::Sketched { sketch, check } }
    }

    /// The check sees the run's NCCL lines, if it has any.
    pub const fn of_network(kinds: &'static [&'static str], check: fn(&Case) -> Drafts) -> Self {
        Self { kinds, check: Check::Network(check) }
    }

    pub const fn of_run(kinds: &'static [&'static str], check: fn(&Logs, &Run) -> Drafts) -> Self {
        Self { kinds, check: Check::Run(check) }
    }

    pub fn apply(&self, logs: &Logs, run: &Run, network: Option<&Case>) -> Vec<Draft> {
        match self.check {
            Check::Process(check) => self.of_ranks(logs, run, check),
            Check::Sketched { sketch, check } => {
                let sketches = self.of_ranks(logs, run, sketch);
                let speakers = sketches.iter().filter_map(|sketch| sketch.process).unique();
                let whole = speakers.flat_map(|process| self.of_one(logs, process, check));
                let mut whole: FxHashMap<_, _> = whole.map(|draft| (draft.origin(), draft)).collect();
                let filled = |sketch: Draft| match whole.remove(&sketch.origin()) {
                    Some(draft) => draft.in_place_of(sketch),
                    None => sketch,
                };
                sketches.into_iter().map(filled).collect()
            }
            Check::Network(check) => network.map(|case| self.or_unchecked(check(case))).unwrap_or_default(),
            Check::Run(check) => self.or_unchecked(check(logs, run)),
        }
    }

    fn of_ranks(&self, logs: &Logs, run: &Run, check: fn(Process) -> Drafts) -> Vec<Draft> {
        draft::merged(run.ranks.iter().flat_map(|rank| {
            let drafts = [rank.trace, rank.console].into_iter().flatten().map(|own| self.of_one(logs, own, check));
            // Console text mostly repeats the trace of its process, and says less.
            let mut drafts = drafts.into_iter().find(|drafts| !drafts.is_empty()).unwrap_or_default();
            drafts.iter_mut().for_each(|draft| draft.finding.ranks.extend(rank.number));
            drafts
        }))
    }

    fn of_one(&self, logs: &Logs, process: usize, check: fn(Process) -> Drafts) -> Vec<Draft> {
        let mut drafts = logs.process(process).map(|own| self.or_unchecked(check(own))).unwrap_or_default();
        drafts.iter_mut().for_each(|draft| draft.process = Some(process));
        drafts
    }

    /// A check that failed becomes a finding, since its silence would read as good news.
    fn or_unchecked(&self, drafts: Drafts) -> Vec<Draft> {
        let is_listed = |draft: &Draft| self.kinds.contains(&&*draft.finding.kind);
        debug_assert!(drafts.iter().flatten().all(is_listed), "the row of {:?} lacks a kind", self.kinds);
        drafts.unwrap_or_else(|why| vec![unchecked::draft(self.kinds, &why)])
    }
}
