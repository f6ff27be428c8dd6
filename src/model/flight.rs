//! A flight recorder's dump: the latest collective calls of one rank.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Frame, Name};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Dump {
    pub input: usize,
    /// Only the file's name has it.
    pub rank: Option<u32>,
    pub groups: Vec<ProcessGroup>,
    /// Entries refer to these, since a training loop makes few distinct calls from few places.
    pub calls: Vec<Call>,
    pub stacks: Vec<Vec<Frame>>,
    /// They are oldest first.
    #[serde(with = "super::entry_steps")]
    pub entries: Vec<Entry>,
    pub counters: Vec<Counter>,
    /// The job has at least so many ranks.
    pub least_size: u32,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ProcessGroup {
    /// It is the same on all members.
    pub name: Name,
    pub description: Name,
    /// The global ranks in the group's own order, as `0-3, 7`. Gloo does not state them.
    pub members: Option<Name>,
    /// This rank's own number for the group.
    pub id: Option<i64>,
}

/// How far the rank is in one group, by its own number for that group.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Counter {
    pub id: i64,
    pub enqueued: i64,
    pub completed: i64,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Call {
    pub group: usize,
    /// Such as `nccl:all_reduce` or `nccl:send 0->3`.
    pub name: Name,
    pub is_point_to_point: bool,
    /// There is one of each for each input tensor.
    pub sizes: Vec<Vec<i64>>,
    pub dtypes: Vec<Name>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub record: u64,
    /// Counts the group's collectives. A send or a receive repeats the last one's.
    pub sequence: i64,
    /// Both are nanoseconds since 1970, or 0 if they are unknown.
    pub created: u64,
    pub completed: u64,
    pub call: u32,
    pub stack: u32,
    pub state: State,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum State {
    /// Unless timing is on, a call that is running is still this.
    Scheduled,
    Started,
    Completed,
}

impl Dump {
    pub fn call(&self, entry: &Entry) -> &Call {
        &self.calls[entry.call as usize]
    }

    pub fn group(&self, entry: &Entry) -> &ProcessGroup {
        &self.groups[self.call(entry).group]
    }

    pub fn stack(&self, entry: &Entry) -> &[Frame] {
        &self.stacks[entry.stack as usize]
    }

    pub fn site(&self, entry: &Entry) -> Option<&Frame> {
        self.stack(entry).iter().rfind(|frame| frame.is_users())
    }

    /// Neither has its buffer wrapped, nor were completed entries left out.
    pub fn is_whole(&self) -> bool {
        match self.entries.last() {
            Some(last) => last.record.checked_add(1) == Some(self.entries.len() as u64),
            None => self.counters.iter().all(|counter| counter.enqueued <= 0),
        }
    }
}

impl ProcessGroup {
    pub fn title(&self) -> String {
        match &*self.description {
            "" | "undefined" => format!("group {}", self.name),
            description => format!("group {} ({description})", self.name),
        }
    }
}

impl Call {
    /// The name without its backend and its peers.
    pub fn operation(&self) -> &str {
        let operation = self.name.split_once(':').map_or(&*self.name, |(_, operation)| operation);
        operation.split(' ').next().unwrap_or_default()
    }

    /// The other side of a send or a receive, counted within the group.
    pub fn peer(&self) -> Option<usize> {
        self.name.rsplit(['>', '-']).next().filter(|_| self.is_point_to_point)?.parse().ok()
    }

    pub fn is_gloo(&self) -> bool {
        self.name.starts_with("gloo:")
    }

    /// It has the state of the entries before it, which were made as one call.
    pub fn closes_coalesced(&self) -> bool {
        self.name.ends_with("coalesced")
    }

    /// Members rightly pass different tensors to it.
    pub fn is_uneven(&self) -> bool {
        let operation = self.operation();
        ["gather", "scatter"].contains(&operation)
            || ["all_to_all", "alltoall", "coalesced", "barrier"].iter().any(|word| operation.contains(word))
    }

    /// Some members can finish it before others have come.
    pub fn has_a_root(&self) -> bool {
        ["broadcast", "reduce", "gather", "scatter", "coalesced"].contains(&self.operation())
    }

    pub fn elements(&self) -> i64 {
        let each = self.sizes.iter().map(|sizes| sizes.iter().copied().fold(1, i64::saturating_mul));
        each.fold(0, i64::saturating_add)
    }
}

impl fmt::Display for Call {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.name.split_once(':').map_or(&self.name, |(_, operation)| operation))?;
        match (&self.sizes[..], self.dtypes.first()) {
            ([only], Some(dtype)) if only.is_empty() => write!(out, " of scalar {dtype}"),
            ([only], Some(dtype)) => write!(out, " of {only:?} {dtype}"),
            ([_, ..], Some(dtype)) => write!(out, " of {} {dtype} tensors", self.sizes.len()),
            _ => Ok(()),
        }
    }
}
