//! Digs the real exception out of the ones that Dynamo and Inductor wrap around it.

use crate::{
    formats::{
        pattern::{captures, first_line},
        torch::traceback::exception,
    },
    model::Failure,
};

#[derive(Debug, PartialEq)]
pub struct RootCause<'a> {
    pub exception: &'a str,
    /// The message is one line.
    pub message: &'a str,
    pub backend: Option<&'a str>,
}

impl<'a> RootCause<'a> {
    pub fn of(failure: &'a Failure) -> Self {
        let wrapped =
            failure.reason.trim_start().strip_prefix("backend='").and_then(|rest| captures(rest, "{}' raised:\n{}"));
        let mut name = &*failure.exception;
        let mut text = wrapped.map_or(&*failure.reason, |[_, inner]| inner);
        while let Some(inner) = exception(text.trim_start()).or_else(|| inner_exception(name, text)) {
            (name, text) = inner;
        }
        let compiler_error =
            text.lines().find(|line| line.contains(" error: ")).filter(|_| name.contains("CppCompile"));
        let message = compiler_error
            .map_or_else(|| first_line(text), |line| line.split_once("error: ").map_or(line, |(_, error)| error));
        Self { exception: name, message, backend: wrapped.map(|[backend, _]| backend) }
    }
}

/// These wrappers quote the inner exception somewhere other than at their start.
fn inner_exception<'a>(name: &str, text: &'a str) -> Option<(&'a str, &'a str)> {
    if let Some([name, message]) = captures(text, "): got {}({})\n").or_else(|| captures(text, "): got {}({}")) {
        let message = message.trim_end_matches(')');
        return Some((name, message.trim_matches(if message.starts_with('"') { '"' } else { '\'' })));
    }
    if text.starts_with("Failed running ") {
        return text.split_once("):\n").map(|(_, message)| ("RuntimeError", message));
    }
    text.lines().rev().find_map(exception).filter(|_| name == "SubprocException")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn root(exception: &str, reason: &str) -> String {
        let failure = Failure { exception: exception.into(), reason: reason.into(), site: None, suppressed: false };
        let root = RootCause::of(&failure);
        format!("{}: {}", root.exception, root.message)
    }

    #[test]
    fn each_wrapper_is_removed() {
        assert_eq!(
            root("BackendCompilerFailed", "backend='inductor' raised:\nLoweringException: KeyError: 'x'\n  target: a"),
            "KeyError: 'x'"
        );
        assert_eq!(
            root("TorchRuntimeError", "Failed running call_function f(*(a), **{}):\nsizes differ"),
            "RuntimeError: sizes differ"
        );
        assert_eq!(
            root("InductorError", "CppCompileError: C++ compile error\n\nOutput:\nk.cpp:3:1: error: no 'f'\n"),
            "CppCompileError: no 'f'"
        );
        assert_eq!(
            root("InductorError", "SubprocException: in a subprocess:\nTraceback\n  File\nValueError: bad block\n"),
            "ValueError: bad block"
        );
        assert_eq!(root("Unsupported", "builtin: print"), "Unsupported: builtin: print");
    }
}
