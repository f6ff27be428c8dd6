//! Builds the page for a route. Views decide what is said, and know nothing of how it is drawn.

mod artifact;
mod breaks;
mod caches;
mod cells;
mod compile;
mod compiles;
mod diff;
mod estimates;
mod export;
mod failures;
mod guards;
mod health;
mod jump;
mod metrics;
mod nccl;
mod outline;
mod overview;
mod ranks;
mod recompiles;
mod records;
mod symbols;
mod time;
mod vllm;

pub use compiles::glimpse;
pub use jump::places;
pub use nccl::tables::options as report_options;
pub use outline::{outline, versions};
pub use overview::page as overview;

use crate::{
    api::{Answer, Block, Finding, Page, Route, Tone, Trouble, View},
    export::snapshot::Snapshot,
    logs::{Logs, Process, Run},
    model::{Compile, nccl::Job},
};

/// A route's key for a page that becomes a file, with no script to open a closed tree.
pub const STILL: &str = "still";

/// What a route refers to.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub logs: &'a Logs,
    pub run: &'a Run,
    pub process: Option<Process<'a>>,
    pub findings: &'a [Finding],
    pub route: &'a Route,
}

impl<'a> Scope<'a> {
    /// Leads to another view of the same process.
    fn route_to(&self, view: View) -> Route {
        match self.process {
            Some(process) => process.route(view),
            None => view.into(),
        }
    }

    pub fn process(&self) -> Answer<Process<'a>> {
        let missing =
            "These logs hold no PyTorch trace. Run the program with `TORCH_TRACE=/some/folder` to record one.";
        self.process.ok_or_else(|| Trouble::Other(missing.into()))
    }

    fn compile(&self, key: &str) -> Answer<(Process<'a>, &'a Compile)> {
        let process = self.process()?;
        let compile = process
            .trace
            .compile_by_key(key)
            .ok_or_else(|| format!("There is no compile `{key}` in {}.", process.title()))?;
        Ok((process, compile))
    }

    pub fn job(&self) -> Answer<&'a Job> {
        let missing = "These logs hold no NCCL or RCCL lines. Run the job with `NCCL_DEBUG=INFO` to record them.";
        self.logs.job.as_ref().ok_or_else(|| Trouble::Other(missing.into()))
    }
}

/// A route that leads nowhere gets a page that says why. Only a file that can no longer be read is an error.
pub fn page(scope: Scope) -> Answer<Page> {
    match build(scope) {
        Err(Trouble::Other(why)) => {
            let mut page = Page::new("Nothing to show");
            page.note(Tone::Muted, why);
            Ok(page)
        }
        answer => answer,
    }
}

fn build(scope: Scope) -> Answer<Page> {
    match &scope.route.view {
        View::Overview => Ok(overview::page(scope)),
        View::Compiles => compiles::table_page(scope),
        View::Stacks => compiles::trie_page(scope),
        View::Compile(key) => compile::page(scope, key),
        View::Metrics(key) => metrics::page(scope, key),
        View::Symbols(key) => symbols::page(scope, key),
        View::Guards(key) => guards::page(scope, key),
        View::Artifact(line) => artifact::page(scope, *line),
        View::Failures => failures::page(scope),
        View::Breaks => breaks::page(scope),
        View::Recompiles => recompiles::page(scope),
        View::Caches => caches::page(scope),
        View::Time => time::page(scope),
        View::Ranks => ranks::page(scope),
        View::Export => export::page(scope),
        View::Expression(line) => export::expression_page(scope, *line),
        View::Vllm => vllm::page(scope),
        View::Diff => diff::page(scope),
        View::Search => Ok(Page { blocks: vec![Block::Search], ..Page::new("Search") }),
        View::Records => records::page(scope),
        View::Communicators => nccl::communicators::page(scope),
        View::Hangs => nccl::hangs::page(scope),
        View::Warnings => nccl::warnings::page(scope),
        View::Differences => nccl::differences::page(scope),
        View::Topology => nccl::topology::page(scope),
        View::Traffic => nccl::traffic::page(scope),
        View::Tables => nccl::tables::page(scope),
        View::Health => Ok(health::page(scope)),
        View::Raw(input) => health::raw_page(scope, *input),
        View::Snapshot(data) => Ok(Snapshot::open(data)?),
        View::Unknown(why) => Err(why.clone().into()),
    }
}
