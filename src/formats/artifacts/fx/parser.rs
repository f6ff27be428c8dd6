//! Reads a printed graph, one line at a time.

use rustc_hash::FxHashMap;

use super::{Body, Graph, Node, Output, SourceFrame};
use crate::formats::pattern::{captures, cut, is_word_byte, leading_number, split_arguments};

pub fn parse(text: &str) -> Graph<'_> {
    let mut parser = Parser::default();
    let (mut rest, mut line) = (text, 1);
    while let Some((own, after)) = cut(rest, "\n") {
        parser.read(own.trim_ascii(), line);
        (rest, line) = (after, line + 1);
    }
    parser.read(rest.trim_ascii(), line);
    parser.graph
}

#[derive(Default)]
struct Parser<'a> {
    graph: Graph<'a>,
    /// Each name leads to the index of its latest node.
    latest: FxHashMap<&'a str, usize>,
    /// A source comment holds for all nodes up to the next one.
    source: Option<SourceFrame<'a>>,
    class: &'a str,
    section: Section,
}

/// Newer graphs have a line for each parameter and for each output.
#[derive(Clone, Copy, Default, PartialEq)]
enum Section {
    Parameters,
    #[default]
    Statements,
    Outputs,
}

impl<'a> Parser<'a> {
    fn read(&mut self, text: &'a str, line: u32) {
        if text.starts_with('#') {
            self.source = source_frame(text).or(self.source.filter(|_| !text.starts_with("# No stacktrace")));
        } else if let Some((class, _)) = text.strip_prefix("class ").and_then(|rest| rest.split_once('(')) {
            self.class = class;
        } else if let Some((_, parameters)) = text.strip_prefix("def ").and_then(|rest| rest.split_once('(')) {
            let start = self.graph.nodes.len();
            self.graph.bodies.push(Body { name: self.class, nodes: start..start, outputs: Vec::new() });
            self.source = None;
            self.section = if parameters.is_empty() { Section::Parameters } else { Section::Statements };
            self.declare(parameters, line);
        } else if self.section != Section::Statements && text.starts_with([')', ']']) {
            self.section = Section::Statements;
        } else if self.section == Section::Parameters {
            self.declare(without_comment(text), line);
        } else if self.section == Section::Outputs {
            self.output(without_comment(text), text.contains("# SavedForBackwards"), line);
        } else if let Some(values) = text.strip_prefix("return ") {
            let values = values.trim_start_matches("pytree.tree_unflatten(");
            let values = values.strip_prefix(['(', '[']).unwrap_or(values);
            self.section = if values.is_empty() { Section::Outputs } else { Section::Statements };
            self.output(values, false, line);
        } else {
            self.statement(text, line);
        }
    }

    fn statement(&mut self, text: &'a str, line: u32) {
        // What follows the two spaces only frees nodes, as in `add = x + y;  x = y = None`.
        let statement = cut(text, ";  ").map_or(text, |(statement, _)| statement);
        match cut(statement, " = ") {
            // A joint graph unpacks its inputs from lists.
            Some((targets, value)) if value.starts_with("fx_pytree.tree_flatten_spec(") => {
                targets.split(';').for_each(|targets| self.declare(targets, line));
            }
            Some((target, value)) if is_name(split_annotation(target).0) => {
                let inputs = self.mark_uses(value, line);
                self.define(target, value, line, inputs);
            }
            None if statement.split_once(": \"").is_some_and(|(name, _)| is_name(name)) => {
                without_comment(statement).split(';').for_each(|targets| self.declare(targets, line));
            }
            _ => drop(self.mark_uses(statement, line)),
        }
    }

    fn declare(&mut self, parameters: &'a str, line: u32) {
        let start = self.graph.bodies.last().map_or(0, |body| body.nodes.start);
        for parameter in split_arguments(parameters) {
            if self.latest.get(split_annotation(parameter).0).is_none_or(|&known| known < start) {
                self.define(parameter, "", line, Vec::new());
            }
        }
    }

    fn output(&mut self, values: &str, is_saved: bool, line: u32) {
        self.mark_uses(values, line);
        let outputs = split_arguments(values).into_iter();
        let outputs = outputs.map(|value| Output { node: self.latest.get(value).copied(), is_saved });
        if let Some(body) = self.graph.bodies.last_mut() {
            body.outputs.extend(outputs);
        }
    }

    fn define(&mut self, target: &'a str, value: &'a str, line: u32, inputs: Vec<usize>) {
        let (name, annotation) = split_annotation(target);
        if is_name(name) {
            self.latest.insert(name, self.graph.nodes.len());
            let source = self.source;
            self.graph.nodes.push(Node { name, line, annotation, value, source, inputs, used_on: Vec::new() });
            self.graph.bodies.last_mut().into_iter().for_each(|body| body.nodes.end += 1);
        }
    }

    /// Returns the nodes that `code` reads, each once.
    fn mark_uses(&mut self, code: &str, line: u32) -> Vec<usize> {
        let mut used = Vec::new();
        for &index in variables(code).filter_map(|name| self.latest.get(name)) {
            let lines = &mut self.graph.nodes[index].used_on;
            if lines.last() != Some(&line) {
                lines.push(line);
                used.push(index);
            }
        }
        used
    }
}

fn without_comment(text: &str) -> &str {
    cut(text, "  #").map_or(text, |(code, _)| code)
}

fn split_annotation(target: &str) -> (&str, Option<&str>) {
    cut(target, ": ").map_or((target, None), |(name, annotation)| (name, Some(annotation.trim_matches('"'))))
}

pub fn is_name(text: &str) -> bool {
    word_len(text.as_bytes()) == text.len() && !matches!(text, "" | "self")
}

/// Lists the words of `code`, except attributes, the keywords of arguments, and what stands in quotes.
fn variables(code: &str) -> impl Iterator<Item = &str> {
    let (bytes, mut at, mut is_quoted) = (code.as_bytes(), 0, false);
    std::iter::from_fn(move || {
        while at < bytes.len() {
            let (start, len) = (at, word_len(&bytes[at..]));
            is_quoted ^= matches!(bytes[at], b'\'' | b'"');
            at += len.max(1);
            let is_attribute = start > 0 && bytes[start - 1] == b'.';
            let is_keyword = || matches!(bytes[at..].trim_ascii_start(), [b'='] | [b'=', ..=b'<' | b'>'.., ..]);
            if len > 0 && !is_quoted && !is_attribute && !is_keyword() {
                return Some(&code[start..at]);
            }
        }
        None
    })
}

#[inline(always)]
fn word_len(bytes: &[u8]) -> usize {
    let mut len = 0;
    while len < bytes.len() && is_word_byte(&bytes[len]) {
        len += 1;
    }
    len
}

fn source_frame(comment: &str) -> Option<SourceFrame<'_>> {
    let [place, function, code] = captures(comment, "File: {} in {}, code:{}")?;
    let (file, line) = place.rsplit_once(':')?;
    Some(SourceFrame { file, line: leading_number(line)?, function, code: code.trim() })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::artifacts::TensorMeta;

    const GRAPH: &str = r#"def forward(self, x: "f32[8, 2*s0][2*s0, 1]cpu", dim: "Sym(s0)", mean: "f32[]"):
    # File: /work/m.py:7 in step, code: return (x * x).sum(0)
    mul: "f32[8, 2*s0]" = torch.ops.aten.mul.Tensor(x, x);  x = None
    sum_1 = mul.mean(dim = 0, mode = 'dim');  mul = None
    return (sum_1, dim)
def forward(self, x):
    neg = -x"#;

    #[test]
    fn edges_lead_to_the_latest_node_of_a_name_and_to_no_keyword_attribute_or_string() {
        let graph = Graph::parse(GRAPH);
        let edges: Vec<_> = graph.nodes.iter().map(|node| (node.name, &node.inputs[..], &node.used_on[..])).collect();
        let expected: [(&str, &[usize], &[u32]); 7] = [
            ("x", &[], &[3]),
            ("dim", &[], &[5]),
            ("mean", &[], &[]),
            ("mul", &[0], &[4]),
            ("sum_1", &[3], &[5]),
            ("x", &[], &[7]),
            ("neg", &[5], &[]),
        ];
        assert_eq!(edges, expected);
    }

    #[test]
    fn a_node_has_its_shape_and_its_source_frame() {
        let nodes = Graph::parse(GRAPH).nodes;
        let input = TensorMeta { dtype: "f32", shape: vec!["8", "2*s0"], strides: vec!["2*s0", "1"], device: "cpu" };
        assert_eq!(nodes[0].tensor(), Some(input));
        assert_eq!(nodes[1].tensor(), None);
        let frame = SourceFrame { file: "/work/m.py", line: 7, function: "step", code: "return (x * x).sum(0)" };
        assert_eq!([nodes[4].source, nodes[6].source], [Some(frame), None]);
    }
}
