//! Dynamo could not trace a line, and split the graph there.

use itertools::Itertools;

use super::{
    about, library, pass_on_hints,
    remedies::{self, Remedy, module_breaks, python_breaks, value_breaks},
    subject_of,
};
use crate::{
    analysis::compile::breaks::{self, Place, Report},
    api::{Answer, Confidence, Finding, Link, Severity, units},
    findings::Draft,
    formats::pattern::first_line,
    logs::Process,
    model::{Compile, Frame},
};

pub const KIND: &str = "graph-break";
const MOST_CALL_PATHS: usize = 8;
const MOST_OTHER_LINES: usize = 8;

/// Chooses by a whole message of PyTorch's.
pub fn remedy(message: &str, line: &str) -> &'static Remedy {
    // Hints name remedies, which would be mistaken for causes, and a traceback quotes any code.
    let own = message.split("from user code").next().unwrap_or(message);
    remedy_for(&own.lines().filter(|line| !line.contains("Hint:")).join("\n"), line)
}

fn remedy_for(reason: &str, line: &str) -> &'static Remedy {
    let tables = [
        python_breaks::MESSAGES,
        module_breaks::ROWS,
        python_breaks::RANDOMNESS,
        value_breaks::ROWS,
        python_breaks::ROWS,
    ];
    remedies::first_fitting(tables.into_iter().flatten(), reason, line).unwrap_or(&python_breaks::OTHERWISE)
}

/// Names the card of the break at this line, which also takes what follows from that break.
pub fn card_of(file: &str, line: u32) -> String {
    format!("{KIND} {file}:{line}")
}

pub fn sketch(process: Process) -> Answer<Vec<Draft>> {
    let draft = |place: &Place| {
        let (severity, count) = (severity(place, remedy_at(place)), place.reports.len() as u64);
        let finding = Finding { kind: KIND.into(), severity, count, ..Finding::default() };
        Draft::new(subject_of(&place.site), Finding { seconds_lost: place.seconds_lost(), ..finding })
    };
    Ok(breaks::places(process.trace).iter().map(draft).collect())
}

pub fn check(process: Process) -> Answer<Vec<Draft>> {
    let places = breaks::places(process.trace);
    let lines_by_function = places.iter().map(|place| (place.function(), place.site.line)).into_group_map();
    let draft = |place: &Place| {
        let mut finding = finding(process, place);
        let others = lines_by_function[&place.function()].iter().filter(|line| **line != place.site.line);
        let others = others.take(MOST_OTHER_LINES).join(", ");
        if !others.is_empty() && !place.site.is_library() && place.reports.iter().any(|own| has_no_graph(own.compile)) {
            let noun = if others.contains(',') { "lines" } else { "line" };
            finding.advice += &format!(
                " Mend {noun} {others} along with it, as advised there: while one break is left, the eager code may \
                stay eager."
            );
        }
        Draft::new(subject_of(&place.site), finding)
    };
    Ok(places.iter().map(draft).collect())
}

/// Returns all that tells the kind of a break: PyTorch's words, and the file in which it met it.
fn cause_of(report: &Report) -> String {
    let reason = &report.reason;
    let innermost = report.stack.and_then(|stack| stack.last()).filter(|frame| frame.is_library());
    let parts = [Some(&reason.title), reason.explanation.as_ref(), reason.context.as_ref()];
    parts.into_iter().chain([innermost.map(|frame| &frame.file)]).flatten().join("\n")
}

/// The first report of each reason.
fn distinct<'a>(place: &'a Place) -> impl Iterator<Item = &'a Report<'a>> {
    place.reports.iter().unique_by(|report| &report.reason.title)
}

fn remedy_at(place: &Place) -> &'static Remedy {
    remedy_for(&distinct(place).map(cause_of).join("\n"), place.site.code.as_deref().unwrap_or_default())
}

fn severity(place: &Place, remedy: &Remedy) -> Severity {
    let is_harmless = place.site.is_library() && !is_in_layers(place) || remedy.id == module_breaks::OPTIMIZER.id;
    if is_harmless { Severity::Note } else { Severity::Warning }
}

fn finding(process: Process, place: &Place) -> Finding {
    let site = &place.site;
    let reports = &place.reports;
    let distinct = distinct(place).collect_vec();
    let remedy = remedy_at(place);
    // Of several reasons on one line, the card tells of the one that it advises on.
    let is_advised = |report: &&&Report| remedy_for(&cause_of(report), "").id == remedy.id;
    let lead = *distinct.iter().filter(|_| distinct.len() > 1).find(is_advised).unwrap_or(&distinct[0]);
    let compiles = reports.iter().map(|report| report.compile).collect_vec();
    let stacks = reports.iter().filter_map(|report| report.stack).unique().take(MOST_CALL_PATHS).collect_vec();
    let as_logged = first_line(&lead.reason.title).trim_start_matches("Graph break due to ");
    let title = remedy.title.filter(|_| as_logged != breaks::UNKNOWN_REASON);
    let title = title.map_or_else(|| units::shortened(as_logged, 140), String::from);
    let mut finding = Finding {
        severity: severity(place, remedy),
        confidence: if place.is_inferred() { Confidence::Inferred } else { Confidence::Stated },
        title: match site.is_library() {
            true => format!("Graph break in {}: {title}", library::name(site)),
            false => format!("Graph break: {title}"),
        },
        detail: detail(place, lead, &distinct),
        site: Some(process.frame(site)),
        function: Some(site.source_function().into()).filter(|function: &String| !function.is_empty()),
        seconds_lost: place.seconds_lost(),
        count: reports.len() as u64,
        call_paths: stacks.into_iter().map(|stack| process.stack(stack)).collect(),
        card: library::card(site).or_else(|| Some(card_of(&site.file, site.line))),
        ..about(KIND, process, &compiles)
    };
    finding.evidence.extend(lead.record.map(|record| Link::new("Reason as logged", process.record_route(record))));
    pass_on_hints(&mut finding, &lead.reason);
    match site.is_library() && !is_about_the_caller(remedy) {
        true => {
            let outside = if is_in_layers(place) { &python_breaks::AROUND_LAYERS } else { &python_breaks::IN_LIBRARY };
            remedy.advise_from_outside(&mut finding, process.trace, outside);
        }
        false => remedy.advise(&mut finding, process.trace, ""),
    }
    finding
}

/// Dynamo gives up on a `forward` whose break is inside a loop, which in a model is that over its layers.
fn is_in_layers(Place { site, reports }: &Place) -> bool {
    let is_own = |function: &Frame| function.file == site.file && function.source_function() == site.source_function();
    let is_skipped = |compile: &Compile| compile.function.as_ref().is_some_and(is_own) && has_no_graph(compile);
    site.source_function() == "forward" && reports.iter().any(|report| is_skipped(report.compile))
}

fn has_no_graph(compile: &Compile) -> bool {
    compile.is_skipped_after_break() || compile.forward().is_some_and(|metrics| metrics.graph_ops.is_none())
}

/// Such advice is to compile another function, which the user can do whoever wrote the line.
fn is_about_the_caller(remedy: &Remedy) -> bool {
    [module_breaks::TRAINING_STEP.id, module_breaks::OPTIMIZER.id].contains(&remedy.id)
}

fn detail(place: &Place, lead: &Report, distinct: &[&Report]) -> String {
    let others = distinct.iter().filter(|report| report.reason.title != lead.reason.title);
    let others = others.map(|report| first_line(&report.reason.title)).unique().join("; ");
    let skips_frame = place.reports.iter().any(|report| has_no_graph(report.compile));
    let stack: &[Frame] = lead.stack.map_or(&[], |stack| stack);
    let inside = stack.last().filter(|frame| frame.is_library() && !place.site.is_library());
    let sentences = [
        lead.reason
            .explanation
            .as_deref()
            .map(|text| if text.ends_with(['.', '!', '?']) { text.into() } else { format!("{text}.") }),
        inside.map(|frame| format!("The line calls into `{}:{}`, where it breaks.", frame.file_name(), frame.line)),
        (!others.is_empty()).then(|| format!("The line also breaks for: {others}.")),
        skips_frame.then(|| {
            "Dynamo compiled no graph for a function around it, which then runs eagerly, as happens with a break \
            inside a loop or a `try` block, or before any tensor work."
                .into()
        }),
        library::way_in(&place.site, stack),
        place.is_inferred().then(|| {
            "This PyTorch does not log where it breaks, so the line is inferred from the name of the frame that \
            resumes there."
                .into()
        }),
    ];
    sentences.into_iter().flatten().join(" ")
}
