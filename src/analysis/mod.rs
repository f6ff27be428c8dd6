//! Questions about the model whose answers more than one view or finding needs.

pub mod artifact;
pub mod breaks;
pub mod cache_keys;
pub mod compare;
pub mod diff;
pub mod exception;
pub mod export;
pub mod fx;
pub mod nccl;
pub mod needle;
pub mod noise;
pub mod onnx;
pub mod operators;
pub mod provenance;
pub mod ranks;
pub mod recompiles;
pub mod search;
pub mod sources;
pub mod stack_trie;
pub mod tensors;
pub mod timeline;
pub mod timing;

/// The items whose value is not the most common one. If no value is, as between two that differ, that is all of them.
pub fn outnumbered<T, V>(items: impl IntoIterator<Item = (T, V)>, same: impl Fn(&V, &V) -> bool) -> Vec<T> {
    let mut values: Vec<(V, usize)> = Vec::new();
    let mut group_of = |value| {
        let group = values.iter().position(|(known, _)| same(known, &value)).unwrap_or_else(|| {
            values.push((value, 0));
            values.len() - 1
        });
        values[group].1 += 1;
        group
    };
    let grouped: Vec<_> = items.into_iter().map(|(item, value)| (item, group_of(value))).collect();
    let largest = itertools::Itertools::max_set_by_key(0..values.len(), |&group| values[group].1);
    grouped.into_iter().filter(|(_, group)| largest != [*group]).map(|(item, _)| item).collect()
}
