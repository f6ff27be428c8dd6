//! Which runs a view shows, and what the recipient of shared logs is told of what they lack.

use itertools::Itertools;

use super::compare;
use crate::{
    analysis::job::outcome,
    api::{Answer, Block, Page, Route, Severity, Tone, View, units},
    export::snapshot::Snapshot,
    logs::Run,
    model::shared::{Omissions, SharedRun},
    views::Scope,
};

pub const REDACTED: &str = "Users, hosts, addresses, environment values and tokens were replaced.";

pub fn snapshot_page(_: Scope, data: &str) -> Answer<Page> {
    Ok(Snapshot::open(data)?)
}

fn compares_runs(route: &Route) -> bool {
    route.view == View::Compare || route.view == View::Report && !route.text(Route::BEFORE).is_empty()
}

/// The one that the view is mostly about comes first.
pub fn runs_shown(scope: Scope) -> Vec<usize> {
    let logs = scope.logs;
    let route = scope.route;
    if let Some([before, after]) = compare::chosen_runs(logs, route).filter(|_| compares_runs(route)) {
        return [after, before].into_iter().dedup().collect();
    }
    let of_side = |key: &str| {
        let process: usize = route.text(key).split_once('-')?.0.parse().ok()?;
        logs.run_of(logs.traces.get(process)?.input)
    };
    [scope.run_index()].into_iter().chain(["b", "a"].into_iter().filter_map(of_side)).unique().collect()
}

/// Returns the route with what it left to defaults, which would be others among fewer runs.
pub fn spelled_out(scope: Scope) -> Route {
    let route = scope.route.clone();
    match compare::chosen_runs(scope.logs, &route).filter(|_| compares_runs(&route)) {
        Some([before, after]) => route.with(Route::BEFORE, before + 1).with(Route::AFTER, after + 1),
        None => route,
    }
}

/// Says what the sender left out, and takes back any good news that would rest on it.
pub fn qualify(page: &mut Page, scope: Scope) {
    if scope.logs.runs.iter().all(|run| run.shared.is_none()) {
        return;
    }
    let runs = runs_shown(scope);
    if !runs.iter().all(|&run| outcome::supports_good_news(&scope.logs.runs[run])) {
        page.blocks.retain(|block| !matches!(block, Block::Note(Tone::Good, _)));
    }
    let notices = runs.iter().filter_map(|&run| notice(&scope.logs.runs[run], scope.findings_of(run).len()));
    let is_wanted = |(tone, _): &(Tone, String)| *tone == Tone::Warning || scope.route.view == View::Overview;
    let notices = notices.filter(is_wanted).unique_by(|(_, text)| text.clone());
    page.blocks.splice(..0, notices.map(|(tone, text)| Block::Note(tone, text)));
}

fn notice(run: &Run, findings_shown: usize) -> Option<(Tone, String)> {
    let shared = run.shared.as_deref()?;
    let omissions = &shared.omissions;
    let sentences = [
        extent(omissions),
        omissions.is_partial().then(|| "What is not here is unknown, not fine.".into()),
        missing_findings(shared, findings_shown),
        left_out(omissions),
        omissions.is_redacted.then(|| REDACTED.into()),
    ];
    let text = sentences.into_iter().flatten().join(" ");
    let is_grave = omissions.is_partial() || omissions.lacks_graphs || omissions.lacks_source;
    (!text.is_empty()).then_some((if is_grave { Tone::Warning } else { Tone::Muted }, text))
}

fn extent(omissions: &Omissions) -> Option<String> {
    let chosen = [("compiles", &omissions.only_compiles), ("ranks", &omissions.only_ranks)];
    let chosen = chosen.into_iter().filter_map(|(what, which)| Some(format!("{what} `{}`", which.as_ref()?)));
    let sentences = [
        Some(chosen.format(" of ").to_string())
            .filter(|chosen| !chosen.is_empty())
            .map(|chosen| format!("Only {chosen} were shared.")),
        omissions.is_unrecorded.then(|| "This file does not record whether its sender left anything out.".into()),
        (omissions.unread_files > 0)
            .then(|| format!("The sender could not read {}.", units::plural(omissions.unread_files, "file"))),
    ];
    Some(sentences.into_iter().flatten().join(" ")).filter(|text| !text.is_empty())
}

fn missing_findings(shared: &SharedRun, shown: usize) -> Option<String> {
    let whole = shared.findings.as_ref().filter(|whole| whole.len() > shown)?;
    let counts =
        Severity::ALL.map(|severity| (whole.iter().filter(|mark| mark.severity == severity).count(), severity));
    let counts = counts.into_iter().filter(|(count, _)| *count > 0);
    let counts = counts.map(|(count, severity)| units::plural(count, severity.id())).join(", ");
    Some(format!("The whole logs had {counts}; this part shows {shown} of them."))
}

fn left_out(omissions: &Omissions) -> Option<String> {
    let parts = [
        omissions.lacks_source.then(|| "source text".into()),
        omissions.lacks_graphs.then(|| "graphs and code".into()),
        (omissions.unknown_parts > 0)
            .then(|| format!("{} of no known kind", units::plural(omissions.unknown_parts, "part"))),
    ];
    let parts = parts.into_iter().flatten().join("; ");
    (!parts.is_empty()).then(|| format!("Left out: {parts}."))
}
