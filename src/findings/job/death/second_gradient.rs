//! A compiled graph has no second derivative, and autograd may say so in words that blame the program.

use crate::{
    analysis::job::end::End,
    api::Confidence,
    findings::{Draft, Role},
    formats::{output::known::compiler::DOUBLE_BACKWARD, pattern::contains_any},
    logs::{Logs, Run},
};

const UNCONNECTED: &[&str] =
    &["to not have been used in the graph", "does not require grad and does not have a grad_fn"];

/// `drafts` are in order.
pub fn explain(drafts: &mut [Draft], logs: &Logs, run: &Run) {
    let Some(finding) = drafts.first_mut().filter(|first| first.role == Role::Death).map(|own| &mut own.finding) else {
        return;
    };
    let keeps_graph = finding.site.iter().flat_map(|site| &site.code).any(|code| code.contains("create_graph=True"));
    let compiles = || logs.processes(run).flat_map(|process| &process.trace.compiles);
    let message = || Some(End::of(run)?.death?.traceback()?.exception.message.clone());
    if keeps_graph
        && compiles().any(|compile| compile.forward().is_some_and(|metrics| metrics.graph_ops > Some(0)))
        && message().is_some_and(|message| contains_any(&message, UNCONNECTED))
    {
        finding.confidence = Confidence::Inferred;
        finding.detail = "The line takes a gradient that is to be differentiated again. A compiled graph has no \
            second derivative, which shows in this way. If the program fails without `torch.compile` too, the fault \
            is its own."
            .into();
        finding.advice = DOUBLE_BACKWARD.into();
    }
}
