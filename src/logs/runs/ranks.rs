//! Settles who each rank is, from all that a run's files say.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::JobOutput;
use crate::{
    logs::Logs,
    model::{Name, Origin, nccl::Job},
    order::Order,
};

/// One process, or one GPU of a process that drives several. Any part of it may be missing.
#[derive(Clone, Debug, Default)]
pub struct Rank {
    /// Its global rank.
    pub number: Option<u32>,
    pub host: Option<Name>,
    pub pid: Option<u64>,
    pub device: Option<u32>,
    /// These two are indices of traces.
    pub trace: Option<usize>,
    pub console: Option<usize>,
    /// An index of the job's processes.
    pub nccl: Option<usize>,
    /// The job's output names it.
    pub has_output: bool,
    /// The input of its flight recorder's dump.
    pub dump: Option<usize>,
}

impl Rank {
    /// Containers give the same pid to different ranks, and a process names no rank until its group exists.
    fn is_same_as(&self, other: &Self) -> bool {
        let is_free = |own: Option<usize>, theirs: Option<usize>| own.is_none() || theirs.is_none();
        is_free(self.trace, other.trace)
            && is_free(self.console, other.console)
            && is_free(self.nccl, other.nccl)
            && self.number.zip(other.number).is_none_or(|(own, theirs)| own == theirs)
            && self.pid.zip(other.pid).is_none_or(|(own, theirs)| own == theirs)
    }

    fn fill_from(&mut self, other: Self) {
        self.number = self.number.or(other.number);
        self.host = self.host.take().or(other.host);
        self.pid = self.pid.or(other.pid);
        self.device = self.device.or(other.device);
        self.trace = self.trace.or(other.trace);
        self.console = self.console.or(other.console);
        self.nccl = self.nccl.or(other.nccl);
    }
}

pub fn of(logs: &Logs, inputs: &[usize], job: Option<&Job>, output: Option<&JobOutput>) -> Vec<Rank> {
    let traces = inputs.iter().flat_map(|&input| logs.traces_of(input));
    // A traceback names no process, but where only one compiled, it is that one's.
    let only_pid = traces.clone().filter_map(|(_, trace)| trace.pid).all_equal_value().ok();
    let compiling = traces.map(|(index, trace)| Rank {
        number: trace.rank,
        pid: trace.pid.or(only_pid.filter(|_| trace.rank.is_none())),
        trace: (trace.origin == Origin::Trace).then_some(index),
        console: (trace.origin == Origin::Console).then_some(index),
        ..Rank::default()
    });
    let mut ranks = Vec::<Rank>::new();
    let mut by_number = FxHashMap::<u32, usize>::default();
    let mut by_pid = FxHashMap::<u64, usize>::default();
    for rank in compiling.chain(job.into_iter().flat_map(of_job)) {
        let candidates =
            [rank.number.and_then(|number| by_number.get(&number)), rank.pid.and_then(|pid| by_pid.get(&pid))];
        let known = candidates.into_iter().flatten().copied().find(|&index| ranks[index].is_same_as(&rank));
        let index = known.unwrap_or(ranks.len());
        by_number.extend(rank.number.map(|number| (number, index)));
        by_pid.extend(rank.pid.map(|pid| (pid, index)));
        match known {
            Some(known) => ranks[known].fill_from(rank),
            None => ranks.push(rank),
        }
    }
    // After a restart a rank has another pid, so here its number decides.
    for who in output.into_iter().flat_map(JobOutput::workers) {
        let known = who.rank.and_then(|number| by_number.get(&number)).or(who.pid.and_then(|pid| by_pid.get(&pid)));
        let known = known.copied().filter(|&index| ranks[index].number.is_none_or(|own| Some(own) == who.rank));
        let index = known.unwrap_or(ranks.len());
        ranks.resize_with(ranks.len().max(index + 1), Rank::default);
        ranks[index].fill_from(Rank { number: who.rank, host: who.host, pid: who.pid, ..Rank::default() });
        ranks[index].has_output = true;
    }
    by_number.extend(ranks.iter().enumerate().filter_map(|(index, rank)| Some((rank.number?, index))));
    for (input, number) in inputs.iter().filter_map(|&input| Some((input, logs.dump_of(input)?.rank?))) {
        match by_number.get(&number) {
            Some(&index) => ranks[index].dump = Some(input),
            None => ranks.push(Rank { number: Some(number), dump: Some(input), ..Rank::default() }),
        }
    }
    ranks.order_by_key(|rank| (rank.number.is_none(), rank.number));
    ranks
}

fn of_job(job: &Job) -> impl Iterator<Item = Rank> {
    job.processes.iter().enumerate().flat_map(|(index, process)| {
        let numbered = process.ranks.iter().map(|&(device, number)| (device, Some(number)));
        numbered.chain(process.ranks.is_empty().then_some((None, None))).map(move |(device, number)| Rank {
            number,
            host: process.host.clone(),
            pid: process.pid.map(Into::into),
            device,
            nccl: Some(index),
            ..Rank::default()
        })
    })
}
