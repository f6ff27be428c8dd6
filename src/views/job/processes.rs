//! The overview's table of the processes that compiled. Of many, those with the same counts share a row.

use indexmap::IndexMap;
use itertools::Itertools;

use crate::{
    analysis::{
        compile::{breaks, coverage::Coverage, timing::PhaseTimes},
        job::figures,
    },
    api::{Cell, Table, View, units},
    logs::{Process, Rank},
    model::Trace,
    views::{Scope, cells},
};

const MOST_LISTED_SINGLY: usize = 16;
const COLUMNS: [&str; 9] =
    ["Process", "Host", "Compiles", "Operators", "Graph breaks", "Recompiles", "Failures", "Compile time", "Starts at"];

pub fn table(scope: Scope) -> Table {
    let are_many = scope.run.processes.len() > MOST_LISTED_SINGLY;
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for rank in &scope.run.ranks {
        let Some(process) = rank.trace.or(rank.console).and_then(|index| scope.logs.process(index)) else { continue };
        let alone = (!are_many || rank.number.is_none()).then_some(process.index);
        groups.entry((counts(process.trace), alone)).or_default().push((rank, process));
    }
    let rows = groups.iter().map(|((counts, _), members)| row(scope, counts, members));
    Table::new("processes", &COLUMNS, rows).without_empty_columns()
}

fn counts(trace: &Trace) -> [Option<usize>; 5] {
    [
        Some(trace.frame_compiles().count()),
        Coverage::of(trace).map(|coverage| coverage.operators),
        Some(breaks::count(trace)),
        Some(figures::recompiles(trace)),
        Some(figures::failures(trace)),
    ]
    .map(|count| count.filter(|&count| figures::is_known(count, trace)))
}

/// The time is that of the slowest member.
fn row(scope: Scope, counts: &[Option<usize>; 5], members: &[(&Rank, Process)]) -> [Cell; 9] {
    let first = members[0].1;
    let title = match members {
        [_] => first.title(),
        _ => units::shortened(
            &units::ranks(&members.iter().filter_map(|(rank, _)| rank.number).dedup().collect_vec()),
            60,
        ),
    };
    let hosts = match &members.iter().filter_map(|(rank, _)| rank.host.as_ref()).unique().collect_vec()[..] {
        [] => None,
        [only] => Some(only.to_string()),
        several => Some(units::plural(several.len(), "host")),
    };
    let seconds = members.iter().map(|(_, process)| PhaseTimes::of_trace(process.trace).total()).fold(0.0, f64::max);
    let [compiles, operators, breaks, recompiles, failures] = counts.map(|count| Cell::maybe(count, Cell::count));
    [
        Cell { value: first.trace.rank.map(f64::from), ..Cell::text(title) }.to(first.route(View::Compiles)),
        Cell::maybe(hosts, Cell::text),
        compiles,
        operators,
        breaks,
        recompiles,
        failures,
        Cell::maybe((seconds > 0.0).then_some(seconds), Cell::seconds),
        Cell::maybe(first.trace.records.first(), |record| cells::line(scope.logs, record.span.start)),
    ]
}
