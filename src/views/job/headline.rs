//! The figures at the top of the overview, which are of the whole run.

use itertools::Itertools;

use super::overview::stat;
use crate::{
    analysis::job::{
        end::End,
        figures::{Figure, Figures},
    },
    api::{Cell, Tone, View},
    views::Scope,
};

pub fn stats(scope: Scope, figures: &Figures) -> Vec<(Cell, String)> {
    let linked = |figure: Option<Figure>, noun: &str, view: View, tone: Tone| {
        let Figure { count, process, .. } = figure.filter(Figure::is_known)?;
        let (cell, label) = stat(count, noun);
        Some((if count > 0 { cell.to(process.route(view)).toned(tone) } else { cell }, label))
    };
    let ending_in = |words: &'static str| move |(cell, label): (Cell, String)| (cell, format!("{label} {words}"));
    let time = figures
        .slowest
        .map(|(process, times)| (Cell::seconds(times.total()).to(process.route(View::Time)), times.label().into()));
    let ranks = scope.logs.processes(scope.run).filter_map(|process| process.trace.rank).unique().count();
    // A failed export is only a finding.
    let mut compiles = figures.failures.into_iter().flat_map(|figure| &figure.process.trace.compiles);
    let has_failed_compile = compiles.any(|compile| compile.real_failure().is_some());
    // They are of compiles, and "0 failures" above a job's death would read as denying it.
    let has_died = || End::of(scope.run).is_some_and(|end| end.death.is_some());
    let failures = figures.failures.filter(|figure| figure.count > 0 || !has_died());
    let stats = [
        linked(figures.compiles, "compile", View::Compiles, Tone::Plain),
        time,
        linked(figures.graphs, "graph", View::Compiles, Tone::Plain),
        linked(figures.operators, "operator", View::Compiles, Tone::Plain).map(ending_in("captured")),
        linked(figures.eager_functions, "function", View::Compiles, Tone::Warning).map(ending_in("left eager")),
        linked(figures.breaks, "graph break", View::Breaks, Tone::Plain),
        linked(figures.recompiles, "recompile", View::Recompiles, Tone::Plain),
        linked(failures, "failure", if has_failed_compile { View::Failures } else { View::Overview }, Tone::Error),
        (ranks > 1).then(|| stat(ranks, "rank")),
    ];
    stats.into_iter().flatten().collect()
}

pub fn caveat(figures: &Figures) -> Option<&'static str> {
    let varies = figures.by_key().into_iter().any(|(_, figure)| figure.is_some_and(|figure| figure.varies));
    varies.then_some("The ranks differ, so each figure is that of the rank that did worst in it.")
}
