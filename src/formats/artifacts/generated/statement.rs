//! What each statement of a Python wrapper does to memory, in the order in which they run.

use super::{
    GeneratedCode,
    buffer::{allocated, tuple},
};
use crate::formats::{
    artifacts::{TensorMeta, fx::is_view},
    pattern::{captures, cut, is_word_char, split_arguments},
};

pub enum Statement<'a> {
    /// The name gets new memory. A library's result has no size until it is checked.
    Allocate(&'a str, Option<TensorMeta<'a>>),
    /// The name gets one of several results, which the last call allocated.
    Pick(&'a str),
    /// The first name shares the memory of the second.
    Alias(&'a str, &'a str),
    /// The code checks the size of a name. Older code does not check its type, which is then empty.
    Check(&'a str, TensorMeta<'a>),
    Delete(&'a str),
    Run(&'a str),
    /// For each value, the name whose memory it uses.
    Return(Vec<&'a str>),
}

impl<'a> GeneratedCode<'a> {
    /// Each comes with its line. A partition's statements stand where it is called, since it uses its caller's names.
    pub fn statements(&self) -> Vec<(Statement<'a>, u32)> {
        let mut statements = Vec::new();
        let mut lines = self.function("call").iter();
        while let Some(&(text, line)) = lines.next() {
            if text.trim_start().starts_with("partition") && text.contains("_args = [") {
                // The `del` that follows only hands the arguments over.
                if lines.as_slice().first().is_some_and(|(next, _)| next.trim_start().starts_with("del ")) {
                    lines.next();
                }
            } else if let Some([number]) = captures(text, "self.partitions[{}](") {
                let own = self.function(&format!("partition_{number}")).iter();
                let own = own.take_while(|(text, _)| !text.trim_start().starts_with("return "));
                own.for_each(|&(text, line)| self.read(text, line, &mut statements));
            } else {
                self.read(text, line, &mut statements);
            }
            if statements.len() > MOST_PER_LINE * self.wrapper.len() {
                return Vec::new();
            }
        }
        statements
    }

    /// Returns its lines up to its `return`.
    fn function(&self, name: &str) -> &[(&'a str, u32)] {
        let opening = format!("def {name}(");
        let start = self.wrapper.iter().position(|(text, _)| text.trim_start().starts_with(&opening));
        let rest = start.map_or(&[][..], |start| &self.wrapper[start + 1..]);
        let end = rest.iter().position(|(text, _)| text.trim_start().starts_with("return "));
        &rest[..end.map_or(0, |end| end + 1)]
    }

    fn read(&self, text: &'a str, line: u32, statements: &mut Vec<(Statement<'a>, u32)>) {
        let code = text.split_once('#').map_or(text, |(code, _)| code);
        for part in code.split(';').map(str::trim) {
            if let Some(names) = part.strip_prefix("del ") {
                statements.extend(names.split(", ").map(|name| (Statement::Delete(name), line)));
            } else {
                statements.extend(statement(part).map(|statement| (statement, line)));
            }
        }
        let call = self.calls.binary_search_by_key(&line, |call| call.line).ok();
        statements.extend(call.map(|call| (Statement::Run(self.calls[call].kernel), line)));
    }
}

/// No real line has more statements, so only a partition that is called again and again leads past this.
const MOST_PER_LINE: usize = 64;

fn statement(code: &str) -> Option<Statement<'_>> {
    if let Some(values) = code.strip_prefix("return (") {
        return Some(Statement::Return(split_arguments(values).into_iter().map(viewed).collect()));
    }
    if let Some(("assert_size_stride" | "assert_tensor_metadata", arguments)) = code.split_once('(') {
        let [name, shape, strides, ref rest @ ..] = split_arguments(arguments)[..] else { return None };
        let dtype = rest.first().and_then(|dtype| dtype.strip_prefix("torch.")).unwrap_or_default();
        let tensor = TensorMeta { dtype, shape: tuple(shape)?, strides: tuple(strides)?, device: "" };
        return Some(Statement::Check(name, tensor));
    }
    let (name, value) = cut(code, " = ").filter(|(name, _)| name.chars().all(is_word_char))?;
    let source = viewed(value);
    Some(match value.split_once('(') {
        _ if source.chars().all(is_word_char) => Statement::Alias(name, source),
        _ if !name.starts_with("buf") => return None,
        None => Statement::Pick(name),
        Some((function, arguments)) => Statement::Allocate(name, allocated(function, arguments)),
    })
}

/// Returns `buf0` for `reinterpret_tensor(buf0, …)`, and any other expression as it is.
fn viewed(value: &str) -> &str {
    let is_a_view = |function: &str| {
        let operator = function.strip_prefix("torch.ops.aten.").and_then(|rest| rest.split('.').next());
        matches!(function, "reinterpret_tensor" | "copy_misaligned" | "copy_if_misaligned")
            || operator.is_some_and(is_view)
    };
    let view = value.split_once('(').filter(|(function, _)| is_a_view(function));
    view.and_then(|(_, arguments)| split_arguments(arguments).first().copied()).unwrap_or(value)
}
