//! Plays a snapshot's events: how much was allocated when, and by which line.

use std::{cmp::Reverse, ops::Range};

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::{
    logs::{Logs, Run},
    model::{
        Frame,
        memory::{Action, Device, MemorySnapshot, total},
    },
    order::Ordered,
};

/// Moment `n` is the time just before event `n`, and the last moment is that of the snapshot itself.
pub struct History<'a> {
    pub snapshot: &'a MemorySnapshot,
    pub device: &'a Device,
    /// These two have an entry for each moment. What is allocated is in requested bytes.
    pub allocated: Vec<u64>,
    pub reserved: Vec<u64>,
    pub allocations: Vec<Allocation>,
}

pub struct Allocation {
    pub size: u64,
    /// It is unknown for what was allocated before the history and freed in it.
    pub stack: Option<u32>,
    pub moments: Range<usize>,
}

/// The allocations of one line.
pub struct Holder<'a> {
    pub site: Option<&'a Frame>,
    /// This is the stack of one of them.
    pub stack: &'a [Frame],
    /// They have no stack, and were there when the history began.
    pub is_older: bool,
    pub bytes: u64,
    pub count: usize,
}

impl Holder<'_> {
    /// Backward has no Python stack.
    pub fn name(&self) -> String {
        match self.site {
            Some(site) => format!("{}:{}", site.file_name(), site.line),
            None if self.is_older => "from before the history".into(),
            None => "of backward or C++".into(),
        }
    }
}

impl<'a> History<'a> {
    /// The history may start late, so it is played backwards, from the state that the snapshot states.
    pub fn of(snapshot: &'a MemorySnapshot, device: &'a Device) -> Self {
        let end = device.events.len();
        let mut allocations = Vec::new();
        let mut by_address = FxHashMap::default();
        for block in device.blocks().filter(|block| block.is_active) {
            by_address.insert(block.address, allocations.len());
            allocations.push(Allocation { size: block.requested, stack: Some(block.stack), moments: 0..end + 1 });
        }
        let mut allocated = vec![total(allocations.iter().map(|own| own.size)); end + 1];
        let mut reserved = vec![device.reserved(); end + 1];
        for (index, event) in device.events.iter().enumerate().rev() {
            (allocated[index], reserved[index]) = (allocated[index + 1], reserved[index + 1]);
            match event.action {
                Action::Allocate { address } => {
                    allocated[index] = allocated[index].saturating_sub(event.size);
                    if let Some(own) = by_address.remove(&address) {
                        allocations[own].moments.start = index + 1;
                        allocations[own].stack = Some(event.stack);
                    }
                }
                Action::Free { address } => {
                    allocated[index] = allocated[index].saturating_add(event.size);
                    by_address.insert(address, allocations.len());
                    allocations.push(Allocation { size: event.size, stack: None, moments: 0..index + 1 });
                }
                Action::Reserve => reserved[index] = reserved[index].saturating_sub(event.size),
                Action::Release => reserved[index] = reserved[index].saturating_add(event.size),
                Action::Fail { .. } => {}
            }
        }
        Self { snapshot, device, allocated, reserved, allocations }
    }

    pub fn of_busiest(snapshot: &'a MemorySnapshot) -> Option<Self> {
        snapshot.busiest().map(|device| Self::of(snapshot, device))
    }

    /// Picks the run's snapshot that has a failure, or else the fullest.
    pub fn of_run(logs: &'a Logs, run: &'a Run) -> Option<Self> {
        let devices = logs.memory_snapshots(run).filter_map(|snapshot| Some((snapshot, snapshot.busiest()?)));
        let (snapshot, device) = devices.max_by_key(|(_, device)| device.pressure())?;
        Some(Self::of(snapshot, device))
    }

    pub fn end(&self) -> usize {
        self.device.events.len()
    }

    /// Finds the first moment at which the most was allocated. Without a history it is unknown.
    pub fn peak(&self) -> Option<usize> {
        let changes = |action| matches!(action, Action::Allocate { .. } | Action::Free { .. });
        let has_history = self.device.events.iter().any(|event| changes(event.action));
        self.allocated.iter().position_min_by_key(|bytes| Reverse(**bytes)).filter(|_| has_history)
    }

    /// Returns the moment that explains the most, and its name.
    pub fn most_telling(&self) -> (usize, &'static str) {
        let failure = self.device.failure().map(|moment| (moment, "the failure"));
        failure.or(self.peak().map(|moment| (moment, "the peak"))).unwrap_or((self.end(), "the end"))
    }

    pub fn unused(&self, moment: usize) -> u64 {
        self.reserved[moment].saturating_sub(self.allocated[moment])
    }

    /// Lists the moments at which steps began, as far as the history reaches back.
    pub fn steps(&self) -> Vec<usize> {
        let moments = self.device.steps.iter().map(|&time| self.device.events.partition_point(|own| own.time < time));
        let marked = moments.filter(|&moment| moment > 0).ordered().dedup().collect_vec();
        if marked.is_empty() { self.ends_of_backward() } else { marked }
    }

    /// Backward runs in a thread of its own, whose stacks do not start where the program does.
    fn ends_of_backward(&self) -> Vec<usize> {
        let events = self.device.events.iter().enumerate();
        let allocations = events.filter(|(_, event)| matches!(event.action, Action::Allocate { .. }));
        let starts = allocations.map(|(moment, event)| {
            (moment, self.snapshot.stacks[event.stack as usize].first().map(|frame| (&frame.file, &frame.function)))
        });
        let main = starts.clone().find_map(|(_, start)| start);
        let passes = starts.filter(|(_, start)| start.is_none() || *start == main).tuple_windows();
        passes
            .filter(|((_, before), (_, after))| before.is_none() && after.is_some())
            .map(|(_, (moment, _))| moment)
            .collect()
    }

    pub fn holders_at(&self, moment: usize) -> Vec<Holder<'a>> {
        self.holders(&mut self.allocations.iter().filter(|own| own.moments.contains(&moment)))
    }

    /// The largest comes first.
    pub fn holders(&self, allocations: &mut dyn Iterator<Item = &Allocation>) -> Vec<Holder<'a>> {
        let mut holders = IndexMap::new();
        for allocation in allocations {
            let site = self.site(allocation);
            let stack = allocation.stack.map_or(&[][..], |stack| &self.snapshot.stacks[stack as usize]);
            let is_older = site.is_none() && allocation.moments.start == 0;
            let holder = Holder { site, stack, is_older, bytes: 0, count: 0 };
            let holder = holders.entry((site.map(|site| (&*site.file, site.line)), is_older)).or_insert(holder);
            holder.bytes = holder.bytes.saturating_add(allocation.size);
            holder.count += 1;
        }
        holders.into_values().ordered_by_key(|holder| Reverse(holder.bytes)).collect()
    }

    pub fn site(&self, allocation: &Allocation) -> Option<&'a Frame> {
        self.snapshot.site(allocation.stack?)
    }
}
