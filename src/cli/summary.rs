//! `tlview summary`.

use std::env;

use clap::{Args, ValueEnum};
use itertools::Itertools;

use super::{
    CommandResult, Inputs,
    console::{self, tell},
    files,
    gate::GateArgs,
};
use crate::{
    api::{Block, Export, Finding, Page, Route, Tone, Window, units},
    engine::Engine,
    export::{baseline::Baseline, ci},
    findings::cards,
    logs::{Logs, Run},
};

#[derive(Args)]
pub struct SummaryArgs {
    #[command(flatten)]
    inputs: Inputs,
    #[command(flatten)]
    gate: GateArgs,
    /// Print for a CI system instead
    #[arg(long, conflicts_with = "json")]
    format: Option<Format>,
    /// Which run to show where the logs hold several; 1 is the newest
    #[arg(long, value_name = "N", default_value_t = 1)]
    run: usize,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    /// Annotations of GitHub Actions, on the lines of source
    Github,
    /// A job summary, as for $GITHUB_STEP_SUMMARY
    Markdown,
}

pub fn run(args: &SummaryArgs) -> CommandResult {
    let gate = args.gate.read()?;
    let mut engine = files::open(&args.inputs.paths)?;
    let route = overview_of_run(&engine, args.run)?;
    let baseline = gate.baseline.as_ref();
    let text = match args.format {
        Some(Format::Github) => {
            let checkout = env::var_os("GITHUB_WORKSPACE").map(Into::into).or_else(|| env::current_dir().ok());
            ci::annotations(&new_in(engine.findings_of(args.run - 1), baseline), &checkout.unwrap_or_default())
        }
        Some(Format::Markdown) => ci::job_summary(&overview(&mut engine, &route, baseline)?),
        None if args.inputs.json => engine.extract(&route, &Export::Summary)?,
        None => console::page(&overview(&mut engine, &route, baseline)?),
    };
    // What was read is worth seeing, even if the gate cannot judge it.
    console::print(&text)?;
    let runs = &engine.logs().runs;
    let shown = &runs[args.run - 1];
    // The logs cannot say that these are not all one job.
    let may_be_shown = |run: &Run| std::ptr::eq(run, shown) || run.is_in_doubt && shown.is_in_doubt;
    Ok((String::new(), gate.judge(&engine, runs.iter().positions(may_be_shown))?))
}

fn new_in<'a>(findings: &'a [Finding], baseline: Option<&Baseline>) -> Vec<&'a Finding> {
    baseline.map_or_else(|| findings.iter().collect(), |own| own.new_among(findings))
}

fn overview(engine: &mut Engine, route: &Route, baseline: Option<&Baseline>) -> Result<Page, String> {
    let mut page = console::shortened(engine.whole_page(route)?, usize::MAX);
    if baseline.is_some() {
        let findings = engine.scope(route).findings;
        show_only(&mut page, &new_in(findings, baseline), findings.len());
    }
    Ok(page)
}

fn show_only(page: &mut Page, new: &[&Finding], all: usize) {
    let Some(at) = page.blocks.iter().position(|block| matches!(block, Block::Findings(..))) else { return };
    let known = format!("{} new. The baseline has the other {}.", units::plural(new.len(), "finding"), all - new.len());
    let cards = Block::Findings(cards::fold(new.iter().copied()), Window::default());
    page.blocks.splice(at..=at, [Block::Note(Tone::Plain, known), cards]);
}

pub fn overview_of_run(engine: &Engine, number: usize) -> Result<Route, String> {
    let logs = engine.logs();
    let route = numbered_run(logs, number).map_err(|held| format!("--run {number}: {held}"))?;
    if logs.runs.len() > 1 {
        tell(&format!("showing run {number} of {}, counted from the newest; --run N shows another", logs.runs.len()));
    }
    Ok(route)
}

pub fn numbered_run(logs: &Logs, number: usize) -> Result<Route, String> {
    match (1..=logs.runs.len()).contains(&number) {
        true => Ok(logs.overview_of(number - 1)),
        false => Err(format!("the logs hold {}", units::plural(logs.runs.len(), "run"))),
    }
}
