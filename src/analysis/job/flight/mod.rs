//! What the flight recorders of a run say together: who waits for whom, and where that ends.

mod mismatches;
mod recorders;
pub mod stragglers;
mod waits;

pub use mismatches::Mismatch;
pub use recorders::{Group, Made, Recorders};
pub use waits::Wait;

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use strum::IntoStaticStr;

use crate::model::Frame;

/// Of several, the one that comes first here speaks for the job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Fault {
    DifferentOperation,
    DifferentSize,
    DifferentDtype,
    Stalled,
    Absent,
    NoDump,
    Deadlock,
}

pub struct Hang<'a> {
    pub waits: Vec<Wait<'a>>,
    pub mismatches: Vec<Mismatch<'a>>,
    /// The ranks that wait for nobody.
    pub culprits: BTreeMap<u32, Fault>,
    /// The waits that wait for each other, by their indices.
    pub cycle: Vec<usize>,
}

impl<'a> Hang<'a> {
    /// `None` if no rank waits.
    pub fn of(recorders: &Recorders<'a>) -> Option<Self> {
        let mismatches = mismatches::of(recorders);
        let stalled = waits::stalled(recorders);
        let waits = waits::of(recorders, &stalled, &mismatches);
        let waiting: BTreeSet<u32> = waits.iter().flat_map(|wait| &wait.waiters).map(|made| made.rank).collect();
        let mut culprits = BTreeMap::new();
        for &rank in waits.iter().flat_map(|wait| &wait.awaited).filter(|rank| !waiting.contains(rank)) {
            let fault = match recorders.dumps.contains_key(&rank) {
                true if stalled.contains_key(&rank) => Fault::Stalled,
                true => Fault::Absent,
                false => Fault::NoDump,
            };
            culprits.insert(rank, fault);
        }
        // Once there is a hang, a GPU that stands still is a fault even if all that need it are held up elsewhere.
        if !culprits.is_empty() || !mismatches.is_empty() {
            culprits.extend(stalled.keys().map(|rank| (*rank, Fault::Stalled)));
        }
        // A rank that has left a call that went wrong is missed in the next, through no fault of its own.
        let involved: BTreeSet<u32> = mismatches.iter().flat_map(|own| &own.calls).map(|made| made.rank).collect();
        culprits.retain(|rank, _| !involved.contains(rank));
        // With most dumps missing, it is likelier that they were not collected.
        if recorders.is_partial || recorders.missing().count() > recorders.dumps.len() {
            culprits.retain(|_, fault| *fault != Fault::NoDump);
        }
        culprits.extend(mismatches.iter().flat_map(|own| own.odd.iter().map(|rank| (*rank, own.fault))));
        let cycle = waits::cycle(&waits);
        let fewest = cycle.iter().min_set_by_key(|&&index| waits[index].waiters.len());
        culprits.extend(fewest.iter().flat_map(|&&index| &waits[index].waiters).map(|own| (own.rank, Fault::Deadlock)));
        (!waits.is_empty() || !mismatches.is_empty()).then_some(Self { waits, mismatches, culprits, cycle })
    }

    /// `None` if all members of some group are in the same call, or dumps were not collected.
    pub fn fault(&self) -> Option<Fault> {
        self.mismatches.iter().map(|own| own.fault).chain(self.culprits.values().copied()).min()
    }

    pub fn ranks_with(&self, fault: Fault) -> Vec<u32> {
        self.culprits.iter().filter(|(_, own)| **own == fault).map(|(rank, _)| *rank).collect()
    }

    /// The culprit that speaks for the others.
    pub fn first_culprit(&self) -> Option<u32> {
        self.ranks_with(self.fault()?).first().copied()
    }

    /// Of the calls that wait for a rank, the one that it would have made next.
    pub fn awaiting(&self, recorders: &Recorders, rank: u32) -> Option<&Wait<'a>> {
        let last = recorders.dumps.get(&rank).and_then(|dump| dump.entries.last());
        let next = last.and_then(|last| last.record.checked_add(1));
        let waits = self.waits.iter().filter(|wait| wait.awaited.contains(&rank));
        // A send or a receive is often posted long before its other side is due.
        let order = |made: Made| (Some(made.entry.record) != next, made.call().is_point_to_point, made.entry.created);
        waits.min_by_key(|wait| order(wait.first()))
    }

    /// The wrong call, or else the one in which the others wait.
    pub fn call(&self, recorders: &Recorders) -> Option<Made<'a>> {
        let own_wait = |rank| self.waits.iter().flat_map(|wait| &wait.waiters).find(|made| made.rank == rank).copied();
        match (self.mismatches.iter().min_by_key(|own| own.fault), self.first_culprit()) {
            (Some(mismatch), _) => Some(mismatch.pair().0),
            (None, Some(rank)) => own_wait(rank).or_else(|| Some(self.awaiting(recorders, rank)?.first())),
            (None, None) => self.waits.iter().min_by_key(|wait| wait.awaited.len()).map(Wait::first),
        }
    }

    pub fn site(&self, recorders: &Recorders) -> Option<&'a Frame> {
        self.call(recorders).and_then(|made| made.dump.site(made.entry))
    }
}
