//! A finding before those of all ranks are merged and ordered.

use indexmap::{IndexMap, map::Entry};

use crate::{api::Finding, model::Position};

/// The role orders findings of one severity, before their cost does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Role {
    /// The job's own output shows that it ended the job.
    Death,
    /// It is a known root cause of a job's error. The one that the log shows first leads.
    Cause(Position),
    /// It ended the run.
    Fatal,
    /// The flight recorders show it.
    Recorded,
    /// It is a hang or a divergence, which any error above may explain.
    Symptom,
    Other,
    Consequence,
}

pub struct Draft {
    /// Drafts of one kind with the same subject are one finding.
    subject: String,
    pub role: Role,
    /// The process whose words it has, if its rule sees each by itself.
    pub process: Option<usize>,
    /// What a profile shows it to cost. That comes again in every step, so it orders before compile time.
    pub run_seconds: f64,
    /// The kind and subject of the draft whose advice this one passes on.
    adviser: Option<(&'static str, String)>,
    pub finding: Finding,
}

impl Draft {
    pub fn new(subject: impl ToString, finding: Finding) -> Self {
        let subject = subject.to_string();
        Self { subject, role: Role::Other, process: None, run_seconds: 0.0, adviser: None, finding }
    }

    pub fn in_role(self, role: Role) -> Self {
        Self { role, ..self }
    }

    pub fn costing(self, run_seconds: f64) -> Self {
        Self { run_seconds, ..self }
    }

    pub fn advised_by(self, kind: &'static str, subject: Option<String>) -> Self {
        Self { adviser: subject.map(|subject| (kind, subject)), ..self }
    }

    pub fn origin(&self) -> (Option<usize>, String) {
        (self.process, self.subject.clone())
    }

    /// Takes over what `merged` has absorbed from other ranks.
    pub fn in_place_of(self, merged: Self) -> Self {
        let Finding { ranks, seconds_lost, .. } = merged.finding;
        Self { finding: Finding { ranks, seconds_lost, ..self.finding }, ..self }
    }

    /// Ranks work side by side, so their costs do not add up: the worst case speaks for all.
    fn absorb(&mut self, mut other: Self) {
        if (other.finding.severity, self.finding.count) < (self.finding.severity, other.finding.count) {
            std::mem::swap(self, &mut other);
        }
        let finding = &mut self.finding;
        if finding.ranks.len() < other.finding.ranks.len() {
            std::mem::swap(&mut finding.ranks, &mut other.finding.ranks);
        }
        finding.ranks.append(&mut other.finding.ranks);
        finding.seconds_lost =
            [finding.seconds_lost, other.finding.seconds_lost].into_iter().flatten().reduce(f64::max);
    }
}

/// Makes one draft of those that several ranks have in common.
pub fn merged(drafts: impl Iterator<Item = Draft>) -> Vec<Draft> {
    let mut merged = IndexMap::new();
    for draft in drafts {
        match merged.entry((draft.finding.kind.clone(), draft.subject.clone())) {
            Entry::Vacant(entry) => drop(entry.insert(draft)),
            Entry::Occupied(entry) => entry.into_mut().absorb(draft),
        }
    }
    for Draft { finding, .. } in merged.values_mut() {
        finding.ranks.sort_unstable();
        finding.ranks.dedup();
    }
    merged.into_values().collect()
}

/// It comes after the merging, since advice takes long to choose for each of many ranks.
pub fn pass_on_advice(drafts: &mut [Draft]) {
    for index in 0..drafts.len() {
        let Some((kind, subject)) = &drafts[index].adviser else { continue };
        let Some(adviser) = drafts.iter().find(|own| own.finding.kind == *kind && own.subject == *subject) else {
            continue;
        };
        let Finding { advice, remedy, example, hints, context, card, .. } = adviser.finding.clone();
        let finding = &mut drafts[index].finding;
        *finding = Finding { advice, remedy, example, hints, context, card, ..std::mem::take(finding) };
    }
}
