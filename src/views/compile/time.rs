//! Where compile time goes: by phase, on a timeline, by function, and by span.

use std::cmp::Reverse;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;

use crate::{
    analysis::compile::{
        timeline,
        timing::{PHASES, PhaseTimes},
    },
    api::{Answer, Block, Cell, Control, Export, Page, Table, Timeline, Tone, Tracks, units},
    logs::Process,
    model::{Compile, Origin},
    order::Ordered,
    views::{
        Offer, Scope, cells,
        job::{estimates, overview},
    },
};

const ALONE: &str = "alone";
const MOST_TRACKS: usize = 32;

pub fn offer(scope: Scope) -> Offer {
    Offer::of_trace(scope, |trace| {
        let has_metrics = trace.origin == Origin::Trace && !trace.compiles.is_empty();
        Offer::when(has_metrics || trace.timeline.extent.is_some())
    })
}

pub fn page(scope: Scope) -> Answer<Page> {
    let process = scope.process()?;
    let mut page = Page::new("Time");
    let times = PhaseTimes::of_trace(process.trace);
    if times.total() > 0.0 {
        page.add(Block::Stats(vec![(Cell::seconds(times.total()), times.label().into())]));
        page.add(overview::phase_split(times));
    }
    let has_spans = process.trace.timeline.extent.is_some();
    if has_spans {
        let mut controls = vec![Control::Save {
            label: "Download for Perfetto".into(),
            export: Export::Perfetto,
            file_name: "chromium_events.json".into(),
        }];
        controls.extend(
            (scope.run.processes.len() > 1)
                .then(|| Control::Switch { label: "Only this rank, in full depth".into(), key: ALONE.into() }),
        );
        page.section("Timeline", Block::Timeline(timeline(scope, process)));
        if scope.run.processes.len() > MOST_TRACKS && !scope.route.is_on(ALONE) {
            let all = units::plural(scope.run.processes.len(), "process");
            page.note(Tone::Muted, format!("Of {all}, this shows the chosen one, and those that took longest."));
        }
        page.add(Block::Controls(controls));
    } else {
        page.note(Tone::Muted, "This log has no timeline. `TORCH_TRACE` records one from PyTorch 2.6 on.");
    }
    if let Some(picture) = estimates::picture(scope) {
        page.section("Estimated run time of each rank's graphs", Block::Picture(picture));
    }
    page.section("By function", by_function(process));
    if has_spans {
        page.section("By span", by_span(process));
    }
    Ok(page)
}

fn microseconds(process: Process) -> f64 {
    process.trace.timeline.extent.map_or(0.0, |(first, last)| last - first)
}

fn timeline(scope: Scope, current: Process) -> Timeline {
    let mut tracks = vec![current];
    if !scope.route.is_on(ALONE) {
        let others = scope.logs.processes(scope.run).filter(|other| other.index != current.index).enumerate();
        let slowest =
            others.ordered_by_cached_key(|(_, other)| Reverse(microseconds(*other) as u64)).take(MOST_TRACKS - 1);
        tracks.extend(slowest.ordered_by_key(|(place, _)| *place).map(|(_, process)| process));
    }
    Timeline {
        tracks: Tracks::Processes(tracks.iter().map(|process| process.index).collect()),
        duration: tracks.iter().copied().map(microseconds).fold(1.0, f64::max),
        rows: tracks.iter().map(|process| timeline::rows_per_track(*process, tracks.len()) as u32).sum(),
    }
}

/// The parts of a function after its graph breaks count as that function.
fn by_function(process: Process) -> Table {
    let mut functions = IndexMap::<_, Vec<&Compile>, FxBuildHasher>::default();
    for compile in
        process.trace.compiles.iter().filter(|compile| compile.seconds().or(compile.unfinished_seconds).is_some())
    {
        let key = compile.function.as_ref().map(|function| {
            (&function.file, function.source_function(), function.resumes().is_none().then_some(function.line))
        });
        // A continuation does not know its function's first line, so it joins the latest function of that name.
        let joined = key.filter(|key| key.2.is_none()).and_then(|(file, name, _)| {
            functions
                .keys()
                .rev()
                .take(256)
                .copied()
                .find(|known: &Option<(_, _, _)>| known.is_some_and(|known| (known.0, known.1) == (file, name)))
        });
        functions.entry(joined.unwrap_or(key)).or_default().push(compile);
    }
    let timed = functions.into_values().map(|compiles| (PhaseTimes::of(compiles.iter().copied()), compiles));
    let rows = timed.ordered_by(|a, b| b.0.total().total_cmp(&a.0.total())).map(|(times, compiles)| {
        let about = [
            cells::function(compiles[0]).to(process.compile_route(compiles[0])),
            cells::compile_place(process, compiles[0]),
            Cell::count(compiles.len()),
            Cell::seconds(times.total()),
        ];
        about
            .into_iter()
            .chain(times.0.map(|seconds| Cell::maybe((seconds > 0.0).then_some(seconds), Cell::seconds)))
            .collect_vec()
    });
    Table::new("functions", &[&["Function", "Source", "Compiles", "Total"], &PHASES[..]].concat(), rows)
        .without_empty_columns()
        .or_say("This log has no compile times.")
}

fn by_span(process: Process) -> Table {
    let timeline = &process.trace.timeline;
    let spans = timeline.names.iter().zip(&timeline.totals).filter(|(_, totals)| totals.count > 0);
    let rows = spans.ordered_by_key(|(_, totals)| Reverse(totals.own as u64)).map(|(name, totals)| {
        [
            Cell::code(name),
            Cell::seconds(totals.own / 1e6),
            Cell::seconds(totals.total / 1e6),
            Cell::count(totals.count),
        ]
    });
    Table::new("spans", &["Span", "Self time", "Total time", "Count"], rows)
}
