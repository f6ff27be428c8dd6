//! Joins what traces, console text and NCCL lines each say of a run.

use std::{cell::RefCell, hash::Hash};

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::job_of;
use crate::{
    logs::Logs,
    model::{Origin, nccl::Job},
    order::Ordered,
};

/// Console text and the trace of one process are written at the same time, give or take.
const SLACK_MICROSECONDS: u64 = 60_000_000;

/// Inputs that are known to be of one run.
pub struct Part {
    pub inputs: Vec<usize>,
    pub is_in_doubt: bool,
    /// The job that was last put together for it, and its files. That takes long for thousands of them.
    pub assembled: RefCell<Option<(Vec<usize>, Job)>>,
}

impl Part {
    pub fn of(inputs: impl IntoIterator<Item = usize>) -> Self {
        Self { inputs: inputs.into_iter().collect(), is_in_doubt: false, assembled: RefCell::default() }
    }

    pub fn absorb(&mut self, other: Self) {
        self.inputs.extend(other.inputs);
        self.is_in_doubt |= other.is_in_doubt;
        self.assembled = self.assembled.take().or(other.assembled.take()).into();
    }

    /// Returns its NCCL job, with the inputs that it is made of.
    pub fn take_job(&self, logs: &Logs) -> Option<(Vec<usize>, Job)> {
        let inputs = self.inputs.iter().copied().filter(|input| logs.nccl.contains_key(input)).ordered().collect_vec();
        let kept = self.assembled.take().filter(|(own, _)| *own == inputs);
        kept.or_else(|| job_of(logs, &inputs).map(|job| (inputs, job)))
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Compiling(Origin),
    Nccl,
}

pub struct Evidence {
    pub kinds: Vec<Kind>,
    /// Each process's pid, with its rank.
    pub processes: Vec<(u64, Option<u32>)>,
    pub clock: Option<(u64, u64)>,
}

impl Evidence {
    pub fn of(logs: &Logs, part: &Part) -> Self {
        let traces = || part.inputs.iter().flat_map(|&input| logs.traces_of(input)).map(|(_, trace)| trace);
        let job = part.take_job(logs);
        let of_job = job.iter().flat_map(|(_, job)| &job.processes);
        let of_job = of_job.filter_map(|process| Some((process.pid?.into(), process.rank_on(None))));
        let evidence = Self {
            kinds: traces()
                .map(|trace| Kind::Compiling(trace.origin))
                .dedup()
                .chain(job.as_ref().map(|_| Kind::Nccl))
                .collect(),
            processes: traces().filter_map(|trace| Some((trace.pid?, trace.rank))).chain(of_job).collect(),
            clock: traces()
                .filter_map(|trace| trace.clock)
                .reduce(|(start, end), (from, to)| (start.min(from), end.max(to))),
        };
        part.assembled.replace(job);
        evidence
    }

    /// Whether nothing speaks against their being one run.
    fn may_join(&self, other: &Self) -> bool {
        let overlap = |((start, end), (from, to)): ((u64, u64), (u64, u64))| {
            from <= end + SLACK_MICROSECONDS && start <= to + SLACK_MICROSECONDS
        };
        let has_other_pids = || {
            let pid_of: FxHashMap<_, _> = self.processes.iter().filter_map(|&(pid, rank)| Some((rank?, pid))).collect();
            let agreements = other.processes.iter().filter_map(|(pid, rank)| Some(pid_of.get(&(*rank)?)? == pid));
            agreements.max() == Some(false)
        };
        !self.kinds.iter().any(|kind| other.kinds.contains(kind))
            && self.clock.zip(other.clock).is_none_or(overlap)
            && !has_other_pids()
    }

    fn shares_a_process(&self, other: &Self) -> bool {
        let rank_of: FxHashMap<_, _> = self.processes.iter().copied().collect();
        let is_same = |own: Option<u32>, theirs: Option<u32>| own.zip(theirs).is_none_or(|(own, theirs)| own == theirs);
        other.processes.iter().any(|(pid, rank)| rank_of.get(pid).is_some_and(|own| is_same(*own, *rank)))
    }
}

pub fn join(logs: &Logs, parts: Vec<Part>) -> Vec<Part> {
    // A job's output holds console text and NCCL lines alike.
    let parts = join_by_key(parts, Some);
    if parts.len() < 2 {
        return parts;
    }
    let mut known = parts.into_iter().map(|part| (Evidence::of(logs, &part), part)).collect_vec();
    while let Some((first, second)) = next_pair(&known) {
        let (_, absorbed) = known.remove(second);
        let (evidence, part) = &mut known[first];
        part.absorb(absorbed);
        *evidence = Evidence::of(logs, part);
    }
    // Two processes that name their pids and share none are known to be others.
    let is_undecided = |own: &Evidence, other: &Evidence| {
        own.may_join(other) && (own.processes.is_empty() || other.processes.is_empty() || own.shares_a_process(other))
    };
    let doubts = known.iter().map(|(own, _)| known.iter().any(|(other, _)| is_undecided(own, other))).collect_vec();
    let marked = |((_, part), is_in_doubt): ((Evidence, Part), bool)| Part {
        is_in_doubt: is_in_doubt || part.is_in_doubt,
        ..part
    };
    known.into_iter().zip(doubts).map(marked).collect()
}

/// Joins the parts that have inputs with an equal key.
pub fn join_by_key<K: Eq + Hash>(parts: Vec<Part>, key: impl Fn(usize) -> Option<K>) -> Vec<Part> {
    // Each part leads to a later one that it joins, or to itself.
    let mut joins = (0..parts.len()).collect_vec();
    let mut owners = FxHashMap::<K, usize>::default();
    for (index, part) in parts.iter().enumerate() {
        for mut earlier in part.inputs.iter().filter_map(|&input| owners.insert(key(input)?, index)) {
            while earlier != index {
                earlier = std::mem::replace(&mut joins[earlier], index);
            }
        }
    }
    let mut joined = Vec::<Option<Part>>::from_iter(parts.into_iter().map(Some));
    for index in (0..joins.len()).rev() {
        joins[index] = joins[joins[index]];
        if let Some(part) = joined[index].take_if(|_| joins[index] != index)
            && let Some(last) = &mut joined[joins[index]]
        {
            last.absorb(part);
        }
    }
    let distinct = |part: Part| Part { inputs: part.inputs.into_iter().unique().collect(), ..part };
    joined.into_iter().flatten().map(distinct).collect()
}

/// Two parts that are each other's only match. The lower index comes first.
fn next_pair(known: &[(Evidence, Part)]) -> Option<(usize, usize)> {
    // A job and a trace that were opened together, and by themselves, are taken at their owner's word.
    if let [(first, _), (second, _)] = known
        && first.may_join(second)
        && [first, second].iter().any(|evidence| evidence.kinds == [Kind::Nccl])
    {
        return Some((0, 1));
    }
    let only_match = |index: usize| {
        let own = &known[index].0;
        known.iter().positions(|(other, _)| own.may_join(other) && own.shares_a_process(other)).exactly_one().ok()
    };
    (0..known.len()).find_map(|index| {
        let other = only_match(index).filter(|&other| other > index && only_match(other) == Some(index))?;
        Some((index, other))
    })
}
