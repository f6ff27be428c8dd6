//! Groups the files of NCCL jobs: by communicator ids, processes, ranks, sizes, versions and the files' names.

use std::collections::BTreeSet;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Part, job_of};
use crate::{
    logs::Logs,
    model::{
        Group, Name, base_name, folder_of,
        nccl::{Fact, Job, Topic},
    },
    order::{Order, Ordered},
};

/// What some files say of the job that they are from.
#[derive(Default)]
struct Evidence {
    inputs: Vec<usize>,
    ids: FxHashSet<Name>,
    hosts_by_pid: FxHashMap<u32, Vec<Name>>,
    /// The size of the largest communicator, and which of its ranks wrote.
    size: Option<u32>,
    ranks: BTreeSet<u32>,
    /// The ranks that PyTorch's own lines name.
    reporting_ranks: BTreeSet<u32>,
    versions: FxHashSet<Name>,
    /// The files' names, without what differs from rank to rank.
    name_patterns: FxHashSet<String>,
    folders: FxHashSet<String>,
}

impl Evidence {
    fn of(input: usize, name: &str, job: &Job) -> Self {
        let world = job.communicators.first();
        let processes = job.processes.iter().filter_map(|process| Some((process.pid?, process.host.clone()?)));
        let versions = job.entries.iter().filter(|entry| !entry.torn).filter_map(|entry| match &entry.fact {
            Fact::System { topic: Topic::NcclVersion | Topic::RcclVersion, text } => Some(text.clone()),
            _ => None,
        });
        Self {
            inputs: vec![input],
            ids: job.communicators.iter().filter_map(|communicator| communicator.id.clone()).collect(),
            hosts_by_pid: processes.into_group_map().into_iter().collect(),
            size: world.map(|world| world.size),
            ranks: world.into_iter().flat_map(|world| job.members_of(world)).filter_map(|member| member.rank).collect(),
            reporting_ranks: job
                .entries
                .iter()
                .filter(|entry| entry.process.is_none())
                .filter_map(|own| own.rank)
                .collect(),
            versions: versions.collect(),
            name_patterns: [name_pattern(name, job.hosts())].into_iter().collect(),
            folders: [folder_of(name).into()].into_iter().collect(),
        }
    }

    fn absorb(&mut self, other: Self) {
        if other.size > self.size {
            self.ranks.clear();
            self.size = other.size;
        }
        self.ranks.extend(other.ranks.iter().filter(|_| other.size == self.size));
        self.inputs.extend(other.inputs);
        self.ids.extend(other.ids);
        other.hosts_by_pid.into_iter().for_each(|(pid, hosts)| self.hosts_by_pid.entry(pid).or_default().extend(hosts));
        self.reporting_ranks.extend(other.reporting_ranks);
        self.versions.extend(other.versions);
        self.name_patterns.extend(other.name_patterns);
        self.folders.extend(other.folders);
    }

    fn has_other_ids(&self, other: &Self) -> bool {
        !self.ids.is_empty() && !other.ids.is_empty() && self.ids.is_disjoint(&other.ids)
    }

    /// A container that is started again has the same host and pids, but its communicators are new.
    fn is_same_job(&self, other: &Self) -> bool {
        // A torn line glues text to a host's name, or takes the start of it.
        let is_same_host = |(own, theirs): (&Name, &Name)| own.ends_with(&**theirs) || theirs.ends_with(&**own);
        let is_shared = |(pid, theirs): (&u32, &Vec<Name>)| {
            self.hosts_by_pid.get(pid).is_some_and(|own| own.iter().cartesian_product(theirs).any(is_same_host))
        };
        !self.ids.is_disjoint(&other.ids) || !self.has_other_ids(other) && other.hosts_by_pid.iter().any(is_shared)
    }

    fn processes(&self) -> impl Iterator<Item = (u32, &str)> {
        self.hosts_by_pid.iter().flat_map(|(pid, hosts)| hosts.iter().map(|host| (*pid, &**host)))
    }

    fn named_ranks(&self) -> impl Iterator<Item = (bool, u32)> {
        self.ranks.iter().map(|rank| (false, *rank)).chain(self.reporting_ranks.iter().map(|rank| (true, *rank)))
    }

    fn repeats_a_rank_of(&self, other: &Self) -> bool {
        self.size == other.size && !self.ranks.is_disjoint(&other.ranks)
            || !self.reporting_ranks.is_disjoint(&other.reporting_ranks)
    }

    fn may_be_same_job(&self, other: &Self) -> bool {
        let has_other_size = self.size.zip(other.size).is_some_and(|(own, theirs)| own != theirs);
        !has_other_size && !self.repeats_a_rank_of(other)
    }

    /// How well the files would complete each other, short of proof. It is 0 if nothing speaks for it.
    fn kinship(&self, other: &Self) -> u8 {
        let are_named_alike = !self.name_patterns.is_disjoint(&other.name_patterns);
        let have_same_version =
            self.versions.is_empty() || other.versions.is_empty() || !self.versions.is_disjoint(&other.versions);
        let have_other_ranks = self.size.is_some() && self.size == other.size && have_same_version
            || !self.reporting_ranks.is_empty() && !other.reporting_ranks.is_empty();
        // With `NCCL_DEBUG_FILE`, PyTorch's lines are in one file and the library's in another.
        let is_only_pytorch = self.hosts_by_pid.is_empty() || other.hosts_by_pid.is_empty();
        let fits = self.may_be_same_job(other) && !self.has_other_ids(other);
        match fits && (are_named_alike || have_other_ranks || is_only_pytorch) {
            true => 1 + u8::from(are_named_alike) + 2 * u8::from(!self.folders.is_disjoint(&other.folders)),
            false => 0,
        }
    }
}

/// Equal for `0/nccl.node3.4711.log` and `1/nccl.node4.4712.err`.
pub fn name_pattern<'a>(name: &str, hosts: impl IntoIterator<Item = &'a Name>) -> String {
    let has_ending = |(_, ending): &(&str, &str)| ending.len() < base_name(name).len() && ending.len() <= 3;
    let name = name.rsplit_once('.').filter(has_ending).map_or(name, |(stem, _)| stem);
    let name = hosts.into_iter().fold(name.to_owned(), |name, host| name.replace(&**host, "0"));
    name.chars().map(|character| if character.is_ascii_digit() { '0' } else { character }).dedup().collect()
}

pub fn parts(logs: &Logs, group: Group) -> Vec<Part> {
    let inputs = logs.nccl.keys().copied().filter(|&input| logs.inputs[input].group == group);
    let inputs = inputs.ordered_by_key(|&input| &logs.inputs[input].name).collect_vec();
    if inputs.len() < 2 {
        return inputs.into_iter().map(|only| Part::of([only])).collect();
    }
    let files = inputs
        .into_iter()
        .filter_map(|input| Some(Evidence::of(input, &logs.inputs[input].name, &job_of(logs, &[input])?)));
    let jobs = join_likely(join_proven(files.collect()));
    let part = |(index, job): (usize, &Evidence)| Part {
        is_in_doubt: jobs.iter().enumerate().any(|(other, theirs)| other != index && job.may_be_same_job(theirs)),
        ..Part::of(job.inputs.iter().copied())
    };
    jobs.iter().enumerate().map(part).collect()
}

/// Files with ids come first, so that one without cannot bridge two jobs that have the same pids.
fn join_proven(mut files: Vec<Evidence>) -> Vec<Evidence> {
    files.order_by_key(|file| file.ids.is_empty());
    let linked = may_share_a_process(&files);
    // Each has the place of its last file. Nothing can prove the others to be of any job, and they may be thousands.
    let (mut jobs, mut others) = (Vec::<(usize, Evidence)>::new(), Vec::new());
    for (place, mut file) in files.into_iter().enumerate() {
        if file.ids.is_empty() && !linked.contains(&place) {
            others.push((place, file));
            continue;
        }
        while let Some(index) = jobs.iter().position(|(_, job)| job.is_same_job(&file)) {
            let (_, mut job) = jobs.remove(index);
            job.absorb(file);
            file = job;
        }
        jobs.push((place, file));
    }
    jobs.into_iter().merge_by(others, |a, b| a.0 < b.0).map(|(_, job)| job).collect()
}

/// Finds the files that have a pid in common with another, on a host whose name ends alike.
fn may_share_a_process(files: &[Evidence]) -> FxHashSet<usize> {
    let processes = || files.iter().enumerate().flat_map(|(index, file)| file.processes().map(move |own| (own, index)));
    let owners: FxHashMap<_, _> = processes().collect();
    let mut linked = FxHashSet::default();
    for ((pid, host), index) in processes() {
        let endings = (0..=host.len()).filter_map(|start| owners.get(&(pid, host.get(start..)?)));
        linked.extend(endings.filter(|other| **other != index).flat_map(|other| [*other, index]));
    }
    linked
}

/// A part joins the one job that it fits best. If it fits two as well, or one that has a rival, it stays apart.
fn join_likely(mut parts: Vec<Evidence>) -> Vec<Evidence> {
    parts.order_by_key(|part| (part.ids.is_empty(), part.size.is_none()));
    let are_rivals = |own: &Evidence, other: &Evidence| {
        own.repeats_a_rank_of(other)
            && !own.name_patterns.is_disjoint(&other.name_patterns)
            && !own.folders.is_disjoint(&other.folders)
    };
    let repeated: FxHashSet<_> = parts.iter().flat_map(Evidence::named_ranks).duplicates().collect();
    let has_rival = |index: usize| {
        parts[index].named_ranks().any(|rank| repeated.contains(&rank))
            && (0..parts.len()).any(|other| other != index && are_rivals(&parts[index], &parts[other]))
    };
    let contested = (0..parts.len()).map(has_rival).collect_vec();
    let mut jobs = Vec::<(Evidence, bool)>::new();
    for (part, is_contested) in parts.into_iter().zip(contested) {
        let kinships = jobs.iter().map(|(job, _)| job.kinship(&part)).enumerate().filter(|(_, kinship)| *kinship > 0);
        match kinships.max_set_by_key(|(_, kinship)| *kinship)[..] {
            [(best, _)] if !is_contested && !jobs[best].1 => jobs[best].0.absorb(part),
            _ => jobs.push((part, is_contested)),
        }
    }
    jobs.into_iter().map(|(job, _)| job).collect()
}
