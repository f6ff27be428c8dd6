//! What traces and `TORCH_LOGS` text have in common: the messages inside them, and how a process is put together.

mod builder;
mod cause;
pub mod failed_guard;
pub mod guard_tree;
pub mod reason;
mod spans;
pub mod traceback;
mod variable;

pub use builder::{RecordHead, TraceBuilder};
pub use variable::user_spelling;

/// Record names that more than one module looks for.
pub mod names {
    pub const GRAPH_BREAK: &str = "dynamo_graph_break_reason";
    pub const RECOMPILE_REASONS: &str = "recompile_reasons";
    pub const GUARD_TREE: &str = "dynamo_cpp_guards_str";
    pub const GUARD_LIST: &str = "dynamo_guards";
    pub const ERROR: &str = "dynamo_error";
}
