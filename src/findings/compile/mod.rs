//! Rules for what one process compiled or exported.

pub mod cache;
pub mod cuda_graphs;
pub mod export_end;
pub mod failure;
pub mod graph_break;
mod library;
pub mod nothing_compiled;
pub mod recompile;
mod recompile_advice;
pub mod remedies;
pub mod slow_cache_hit;
pub mod slow_compile;
pub mod slow_guards;
pub mod specialization;
pub mod torch_export;
pub mod unfinished;
mod value_use;

use itertools::Itertools;

use crate::{
    api::{Finding, Link, Target, units},
    formats::pattern::contains_any,
    logs::Process,
    model::{Compile, Frame, Reason},
};

const MOST_COMPILE_LINKS: usize = 4;
const MOST_HINTS: usize = 3;
/// PyTorch adds these to whole classes of breaks, so they say nothing about the one at hand.
const STOCK_HINTS: &[&str] = &[
    "is fundamental",
    "report an issue",
    "file an issue",
    "caused by an earlier graph break",
    "may be difficult to debug",
    "for tips on dealing",
];
/// A debug context with these only describes Dynamo's own objects.
const DYNAMO_INTERNALS: &[&str] = &["Variable", "_dynamo.variables", "torch_dynamo_resume", "___", "skip reason:"];

/// Returns what every finding about some compiles starts from: their ids, links to them, and the first one's function.
pub(super) fn about(kind: &str, process: Process, compiles: &[&Compile]) -> Finding {
    let distinct = compiles.iter().unique_by(|compile| (compile.id, compile.reuse)).collect_vec();
    let compiles = || distinct.iter().copied();
    let function = compiles().next().and_then(|compile| compile.function.as_ref());
    let link = |compile: &&Compile| Link::new(format!("Compile {}", compile.key()), process.compile_route(compile));
    Finding {
        kind: kind.into(),
        site: function.map(|function| process.frame(function)),
        function: function.map(|function| function.source_function().into()),
        count: 1,
        compiles: compiles().map(|compile| compile.key()).collect(),
        evidence: compiles().take(MOST_COMPILE_LINKS).map(link).collect(),
        ..Finding::default()
    }
}

/// Names the function for a title, as `` `step` ``, also for the part of it after a graph break.
pub(super) fn name_of(compile: &Compile) -> String {
    let Some(function) = &compile.function else { return "A function".into() };
    let named = |frame: &Frame| format!("`{}`", frame.source_function());
    if !function.is_decorator() {
        return named(function);
    }
    let is_own = |frame: &Frame| (&frame.file, &frame.function) == (&function.file, &function.function);
    let inside = compile.breaks.iter().flat_map(|found| found.stack.iter().skip_while(|frame| !is_own(frame)));
    let decorated = inside.into_iter().find(|frame| !frame.is_decorator());
    let callers = compile.stack.iter().flat_map(|stack| stack.iter());
    let caller = callers.into_iter().rfind(|frame| frame.is_users() && !frame.is_decorator());
    (decorated.map(named))
        .or_else(|| caller.map(|caller| format!("The function called at `{}:{}`", caller.file_name(), caller.line)))
        .unwrap_or_else(|| named(function))
}

fn subject_of(frame: &Frame) -> String {
    format!("{}:{}", frame.file, frame.line)
}

fn pass_on_hints(finding: &mut Finding, reason: &Reason) {
    let hints = reason.hints.iter().filter(|hint| !contains_any(hint, STOCK_HINTS));
    finding.hints.extend(hints.take(MOST_HINTS).map(ToString::to_string));
    let context = reason.context.as_deref().filter(|context| !contains_any(context, DYNAMO_INTERNALS));
    finding.context = context.map(|context| units::shortened(context, 300));
    let page = reason.link.as_deref().and_then(Target::web);
    finding.evidence.extend(page.map(|page| Link::new("PyTorch's page on it", page)));
}
