//! The links of a default log, which has no mapping: from the nodes that the code names, and from its buffers.

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{
    Kernel, Lines, Links, Provenance, Texts, dataflow::Dataflow, library, lines_by_name, nodes_at, values::Values,
};
use crate::formats::artifacts::{
    fx::{Node, SourceFrame},
    generated::{self, Flow, GeneratedCode},
};

impl Provenance<'_> {
    pub(super) fn guess(&mut self, texts: &Texts, values: &Values, code: &GeneratedCode) {
        let is_backward = generated::pass_of(&texts.code) == Some("backward");
        self.pre_to_post = links_by_source(&self.pre, &self.post, is_backward);
        let mut kernels = code.calls.iter().map(|call| Kernel::of_call(code, call)).collect_vec();
        let named = self.named_lines(code, is_backward);
        let flow = Flow::of(code);
        let library_nodes = library::nodes_of_calls(values, &flow, &kernels, &named);
        let dataflow = Dataflow { values, flow: &flow, library_nodes: &library_nodes };
        let placed = self.placed_lines(&dataflow, &kernels);
        let of_library: Lines = library_nodes.iter().flatten().map(|&node| values.nodes[node].line).collect();
        let post = lines_by_name(&self.post);
        let mut called = FxHashSet::default();
        for (((kernel, call), placed), (named, node)) in
            kernels.iter_mut().zip(&code.calls).zip(placed).zip(named.iter().zip(&library_nodes))
        {
            let definition = code.kernels.get(call.kernel).filter(|_| called.insert(call.kernel));
            let stated = definition.iter().flat_map(|own| &own.nodes).filter_map(|name| post.get(name).copied());
            let lines = match (node, kernel.library_operator()) {
                (Some(node), _) => [values.nodes[*node].line].into(),
                // The comment above a library call also names all that feeds it.
                (None, Some(_)) => Lines::new(),
                (None, None) => {
                    let best_first = [stated.collect(), &(named | &placed) - &of_library];
                    best_first.into_iter().find(|lines: &Lines| !lines.is_empty()).unwrap_or_default()
                }
            };
            if let Some(operator) = kernel.library_operator() {
                kernel.operators = operator.into();
            } else if kernel.operators.is_empty() {
                kernel.operators = nodes_at(&self.post, &lines).filter_map(Node::operator_name).unique().join(", ");
            }
            self.code_to_post.join(&kernel.lines, lines);
        }
        self.kernels = kernels;
    }

    /// Lists for each call the post-grad lines that the `Source Nodes` in its comment lead to.
    fn named_lines(&self, code: &GeneratedCode, is_backward: bool) -> Vec<Lines> {
        let pre = lines_by_name(&self.pre);
        let post = lines_by_name(&self.post);
        // The two graphs give the same names to different nodes, and only a backward graph's comments use its own.
        let of_name = |name: &&str| match (pre.get(name), post.get(name).filter(|_| is_backward)) {
            (Some(&line), None) if !is_backward => self.pre_to_post.post_of(line).collect(),
            (None, Some(&line)) => vec![line],
            _ => Vec::new(),
        };
        code.calls.iter().map(|call| call.source_nodes.iter().flat_map(of_name).collect()).collect()
    }

    /// Lists for each call the post-grad lines that its buffers place in it.
    fn placed_lines(&self, dataflow: &Dataflow, kernels: &[Kernel]) -> Vec<Lines> {
        let values = dataflow.values;
        // A name lists operators as they were before they were decomposed.
        let is_named = |call: usize, node: usize| {
            let node = &values.nodes[node];
            let origins = self.pre_to_post.lines_of(&[node.line].into());
            let origins = nodes_at(&self.pre, &origins).filter_map(Node::operator_name).unique().collect_vec();
            let operator = if let [origin] = origins[..] { Some(origin) } else { node.operator_name() };
            operator.is_some_and(|operator| kernels[call].lists(operator))
        };
        let mut lines = vec![Lines::new(); kernels.len()];
        for (node, calls) in dataflow.calls_by_node(is_named).into_iter().enumerate() {
            for call in calls {
                lines[call].extend(values.views_before(node).chain([node]).map(|node| values.nodes[node].line));
            }
        }
        lines
    }
}

/// Nodes of one source line belong together. Where one kept its operator, that tells it from the others.
fn links_by_source(pre: &[Node], post: &[Node], is_backward: bool) -> Links {
    let mut links = Links::default();
    let mut made = visits(post);
    if is_backward {
        made.values_mut().for_each(|visits| visits.reverse());
    }
    for (source, traced) in visits(pre) {
        let Some(made) = made.get(&source) else { continue };
        for (index, visit) in traced.iter().enumerate() {
            // A line that runs once in each layer is paired layer by layer.
            let share = index * made.len() / traced.len()..((index + 1) * made.len()).div_ceil(traced.len());
            let candidates = || made[share.clone()].iter().copied().flatten();
            for node in *visit {
                let is_kept =
                    |made: &Node| made.operator_name().is_some() && made.operator_name() == node.operator_name();
                let any_is_kept = candidates().any(is_kept);
                links.join(
                    &[node.line],
                    candidates().filter(|made| !any_is_kept || is_kept(made)).map(|made| made.line),
                );
            }
        }
    }
    links
}

/// Lists for each source line the runs of consecutive nodes that it made.
fn visits<'n, 'a>(nodes: &'n [Node<'a>]) -> IndexMap<SourceFrame<'a>, Vec<&'n [Node<'a>]>> {
    let mut visits = IndexMap::<_, Vec<_>>::new();
    for visit in nodes.chunk_by(|node, next| node.source == next.source) {
        if let Some(source) = visit[0].source {
            visits.entry(source).or_default().push(visit);
        }
    }
    visits
}
