//! An NCCL or RCCL job: who took part, in which groups, and what each of them said.

mod fact;
mod operation;

pub use fact::*;
pub use operation::*;

use serde::{Deserialize, Serialize};

use super::{Name, Position};

#[derive(Default)]
pub struct Job {
    /// Ordered by host and pid, so that the order of lines and files does not show.
    pub processes: Vec<Process>,
    pub members: Vec<Member>,
    /// Largest first.
    pub communicators: Vec<Communicator>,
    /// Distinct statements, in the order first seen.
    pub entries: Vec<Entry>,
    pub operations: OperationPool,
    /// Some ranks' logs may have been left out or lost, so a rank that says nothing need not have been silent.
    pub is_partial: bool,
}

impl Job {
    pub fn hosts(&self) -> Vec<&Name> {
        let mut hosts: Vec<_> = self.processes.iter().filter_map(|process| process.host.as_ref()).collect();
        hosts.dedup();
        hosts
    }

    pub fn host_of(&self, process: Option<usize>) -> Option<&Name> {
        self.processes[process?].host.as_ref()
    }

    pub fn members_of<'a>(&'a self, communicator: &'a Communicator) -> impl Iterator<Item = &'a Member> + Clone {
        communicator.members.iter().map(|&index| &self.members[index])
    }

    pub fn communicator_of(&self, entry: &Entry) -> Option<usize> {
        self.members[entry.member?].communicator
    }

    /// The entries that `pick` has a use for.
    pub fn facts<'a, T>(&'a self, pick: impl Fn(&'a Fact) -> Option<T>) -> impl Iterator<Item = (&'a Entry, T)> {
        self.entries.iter().filter_map(move |entry| Some((entry, pick(&entry.fact)?)))
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Process {
    pub host: Option<Name>,
    pub pid: Option<u32>,
    /// Its rank in the largest communicator, for each device that it drives.
    pub ranks: Vec<(Option<u32>, u32)>,
    /// Some of its lines are torn or folded away, so a line that is missing means nothing.
    pub lossy: bool,
}

impl Process {
    /// A line's device is only the calling thread's current one, so it matters only where there is a choice.
    pub fn rank_on(&self, device: Option<u32>) -> Option<u32> {
        match self.ranks[..] {
            [(_, only)] => Some(only),
            _ => self.ranks.iter().find(|(own, _)| *own == device).map(|(_, rank)| *rank),
        }
    }
}

/// How far a member got, in order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Stage {
    #[default]
    Seen,
    Started,
    RingsConnected,
    TreesConnected,
    Ready,
    Destroyed,
    Aborted,
}

impl Stage {
    pub fn title(self) -> &'static str {
        match self {
            Self::Seen => "seen",
            Self::Started => "init started",
            Self::RingsConnected => "rings connected",
            Self::TreesConnected => "trees connected",
            Self::Ready => "init complete",
            Self::Destroyed => "destroyed",
            Self::Aborted => "aborted",
        }
    }
}

/// One process's end of one communicator.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Member {
    pub process: usize,
    pub pointer: Option<u64>,
    /// Within its communicator.
    pub rank: Option<u32>,
    pub size: Option<u32>,
    pub nodes: Option<u32>,
    pub device: Option<u32>,
    pub bus: Option<Name>,
    pub comm_id: Option<Name>,
    pub split: Option<Split>,
    /// A line shows its set-up, so it is not only a communicator that an earlier file began.
    pub shows_its_start: bool,
    pub stage: Stage,
    /// The line on which it reached that stage.
    pub at: Position,
    pub operations: Operations,
    pub communicator: Option<usize>,
    /// The same GPU's rank in the largest communicator.
    pub world_rank: Option<u32>,
}

impl Member {
    pub fn without_operations(&self) -> Self {
        Self { operations: Operations::default(), ..self.clone() }
    }

    /// Takes what the next file of the same process says of it, but for its operations.
    pub fn go_on_with(&mut self, later: &Self) {
        self.rank = self.rank.or(later.rank);
        self.size = self.size.or(later.size);
        if later.stage > self.stage {
            self.stage = later.stage;
            self.at = later.at;
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Split {
    pub parent: Option<usize>,
    pub count: Option<u32>,
    pub color: Option<i64>,
}

#[derive(Debug)]
pub struct Communicator {
    /// Absent before NCCL 2.16, where the grouping is inferred, and for splits.
    pub id: Option<Name>,
    pub parent: Option<usize>,
    pub size: u32,
    /// Those that logged, ordered by rank.
    pub members: Vec<usize>,
}

/// One distinct statement of one process.
#[derive(Clone, Debug)]
pub struct Entry {
    pub fact: Fact,
    pub process: Option<usize>,
    pub device: Option<u32>,
    pub member: Option<usize>,
    /// The writer's rank in the largest communicator.
    pub rank: Option<u32>,
    /// Where it was first said.
    pub at: Position,
    pub count: u64,
    /// Another record began before this one ended, so its last field may be cut.
    pub torn: bool,
    /// For a warning, the `file:line -> code` lines that followed it.
    pub call_stack: Vec<Name>,
}
