//! What a route refers to: the logs, one run of them, and perhaps one process.

use crate::{
    api::{Answer, AnswerError, Arrangement, Finding, Route, Row, Table, View},
    findings,
    logs::{Logs, Process, Run},
    model::{Compile, nccl::Job},
};

#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub logs: &'a Logs,
    pub run: &'a Run,
    pub process: Option<Process<'a>>,
    pub findings: &'a [Finding],
    pub all_findings: &'a findings::Kept,
    pub route: &'a Route,
    /// This is the route with its arrangements, if only what it shows is wanted.
    pub on_screen: Option<&'a Route>,
}

impl<'a> Scope<'a> {
    pub fn run_index(&self) -> usize {
        self.logs.runs.iter().position(|run| std::ptr::eq(run, self.run)).unwrap_or(0)
    }

    pub fn findings_of(&self, run: usize) -> &'a [Finding] {
        self.all_findings.of_run(self.logs, run)
    }

    /// Makes a flat table that may be very long. Rows that are not on screen, and that no sort or filter looks at, stay
    /// empty.
    pub(super) fn long_table<T, R: Into<Row>>(
        &self,
        name: &str,
        columns: &[&str],
        items: impl IntoIterator<Item = T>,
        row: impl Fn(T) -> R,
    ) -> Table {
        let items = Vec::from_iter(items);
        let arrangement = self.on_screen.map(|route| Arrangement::read(route, name));
        let last = items.len().saturating_sub(1) / Table::ROWS_PER_PAGE;
        let page = arrangement
            .filter(|as_asked| as_asked.sort.is_none() && as_asked.filter.is_empty() && last > 0)
            .map(|as_asked| as_asked.page.min(last));
        let is_wanted = |index: usize| page.is_none_or(|page| index / Table::ROWS_PER_PAGE == page);
        Table::new(
            name,
            columns,
            items
                .into_iter()
                .zip(0..)
                .map(|(item, index)| if is_wanted(index) { row(item).into() } else { Row::default() }),
        )
    }

    /// Leads to another view of the same process.
    pub(super) fn route_to(&self, view: View) -> Route {
        match self.process {
            Some(process) => process.route(view),
            None => view.into(),
        }
    }

    pub fn process(&self) -> Answer<Process<'a>> {
        let missing =
            "These logs hold no PyTorch trace. Run the program with `TORCH_TRACE=/some/folder` to record one.";
        self.process.ok_or_else(|| AnswerError::Other(missing.into()))
    }

    pub(super) fn compile(&self, key: &str) -> Answer<(Process<'a>, &'a Compile)> {
        let process = self.process()?;
        let compile = process
            .trace
            .compile_by_key(key)
            .ok_or_else(|| format!("There is no compile `{key}` in {}.", process.title()))?;
        Ok((process, compile))
    }

    pub fn job(&self) -> Answer<&'a Job> {
        let missing = "These logs hold no NCCL or RCCL lines. Run the job with `NCCL_DEBUG=INFO` to record them.";
        self.run.job.as_ref().ok_or_else(|| AnswerError::Other(missing.into()))
    }
}
