//! A snapshot of PyTorch's GPU allocator: what it held, and how it came to that.

use serde::{Deserialize, Serialize};

use super::Frame;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct MemorySnapshot {
    pub input: usize,
    /// Each has a segment or an event.
    pub devices: Vec<Device>,
    /// They have only Python's frames, outermost first.
    pub stacks: Vec<Vec<Frame>>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Device {
    pub index: u32,
    pub segments: Vec<Segment>,
    /// There are none unless the history was recorded.
    pub events: Vec<Event>,
    /// The times at which training steps began.
    pub steps: Vec<u64>,
}

/// Memory that PyTorch has reserved.
#[derive(Clone, Serialize, Deserialize)]
pub struct Segment {
    pub size: u64,
    pub allocated: u64,
    pub is_expandable: bool,
    pub blocks: Vec<Block>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Block {
    pub address: u64,
    pub size: u64,
    pub requested: u64,
    pub is_active: bool,
    pub stack: u32,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Event {
    pub action: Action,
    pub size: u64,
    pub stack: u32,
    /// It is in microseconds, and 0 in older files.
    pub time: u64,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Action {
    Allocate {
        address: u64,
    },
    Free {
        address: u64,
    },
    Reserve,
    Release,
    /// The request failed, with so many bytes left on the device.
    Fail {
        free: u64,
    },
}

impl MemorySnapshot {
    /// A process mostly has one device, and at most a trifle on others.
    pub fn busiest(&self) -> Option<&Device> {
        self.devices.iter().max_by_key(|device| device.pressure())
    }

    /// Without one, it cannot show whether a request failed.
    pub fn has_history(&self) -> bool {
        self.devices.iter().any(|device| !device.events.is_empty())
    }

    /// The user's innermost frame, or else the innermost outside PyTorch.
    pub fn site(&self, stack: u32) -> Option<&Frame> {
        let frames = || self.stacks[stack as usize].iter().rev();
        let in_package = || frames().find(|frame| frame.third_party_package().is_some());
        frames().find(|frame| frame.is_users()).or_else(in_package).or(frames().next())
    }
}

impl Device {
    pub fn reserved(&self) -> u64 {
        total(self.segments.iter().map(|segment| segment.size))
    }

    pub fn allocated(&self) -> u64 {
        total(self.segments.iter().map(|segment| segment.allocated))
    }

    pub fn blocks(&self) -> impl Iterator<Item = &Block> {
        self.segments.iter().flat_map(|segment| &segment.blocks)
    }

    /// Orders devices by how short of memory they are.
    pub fn pressure(&self) -> impl Ord + use<> {
        (self.failure().is_some(), self.reserved())
    }

    /// Finds the last request that failed, among the events.
    pub fn failure(&self) -> Option<usize> {
        self.events.iter().rposition(|event| matches!(event.action, Action::Fail { .. }))
    }
}

/// Sums sizes that a file states, which may be anything.
pub fn total(sizes: impl IntoIterator<Item = u64>) -> u64 {
    sizes.into_iter().fold(0, u64::saturating_add)
}
