//! What the logs may have said, but was not read. Whoever concludes from the lack of a finding asks here first.

use itertools::Itertools;

use super::Logs;
use crate::{
    input::ReadError,
    model::{Input, Problem, ProblemKind},
};

impl Logs {
    /// A sentence for each gap, which names its file and cause. Empty if all was read.
    pub fn unread(&self) -> Vec<String> {
        let is_partial = self.runs.iter().any(|run| run.is_partly_shared());
        let unshared = is_partial.then(|| "the shared file may hold only a part of its sender's logs".into());
        let described = |input: &Input| gaps(input).map(|(_, problem)| problem.describe(&input.name)).collect_vec();
        self.inputs.iter().flat_map(described).chain(unshared).collect()
    }

    pub fn has_gap(&self, input: usize) -> bool {
        gaps(&self.inputs[input]).next().is_some()
    }
}

/// The first of each kind.
pub(super) fn gaps(input: &Input) -> impl Iterator<Item = (ProblemKind, &Problem)> {
    let is_gap = |kind, problem: &Problem| match kind {
        ProblemKind::Unreadable | ProblemKind::Limit => true,
        // A text that stops is all that a killed job wrote. An archive that stops once held more.
        ProblemKind::Cut => !input.is_log() || problem.message == ReadError::PackingIsCut.to_string(),
        ProblemKind::DamagedRecord
        | ProblemKind::Checksum
        | ProblemKind::TornLine
        | ProblemKind::StrayLine
        | ProblemKind::InvalidUtf8
        | ProblemKind::Skipped => false,
    };
    let groups = input.problems.groups();
    groups.filter_map(move |(kind, group)| Some((kind, group.listed.iter().find(|problem| is_gap(kind, problem))?)))
}
