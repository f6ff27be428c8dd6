//! Files that the page, the command and the engine must all know by the same names and marks.

mod digest;
mod shared;
mod site;
mod torch;

pub use digest::*;
pub use shared::*;
pub use site::*;
pub use torch::*;
