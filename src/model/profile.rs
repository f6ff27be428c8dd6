//! A trace of `torch.profiler`: what ran on each thread and stream, and what that adds up to.
//!
//! All times are nanoseconds. Points in time count from the first event in the file, so some are negative.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{CompileId, Frame, Name, Trace};

pub type Nanoseconds = i64;
/// An index into [`Profile::labels`].
pub type LabelId = u32;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Profile {
    pub input: usize,
    pub rank: Option<u32>,
    pub world_size: Option<u32>,
    pub pid: Option<u64>,
    /// The file's `baseTimeNanoseconds`, and the time of its first event on that base.
    pub base: Nanoseconds,
    pub zero: Nanoseconds,
    pub extent: Range<Nanoseconds>,
    pub labels: Vec<Label>,
    pub tracks: Vec<Track>,
    /// A profile that marks no steps has one, which is all of it and has no number.
    pub steps: Vec<Step>,
    pub gpu: Option<Split>,
    /// The rest are by falling total time.
    pub work: Vec<Work>,
    pub operators: Vec<OperatorTotal>,
    pub regions: Vec<Region>,
    pub stalls: Vec<Stall>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Label {
    pub name: Name,
    pub category: Category,
    pub role: Role,
}

/// The categories that tlview reads, by the profiler's own names.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Category {
    CpuOp,
    UserAnnotation,
    PythonFunction,
    CudaRuntime,
    Kernel,
    GpuMemcpy,
    GpuMemset,
}

impl Category {
    pub fn is_on_gpu(self) -> bool {
        matches!(self, Self::Kernel | Self::GpuMemcpy | Self::GpuMemset)
    }
}

/// What an event means.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    Step,
    /// A call of a compiled frame. Eager code and later frames nest inside it.
    Region,
    GuardCheck,
    /// A call of one of Inductor's graphs.
    GraphCall,
    /// These two are autograd's nodes for a compiled graph, and share a sequence number.
    CompiledForward,
    CompiledBackward,
    Compiling,
    DataLoading,
    /// An operator, or a kernel of any device.
    Compute,
    Communication,
    Copy,
    /// A call of the GPU's runtime that waits for the GPU.
    Wait,
    /// Any other call of that runtime.
    Launch,
    /// A Python function outside PyTorch.
    Function,
    /// It only holds others.
    Wrapper,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Event {
    pub start: Nanoseconds,
    pub duration: Nanoseconds,
    pub label: LabelId,
    /// A launch shares it with its work on the GPU, and a compiled forward pass with its backward pass. 0 is none.
    pub link: u32,
    /// For work on the GPU, this is the operator that launched it.
    pub launcher: Option<LabelId>,
}

impl Event {
    pub fn end(&self) -> Nanoseconds {
        self.start + self.duration
    }

    pub fn span(&self) -> Range<Nanoseconds> {
        self.start..self.end()
    }
}

/// A stream of a GPU, a thread, or a thread's Python calls.
#[derive(Clone, Serialize, Deserialize)]
pub struct Track {
    pub process: i64,
    pub thread: i64,
    pub kind: TrackKind,
    /// The events at each depth, ordered by start.
    #[serde(with = "super::in_bulk")]
    pub rows: Vec<Vec<Event>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum TrackKind {
    Thread,
    Stream,
    Python,
}

/// How some time divides. A moment belongs to the first part that is active in it.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Split {
    pub compute: Nanoseconds,
    pub communication: Nanoseconds,
    pub copies: Nanoseconds,
    pub idle: Nanoseconds,
}

impl Split {
    pub fn parts(&self) -> [Nanoseconds; 4] {
        [self.compute, self.communication, self.copies, self.idle]
    }

    pub fn total(&self) -> Nanoseconds {
        self.parts().iter().sum()
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Step {
    pub number: Option<u32>,
    pub span: Range<Nanoseconds>,
    pub split: Split,
    /// These four are parts of the idle time that do not overlap.
    pub compiling: Nanoseconds,
    pub data_loading: Nanoseconds,
    pub after_waits: Nanoseconds,
    pub late_launches: Nanoseconds,
    /// The time in collectives, hidden or not, and their number.
    pub in_collectives: Nanoseconds,
    pub collectives: u64,
    pub kernels: u64,
}

/// Where in the program some work was asked for.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Caller {
    /// A backward pass has the region of its forward pass.
    pub region: Option<LabelId>,
    pub graph: Option<LabelId>,
    pub is_compiled: bool,
    pub is_backward: bool,
    /// The outermost operator, and in a graph, how many of its name came before it in that call.
    pub operator: Option<LabelId>,
    pub ordinal: u32,
    /// The innermost Python function outside PyTorch.
    pub function: Option<LabelId>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Tally {
    pub calls: u64,
    pub total: Nanoseconds,
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, more: Self) {
        self.calls += more.calls;
        self.total = self.total.saturating_add(more.total);
    }
}

impl Tally {
    pub fn once(total: Nanoseconds) -> Self {
        Self { calls: 1, total }
    }
}

/// A GPU's kernel, or without a GPU an outermost operator, from one caller. No time is in two of these.
#[derive(Clone, Serialize, Deserialize)]
pub struct Work {
    pub label: LabelId,
    pub caller: Caller,
    pub tally: Tally,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct OperatorTotal {
    pub label: LabelId,
    /// A call inside another of the same name does not count.
    pub tally: Tally,
    pub own: Nanoseconds,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Region {
    pub label: LabelId,
    pub tally: Tally,
    pub guard_checks: Nanoseconds,
    /// This part is in neither a graph nor a later region: eager code, and Python.
    pub outside_graphs: Nanoseconds,
}

/// The calls from one place that waited for the GPU. The tally's time is how long the GPU then had nothing to do.
#[derive(Clone, Serialize, Deserialize)]
pub struct Stall {
    pub label: LabelId,
    pub caller: Caller,
    pub tally: Tally,
}

impl Profile {
    pub fn label(&self, id: LabelId) -> &Label {
        &self.labels[id as usize]
    }

    pub fn name(&self, id: LabelId) -> &str {
        &self.label(id).name
    }

    pub fn has(&self, role: Role) -> bool {
        self.labels.iter().any(|label| label.role == role)
    }

    pub fn marks_steps(&self) -> bool {
        self.steps.iter().any(|step| step.number.is_some())
    }

    /// `None` if the files do not say. The trace of a later process with the same pid begins after the profile.
    pub fn is_of_process(&self, trace: &Trace) -> Option<bool> {
        const SLACK: f64 = 60e9;
        let has_clock = self.clock().end > 1_000_000_000_000_000_000;
        let is_later = trace.timeline.extent.is_some_and(|(start, _)| start * 1e3 > self.clock().end as f64 + SLACK);
        let is_other_rank = self.rank.zip(trace.rank).is_some_and(|(own, theirs)| own != theirs);
        if is_other_rank || has_clock && is_later { Some(false) } else { Some(self.pid? == trace.pid?) }
    }

    /// When it ran, since 1970.
    pub fn clock(&self) -> Range<Nanoseconds> {
        let zero = self.base.saturating_add(self.zero);
        zero.saturating_add(self.extent.start)..zero.saturating_add(self.extent.end)
    }
}

impl Label {
    pub const REGION: &str = "Torch-Compiled Region";
    pub const GRAPH_CALL: &str = "## Call CompiledFxGraph ";

    /// PyTorch 2.4 does not say which compile a region is of.
    pub fn compile(&self) -> Option<CompileId> {
        Some(CompileId::parse(self.name.strip_prefix(Self::REGION)?.strip_prefix(": ")?)?.0)
    }

    /// A graph that bypassed the cache has none.
    pub fn cache_key(&self) -> Option<&str> {
        self.name.strip_prefix(Self::GRAPH_CALL)?.strip_suffix(" ##").filter(|key| *key != "None")
    }

    /// A C++ kernel's name has its graph's number in front, which the generated code does not call it by.
    pub fn name_in_code(&self) -> &str {
        let numbered = self.name.strip_prefix("graph_").and_then(|rest| rest.split_once('_'));
        numbered.map(|(_, name)| name).filter(|name| name.starts_with("cpp_")).unwrap_or(&self.name)
    }

    pub fn is_generated(&self) -> bool {
        ["triton_", "cpp_"].iter().any(|prefix| self.name_in_code().starts_with(prefix))
    }

    /// The name of a Python call reads `train.py(8): step`, with the function's first line.
    pub fn function(&self) -> Option<Frame> {
        let (place, function) = self.name.rsplit_once("): ")?;
        let (file, line) = place.rsplit_once('(')?;
        Some(Frame { file: file.into(), line: line.parse().ok()?, function: function.into(), code: None })
    }
}
