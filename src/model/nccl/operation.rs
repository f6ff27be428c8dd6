//! The operations that each member enqueued, without a row for each line.
//!
//! Members of a healthy communicator enqueue the same sequence, and a training loop repeats it. So a sequence is cut
//! into blocks, and each distinct block is kept once for the whole job.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use crate::model::{Name, Span};

const OPERATIONS_PER_BLOCK: usize = 256;

const DATA_TYPES: [(&str, u64); 12] = [
    ("int8", 1),
    ("uint8", 1),
    ("int32", 4),
    ("uint32", 4),
    ("int64", 8),
    ("uint64", 8),
    ("float16", 2),
    ("float32", 4),
    ("float64", 8),
    ("bfloat16", 2),
    ("float8_e4m3", 1),
    ("float8_e5m2", 1),
];

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Operation {
    pub kind: Name,
    /// In elements; one rank's share for AllGather and ReduceScatter.
    pub count: u64,
    pub data_type: u32,
    pub reduction: u32,
    /// For Send and Recv, the peer.
    pub root: i32,
}

impl Operation {
    pub fn is_collective(&self) -> bool {
        Self::is_collective_kind(&self.kind)
    }

    pub fn is_collective_kind(kind: &str) -> bool {
        !matches!(kind, "Send" | "Recv" | "PutSignal" | "Signal" | "WaitSignal")
    }

    pub fn type_name(&self) -> &'static str {
        DATA_TYPES.get(self.data_type as usize).map_or("unknown", |(name, _)| name)
    }

    /// The size of the whole message in a communicator of `ranks`, as the benchmarks count it.
    pub fn bytes(&self, ranks: u32) -> u64 {
        let element = DATA_TYPES.get(self.data_type as usize).map_or(1, |(_, size)| *size);
        let per_rank =
            matches!(&*self.kind, "AllGather" | "ReduceScatter" | "AllToAll" | "AlltoAll" | "Gather" | "Scatter");
        self.count.saturating_mul(element).saturating_mul(if per_rank { ranks.into() } else { 1 })
    }

    /// Whether two members could be making the same call. `AllToAllv` and its like differ in size by design.
    pub fn agrees_with(&self, other: &Self) -> bool {
        self.kind == other.kind
            && self.data_type == other.data_type
            && (self.count == other.count || self.kind.ends_with('v'))
    }
}

impl std::fmt::Display for Operation {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{} of {} {}", self.kind, self.count, self.type_name())
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct OperationPool {
    pub distinct: IndexSet<Operation, FxBuildHasher>,
    /// Each holds indices into `distinct`.
    blocks: IndexSet<Vec<u32>, FxBuildHasher>,
}

/// An operation that is in the pool.
#[derive(Clone, Copy)]
pub struct Pooled {
    index: u32,
    is_collective: bool,
}

impl OperationPool {
    pub fn place(&mut self, operation: Operation) -> Pooled {
        Pooled { is_collective: operation.is_collective(), index: self.distinct.insert_full(operation).0 as u32 }
    }

    pub fn is_sound(&self) -> bool {
        self.blocks.iter().all(|block| block.len() == OPERATIONS_PER_BLOCK && self.holds(block))
    }

    fn holds<'a>(&self, indices: impl IntoIterator<Item = &'a u32>) -> bool {
        indices.into_iter().all(|index| (*index as usize) < self.distinct.len())
    }

    /// Returns where each of the other's operations is in this pool.
    pub fn add(&mut self, other: &Self) -> Vec<u32> {
        other.distinct.iter().map(|operation| self.distinct.insert_full(operation.clone()).0 as u32).collect()
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Operations {
    /// Calls and first line, by index into the pool. Includes Send and Recv, which the sequence leaves out.
    pub totals: IndexMap<u32, (u64, Span), FxBuildHasher>,
    /// The number and the line of a collective now and then, from which any other can be found again.
    marks: Vec<(usize, Span)>,
    blocks: Vec<u32>,
    tail: Vec<u32>,
    /// The line of the last collective, which a hang cites.
    last: Option<Span>,
}

impl Operations {
    pub fn are_in(&self, pool: &OperationPool) -> bool {
        self.tail.len() < OPERATIONS_PER_BLOCK
            && pool.holds(self.tail.iter().chain(self.totals.keys()))
            && self.blocks.iter().all(|block| (*block as usize) < pool.blocks.len())
    }

    pub fn last_line(&self) -> Option<Span> {
        self.last
    }

    pub fn push(&mut self, Pooled { index, is_collective }: Pooled, line: Span, pool: &mut OperationPool) {
        self.totals.entry(index).or_insert((0, line)).0 += 1;
        if !is_collective {
            return;
        }
        if self.tail.is_empty() {
            self.marks.push((self.collectives(), line));
        }
        self.last = Some(line);
        self.push_collective(index, pool);
    }

    fn push_collective(&mut self, index: u32, pool: &mut OperationPool) {
        self.tail.push(index);
        if self.tail.len() == OPERATIONS_PER_BLOCK {
            self.blocks.push(pool.blocks.insert_full(std::mem::take(&mut self.tail)).0 as u32);
        }
    }

    /// Goes on with those of another file, whose pool is `from`, and was [added](OperationPool::add) to this one's.
    pub fn append(&mut self, later: &Self, from: &OperationPool, index_of: &[u32], pool: &mut OperationPool) {
        for (&index, &(calls, line)) in &later.totals {
            self.totals.entry(index_of[index as usize]).or_insert((0, line)).0 += calls;
        }
        self.last = later.last.or(self.last);
        let before = self.collectives();
        self.marks.extend(later.marks.iter().map(|&(number, line)| (before + number, line)));
        for &index in later.blocks.iter().flat_map(|&block| &from.blocks[block as usize]).chain(&later.tail) {
            self.push_collective(index_of[index as usize], pool);
        }
    }

    pub fn place_in(&mut self, input: usize) {
        let lines = self.totals.values_mut().map(|(_, line)| line).chain(self.marks.iter_mut().map(|(_, line)| line));
        lines.chain(&mut self.last).for_each(|line| line.start.input = input);
    }

    /// The nearest collective at or before this one whose line is known: its number, and that line.
    pub fn mark_before(&self, number: usize) -> Option<(usize, Span)> {
        self.marks[..self.marks.partition_point(|(own, _)| *own <= number)].last().copied()
    }

    pub fn collectives(&self) -> usize {
        self.blocks.len() * OPERATIONS_PER_BLOCK + self.tail.len()
    }

    pub fn get<'a>(&self, index: usize, pool: &'a OperationPool) -> Option<&'a Operation> {
        let block = match self.blocks.get(index / OPERATIONS_PER_BLOCK) {
            Some(&block) => &pool.blocks[block as usize],
            None if index < self.collectives() => &self.tail,
            None => return None,
        };
        Some(&pool.distinct[block[index % OPERATIONS_PER_BLOCK] as usize])
    }

    /// The first collective that both enqueued, and differently.
    pub fn first_disagreement(&self, other: &Self, pool: &OperationPool) -> Option<usize> {
        let same_blocks = self.blocks.iter().zip(&other.blocks).take_while(|(own, others)| own == others).count();
        (same_blocks * OPERATIONS_PER_BLOCK..self.collectives().min(other.collectives())).find(|&index| {
            self.get(index, pool).zip(other.get(index, pool)).is_some_and(|(own, others)| !own.agrees_with(others))
        })
    }
}
