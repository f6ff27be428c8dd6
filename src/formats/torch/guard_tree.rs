//! The text of `dynamo_cpp_guards_str`: a tree of managers, each reaching one value, with guards as leaves.

use crate::{
    formats::pattern::{captures, leading_number},
    model::{Frame, Interner},
};

#[derive(Debug)]
pub struct Node<'a> {
    pub depth: usize,
    /// The line of the text, from 1.
    pub line: usize,
    /// `TENSOR_MATCH`, or for a manager `GuardManager`.
    pub kind: &'a str,
    /// A guard's check, or the expression that a manager reaches.
    pub code: &'a str,
    /// Where the guard came from.
    pub comment: &'a str,
}

impl Node<'_> {
    pub fn is_guard(&self) -> bool {
        !self.kind.contains("Manager") && !self.kind.starts_with("KeyValue")
    }
}

pub fn nodes(text: &str) -> impl Iterator<Item = Node<'_>> {
    text.lines().zip(1..).filter_map(|(text, line)| {
        let entry = text.trim_start_matches(['|', ' ']);
        let depth = (text.len() - entry.len()) / 2;
        let entry = entry.strip_prefix("+- ")?;
        let (kind, rest) = entry.split_once(": ").unwrap_or((entry.trim_end(), ""));
        let (code, comment) = split_comment(rest);
        let node = Node { depth, line, kind, code, comment };
        let source = captures(rest, "source={}").filter(|_| !node.is_guard()).map(|[source]| source);
        let source = source.and_then(|source| source.split(", accessed_by=").next()?.split(", type=<").next());
        Some(Node { code: source.unwrap_or(code), ..node })
    })
}

pub fn split_comment(guard: &str) -> (&str, &str) {
    let (code, comment) = guard.split_once("  # ").unwrap_or((guard, ""));
    (code.trim(), comment.trim())
}

/// Reads `y = x * gain  # train.py:7 in step`. Ambient guards name a line of Dynamo, without source text.
///
/// A shape guard may list several places. The last is taken, since the first is often only the value's first use.
pub fn site(comment: &str, names: &mut Interner<str>) -> Option<Frame> {
    let (before, place) = comment.rsplit_once("  # ")?;
    let code = before.rsplit_once(") and ").filter(|_| before.contains("  # ")).map_or(before, |(_, last)| last);
    let (location, function) = place.split_once(" in ")?;
    let (file, line) = location.rsplit_once(':')?;
    Some(Frame {
        file: names.get(file),
        line: leading_number(line)?,
        function: names.get(function.split_whitespace().next()?),
        code: Some(names.get(code.trim())),
    })
}
