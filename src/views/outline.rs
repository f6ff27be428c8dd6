//! The title and the rest of what is around every page.

use itertools::Itertools;

use super::{Offers, Scope, navigation, switchers};
use crate::{
    api::{Outline, units},
    formats::time_of,
    logs::{Logs, Run},
    model::{
        Origin, Trace, base_name,
        nccl::{Fact, Topic},
    },
};

pub fn outline(scope: Scope, offers: &Offers) -> Outline {
    Outline {
        title: title(scope),
        switchers: switchers::of(scope),
        navigation: navigation::tabs(scope, offers),
        opening_view: scope.logs.opening_view().cloned(),
    }
}

/// Lists each distinct version of PyTorch, NCCL and RCCL.
pub fn versions(scope: Scope) -> Vec<String> {
    let torch = scope
        .logs
        .processes(scope.run)
        .filter_map(|process| Some(format!("PyTorch {}", process.trace.torch_version.as_ref()?)));
    let libraries = scope.run.job.iter().flat_map(|job| &job.entries).filter_map(|entry| match &entry.fact {
        Fact::System { topic: topic @ (Topic::NcclVersion | Topic::RcclVersion), text } if !entry.torn => {
            let version = text.split_once("version")?.1.trim_start_matches([' ', ':']).split(['+', '-', ' ']).next()?;
            Some(format!("{} {version}", topic.title().trim_end_matches(" version")))
        }
        _ => None,
    });
    torch.chain(libraries).unique().collect()
}

fn title(scope: Scope) -> String {
    let files = match scope.logs.inputs.iter().filter(|input| input.is_log()).exactly_one() {
        Ok(only) => base_name(&only.name).into(),
        Err(logs) => match logs.count() {
            0 => units::plural(scope.logs.inputs.len(), "file"),
            logs => units::plural(logs, "log"),
        },
    };
    std::iter::once(files).chain(versions(scope)).join(" · ")
}

/// Its number, its script or first file, its size and its start.
pub fn run_title(logs: &Logs, run: &Run, index: usize) -> String {
    let traces = || logs.processes(run).map(|process| process.trace);
    let is_console = traces().any(|trace| trace.origin == Origin::Console);
    let is_compared = logs.runs.iter().any(|other| other.group != run.group);
    let program = traces().flat_map(Trace::programs).next().filter(|_| !is_console && !is_compared);
    let file = run.inputs.first().map(|&input| base_name(&logs.inputs[input].name));
    let hosts = run.ranks.iter().filter_map(|rank| rank.host.as_ref()).unique().count();
    let noun = if run.ranks.iter().any(|rank| rank.number.is_some()) { "rank" } else { "process" };
    let launched = run.inputs.iter().filter_map(|&input| logs.output_of(input)?.clock);
    let parts = [
        program.or(file).map(|name| units::shortened(name, 40)),
        (!run.ranks.is_empty()).then(|| units::plural(run.ranks.len(), noun)),
        (hosts > 1).then(|| units::plural(hosts, "host")),
        traces().filter_map(|trace| trace.clock).chain(launched).min().map(|(start, _)| time_of(start)),
        is_console.then(|| "console text".into()),
    ];
    format!("{}: {}", index + 1, parts.into_iter().flatten().join(", "))
}
