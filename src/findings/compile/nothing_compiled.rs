//! `torch.compile` was called and made no graph, so the whole program ran eagerly.

use itertools::Itertools;

use super::{about, graph_break, name_of, subject_of};
use crate::{
    analysis::compile::{
        breaks,
        coverage::{self, Coverage},
    },
    api::{Answer, Confidence, Finding, Link},
    findings::{Draft, Role},
    formats::{artifacts::ArtifactKind, pattern::first_line},
    logs::Process,
    model::{Compile, ProblemKind, Status, user_frame},
};

pub const KIND: &str = "nothing-compiled";

pub fn check(process: Process) -> Answer<Vec<Draft>> {
    let trace = process.trace;
    if !has_compiled_nothing(process) {
        return Ok(Vec::new());
    }
    let broken = || trace.frame_compiles().find(|compile| !compile.breaks.is_empty());
    let Some(compile) = coverage::left_eager(trace).next().or_else(broken).or(trace.frame_compiles().next()) else {
        return Ok(Vec::new());
    };
    let mut finding = Finding {
        title: format!("Nothing was compiled: {} ran eagerly", name_of(compile).replacen("The ", "the ", 1)),
        confidence: Confidence::Inferred,
        detail: "Dynamo captured no tensor operation.".into(),
        advice: "Compile the function or the module that does the tensor work.".into(),
        seconds_lost: trace.compiles.iter().filter_map(Compile::seconds).sum1(),
        ..about(KIND, process, &[compile])
    };
    if coverage::may_hide_a_break(trace) {
        finding.detail += " This PyTorch does not log a break inside a loop, which has that effect too.";
        finding.advice += " If this one does, `fullgraph=True` names the line that breaks it.";
    }
    let blamed = blame_break(process, compile, &mut finding);
    Ok(vec![Draft::new("", finding).in_role(Role::Fatal).advised_by(graph_break::KIND, blamed)])
}

fn has_compiled_nothing(process: Process) -> bool {
    let trace = process.trace;
    let is_whole =
        !process.run().is_partly_shared() && !process.logs.inputs[trace.input].problems.has(ProblemKind::Cut);
    // A failure or a stall has a finding of its own, which says more.
    let is_explained = |compile: &Compile| compile.status == Status::Unfinished || compile.real_failure().is_some();
    is_whole
        && !trace.records.iter().any(|record| ArtifactKind::DynamoGraph.matches(record))
        && Coverage::of(trace).is_some_and(|coverage| coverage.graphs == 0)
        && !trace.compiles.iter().any(is_explained)
}

/// Names the break that stopped `compile`, at the user's line. Returns the subject of its own finding.
fn blame_break(process: Process, compile: &Compile, finding: &mut Finding) -> Option<String> {
    let places = breaks::places(process.trace);
    let mut reports = places.iter().flat_map(|place| place.reports.iter().map(move |report| (place, report)));
    let Some((place, report)) = reports.find(|(_, report)| std::ptr::eq(report.compile, compile)) else {
        if let Some(reason) = compile.forward().and_then(|metrics| metrics.restart_reasons.first()) {
            finding.detail = format!("Dynamo gave up at a graph break: {}.", first_line(reason).trim_end_matches('.'));
            finding.advice = "Remove that break. `fullgraph=True` makes it an error that names the line.".into();
        }
        return None;
    };
    let site = report.stack.and_then(|stack| user_frame(stack)).unwrap_or(&place.site);
    finding.site = Some(process.frame(site));
    finding.detail = format!(
        "Dynamo gave up at a graph break that this line leads to: {}. No graph was made, so `torch.compile` gains \
        nothing here.",
        first_line(&report.reason.title).trim_end_matches('.')
    );
    finding.advice = "Remove that break.".into();
    finding.evidence.extend(report.record.map(|record| Link::new("Reason as logged", process.record_route(record))));
    Some(subject_of(&place.site))
}
