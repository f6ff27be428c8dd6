//! Two runs: what changed, most important first.

use itertools::Itertools;

use crate::{
    analysis::{
        compile::timing::{PHASES, PhaseTimes},
        logs::compare::{
            self, Comparison,
            functions::{Change, Function},
        },
        runtime::changes::Changes,
    },
    api::{Answer, Block, Cell, Control, Finding, Link, Page, Route, Table, Tone, View, Window, units},
    findings::logs::{
        changes::only_in,
        verdict::{Trend, Verdict},
    },
    logs::{Logs, diff_route, pair_route},
    model::Compile,
    views::{Offer, Scope, cells, job::overview::stat, memory, outline::run_title, runtime},
};

/// Unless the route chooses, the run that was opened for this is compared with the first, and the older is before.
pub fn chosen_runs(logs: &Logs, route: &Route) -> Option<[usize; 2]> {
    let other = logs
        .runs
        .iter()
        .position(|run| Some(run.group.set) == logs.runs.last().map(|last| last.group.set) && run.group.set > 0)
        .unwrap_or(1);
    let start = |run: usize| {
        let run = logs.runs.get(run)?;
        let traced =
            logs.processes(run).filter_map(|process| process.trace.timeline.extent).map(|(first, _)| first as i64);
        traced.chain(logs.profiles_of(run).map(|profile| profile.clock().start / 1000)).min()
    };
    let is_older =
        logs.runs.get(other)?.group.set == 0 || start(other).zip(start(0)).is_some_and(|(other, first)| other < first);
    let named = [Route::BEFORE, Route::AFTER].map(|key| {
        route.get::<usize>(key).and_then(|number| number.checked_sub(1)).filter(|run| *run < logs.runs.len())
    });
    let usual = if is_older != route.is_on(Route::SWAP) { [other, 0] } else { [0, other] };
    Some(named[0].zip(named[1]).map_or(usual, Into::into))
}

/// Runs are numbered by how they were opened, so a link for someone else names them only where it must.
pub fn for_a_link(logs: &Logs, route: &Route) -> Route {
    let unnumbered =
        [Route::BEFORE, Route::AFTER, Route::SWAP].iter().fold(route.clone(), |own, key| own.with(key, ""));
    let ways = [unnumbered.clone(), unnumbered.with(Route::SWAP, 1)];
    ways.into_iter().find(|way| chosen_runs(logs, way) == chosen_runs(logs, route)).unwrap_or_else(|| route.clone())
}

/// The comparison that the route describes, with the findings that are gone and those that are new.
pub fn of_route<'a>(scope: Scope<'a>) -> Answer<(Comparison<'a>, [Vec<&'a Finding>; 2])> {
    let runs = chosen_runs(scope.logs, scope.route).ok_or_else(|| "Only one run is open.".to_owned())?;
    let [before, after] = runs.map(|run| scope.findings_of(run));
    let comparison = Comparison::of(scope.logs, runs.map(|run| &scope.logs.runs[run]), scope.route.get("rank"))?;
    // A finding that a part of a run lacks may be in the rest of it.
    let missing_from =
        |side: usize, own, other| if comparison.runs[side].is_partial() { vec![] } else { only_in(own, other) };
    let findings = [missing_from(1, before, after), missing_from(0, after, before)];
    Ok((comparison, findings))
}

pub fn verdict(scope: Scope) -> Answer<Verdict> {
    let runs = chosen_runs(scope.logs, scope.route).ok_or_else(|| "Only one run is open.".to_owned())?;
    Ok(Verdict::of(scope.logs, runs.map(|run| &scope.logs.runs[run]), runs.map(|run| scope.findings_of(run))))
}

pub fn offer(scope: Scope) -> Offer {
    Offer::when(scope.logs.runs.len() > 1)
}

pub fn page(scope: Scope) -> Answer<Page> {
    let mut page = Page::new("Comparison");
    let Some(runs) = chosen_runs(scope.logs, scope.route) else {
        page.note(
            Tone::Muted,
            "Only one run is open. If you chose files to compare with, Log health says why they were skipped.",
        );
        page.add(Block::Controls(vec![Control::OpenRun]));
        return Ok(page);
    };
    let (comparison, [gone, new]) = of_route(scope)?;
    add_heading(&mut page, scope, runs, &comparison);
    let verdict = verdict(scope)?;
    page.note(tone_of(verdict.trend), verdict.sentence());
    if verdict.trend != Trend::Unknown {
        page.add(counts(&verdict));
    }
    let changes = || comparison.functions.iter().map(|function| function.change);
    let is_whole = !comparison.runs.iter().any(|run| run.is_partial());
    let unknown = changes().filter(|change| *change == Change::Unknown).count();
    let changed = changes().filter(|change| change.is_difference()).count();
    let figures = [
        (new.len(), "new finding", is_whole),
        (gone.len(), "vanished finding", is_whole),
        (changed, "differing function", unknown == 0),
        (unknown, "uncompared function", false),
        (comparison.settings.changed.len(), "differing setting", is_whole && comparison.settings.not_held.is_empty()),
    ];
    // Of what was left out, a count of none would be a claim.
    let figures = figures.into_iter().filter(|(count, _, is_known)| *count > 0 || *is_known);
    page.add(Block::Stats(figures.map(|(count, noun, _)| stat(count, noun)).collect()));
    if !new.is_empty() {
        page.section("New findings", Block::Findings(new.into_iter().cloned().collect(), Window::default()));
    }
    if !gone.is_empty() {
        page.section("Findings that are gone", gone_findings(&gone));
    }
    if let Some(changes) = Changes::of(scope.logs, comparison.runs, scope.route.get("rank"))? {
        runtime::changes::add(&mut page, &changes);
    }
    memory::changes::add(&mut page, &comparison)?;
    if !comparison.misses.is_empty() {
        page.section("Why the cache missed", misses(&comparison));
        add_first_differences(&mut page, &comparison);
    }
    if !comparison.functions.is_empty() {
        page.section("Functions", functions(&comparison));
        page.section("Compile time", phases(&comparison));
        if verdict.has_compiled_less() {
            page.note(Tone::Warning, "The later run compiled less, so a shorter compile time is no saving.");
        }
    }
    let settings = comparison.settings.changed.iter().map(|setting| {
        let [before, after] = setting
            .values
            .each_ref()
            .map(|value| value.as_ref().map_or_else(|| Cell::text("not logged").toned(Tone::Muted), Cell::code));
        [Cell::text(setting.group.to_string()), Cell::code(&setting.name), before, after]
    });
    let table = Table::new("settings", &["Kind", "Name", "Before", "After"], settings);
    page.section("Versions and settings", table.or_say("The runs agree in all that both logs state."));
    if !comparison.settings.not_held.is_empty() {
        let groups = comparison.settings.not_held.iter().join(", ");
        page.note(
            Tone::Warning,
            format!("A digest lacks these settings, so they may differ too: {groups}. Add its log."),
        );
    }
    page.add(Block::Controls(vec![Control::OpenRun]));
    Ok(page)
}

fn add_heading(page: &mut Page, scope: Scope, runs: [usize; 2], comparison: &Comparison) {
    let logs = scope.logs;
    let route = scope.route.content();
    let between =
        |[before, after]: [usize; 2]| route.clone().with(Route::BEFORE, before + 1).with(Route::AFTER, after + 1);
    let titles = runs.map(|run| run_title(logs, &logs.runs[run], run));
    page.add(Block::Facts(
        ["Before", "After"]
            .into_iter()
            .zip(titles)
            .map(|(label, title)| (label.into(), Cell::text(format!("Run {title}"))))
            .collect(),
    ));
    let run_select = |(side, label): (usize, &str)| {
        let with = |index| if side == 0 { [index, runs[1]] } else { [runs[0], index] };
        let options =
            logs.runs.iter().zip(0..).map(|(run, index)| Link::new(run_title(logs, run, index), between(with(index))));
        Control::Select { label: label.into(), options: options.collect(), chosen: runs[side] }
    };
    let mut controls =
        ["Before", "After"].into_iter().enumerate().filter(|_| logs.runs.len() > 2).map(run_select).collect_vec();
    let ranks = compare::common_ranks(logs, comparison.runs);
    let shown = comparison.processes[1].and_then(|process| process.trace.rank);
    controls.extend((ranks.len() > 1).then(|| Control::Select {
        label: "Functions of rank".into(),
        options: ranks.iter().map(|rank| Link::new(rank.to_string(), between(runs).with("rank", rank))).collect(),
        chosen: ranks.iter().position(|rank| Some(*rank) == shown).unwrap_or(0),
    }));
    page.add(Block::Controls(controls));
    let mut report = between(runs);
    report.view = View::Report;
    page.add(Block::Links(vec![
        Link::new("Swap before and after", between([runs[1], runs[0]])),
        Link::new("Write a mismatch report", report),
    ]));
}

fn tone_of(trend: Trend) -> Tone {
    match trend {
        Trend::Better => Tone::Good,
        Trend::Worse => Tone::Error,
        Trend::Mixed => Tone::Warning,
        Trend::Same | Trend::Unknown => Tone::Plain,
    }
}

fn counts(verdict: &Verdict) -> Table {
    let rows = verdict.counts.iter().filter(|count| count.values != [None, None]).map(|count| {
        let [before, after] = count.values.map(|value| Cell::maybe(value, Cell::count));
        let trend = Some(count.trend()).filter(|trend| matches!(trend, Trend::Better | Trend::Worse));
        [Cell::text(count.title), before, after, Cell::maybe(trend, |trend| Cell::text(trend).toned(tone_of(trend)))]
    });
    Table::new("counts", &["Count", "Before", "After", "Change"], rows).without_empty_columns()
}

fn add_first_differences(page: &mut Page, comparison: &Comparison) {
    const MOST_SHOWN: usize = 5;
    let differences = comparison.misses.iter().filter_map(|miss| Some((miss.compile, miss.first_difference.as_ref()?)));
    for (compile, difference) in differences.unique_by(|(compile, _)| compile.key()).take(MOST_SHOWN) {
        let [before, after] = difference.graphs;
        let [old, new] = &difference.texts;
        let place = format!("line {} of {}", difference.line, compile.key());
        page.add(Block::Facts(vec![
            ("The graph first differs on".into(), Cell::text(place).to(diff_route(before, after))),
            ("Before".into(), Cell::code(old)),
            ("After".into(), Cell::code(new)),
        ]));
    }
}

fn gone_findings(gone: &[&Finding]) -> Table {
    let rows = gone.iter().map(|finding| {
        let title = Cell {
            target: finding.evidence.first().map(|link| link.target.clone()),
            ..Cell::text(finding.title.replace('`', ""))
        };
        [
            Cell::text(finding.severity.id()),
            title,
            Cell::maybe(finding.site.as_ref(), |site| Cell::path(format!("{}:{}", site.file, site.line))),
        ]
    });
    Table::new("gone", &["Severity", "Finding", "Source"], rows).without_empty_columns()
}

fn misses(comparison: &Comparison) -> Table {
    let rows = comparison.misses.iter().map(|miss| {
        let [before, after] = miss.lookups;
        let why = Cell::text(miss.explanation());
        let why = if miss.changes.is_empty() { why } else { why.to(pair_route(View::Key, before, after)) };
        let layer = Cell::text(miss.layer.title().to_owned() + if miss.is_backward { ", backward" } else { "" });
        [cells::compile_link(after.0, miss.compile), cells::function(miss.compile), layer, why]
    });
    Table::new("misses", &["Compile", "Function", "Layer", "Why"], rows)
}

fn functions(comparison: &Comparison) -> Table {
    let row = |function: &Function| {
        let [before, after] = [0, 1].map(|side| {
            let compiles = &function.compiles[side];
            let count = comparison.processes[side]
                .zip(compiles.first())
                .map(|(process, first)| Cell::count(compiles.len()).to(process.compile_route(first)));
            let seconds = compiles.iter().copied().filter_map(Compile::seconds).reduce(|sum, seconds| sum + seconds);
            (count.unwrap_or_default(), Cell::maybe(seconds, Cell::seconds))
        });
        let mut change = Cell::text(function.change.to_string()).toned(if function.change.is_difference() {
            Tone::Warning
        } else {
            Tone::Muted
        });
        if let (Some([old, new]), [Some(earlier), Some(later)]) = (function.graphs, comparison.processes) {
            change = change.to(diff_route((earlier, old), (later, new)));
        }
        let place = Cell::maybe(function.latest().function.as_ref(), |frame| {
            Cell::path(format!("{}:{}", frame.file, frame.line))
        });
        [cells::function(function.latest()), place, change, before.0, after.0, before.1, after.1]
    };
    let columns = ["Function", "Source", "Graph", "Compiles before", "Compiles after", "Time before", "Time after"];
    Table::new("functions", &columns, comparison.functions.iter().map(row)).without_empty_columns()
}

fn phases(comparison: &Comparison) -> Table {
    let [before, after] = comparison
        .processes
        .map(|process| process.map(|process| PhaseTimes::of_trace(process.trace)).unwrap_or_default());
    let phases =
        PHASES.into_iter().zip(before.0.into_iter().zip(after.0)).chain([("In all", (before.total(), after.total()))]);
    let rows = phases.filter(|(_, (before, after))| before + after > 0.0).map(|(phase, (before, after))| {
        let change = Cell::number(
            after - before,
            format!("{}{}", if after > before { "+" } else { "" }, units::duration(after - before)),
        );
        [Cell::text(phase), Cell::seconds(before), Cell::seconds(after), change]
    });
    Table::new("phases", &["Phase", "Before", "After", "Change"], rows).or_say("Neither log has times.")
}
