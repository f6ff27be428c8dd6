//! Graph breaks by source line. A nested break is reported once by each frame around it, and counts as one place.

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use crate::model::{Compile, Frame, GraphBreak, Name, Origin, Reason, RecordId, Stack, Trace};

/// A continuation's function is looked for this many compiles back.
const LOOK_BACK: usize = 256;
pub const UNKNOWN_REASON: &str = "A break with no restart, such as a data-dependent branch";

pub struct Report<'a> {
    pub compile: &'a Compile,
    pub reason: Reason,
    pub stack: Option<&'a Stack>,
    /// This is `None` if the break was inferred.
    pub record: Option<RecordId>,
}

pub struct Place<'a> {
    pub site: Frame,
    pub reports: Vec<Report<'a>>,
}

impl Place<'_> {
    /// The file and the name of the function that it is in.
    pub fn function(&self) -> (&str, &str) {
        (&self.site.file, self.site.source_function())
    }

    pub fn is_inferred(&self) -> bool {
        self.reports.iter().all(|report| report.record.is_none())
    }

    /// This is the tracing time that was thrown away. A compile with several breaks shares its loss out among them.
    pub fn seconds_lost(&self) -> Option<f64> {
        let lost = |report: &Report| {
            Some(report.compile.forward()?.times.before_restart? / report.compile.breaks.len().max(1) as f64)
        };
        self.reports.iter().filter_map(lost).reduce(|sum, seconds| sum + seconds)
    }
}

/// Counts the [`places`]. Every page shows this, so it must cost little.
pub fn count(trace: &Trace) -> usize {
    let breaks = trace.compiles.iter().flat_map(|compile| &compile.breaks);
    match breaks.map(|found| (found.site.line, &found.site.file)).collect::<FxHashSet<_>>().len() {
        0 => places(trace).len(),
        stated => stated,
    }
}

/// The places come in the order in which they were first met.
pub fn places(trace: &Trace) -> Vec<Place<'_>> {
    let stated = trace.compiles.iter().flat_map(|compile| {
        let report = move |found: &'_ GraphBreak| Report {
            compile,
            reason: found.reason.clone(),
            stack: None,
            record: Some(found.record),
        };
        compile.breaks.iter().map(move |found| {
            (
                found.site.clone(),
                Report { stack: Some(&found.stack).filter(|stack| !stack.is_empty()), ..report(found) },
            )
        })
    });
    let mut reports: Vec<_> = stated.collect();
    if reports.is_empty() && trace.origin == Origin::Trace {
        reports.extend((0..trace.compiles.len()).filter_map(|index| inferred(&trace.compiles, index)));
    }
    let mut places = IndexMap::<(Name, u32), Place>::new();
    for (site, report) in reports {
        places
            .entry((site.file.clone(), site.line))
            .or_insert_with(|| Place { site, reports: Vec::new() })
            .reports
            .push(report);
    }
    places.into_values().collect()
}

/// PyTorch 2.4 logs no break, but it names the continuation after the line, and keeps the reason with the frame before.
fn inferred(compiles: &[Compile], index: usize) -> Option<(Frame, Report<'_>)> {
    let continuation = &compiles[index];
    let earlier = &compiles[index.saturating_sub(LOOK_BACK)..index];
    let frame = continuation.function.as_ref().filter(|_| continuation.id.number == Some(0))?;
    let (function, line) = frame.resumes()?;
    let is_same_source = |other: &Frame| other.file == frame.file && other.source_function() == function;
    let broken_at = earlier.iter().rposition(|compile| compile.function.as_ref().is_some_and(is_same_source));
    let broken = broken_at.map_or(continuation, |at| &earlier[at]);
    let reason_of = |compile: &Compile| compile.forward()?.restart_reasons.last().cloned();
    let reason = broken_at.and_then(|_| reason_of(broken));
    // A caller breaks too when its callee does, for the same reason. Only the innermost is the cause.
    let is_callee = |other: &Compile| {
        reason_of(other) == reason && other.stack.iter().flat_map(|stack| stack.iter()).any(is_same_source)
    };
    if reason.is_some() && earlier[broken_at? + 1..].iter().any(is_callee) {
        return None;
    }
    let title = reason.unwrap_or_else(|| UNKNOWN_REASON.into());
    let site = Frame { file: frame.file.clone(), line, function: function.into(), code: None };
    Some((site, Report { compile: broken, reason: Reason { title, ..Reason::default() }, stack: None, record: None }))
}
