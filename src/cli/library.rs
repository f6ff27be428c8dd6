//! What the commands do, for a program that has tlview inside it: the Python package. Nothing here prints, or
//! handles a signal. Results are the commands' own JSON.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use itertools::Itertools;
use serde_json::{Map, Value, json};

use super::{
    SiteFiles, compare, console, digest, gate, output::OutputFile, report, summary::numbered_run, viewer::Site,
};
use crate::{
    api::{AnswerError, Block, Cell, Export, Finding, PrepareFile, Privacy, Route, Selection, Style, Table, patiently},
    disk::{Loader, OpenError},
    engine::Engine,
    export::{self, summary, terminal},
    logs::{Logs, NoLog},
};

#[derive(Debug, thiserror::Error)]
pub enum LibraryError {
    #[error("{}: {source}", path.display())]
    Io { path: PathBuf, source: std::io::Error },
    #[error("{0}")]
    NoLog(String),
    #[error("{0}")]
    Refused(String),
}

impl From<OpenError> for LibraryError {
    fn from(OpenError { path, source }: OpenError) -> Self {
        Self::Io { path, source }
    }
}

impl From<NoLog> for LibraryError {
    fn from(error: NoLog) -> Self {
        Self::NoLog(error.to_string())
    }
}

impl From<AnswerError> for LibraryError {
    fn from(error: AnswerError) -> Self {
        Self::Refused(error.to_string())
    }
}

impl From<String> for LibraryError {
    fn from(message: String) -> Self {
        Self::Refused(message)
    }
}

type Outcome<T> = Result<T, LibraryError>;

/// One run of some logs.
pub struct OpenRun {
    engine: Engine,
    paths: Vec<PathBuf>,
    /// Counts from 0.
    run: usize,
}

impl OpenRun {
    /// `number` is 1 for the newest run.
    pub fn open(paths: Vec<PathBuf>, number: usize) -> Outcome<Self> {
        let engine = Engine::new(read(&[&paths])?);
        numbered_run(engine.logs(), number).map_err(|held| format!("there is no run {number}: {held}"))?;
        Ok(Self { engine, paths, run: number - 1 })
    }

    fn overview(&self) -> Route {
        self.engine.logs().overview_of(self.run)
    }

    pub fn summary(&mut self) -> Outcome<String> {
        Ok(self.engine.extract(&self.overview(), &Export::Summary)?)
    }

    pub fn profile(&self) -> Outcome<String> {
        Ok(export::profile::json(self.engine.logs())?)
    }

    pub fn memory(&self) -> Outcome<String> {
        Ok(export::memory::json(self.engine.logs())?)
    }

    /// A sentence for each part of the logs that could not be read.
    pub fn unread(&self) -> Vec<String> {
        self.engine.logs().unread()
    }

    /// The places, among the summary's findings, of those that are not in the `baseline`.
    pub fn new_findings(&self, baseline: &Path) -> Outcome<Vec<usize>> {
        let findings = self.engine.findings_of(self.run);
        let new = gate::read_baseline(baseline)?.new_among(findings);
        Ok(findings.iter().positions(|finding| new.iter().any(|own| std::ptr::eq(*own, finding))).collect())
    }

    /// The overview as `tlview summary` prints it.
    pub fn text(&mut self) -> Outcome<String> {
        Ok(terminal::page(&console::shortened(self.engine.whole_page(&self.overview())?, usize::MAX)))
    }

    /// The overview's `figures`, `notes` and `cards`, as JSON.
    pub fn first_screen(&mut self) -> Outcome<String> {
        let (mut figures, mut notes, mut cards) = (Vec::new(), Vec::new(), Vec::new());
        let card = |card: &Finding| json!({ "finding": summary::finding(card), "also": card.also });
        for block in &self.engine.whole_page(&self.overview())?.blocks {
            match block {
                Block::Stats(stats) => figures.extend(stats.iter().map(|(own, label)| format!("{} {label}", own.text))),
                Block::Note(_, text) => notes.push(text),
                Block::Findings(own, _) => cards.extend(own.iter().map(card)),
                _ => {}
            }
        }
        Ok(json!({ "figures": figures, "notes": notes, "cards": cards }).to_string())
    }

    /// The names of the views that the viewer offers for this run.
    pub fn views(&mut self) -> Outcome<Vec<String>> {
        let tabs = self.engine.show(&self.overview())?.outline.navigation;
        let routes = tabs.iter().filter_map(|tab| tab.link.target.route());
        Ok(routes.map(|route| route.view.to_string()).filter(|name| !name.is_empty()).collect())
    }

    /// Each table of a view by its name, as JSON. `view` is what follows `#/` in the viewer's address.
    pub fn tables(&mut self, view: &str, rank: Option<u32>) -> Outcome<String> {
        let logs = self.engine.logs();
        let run = &logs.runs[self.run];
        let mut route = Route::parse(&format!("#/{}", view.trim_start_matches(['#', '/'])));
        if let Some(rank) = rank {
            let process = logs.processes(run).find(|process| process.trace.rank == Some(rank));
            route = route.with(Route::PROCESS, process.ok_or(format!("there is no trace of rank {rank}"))?.index);
        } else if route.text(Route::PROCESS).is_empty() {
            route = logs.in_run(run, route);
        }
        let page = self.engine.whole_page(&route)?;
        if page.is_refusal() {
            return Err(terminal::page(page).lines().skip(2).join(" ").into());
        }
        let tables = page.blocks.iter().filter_map(|block| match block {
            Block::Table(table) => Some((table.name.clone(), records(table))),
            _ => None,
        });
        Ok(Value::Object(tables.collect()).to_string())
    }

    /// `finding` counts from 1, and `compile` is an id such as `0/1`.
    pub fn report(&mut self, finding: usize, compile: Option<&str>, privacy: Privacy) -> Outcome<String> {
        let route = report::route(self.overview(), finding, compile, privacy);
        Ok(patiently(|| self.engine.extract(&route, &Export::Report), drop)?)
    }

    /// One HTML file that holds the viewer and the run.
    pub fn viewer(&mut self, site: SiteFiles, privacy: Privacy) -> Outcome<Vec<u8>> {
        let site = Site::of(site)?;
        let question =
            PrepareFile { route: self.overview(), more_runs: Vec::new(), selection: Selection::default(), privacy };
        patiently(|| self.engine.prepare_file(&question), drop)?;
        Ok(site.pack(&self.engine)?)
    }

    pub fn share(&mut self, site: SiteFiles, privacy: Privacy, path: &Path, overwrite: bool) -> Outcome<()> {
        let output = OutputFile::shared(path, &self.paths, overwrite).map_err(String::from)?;
        Ok(output.put(&self.viewer(site, privacy)?).map_err(String::from)?)
    }
}

/// What `tlview diff` prints: as JSON, and as text. Each side is its paths, and the number of its run among them.
pub fn diff(sides: [(&[PathBuf], usize); 2]) -> Outcome<[String; 2]> {
    let mut engine = Engine::new(read(&sides.map(|(paths, _)| paths))?);
    let route = compare::route(engine.logs(), sides.map(|(_, number)| number), None)?;
    Ok([compare::json(&engine, &route, None)?, terminal::page(engine.whole_page(&route)?)])
}

/// One digest of the logs at `paths` and of other `digests`. Of the `expected` nodes, it names those that it lacks.
pub fn digest_of(paths: &[PathBuf], digests: &[&[u8]], host: Option<String>, expected: &[String]) -> Outcome<Vec<u8>> {
    let (mut loader, host) = (Loader::new(Arc::new(())), host.unwrap_or_else(digest::own_host));
    loader.read(paths)?;
    for mut held in digests.iter().copied() {
        loader.read_stream("a digest", &mut held);
    }
    digest::expect(&mut loader.logs, expected.iter().map(String::as_str), &host);
    loader.logs.conclude()?;
    Ok(digest::stored(Engine::new(loader.logs), &host)?.bytes)
}

/// It replaces none of the `inputs`, and no file but a digest. Without a `digest`, it only checks that it could.
pub fn save_digest(digest: Option<&[u8]>, path: &Path, inputs: &[PathBuf], overwrite: bool) -> Outcome<()> {
    let output = OutputFile::digest(path, inputs, overwrite).map_err(String::from)?;
    Ok(digest.map_or(Ok(()), |digest| output.put(digest)).map_err(String::from)?)
}

/// Each set of paths must hold a log.
fn read(sets: &[&[PathBuf]]) -> Outcome<Logs> {
    let mut loader = Loader::new(Arc::new(()));
    for (set, paths) in sets.iter().enumerate() {
        loader.logs.enter_set(set);
        loader.read(paths)?;
        loader.logs.require_a_log(|input| input.group.set == set)?;
    }
    loader.logs.conclude()?;
    Ok(loader.logs)
}

/// Numbers are in their base unit, as in CSV: seconds and bytes.
fn records(table: &Table) -> Value {
    let value = |cell: &Cell| match cell.value.filter(|_| cell.style == Style::Number) {
        Some(number) if number.fract() == 0.0 => json!(number as i64),
        Some(number) => json!(number),
        None if cell.text.is_empty() => Value::Null,
        None => json!(cell.text),
    };
    let record = |cells: &[Cell]| Map::from_iter(table.columns.iter().cloned().zip(cells.iter().map(value)));
    table.rows.iter().map(|row| record(&row.cells)).collect()
}
