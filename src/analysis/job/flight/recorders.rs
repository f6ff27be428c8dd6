//! The dumps of a run by rank, and how far each rank is in each process group.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::{
    api::units,
    logs::{Logs, Run},
    model::{
        MOST_RANKS,
        flight::{Call, Counter, Dump, Entry, ProcessGroup, State},
    },
    order::Ordered,
};

pub struct Recorders<'a> {
    pub dumps: BTreeMap<u32, &'a Dump>,
    /// The key is the name.
    pub groups: BTreeMap<&'a str, Group<'a>>,
    size: u32,
    /// A node's digest is missing, or ranks were left out in sharing, so a rank without a dump may have written one.
    pub is_partial: bool,
}

pub struct Group<'a> {
    pub own: &'a ProcessGroup,
    /// They are in the group's own order.
    pub members: Vec<u32>,
    /// Each member's collectives, in order. Of several entries with one number, it is the last, which has the state.
    pub collectives: BTreeMap<u32, Vec<&'a Entry>>,
}

/// A call that a rank made.
#[derive(Clone, Copy)]
pub struct Made<'a> {
    pub rank: u32,
    pub dump: &'a Dump,
    pub entry: &'a Entry,
}

impl<'a> Made<'a> {
    pub fn call(&self) -> &'a Call {
        self.dump.call(self.entry)
    }

    pub fn group(&self) -> &'a ProcessGroup {
        self.dump.group(self.entry)
    }
}

#[derive(Clone, Copy)]
pub enum Progress<'a> {
    NoDump,
    NotArrived,
    Open(Made<'a>),
    Passed,
}

impl<'a> Recorders<'a> {
    pub fn of(logs: &'a Logs, run: &Run) -> Option<Self> {
        let dumps = run.inputs.iter().filter_map(|&input| logs.dump_of(input));
        let dumps: BTreeMap<_, _> = dumps.filter_map(|dump| Some((dump.rank?, dump))).collect();
        let last = dumps.keys().next_back()?;
        let size = dumps.values().map(|dump| dump.least_size).fold(last.saturating_add(1), u32::max).min(MOST_RANKS);
        let mut groups = BTreeMap::<_, Group>::new();
        for (&rank, dump) in &dumps {
            let mut collectives = vec![Vec::<&Entry>::new(); dump.groups.len()];
            for entry in dump.entries.iter().filter(|entry| !dump.call(entry).is_point_to_point) {
                let own = &mut collectives[dump.call(entry).group];
                own.pop_if(|last| last.sequence == entry.sequence);
                own.push(entry);
            }
            for (own, entries) in dump.groups.iter().zip(collectives) {
                let new = || Group { own, members: stated_members(own, size), collectives: BTreeMap::new() };
                groups.entry(&*own.name).or_insert_with(new).collectives.insert(rank, entries);
            }
        }
        for group in groups.values_mut().filter(|group| group.members.is_empty()) {
            group.members = group.collectives.keys().copied().collect();
        }
        Some(Self { dumps, groups, size, is_partial: run.is_partial() })
    }

    pub fn missing(&self) -> impl Iterator<Item = u32> {
        (0..self.size).filter(|rank| !self.is_partial && !self.dumps.contains_key(rank))
    }

    pub fn group_of(&self, made: &Made) -> &Group<'a> {
        &self.groups[&*made.group().name]
    }

    /// How far each member is with a collective that one of them made.
    pub fn progress(&self, made: Made<'a>) -> impl Iterator<Item = (u32, Progress<'a>)> {
        let group = self.group_of(&made);
        group.members.iter().map(move |&rank| (rank, self.progress_of(rank, group, made, made.entry.sequence)))
    }

    /// For a collective of which the rank's dump has no entry.
    pub fn has_passed(&self, rank: u32, group: &Group<'a>, sequence: i64) -> bool {
        let mut members = group.collectives.iter();
        let witness =
            members.find_map(|(&rank, entries)| Some(Made { rank, dump: self.dumps[&rank], entry: entries.first()? }));
        witness.is_some_and(|made| matches!(self.progress_of(rank, group, made, sequence), Progress::Passed))
    }

    /// `made` is any call of the group.
    fn progress_of(&self, rank: u32, group: &Group<'a>, made: Made, sequence: i64) -> Progress<'a> {
        let Some(dump) = self.dumps.get(&rank) else { return Progress::NoDump };
        let entries = group.collectives.get(&rank).map_or(&[][..], Vec::as_slice);
        let later = &entries[entries.partition_point(|entry| entry.sequence < sequence)..];
        match later.first() {
            Some(entry) if entry.sequence == sequence && entry.state != State::Completed => {
                Progress::Open(Made { rank, dump, entry })
            }
            Some(_) => Progress::Passed,
            None if dump.is_whole() || entries.last().is_some_and(|last| last.state == State::Completed) => {
                Progress::NotArrived
            }
            // The entry may have been left out for being complete, or have been overwritten.
            None if counter(dump, made).is_some_and(|counter| counter.enqueued >= sequence) => Progress::Passed,
            None => Progress::NotArrived,
        }
    }
}

/// The default group has every rank, also where Gloo does not say so.
fn stated_members(group: &ProcessGroup, size: u32) -> Vec<u32> {
    let stated = group.members.as_deref().and_then(units::parse_ranges);
    stated.or_else(|| (&*group.description == "default_pg").then(|| (0..size).collect())).unwrap_or_default()
}

/// A rank's counter for the group of another's call. Each rank numbers its groups in its own way.
fn counter<'a>(dump: &'a Dump, made: Made) -> Option<&'a Counter> {
    let own_id = dump.groups.iter().find(|group| group.name == made.group().name).and_then(|group| group.id);
    let ids = |dump: &Dump| dump.counters.iter().map(|counter| counter.id).ordered().collect_vec();
    match own_id.or_else(|| made.group().id.filter(|_| ids(dump) == ids(made.dump))) {
        Some(id) => dump.counters.iter().find(|counter| counter.id == id),
        None => dump.counters.iter().min_by_key(|counter| counter.enqueued.abs_diff(made.entry.sequence)),
    }
}
