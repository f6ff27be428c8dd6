//! `tlview diff`.

use std::path::PathBuf;

use clap::Args;
use itertools::Itertools;

use super::{CommandResult, console, files, gate};
use crate::{
    analysis::{logs::compare::common_ranks, runtime::changes::Changes},
    api::{Answer, Export, Route, View},
    engine::Engine,
    export::comparison,
    findings::logs::verdict::Trend,
    logs::Logs,
    views::logs::compare,
};

const GATE: &str = "--fail-on-regression";

#[derive(Args)]
pub struct DiffArgs {
    /// The earlier run: a log, an archive or a folder
    #[arg(value_name = "A")]
    before: PathBuf,
    /// The later run
    #[arg(value_name = "B")]
    after: PathBuf,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
    /// Print a redacted Markdown report instead
    #[arg(long, conflicts_with = "json")]
    report: bool,
    /// Whose functions to compare; otherwise the lowest rank that both runs have
    #[arg(long, value_name = "N")]
    rank: Option<u32>,
    /// Exit with 1 if the later run is worse, if only in part; with 2 if the logs allow no verdict
    #[arg(long)]
    fail_on_regression: bool,
}

pub fn diff(args: DiffArgs) -> CommandResult {
    let mut engine = files::open_two(&args.before, &args.after)?;
    let route = route(engine.logs(), [1, 1], args.rank)?;
    let verdict = compare::verdict(engine.scope(&route))?;
    let text = match (args.json, args.report) {
        (true, _) => json(&engine, &route, args.rank),
        (_, true) => {
            let mut report = route.clone();
            report.view = View::Report;
            console::copying(|| engine.extract(&report, &Export::Report))
        }
        _ => engine.whole_page(&route).and_then(|page| Ok(console::answer(page)?)),
    };
    if !args.fail_on_regression {
        return Ok((text?, false));
    }
    // What was read is worth seeing, even if the gate cannot judge it.
    console::print(&text?)?;
    gate::require_all_read(GATE, engine.logs())?;
    let message = format!("{GATE}: {}", verdict.sentence());
    if verdict.trend == Trend::Unknown {
        return Err(message);
    }
    if verdict.is_regression() {
        console::tell(&message);
    }
    Ok((String::new(), verdict.is_regression()))
}

/// `numbers` count the runs of each of the two sets from 1.
pub fn route(logs: &Logs, numbers: [usize; 2], rank: Option<u32>) -> Result<Route, String> {
    let index = |set: usize| {
        let mut own = logs.runs.iter().positions(|run| run.group.set == set);
        own.nth(numbers[set].wrapping_sub(1)).ok_or_else(|| format!("there is no run {}", numbers[set]))
    };
    let (before, after) = (index(0)?, index(1)?);
    let known = common_ranks(logs, [&logs.runs[before], &logs.runs[after]]);
    if let Some(rank) = rank.filter(|rank| !known.contains(rank)) {
        return Err(format!("--rank {rank}: the two runs do not both have that rank"));
    }
    let route = Route::from(View::Compare).with(Route::BEFORE, before + 1).with(Route::AFTER, after + 1);
    Ok(route.with("rank", rank.map(|rank| rank.to_string()).unwrap_or_default()))
}

pub fn json(engine: &Engine, route: &Route, rank: Option<u32>) -> Answer<String> {
    let (changes, findings) = compare::of_route(engine.scope(route))?;
    let run_time = Changes::of(engine.logs(), changes.runs, rank)?;
    Ok(comparison::json(&changes, &findings, &compare::verdict(engine.scope(route))?, run_time.as_ref()))
}
