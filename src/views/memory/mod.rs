//! What takes the memory: what a compiled step saves for backward, and what a snapshot of the allocator holds.

pub mod allocations;
pub mod changes;
mod chart;
mod live;
pub mod saved;
mod segments;

use crate::{
    analysis::memory::Training,
    api::{Answer, Block, Cell, Control, Link, Page, Route, View, units},
    formats::artifacts::fx::SourceFrame,
    model::base_name,
    views::{Offer, Scope},
};

/// Of more training graphs, the switcher has those around the chosen one.
const MOST_OFFERED: usize = 200;

pub fn offer(scope: Scope) -> Offer {
    let has_training = scope.process.is_some_and(|process| Training::of_process(process).next().is_some());
    Offer::when(has_training || scope.logs.memory_snapshots(scope.run).next().is_some())
}

pub fn page(scope: Scope) -> Answer<Page> {
    if let Some(snapshot) = scope.logs.memory_snapshots(scope.run).next() {
        return allocations::page(scope, &snapshot.input);
    }
    let largest = scope.process.and_then(|process| Training::largest(process).into_iter().next());
    let missing =
        "These logs hold no compile with a backward graph, and no file of `torch.cuda.memory._dump_snapshot`.";
    saved::page(scope, &largest.ok_or(missing)?.line())
}

/// Leads to each snapshot and each training graph, if there are several.
fn switcher(scope: Scope, current: &View) -> Block {
    let of_snapshots = scope.logs.memory_snapshots(scope.run);
    let of_snapshots =
        of_snapshots.map(|own| (scope.logs.inputs[own.input].name.clone(), View::Allocations(own.input).into()));
    let trainings = Vec::from_iter(scope.process.into_iter().flat_map(Training::of_process));
    let place = trainings.iter().position(|own| View::Saved(own.line()) == *current).unwrap_or(0);
    let first = place.saturating_sub(MOST_OFFERED / 2).min(trainings.len().saturating_sub(MOST_OFFERED));
    let of_trainings = (trainings.iter().skip(first).take(MOST_OFFERED))
        .map(|own| (format!("{} {}", own.compile.key(), own.compile.function_name()), own.route()));
    let all: Vec<(String, Route)> = of_snapshots.chain(of_trainings).collect();
    let chosen = all.iter().position(|(_, route)| route.view == *current).filter(|_| all.len() > 1);
    let options = all.into_iter().map(|(label, route)| Link::new(label, route)).collect();
    Block::Controls(Vec::from_iter(chosen.map(|chosen| Control::Select { label: "Memory of".into(), options, chosen })))
}

fn share(part: u64, whole: u64) -> Cell {
    let share = part as f64 / whole.max(1) as f64;
    Cell::number(share, format!("{:.0}%", share * 100.0))
}

fn place(source: Option<SourceFrame>) -> Cell {
    Cell::maybe(source, |source| Cell::code(format!("{}:{}", base_name(source.file), source.line)))
}

fn quoted(source: Option<SourceFrame>) -> Cell {
    Cell::maybe(source, |source| Cell::source(units::shortened(source.code, 90)))
}

fn growth(before: u64, after: u64) -> Cell {
    let sign = ["−", "", "+"][usize::from(after >= before) + usize::from(after > before)];
    Cell::number(after as f64 - before as f64, format!("{sign}{}", units::size(after.abs_diff(before))))
}
