//! What one PyTorch process logged.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Compile, CompileId, Frame, Name, Record, Timeline};

/// An index into [`Trace::records`].
pub type RecordId = usize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Origin {
    /// A `TORCH_TRACE` file.
    #[default]
    Trace,
    /// `TORCH_LOGS` text, which has no metrics and no timeline.
    Console,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Trace {
    pub input: usize,
    pub origin: Origin,
    pub pid: Option<u64>,
    pub rank: Option<u32>,
    pub torch_version: Option<Name>,
    /// The first and last line's time. Lines carry no year, so this counts microseconds within one.
    pub clock: Option<(u64, u64)>,
    /// The string table that stack frames take their file names from.
    pub file_names: FxHashMap<i64, Name>,
    /// Every record but string definitions and timeline events, in log order.
    pub records: Vec<Record>,
    pub compiles: Vec<Compile>,
    /// The records that belong to no compile.
    pub loose_records: Vec<RecordId>,
    /// Generated source files, by the name that stack frames call them.
    pub dumped_files: FxHashMap<Name, RecordId>,
    pub timeline: Timeline,
    pub tunings: Vec<super::Tuning>,
    /// The ids of the graphs that ran, where the program asked for that to be logged.
    pub execution_order: Option<(RecordId, Vec<Name>)>,
    /// The console's warnings about CUDA graphs. Those of run time belong to no compile.
    pub cudagraph_warnings: Vec<(RecordId, Name)>,
    pub is_vllm: bool,
    /// The compile that the log was busy with when it ended.
    pub last_active: Option<usize>,
}

impl Trace {
    /// Compiles of a Python frame, which leaves out compiled autograd's captures.
    pub fn frame_compiles(&self) -> impl Iterator<Item = &Compile> {
        self.compiles.iter().filter(|compile| !compile.is_capture())
    }

    /// The name of the script that each compile was called from.
    pub fn programs(&self) -> impl Iterator<Item = &str> {
        let is_the_users = |frame: &&Frame| !frame.is_library() && !frame.file.starts_with('<');
        let stacks = self.compiles.iter().filter_map(|compile| compile.stack.as_ref());
        stacks.filter_map(move |stack| stack.iter().find(is_the_users)).map(Frame::file_name)
    }

    pub fn compile_by_key(&self, key: &str) -> Option<&Compile> {
        // Spelling out each key would take most of a page's time in a log of many compiles.
        let (id, reuse) = key.split_once('~').unwrap_or((key, "1"));
        let (id, reuse) = (CompileId::parse(id).map(|(id, _)| id), reuse.parse::<u32>().ok()?.checked_sub(1)?);
        let is_likely = |compile: &&Compile| compile.reuse == reuse && id.is_none_or(|id| id == compile.id);
        self.compiles.iter().filter(is_likely).find(|compile| compile.key() == key)
    }

    pub fn compile_of(&self, record: RecordId) -> Option<&Compile> {
        self.compiles.get(self.records.get(record)?.compile? as usize)
    }

    pub fn records_of<'a>(&'a self, compile: &'a Compile) -> impl Iterator<Item = (RecordId, &'a Record)> {
        compile.records.iter().map(|&id| (id, &self.records[id]))
    }
}
