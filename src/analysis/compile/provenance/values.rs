//! A post-grad graph as the values that kernels read and compute. A view is no value of its own.

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

use crate::formats::{artifacts::fx::Node, pattern::split_arguments};

const VIEWS: &[&str] = &[
    "_unsafe_view",
    "alias",
    "as_strided",
    "detach",
    "expand",
    "inductor_lookup_seed",
    "permute",
    "reshape",
    "select",
    "slice",
    "split",
    "split_with_sizes",
    "squeeze",
    "t",
    "transpose",
    "unbind",
    "unsqueeze",
    "view",
];

/// Nodes are named by their index.
pub struct Values<'a> {
    pub nodes: &'a [Node<'a>],
    /// These are parallel to the nodes.
    values: Vec<Value>,
    /// These are in the order of the graph's `return`.
    pub outputs: Vec<Option<usize>>,
}

struct Value {
    /// This is the node whose memory it shows, which is itself unless it is a view.
    base: usize,
    is_size: bool,
    is_computed: bool,
    elements: OnceCell<Option<u64>>,
}

impl<'a> Values<'a> {
    pub fn of(nodes: &'a [Node<'a>], text: &str) -> Self {
        let mut values = Vec::<Value>::with_capacity(nodes.len());
        for (index, node) in nodes.iter().enumerate() {
            let operator = node.operator_name();
            let is_view = operator.map_or(node.value.ends_with(']'), |name| VIEWS.contains(&name));
            let base = node.inputs.first().filter(|_| is_view).map_or(index, |&viewed| values[viewed].base);
            let is_size = node.annotation.is_some_and(|annotation| annotation.starts_with("Sym("));
            let is_computed = base == index && operator.is_some() && !is_size;
            values.push(Value { base, is_size, is_computed, elements: OnceCell::new() });
        }
        let by_name: FxHashMap<_, _> =
            nodes.iter().zip(&values).rev().map(|(node, own)| (node.name, own.base)).collect();
        let returned = text.lines().find_map(|line| line.trim_start().strip_prefix("return ("));
        let outputs = returned.map(split_arguments).unwrap_or_default();
        let outputs = outputs.into_iter().map(|name| by_name.get(name).copied()).collect();
        Self { nodes, values, outputs }
    }

    /// Says whether some kernel must compute the node, as none does an input, a constant, a size or a view.
    pub fn is_computed(&self, node: usize) -> bool {
        self.values[node].is_computed
    }

    /// Lists the values that the node reads, through any views. One that it reads through two comes twice.
    pub fn operands(&self, node: usize) -> impl Iterator<Item = usize> {
        self.nodes[node].inputs.iter().map(|&input| &self.values[input]).filter(|own| !own.is_size).map(|own| own.base)
    }

    /// Lists the views between the node and its operands.
    pub fn views_before(&self, node: usize) -> impl Iterator<Item = usize> {
        self.nodes[node].inputs.iter().flat_map(|&input| {
            let chain = std::iter::successors(Some(input), |&view| self.nodes[view].inputs.first().copied());
            chain.take_while(|&view| self.values[view].base != view)
        })
    }

    /// Says whether a buffer of that many elements may hold the node's value. An unknown size rules nothing out.
    pub fn fits(&self, node: usize, elements: Option<u64>) -> bool {
        let own = self.values[node].elements.get_or_init(|| self.nodes[node].tensor()?.elements());
        own.zip(elements).is_none_or(|(own, elements)| own == elements)
    }
}
