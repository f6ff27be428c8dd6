//! What the definition of a kernel says: how it uses its arguments, and which nodes it computes.

use super::{DEFINITION, KernelKind};
use crate::formats::pattern::{captures, cut, is_word_char, split_arguments};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    Both,
}

pub struct Definition<'a> {
    pub kind: KernelKind,
    /// This follows the order of the parameters, and is `None` for a size or a name of the user's choice.
    pub accesses: Vec<Option<Access>>,
    /// The comment above a Triton kernel names the post-grad nodes of its first call. Later calls compute others.
    pub nodes: Vec<&'a str>,
}

pub fn definitions(code: &str) -> Vec<(&str, Definition<'_>)> {
    let mut definitions = Vec::<(_, Definition)>::new();
    let mut nodes = Vec::new();
    let mut is_in_signature = false;
    for text in code.lines() {
        if let Some((name, kind)) = opening(text) {
            definitions.push((name, Definition { kind, accesses: Vec::new(), nodes: std::mem::take(&mut nodes) }));
        } else if text.starts_with('#') {
            nodes.extend(captures(text, "#   %{} : {}= call_function[").map(|[name, _]| name));
        } else if let Some((name, definition)) = definitions.last_mut() {
            let is_own = |before: &str| {
                definition.accesses.is_empty()
                    && (before.ends_with(" kernel")
                        || before.strip_prefix("def ").is_some_and(|own| own == *name || own == "triton_"))
            };
            let opened = cut(text, "(").filter(|(before, _)| is_own(before)).map(|(_, rest)| rest);
            if let Some(parameters) = opened.or(is_in_signature.then_some(text)) {
                definition.accesses.extend(split_arguments(parameters).into_iter().map(access_of));
                is_in_signature = !parameters.contains(')');
            }
        }
    }
    definitions
}

pub fn opening(line: &str) -> Option<(&str, KernelKind)> {
    let (name, compiler) = cut(line, DEFINITION)?;
    let kind = match compiler.split_once('(')?.0 {
        "triton" => KernelKind::Triton,
        "cpp" | "cpp_pybinding" => KernelKind::Cpp,
        "cuda" | "cutlass" | "cutedsl" | "rocm" => KernelKind::Template,
        _ => return None,
    };
    Some((name.trim_start(), kind))
}

fn access_of(parameter: &str) -> Option<Access> {
    match parameter.rsplit(|character| !is_word_char(character)).next()?.trim_end_matches(char::is_numeric) {
        "in_ptr" => Some(Access::Read),
        "out_ptr" => Some(Access::Write),
        "in_out_ptr" => Some(Access::Both),
        _ => None,
    }
}
