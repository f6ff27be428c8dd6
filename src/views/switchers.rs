//! The ways to another run, and to another rank.

use itertools::Itertools;

use super::{Scope, compile::artifact, outline::run_title};
use crate::{
    analysis::job::ranks,
    api::{Control, Link, Route, View, units},
    logs::{Process, Rank},
    order::Ordered,
};

/// More processes than one node has are searched, and not listed.
const MOST_LISTED: usize = 8;
const MOST_FOUND: usize = 40;

pub fn of(scope: Scope) -> Vec<Control> {
    let logs = scope.logs;
    let run = |(index, run)| Link::new(run_title(logs, run, index), logs.overview_of(index));
    let runs = select("Run", logs.runs.iter().enumerate().map(run).collect(), scope.run_index());
    let listed = processes(scope).take(MOST_LISTED + 1).map(|(_, process)| process).collect_vec();
    let of_processes = scope.process.and_then(|shown| {
        if listed.len() > MOST_LISTED {
            return Some(Control::FindRank(label(scope, shown)));
        }
        let options = listed.iter().map(|&own| Link::new(label(scope, own), same_view(scope, own))).collect();
        select("Process", options, listed.iter().position(|own| own.index == shown.index).unwrap_or(0))
    });
    runs.into_iter().chain(of_processes).collect()
}

fn select(label: &str, options: Vec<Link>, chosen: usize) -> Option<Control> {
    (options.len() > 1).then(|| Control::Select { label: label.into(), options, chosen })
}

fn processes(scope: Scope<'_>) -> impl Iterator<Item = (&Rank, Process<'_>)> {
    scope.run.ranks.iter().flat_map(move |rank| {
        [rank.trace, rank.console].into_iter().filter_map(move |index| Some((rank, scope.logs.process(index?)?)))
    })
}

fn label(scope: Scope, process: Process) -> String {
    match scope.run.processes.contains(&process.index) {
        true => process.title(),
        false => format!("{}, console text", process.title()),
    }
}

fn same_view(scope: Scope, process: Process) -> Route {
    match scope.route.view {
        // A line number means nothing in another process's log.
        View::Artifact(_) => artifact::counterpart(scope, process),
        _ => scope.route.content().with(Route::PROCESS, process.index),
    }
}

/// Finds ranks by the start of their number, or by their host. Without a text, those that behave alike are one.
pub fn ranks_found(scope: Scope, text: &str) -> Vec<Link> {
    let text = text.trim().to_lowercase();
    let text = text.trim_start_matches("rank").trim_start_matches("pid").trim();
    let numbered = ranks::ranks(scope.logs, scope.run);
    if text.is_empty() && !numbered.is_empty() {
        return groups(scope, &numbered);
    }
    let host_of = |rank: &Rank, process: Process| {
        let digested = scope.logs.inputs[process.trace.input].digested.as_ref().filter(|own| !own.is_served);
        rank.host.clone().or_else(|| Some(digested?.host.clone()))
    };
    let found = processes(scope).filter_map(|(rank, process)| {
        let (host, number) = (host_of(rank, process), rank.number.map(u64::from).or(rank.pid));
        let is_by_number = number.is_some_and(|number| number.to_string().starts_with(text));
        let is_found = is_by_number || host.as_deref().unwrap_or_default().to_lowercase().contains(text);
        is_found.then_some((is_by_number, host, process))
    });
    let link = |(_, host, process): (bool, Option<_>, Process)| {
        let place = host.map(|host| format!(" on {host}")).unwrap_or_default();
        Link::new(label(scope, process) + &place, same_view(scope, process))
    };
    found.ordered_by_key(|(is_by_number, ..)| !is_by_number).take(MOST_FOUND).map(link).collect()
}

fn groups(scope: Scope, numbered: &[Process]) -> Vec<Link> {
    let divergences = ranks::divergences(numbered);
    let groups = ranks::alike(numbered, &divergences).into_iter().take(MOST_FOUND).map(|group| {
        let numbers = group.members.iter().filter_map(|process| process.trace.rank).collect_vec();
        let alike = (numbers.len() > 1).then(|| format!("{} alike", units::count(numbers.len() as u64)));
        let differs = group.first_difference.map(|first| format!("differs in its {}", first.aspect.title()));
        let words = [Some(units::shortened(&units::ranks(&numbers), 60)), alike, differs];
        Link::new(words.into_iter().flatten().join(" · "), same_view(scope, group.members[0]))
    });
    groups.collect()
}
