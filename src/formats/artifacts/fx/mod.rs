//! An FX graph, read from its printed code: nodes, the edges between them, shapes and source frames.

mod parser;

use std::ops::Range;

use indexmap::IndexMap;

use super::TensorMeta;
use crate::{
    formats::pattern::{contains_any, is_word_char},
    model::{Frame, Record},
};

/// Passes name their own graphs, so this goes by the ending and not by [`ArtifactKind`](super::ArtifactKind).
pub fn is_graph(record: &Record) -> bool {
    record.title().ends_with("_graph")
        && !contains_any(record.title(), &["split_graph", "autograd"])
        && record.payload_len.is_some()
}

/// Says whether the operator's result uses the memory of its first argument.
pub fn is_view(operator: &str) -> bool {
    const VIEWS: &str = "view _unsafe_view reshape permute t transpose expand squeeze unsqueeze slice select split \
        split_with_sizes unbind alias detach as_strided unfold diagonal view_as_real view_as_complex";
    VIEWS.split(' ').any(|view| view == operator)
}

/// The nodes are in the order of the text, and those of subgraphs are among them.
#[derive(Default)]
pub struct Graph<'a> {
    pub nodes: Vec<Node<'a>>,
    /// The graph's own comes first, and then those of its subgraphs.
    pub bodies: Vec<Body<'a>>,
}

#[derive(Default)]
pub struct Body<'a> {
    /// A higher-order operator refers to it as `self.` and this.
    pub name: &'a str,
    pub nodes: Range<usize>,
    pub outputs: Vec<Output>,
}

pub struct Output {
    /// There is none for a constant.
    pub node: Option<usize>,
    /// A comment marks it as saved for backward.
    pub is_saved: bool,
}

#[derive(Clone)]
pub struct Node<'a> {
    pub name: &'a str,
    /// Lines of the graph's text count from 1.
    pub line: u32,
    /// The annotation reads like `f32[8, 16][16, 1]cpu` or `Sym(s0)`.
    pub annotation: Option<&'a str>,
    /// The expression that is assigned to the node is empty for an input.
    pub value: &'a str,
    pub source: Option<SourceFrame<'a>>,
    /// These edges come into the node. Each is the index of an earlier node.
    pub inputs: Vec<usize>,
    /// These lines read the node, be it for another node or to return it.
    pub used_on: Vec<u32>,
}

/// A comment in the graph quotes this line of the user's program.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SourceFrame<'a> {
    pub file: &'a str,
    pub line: u32,
    pub function: &'a str,
    pub code: &'a str,
}

impl From<SourceFrame<'_>> for Frame {
    fn from(quote: SourceFrame) -> Self {
        let code = Some(quote.code).filter(|code| !code.is_empty());
        Self { file: quote.file.into(), line: quote.line, function: quote.function.into(), code: code.map(Into::into) }
    }
}

impl<'a> Graph<'a> {
    pub fn parse(text: &'a str) -> Self {
        parser::parse(text)
    }

    /// Returns the nodes outside any subgraph.
    pub fn main(&self) -> &[Node<'a>] {
        &self.nodes[..self.bodies.first().map_or(0, |body| body.nodes.end)]
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Node<'a>> {
        self.main().iter().filter(|node| node.is_input())
    }

    pub fn outputs(&self) -> &[Output] {
        self.bodies.first().map_or(&[], |body| &body.outputs)
    }

    /// Subgraphs use the same names again, so a name means its latest definition up to `line`.
    pub fn node_named(&self, name: &str, line: u32) -> Option<&Node<'a>> {
        self.nodes.iter().rfind(|node| node.name == name && node.line <= line)
    }

    pub fn operator_counts(&self) -> IndexMap<&'a str, usize> {
        let mut counts = IndexMap::new();
        for operator in self.nodes.iter().filter_map(Node::operator) {
            *counts.entry(operator).or_default() += 1;
        }
        counts
    }
}

impl<'a> Node<'a> {
    /// Returns `aten.add.Tensor`, `torch.relu`, or for a method, `.view`.
    pub fn operator(&self) -> Option<&'a str> {
        let (callee, _) = self.value.split_once('(')?;
        let is_function = callee.starts_with("torch.") || callee.starts_with("self.") || !callee.contains('.');
        let callee =
            Some(callee).filter(|callee| !callee.is_empty() && callee.chars().all(|c| is_word_char(c) || c == '.'))?;
        Some(if is_function { callee.trim_start_matches("torch.ops.") } else { &callee[callee.rfind('.')?..] })
    }

    /// Returns `relu` for `aten.relu.default` and for `torch.relu`.
    pub fn operator_name(&self) -> Option<&'a str> {
        let operator = self.operator()?;
        if self.value.starts_with("torch.ops.") { operator.split('.').nth(1) } else { operator.rsplit('.').next() }
    }

    pub fn is_input(&self) -> bool {
        self.value.is_empty()
    }

    /// Returns the node that this is only another name for, as `l_x_` is for `L_x_`.
    pub fn renames(&self) -> Option<usize> {
        self.inputs.first().copied().filter(|_| parser::is_name(self.value))
    }

    pub fn tensor(&self) -> Option<TensorMeta<'a>> {
        TensorMeta::of_annotation(self.annotation?)
    }
}
