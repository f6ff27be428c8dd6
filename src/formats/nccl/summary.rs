//! What one file says of an NCCL job, and the sum of several files.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};

use super::{assemble, writers::Writers};
use crate::{
    model::{
        Name, Position,
        nccl::{Fact, Job, Member, OperationPool, Split, Stage},
    },
    order::Order,
};

/// Who said what. Equal statements are counted, not kept again.
#[derive(Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Statement {
    pub fact: Fact,
    pub writer: Option<usize>,
    pub device: Option<u32>,
    pub member: Option<usize>,
    pub torn: bool,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Sightings {
    pub first: Position,
    pub count: u64,
    pub call_stack: Vec<Name>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct NcclSummary {
    pub(super) writers: Writers,
    /// Until they are assembled, a member's `process` is its writer.
    pub(super) members: Vec<Member>,
    pub(super) operations: OperationPool,
    #[serde(with = "indexmap::map::serde_seq")]
    pub(super) statements: IndexMap<Statement, Sightings, FxBuildHasher>,
}

impl NcclSummary {
    pub fn place_in(&mut self, input: usize) {
        self.statements.values_mut().for_each(|sightings| sightings.first.input = input);
        for member in &mut self.members {
            member.at.input = input;
            member.operations.place_in(input);
        }
    }

    /// Whether its indices lead somewhere. Those of a stored one need not.
    pub fn is_sound(&self) -> bool {
        let writers = self.writers.count();
        let is_sound = |(index, member): (usize, &Member)| {
            member.process < writers
                && member.split.and_then(|split| split.parent).is_none_or(|parent| parent < index)
                && member.operations.are_in(&self.operations)
        };
        let has_author = |statement: &Statement| {
            statement.writer.is_none_or(|writer| writer < writers)
                && statement.member.is_none_or(|member| member < self.members.len())
        };
        self.operations.is_sound()
            && self.writers.is_sound()
            && self.members.iter().enumerate().all(is_sound)
            && self.statements.keys().all(has_author)
    }

    /// The job that these files, each with its name, are all about. Their order does not matter.
    pub fn job(mut files: Vec<(&str, &Self)>) -> Job {
        if let [(_, only)] = files[..] {
            return assemble::job(only);
        }
        // A log that was rotated goes on from the file that shows its start.
        files.order_by_key(|(name, file)| (!file.members.iter().any(|member| member.shows_its_start), *name));
        let mut sum = Self::default();
        let mut by_pointer = FxHashMap::default();
        files.into_iter().for_each(|(_, file)| sum.add(file, &mut by_pointer));
        assemble::job(&sum)
    }

    /// `by_pointer` has the latest member of each writer and pointer, of the files before this one.
    fn add(&mut self, file: &Self, by_pointer: &mut FxHashMap<(usize, u64), usize>) {
        let writer_of = self.writers.add(&file.writers);
        let operation_of = self.operations.add(&file.operations);
        let mut member_of = Vec::<usize>::new();
        for member in &file.members {
            let process = writer_of[member.process];
            let earlier = member.pointer.and_then(|pointer| by_pointer.get(&(process, pointer)).copied());
            let goes_on = |&index: &usize| {
                let stage = self.members[index].stage;
                stage < Stage::Ready || !member.shows_its_start && stage < Stage::Destroyed
            };
            let index = earlier.filter(goes_on).unwrap_or_else(|| {
                let parent = |parent: Option<usize>| member_of.get(parent?).copied();
                let split = member.split.map(|split| Split { parent: parent(split.parent), ..split });
                self.members.push(Member { process, split, ..member.without_operations() });
                self.members.len() - 1
            });
            let own = &mut self.members[index];
            own.go_on_with(member);
            own.operations.append(&member.operations, &file.operations, &operation_of, &mut self.operations);
            member_of.push(index);
        }
        for (member, &index) in file.members.iter().zip(&member_of) {
            by_pointer.extend(member.pointer.map(|pointer| ((writer_of[member.process], pointer), index)));
        }
        for (statement, sightings) in &file.statements {
            let statement = Statement {
                writer: statement.writer.map(|writer| writer_of[writer]),
                member: statement.member.map(|member| member_of[member]),
                ..statement.clone()
            };
            let known = self.statements.entry(statement);
            known
                .and_modify(|known| known.count = known.count.saturating_add(sightings.count))
                .or_insert(sightings.clone());
        }
    }
}
