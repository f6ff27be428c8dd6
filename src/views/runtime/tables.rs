//! A profile's time by source line, kernel, region and operator.

use itertools::Itertools;

use super::{percent, time};
use crate::{
    analysis::runtime::{
        Computing,
        costs::{Cause, Cost},
        join::{Joined, Kernel, Lines, Site},
        seconds,
    },
    api::{Cell, FrameView, Table, Tone, units},
    logs::Process,
    model::{
        Frame,
        profile::{Profile, Region},
    },
    views::{cells, compile::provenance},
};

const NAME_CHARS: usize = 160;

/// Such as `train.py:7-9, layers.py:30`.
pub fn places<'a>(sources: impl IntoIterator<Item = &'a Frame>) -> String {
    let by_file = sources.into_iter().chunk_by(|frame| frame.file_name());
    let place = |(file, frames): (&str, _)| {
        format!("{file}:{}", units::ranges(&Iterator::map(frames, |frame: &Frame| frame.line).collect_vec()))
    };
    by_file.into_iter().map(place).join(", ")
}

/// One line is quoted. Several fold out under the cell.
pub fn quoted(sources: &[Frame]) -> Cell {
    match sources {
        [only] => Cell::maybe(only.code.as_ref(), Cell::source),
        _ => Cell {
            stack: sources.iter().map(|frame| FrameView { is_library: false, ..frame.into() }).collect(),
            ..Cell::text(format!("shared by {} fused lines", sources.len()))
        },
    }
}

fn at_call(process: Process, site: &Site, cell: Cell) -> Cell {
    cell.to(provenance::at_kernel(process, &site.graph, site.calls.first().copied().unwrap_or(1)))
}

/// The rows add up, since a kernel that was fused from several lines has one row for all of them.
pub fn lines(process: Process, joined: &Joined, most: usize) -> Table {
    let profile = joined.profile;
    let whole = Computing::of(profile).total();
    let row = |lines: &Lines| {
        let names = lines.parts.iter().map(|(work, _)| profile.label(work.caller.operator.unwrap_or(work.label)));
        let names = names.map(|label| label.name_in_code()).unique().collect_vec();
        let more = if names.len() > 1 { format!(" and {} more", names.len() - 1) } else { String::new() };
        let backward = lines.parts.iter().filter(|(work, _)| work.caller.is_backward);
        let backward = backward.map(|(work, _)| seconds(work.tally.total)).reduce(|sum, own| sum + own);
        [
            at_call(process, lines.parts[0].1, Cell::code(places(lines.sources))),
            time(lines.tally.total),
            Cell::maybe(backward, Cell::seconds),
            percent(seconds(lines.tally.total), whole),
            quoted(lines.sources),
            Cell::code(units::shortened(names[0], 48) + &more),
        ]
    };
    let none = "No work of this profile could be led to a line. That needs code that Inductor generated.";
    let columns = ["Lines", "Time", "In backward", "Of computing", "Source", "Kernels"];
    Table::new("lines", &columns, joined.lines().iter().take(most).map(row)).without_empty_columns().or_say(none)
}

pub fn kernels(joined: &Joined, kernels: &[Kernel]) -> Table {
    let profile = joined.profile;
    let whole: f64 = profile.work.iter().map(|work| seconds(work.tally.total)).sum();
    let row = |kernel: &Kernel| {
        let at = joined.process.as_ref().ok().copied().zip(kernel.site());
        let name = Cell::code(units::shortened(&kernel.label.name, NAME_CHARS));
        let callers = || kernel.parts.iter().map(|(work, _)| work.caller);
        let launchers = callers().filter_map(|caller| caller.operator).map(|label| profile.name(label));
        let launchers = launchers.filter(|name| **name != *kernel.label.name).unique().take(3).join(", ");
        let region = callers().map(|caller| caller.region).all_equal_value().ok().flatten();
        let region = region.and_then(|region| profile.label(region).compile()).filter(|_| kernel.label.is_generated());
        [
            at.into_iter().fold(name, |name, (process, site)| at_call(process, site, name)),
            time(kernel.tally.total),
            percent(seconds(kernel.tally.total), whole),
            Cell::count(kernel.tally.calls),
            Cell::code(launchers),
            at.map_or_else(
                || Cell::maybe(region, Cell::code),
                |(process, site)| cells::compile_link(process, site.compile),
            ),
            Cell::code(places(kernel.sources())),
        ]
    };
    let columns = ["Kernel", "Time", "Share", "Calls", "Launched by", "Compile", "Source lines"];
    Table::new("profile-kernels", &columns, kernels.iter().map(row)).without_empty_columns()
}

pub fn regions(joined: &Joined) -> Table {
    let profile = joined.profile;
    let row = |region: &Region| {
        let id = profile.label(region.label).compile();
        let compile = joined.process.as_ref().ok().and_then(|process| {
            Some((*process, process.trace.compiles.iter().rfind(|compile| Some(compile.id) == id)?))
        });
        let unjoined = || id.map_or_else(|| Cell::text("all").toned(Tone::Muted), Cell::code);
        [
            compile.map_or_else(unjoined, |(process, compile)| cells::compile_link(process, compile)),
            Cell::maybe(compile, |(_, compile)| cells::function(compile)),
            Cell::count(region.tally.calls),
            time(region.tally.total),
            time(region.outside_graphs),
            time(region.guard_checks),
        ]
    };
    let columns = ["Compile", "Function", "Calls", "Time, with later regions", "Outside graphs", "Guard checks"];
    Table::new("regions", &columns, profile.regions.iter().map(row)).without_empty_columns()
}

pub fn costs(process: Process, costs: &[Cost]) -> Table {
    let row = |cost: &Cost| {
        [
            cells::place(process, &cost.site),
            Cell::seconds(cost.seconds),
            Cell::text(match cost.cause {
                Cause::Break => "graph break: time outside graphs",
                Cause::Recompiles => "recompiles: guard checks",
            }),
            Cell::count(cost.calls),
            Cell::maybe(cost.site.code.as_ref(), Cell::source),
            cells::compile_link(process, cost.compile),
        ]
    };
    let columns = ["Source", "Time", "What", "Calls", "Line", "Compile"];
    Table::new("costs", &columns, costs.iter().map(row)).without_empty_columns()
}

pub fn operators(profile: &Profile) -> Table {
    let launched = profile.work.iter().filter(|_| profile.gpu.is_some());
    let launched = launched.filter_map(|work| Some((work.caller.operator?, seconds(work.tally.total))));
    let launched = launched.into_grouping_map().sum();
    let rows = profile.operators.iter().map(|operator| {
        [
            Cell::code(units::shortened(profile.name(operator.label), NAME_CHARS)),
            Cell::count(operator.tally.calls),
            time(operator.tally.total),
            time(operator.own),
            Cell::maybe(launched.get(&operator.label).copied(), Cell::seconds),
        ]
    });
    Table::new("operators", &["Operator", "Calls", "CPU time", "Self time", "GPU time"], rows).without_empty_columns()
}
