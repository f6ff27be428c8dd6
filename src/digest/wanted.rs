//! Which parts of the text should travel with a digest, the most needed first.

use std::ops::{ControlFlow, Range, RangeInclusive};

use itertools::Itertools;

use super::Purpose;
use crate::{
    analysis::{logs::compare::settings::Settings, memory::Training},
    api::{Route, View},
    engine::Engine,
    formats::artifacts::ArtifactKind,
    input::limits,
    logs::{Logs, TextRange},
    model::{Position, RecordId, Span, Trace, nccl::Fact},
};

/// The evidence of a run's later findings is left to the extras.
const MOST_FINDINGS: usize = 32;
const LINES_BEFORE: u32 = 3;
const LINES_AFTER: u32 = 8;
const LAST_LINES: u32 = 40;
/// Of each file.
const MOST_WARNINGS: usize = 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    /// A finding reads it.
    Read,
    /// A finding leads to it.
    Cited,
    /// A finding may cite it once the other nodes are there, or a view often shows it.
    Extra,
}

pub struct Wanted {
    pub need: Need,
    pub input: usize,
    pub bytes: Range<u64>,
}

/// Works out the findings and follows their links, and notes what that reads. So no rule needs to know of digests.
pub fn of(engine: &mut Engine, purpose: Purpose) -> Vec<Wanted> {
    if engine.logs().inputs.iter().all(|input| input.digested.is_some()) {
        return Vec::new();
    }
    let runs = 0..engine.logs().runs.len();
    engine.logs().take_reads();
    for run in runs.clone() {
        let _ = engine.whole_page(&engine.logs().overview_of(run));
    }
    let mut tiers = vec![(Need::Read, engine.logs().take_reads())];
    if purpose == Purpose::Stored {
        let findings = runs.flat_map(|run| engine.findings_of(run).iter().take(MOST_FINDINGS));
        let routes = findings.flat_map(|finding| &finding.evidence).filter_map(|link| link.target.route());
        let cited = routes.collect_vec().iter().flat_map(|route| shown_at(engine, route)).collect();
        tiers.extend([(Need::Cited, cited), (Need::Extra, extras(engine.logs()))]);
    }
    let wanted = tiers
        .into_iter()
        .flat_map(|(need, ranges)| ranges.into_iter().map(move |(input, bytes)| Wanted { need, input, bytes }));
    let can_be_held = |wanted: &Wanted| {
        engine.logs().elsewhere(wanted.input).is_none()
            && wanted.bytes.end - wanted.bytes.start <= limits::RECORD_BYTES as u64
    };
    wanted.filter(can_be_held).collect()
}

fn shown_at(engine: &mut Engine, route: &Route) -> Vec<TextRange> {
    match route.view {
        View::Raw(input) => route.lines().and_then(|lines| around(engine.logs(), input, lines)).into_iter().collect(),
        // It is made of all of the logs.
        View::Report => Vec::new(),
        _ => {
            engine.logs().take_reads();
            let _ = engine.whole_page(route);
            engine.logs().take_reads()
        }
    }
}

fn around(logs: &Logs, input: usize, lines: RangeInclusive<u32>) -> Option<TextRange> {
    let (first, last) = (lines.start().saturating_sub(LINES_BEFORE), lines.end().saturating_add(LINES_AFTER));
    let mut bytes = None::<Range<u64>>;
    let scanned = logs.scan(input, logs.checkpoint(input, first), |line| {
        if line.number >= first {
            bytes.get_or_insert(line.offset..0).end = line.offset + line.len + u64::from(line.terminated);
        }
        if line.number < last { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    });
    scanned.ok().and(bytes).map(|bytes| (input, bytes))
}

fn extras(logs: &Logs) -> Vec<TextRange> {
    let of_span = |span: Span| (span.start.input, span.offset..span.end());
    let near = |at: Position| around(logs, at.input, at.line..=at.line);
    let outputs = || (0..logs.inputs.len()).filter_map(|input| Some((input, logs.output_of(input)?)));
    let ends = outputs().filter_map(|(input, _)| {
        let lines = logs.inputs[input].lines;
        around(logs, input, lines.saturating_sub(LAST_LINES)..=lines)
    });
    let jobs = || logs.runs.iter().filter_map(|run| run.job.as_ref());
    let last_calls = jobs().flat_map(|job| &job.members).filter_map(|member| member.operations.last_line());
    let warnings = jobs().flat_map(|job| &job.entries);
    let warnings = warnings.filter(|entry| matches!(entry.fact, Fact::Warning(_) | Fact::Watchdog(_)));
    let warnings = warnings.map(|entry| entry.at).sorted_by_key(|at| at.input).chunk_by(|at| at.input);
    let warnings = warnings.into_iter().flat_map(|(_, of_file)| of_file.take(MOST_WARNINGS)).filter_map(near);
    let events = outputs().flat_map(|(_, output)| &output.events).map(|event| event.span);
    let records = |chosen: fn(&Trace) -> Vec<RecordId>| {
        logs.traces.iter().flat_map(move |trace| chosen(trace).into_iter().map(|id| trace.records[id].span))
    };
    let spans = (last_calls.chain(events).chain(records(reasons)))
        .chain(records(|trace| of_kind(trace, ArtifactKind::DynamoGraph)))
        .chain(records(|trace| of_kind(trace, ArtifactKind::OutputCode)));
    ends.chain(warnings).chain(spans.map(of_span)).chain(of_first_ranks(logs)).collect()
}

/// What a comparison and the Memory view read of one rank.
fn of_first_ranks(logs: &Logs) -> Vec<TextRange> {
    logs.take_reads();
    for process in logs.runs.iter().filter_map(|run| logs.processes(run).next()) {
        let _ = Settings::of(process.run(), Some(process));
        let _ = Training::largest(process).first().map(Training::read);
    }
    logs.take_reads()
}

/// The records that say why a compile broke its graph, or was needed.
fn reasons(trace: &Trace) -> Vec<RecordId> {
    let breaks = trace.compiles.iter().flat_map(|compile| &compile.breaks).map(|found| found.record);
    breaks.chain(trace.compiles.iter().filter_map(|compile| Some(compile.cause()?.record))).collect()
}

fn of_kind(trace: &Trace, kind: ArtifactKind) -> Vec<RecordId> {
    trace.records.iter().positions(|record| kind.matches(record)).collect()
}
