//! Questions about the model whose answers more than one view or finding needs.

pub mod artifact;
pub mod breaks;
pub mod diff;
pub mod exception;
pub mod nccl;
pub mod recompiles;
pub mod search;
pub mod stack_trie;
pub mod tensors;
pub mod timeline;
pub mod timing;
