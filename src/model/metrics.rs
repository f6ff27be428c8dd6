//! What PyTorch reports at the end of each pass of a compile.

use serde::{Deserialize, Serialize};

use super::{Frame, Name, RecordId};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Pass {
    #[default]
    Forward,
    Backward,
    AotBackward,
    Runtime,
    BackwardRuntime,
}

impl Pass {
    /// The pass that a kind of metrics record reports on.
    pub fn of_kind(kind: &str) -> Option<Self> {
        Some(match kind {
            "compilation_metrics" => Self::Forward,
            "bwd_compilation_metrics" => Self::Backward,
            "aot_autograd_backward_compilation_metrics" => Self::AotBackward,
            "compilation_metrics_runtime" => Self::Runtime,
            "bwd_compilation_metrics_runtime" => Self::BackwardRuntime,
            _ => return None,
        })
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::Forward => "Forward",
            Self::Backward => "Backward",
            Self::AotBackward => "AOT backward",
            Self::Runtime => "Runtime",
            Self::BackwardRuntime => "Backward runtime",
        }
    }
}

/// The part of a metrics record that lists and findings need.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Metrics {
    pub pass: Pass,
    pub record: RecordId,
    pub times: Times,
    pub failure: Option<Box<Failure>>,
    pub restart_reasons: Vec<Name>,
    pub graph_ops: Option<u64>,
    pub guards: Option<u64>,
    /// It covers the compile, and the first runs of its kernels.
    pub autotuning_seconds: Option<f64>,
    pub guard_latency_us: Option<f64>,
    pub cudagraph_skip_reason: Option<Name>,
}

/// Seconds. Each of the first four includes the next, so they must not be added up.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Times {
    pub total: Option<f64>,
    pub backend: Option<f64>,
    pub inductor: Option<f64>,
    pub code_gen: Option<f64>,
    /// Tracing that was thrown away by a restart.
    pub before_restart: Option<f64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Failure {
    pub exception: Name,
    pub reason: Name,
    /// The user's line, where PyTorch names one.
    pub site: Option<Frame>,
    /// `suppress_errors` was set, so the function ran eagerly instead.
    pub suppressed: bool,
}

impl Failure {
    /// Each PyTorch version spells the recompile limit differently.
    pub fn is_recompile_limit(&self) -> bool {
        let first_line = self.reason.lines().next().unwrap_or_default();
        let has = |text: &str, phrase: &str| memchr::memmem::find(text.as_bytes(), phrase.as_bytes()).is_some();
        ["RecompileLimit", "CacheLimit", "CacheSizeLimit"].iter().any(|name| has(&self.exception, name))
            || first_line.starts_with("Dynamo recompile limit exceeded")
            || has(first_line, "_limit reached")
    }
}
