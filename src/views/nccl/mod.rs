//! The views of an NCCL or RCCL job.

pub mod tables;
