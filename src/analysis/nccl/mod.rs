//! Questions about an NCCL or RCCL job.

pub mod line_filter;
pub mod report;
pub mod settings;
