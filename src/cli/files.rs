//! Reads the paths on the command line into an engine, and says what was wrong with them.

use std::{
    io::ErrorKind,
    path::{Path, PathBuf},
    sync::Arc,
};

use indicatif::ProgressBar;
use itertools::Itertools;

use super::{console, tell};
use crate::{
    disk::{Loader, OpenError, Progress},
    engine::Engine,
    logs::{Logs, NoLog},
    model::{Input, ProblemKind},
};

const NO_TRACE_FOLDER: &str = "If `TORCH_TRACE` named it, nothing was compiled: PyTorch makes the folder for its first \
    record. Only a call of what `torch.compile(model)` returns is compiled, and none of its methods. Compile the \
    method that you call, as in `model.encode = torch.compile(model.encode)`, and for `generate()`, `model.forward`. \
    The method `.compile()` does nothing on PyTorch's own layers, such as `nn.Sequential`.";

impl From<OpenError> for String {
    fn from(error: OpenError) -> Self {
        let name = error.path.file_name().unwrap_or_default().to_string_lossy();
        let may_be_for_traces = name.to_lowercase().contains("trace") && error.path.extension().is_none();
        match may_be_for_traces && error.source.kind() == ErrorKind::NotFound {
            true => format!("{error}.\n{NO_TRACE_FOLDER}"),
            false => error.to_string(),
        }
    }
}

impl From<NoLog> for String {
    fn from(error: NoLog) -> Self {
        error.to_string()
    }
}

impl Progress for ProgressBar {
    fn expect(&self, bytes: u64) {
        self.inc_length(bytes);
    }

    fn advance(&self, bytes: u64) {
        self.inc(bytes);
    }
}

/// Shows how far `read` is.
pub fn loading<T>(read: impl FnOnce(&mut Loader) -> T) -> (Logs, T) {
    let bar = console::progress("tlview: reading {percent:>3}% of {binary_total_bytes}");
    bar.set_length(0);
    let mut loader = Loader::new(Arc::new(bar.clone()));
    let result = read(&mut loader);
    bar.finish_and_clear();
    (loader.logs, result)
}

pub fn read(paths: &[PathBuf]) -> Result<Logs, OpenError> {
    let (logs, read) = loading(|loader| loader.read(paths));
    read.map(|_| logs)
}

pub fn open(paths: &[PathBuf]) -> Result<Engine, String> {
    Ok(conclude(read(paths)?)?)
}

/// Each path is a set of its own, and must hold a log.
pub fn open_two(first: &Path, second: &Path) -> Result<Engine, String> {
    let (logs, read) = loading(|loader| {
        loader.read(&[first.into()])?;
        loader.logs.enter_set(1);
        loader.read(&[second.into()])
    });
    read?;
    (0..2).try_for_each(|set| logs.require_a_log(|input| input.group.set == set))?;
    Ok(conclude(logs)?)
}

pub fn conclude(mut logs: Logs) -> Result<Engine, NoLog> {
    logs.conclude()?;
    report_problems(&logs);
    Ok(Engine::new(logs))
}

/// For a message about all of them.
pub fn names(paths: &[PathBuf]) -> String {
    paths.iter().map(|path| path.display()).join(", ")
}

pub fn why_no_log(input: &Input) -> Option<String> {
    match input.problems.groups().next() {
        Some(_) if input.completes_a_digest() => None,
        Some((_, gravest)) => Some(gravest.listed.first()?.describe(&input.name)),
        None => Some(format!("{}: it is source", input.name)),
    }
}

pub fn report_problems(logs: &Logs) {
    const MOST: usize = 20;
    let groups =
        logs.inputs.iter().flat_map(|input| input.problems.groups().map(move |(kind, group)| (input, kind, group)));
    // Torn lines are normal, and the overview already counts the skipped files.
    let mut notable = groups.filter(|(_, kind, _)| !matches!(kind, ProblemKind::TornLine | ProblemKind::Skipped));
    for (input, _, group) in notable.by_ref().take(MOST) {
        let more = if group.count > 1 { format!(" (and {} more)", group.count - 1) } else { String::new() };
        tell(&format!("{}{more}", group.listed[0].describe(&input.name)));
    }
    match notable.count() {
        0 => {}
        more => tell(&format!("{more} more kinds of problem; `summary --json` lists them all")),
    }
}
