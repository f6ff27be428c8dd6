//! The views of a run as a whole, across its ranks.

pub mod end;
pub mod estimates;
pub mod flight;
mod headline;
pub mod overview;
mod processes;
pub mod ranks;
