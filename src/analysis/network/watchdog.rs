//! What PyTorch's watchdog said on each rank, put side by side for each process group.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use crate::{
    analysis::outnumbered,
    model::{
        MOST_RANKS, Position,
        nccl::{Fact, Job, Watchdog},
    },
};

pub struct Group<'a> {
    pub name: Option<&'a str>,
    /// This is all that each rank said, merged, by its rank in the group.
    pub reports: BTreeMap<u32, (Watchdog, Position)>,
    /// These ranks said nothing, as far as the group's size is known.
    pub silent: Vec<u32>,
    /// Its ranks are those of the whole job.
    is_world: bool,
    /// The lines of the silent ranks may only have been left out.
    is_partial: bool,
    /// The logs have lines of the ranks that reported, and none of any silent one, so another host's file is missing.
    lacks_silent_logs: bool,
}

/// The verdict says whom the reports point to. Ranks are those within the group.
#[derive(Debug, PartialEq)]
pub enum Verdict {
    /// At the same sequence number, these are in another collective.
    OtherCollective(Vec<u32>),
    /// These said that they had not enqueued the stuck work.
    Behind(Vec<u32>),
    Silent(Vec<u32>),
    /// All timed out, on different work. These did on the earliest.
    Scattered(Vec<u32>),
    /// Too few ranks reported.
    Unknown,
    AllAgree,
}

impl Verdict {
    pub fn ranks(&self) -> &[u32] {
        match self {
            Self::OtherCollective(ranks) | Self::Behind(ranks) | Self::Silent(ranks) | Self::Scattered(ranks) => ranks,
            Self::Unknown | Self::AllAgree => &[],
        }
    }
}

pub fn groups(job: &Job) -> Vec<Group<'_>> {
    let lines = job.facts(|fact| if let Fact::Watchdog(line) = fact { Some(line) } else { None }).collect_vec();
    // The timeout itself names no group. The line after it does, with the same rank and sequence number.
    let named: BTreeMap<_, _> = lines
        .iter()
        .filter_map(|(_, line)| Some(((line.world_rank, line.rank, line.stuck_at), line.group.as_deref()?)))
        .collect();
    let only_group = named.values().all_equal_value().ok().copied();
    let mut groups = BTreeMap::<_, BTreeMap<u32, (Watchdog, Position)>>::new();
    for (entry, line) in lines {
        let name = line
            .group
            .as_deref()
            .or_else(|| named.get(&(line.world_rank, line.rank, line.stuck_at)).copied())
            .or(only_group);
        let (known, _) = groups.entry(name).or_default().entry(line.rank).or_insert_with(|| (line.clone(), entry.at));
        known.fill_from(line);
    }
    let logged: BTreeSet<u32> = job.processes.iter().flat_map(|own| &own.ranks).map(|(_, rank)| *rank).collect();
    let groups = groups.into_iter().map(|(name, reports)| {
        let is_default = name.is_none_or(|name| name == "0" || name.starts_with("0("));
        let is_world =
            is_default && reports.values().all(|(report, _)| report.world_rank.is_none_or(|rank| rank == report.rank));
        let seen = reports.keys().next_back().map_or(0, |last| last.saturating_add(1));
        let size =
            job.communicators.first().filter(|_| is_world).map_or(0, |world| world.size).max(seen).min(MOST_RANKS);
        let silent = (0..size).filter(|rank| !reports.contains_key(rank)).collect_vec();
        let lacks_silent_logs = is_world && !logged.is_empty() && !silent.iter().any(|rank| logged.contains(rank));
        Group { name, silent, lacks_silent_logs, reports, is_world, is_partial: job.is_partial }
    });
    groups.filter(|group| group.timed_out().next().is_some()).collect()
}

impl Group<'_> {
    pub fn title(&self) -> String {
        self.name.map_or("the process group".into(), |name| format!("process group {name}"))
    }

    pub fn timed_out(&self) -> impl Iterator<Item = &Watchdog> + Clone {
        self.reports.values().map(|(report, _)| report).filter(|report| report.stuck_at.is_some())
    }

    pub fn world_rank(&self, rank: u32) -> Option<u32> {
        self.reports.get(&rank).and_then(|(report, _)| report.world_rank).or(self.is_world.then_some(rank))
    }

    pub fn verdict(&self) -> Verdict {
        let stuck = || self.timed_out().filter_map(|report| report.stuck_at);
        let earliest = stuck().min();
        let latest = stuck().max();
        let at_earliest = || self.timed_out().filter(|report| report.stuck_at == earliest);
        // Ranks rightly differ in the size of these.
        let is_uneven = |kind: &str| {
            ["ALLTOALL", "SEND", "RECV", "GATHER", "SCATTER", "COALESCED"].iter().any(|uneven| kind.starts_with(uneven))
        };
        let calls = at_earliest().filter_map(|report| {
            let kind = report.operation.as_deref()?;
            Some((
                report.rank,
                (if kind == "RECV" { "SEND" } else { kind }, report.elements.filter(|_| !is_uneven(kind))),
            ))
        });
        let differing = outnumbered(calls, PartialEq::eq);
        let bystanders = self.reports.values().map(|(report, _)| report).filter(|report| report.stuck_at.is_none());
        let behind = bystanders.filter(|report| report.enqueued < latest).map(|report| report.rank).collect_vec();
        if !differing.is_empty() {
            Verdict::OtherCollective(differing)
        } else if !behind.is_empty() {
            Verdict::Behind(behind)
        } else if self.is_partial {
            Verdict::Unknown
        } else if earliest != latest {
            Verdict::Scattered(at_earliest().map(|report| report.rank).collect())
        } else if (1..=self.reports.len()).contains(&self.silent.len()) && !self.lacks_silent_logs {
            Verdict::Silent(self.silent.clone())
        } else if self.silent.is_empty() && self.reports.len() > 1 {
            Verdict::AllAgree
        } else {
            Verdict::Unknown
        }
    }
}
