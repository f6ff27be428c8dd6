//! Questions about the model whose answers more than one view or finding needs.

pub mod artifact;
pub mod nccl;
pub mod stack_trie;
pub mod tensors;
pub mod timing;
