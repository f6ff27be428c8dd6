//! What is found about the logs themselves, or between two runs.

pub mod changes;
pub(super) mod missing;
pub(super) mod unchecked;
pub mod verdict;
