//! `tlview memory`.

use clap::Args;

use super::{CommandResult, Inputs, console, files};
use crate::{
    analysis::memory::Training,
    api::{Route, View},
    export,
};

#[derive(Args)]
pub struct MemoryArgs {
    #[command(flatten)]
    inputs: Inputs,
    /// How many rows of each table to print
    #[arg(long, value_name = "N", default_value_t = 10, conflicts_with = "json")]
    rows: usize,
}

pub fn run(args: &MemoryArgs) -> CommandResult {
    let mut engine = files::open(&args.inputs.paths)?;
    if args.inputs.json {
        return Ok((export::memory::json(engine.logs())?, false));
    }
    let logs = engine.logs();
    let largest = logs.runs.iter().find_map(|run| Training::largest(logs.processes(run).next()?).into_iter().next());
    let of_trace = largest.map(|training| training.route());
    let snapshots = logs.runs.iter().flat_map(|run| logs.memory_snapshots(run));
    let routes: Vec<Route> =
        snapshots.map(|snapshot| View::Allocations(snapshot.input).into()).chain(of_trace).collect();
    if routes.is_empty() {
        let names = files::names(&args.inputs.paths);
        return Err(format!("{names}: there is no training compile and no memory snapshot"));
    }
    let trainings = logs.runs.iter().flat_map(|run| logs.processes(run)).flat_map(Training::of_process).count();
    if trainings > 1 {
        console::tell(&format!("showing the largest of {trainings} training graphs; --json and the viewer have all"));
    }
    let mut pages = Vec::new();
    for route in &routes {
        pages.push(console::answer(&console::shortened(engine.whole_page(route)?, args.rows))?);
    }
    Ok((pages.join("\n"), false))
}
