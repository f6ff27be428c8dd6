//! Owns the logs and answers questions about them. The page's worker and the command ask the same ones.

mod arrange;
mod links;
mod outgoing;
mod shared_file;
mod texts;
mod timelines;

use std::cell::OnceCell;

use crate::{
    analysis::{compile::operators::Operators, logs::search, network::report},
    api::{
        Answer, Arrangement, Block, Export, Finding, Inspect, Lines, Page, Reply, Request, Route, Screen, Tab, TextId,
        View,
    },
    export, findings,
    logs::Logs,
    model::Problems,
    views::{self, Scope},
};
use texts::{OpenTexts, Text};

pub struct Engine {
    logs: Logs,
    findings: findings::Kept,
    /// The last page, whole, so that sorting, filtering and paging do not build it again.
    page: Option<(Route, Page)>,
    offers: Option<views::Offers>,
    texts: OpenTexts,
    operators: Operators,
    fingerprint: OnceCell<String>,
    /// The comparison that was last shown, to which its tab leads back.
    comparison: Option<Route>,
    outgoing: outgoing::Outgoing,
    shared_file: shared_file::SharedFile,
}

impl Engine {
    /// `logs` must have been concluded.
    pub fn new(logs: Logs) -> Self {
        Self {
            findings: findings::Kept::new(&logs),
            logs,
            page: None,
            offers: None,
            texts: OpenTexts::default(),
            operators: Operators::default(),
            fingerprint: OnceCell::new(),
            comparison: None,
            outgoing: Default::default(),
            shared_file: Default::default(),
        }
    }

    pub fn logs(&self) -> &Logs {
        &self.logs
    }

    /// Gives the logs back, so that more can be added.
    pub fn into_logs(self) -> Logs {
        self.logs
    }

    pub fn answer(&mut self, request: Request) -> Answer<Reply> {
        let logs = &self.logs;
        Ok(match request {
            Request::Show(ask) => Reply::Show(self.show(&ask.route)?.into()),

            Request::Extract(ask) => Reply::Extract(self.extract(&ask.route, &ask.export)?.into_bytes().into()),
            Request::LinkView(ask) => Reply::LinkView(self.view_link(&ask.route)?),
            Request::LinkSnapshot(ask) => Reply::LinkSnapshot(self.snapshot_link(&ask)?.into()),
            Request::PrepareFile(ask) => Reply::PrepareFile(self.prepare_file(&ask)?),
            Request::PackFile(ask) => Reply::PackFile(
                self.pack_file(&Vec::from_iter(ask.viewer.iter().map(|(name, bytes)| (&**name, &bytes[..]))))?.into(),
            ),
            Request::Inspect(ask) => Reply::Inspect(self.inspect(&ask)?),
            Request::TakeOperators(ask) => {
                Operators::unpack(&ask.packed).map(|operators| self.operators = operators).map(Reply::TakeOperators)?
            }
            Request::ReadLines(ask) => Reply::ReadLines(self.lines(&ask.text, ask.first_row, ask.rows)?),
            Request::Search(ask) => Reply::Search(search::step(logs, &ask)?),
            Request::Jump(ask) if ask.only_ranks => Reply::Jump(views::ranks_found(self.scope(&ask.route), &ask.text)),
            Request::Jump(ask) => Reply::Jump(views::places(self.scope(&ask.route), &ask.text)),
            Request::Spans(ask) => Reply::Spans(timelines::draw(logs, &ask).unwrap_or_default()),
            Request::FindSpan(ask) => Reply::FindSpan(timelines::find(logs, &ask)),
            Request::RowOfLine(ask) => Reply::RowOfLine(self.texts.open(logs, &ask.text)?.row_of(ask.line)),
            Request::FindLine(ask) => {
                Reply::FindLine(self.texts.open(logs, &ask.text)?.find(logs, &ask.needle, ask.line, ask.backwards)?)
            }
        })
    }

    /// See [`Logs::checked`].
    pub fn checked(&mut self, input: usize, pass: Option<Problems>) {
        self.logs.checked(input, pass);
        (self.page, self.offers) = (None, None);
    }

    pub fn findings_of(&self, run: usize) -> &[Finding] {
        self.findings.of_run(&self.logs, run)
    }

    pub fn scope<'a>(&'a self, route: &'a Route) -> Scope<'a> {
        let logs = &self.logs;
        let (index, chosen) = views::place::of_route(logs, route);
        let run = &logs.runs[index];
        let findings = self.findings_of(index);
        Scope {
            logs,
            run,
            process: chosen.or_else(|| logs.processes(run).next()),
            findings,
            all_findings: &self.findings,
            route,
            on_screen: None,
        }
    }

    pub fn whole_page(&mut self, route: &Route) -> Answer<&Page> {
        self.built(route, None)
    }

    fn built(&mut self, route: &Route, on_screen: Option<&Route>) -> Answer<&Page> {
        let is_partial = |block: &Block| matches!(block, Block::Table(table) if table.is_partial());
        let content = route.content();
        let page = match self.page.take() {
            Some((cached, page)) if cached == content && !page.blocks.iter().any(is_partial) => page,
            _ if content.view == View::Report => {
                views::or_why_not(self.reporting(&content, views::logs::report::page))?
            }
            _ => views::page(Scope { on_screen, ..self.scope(&content) })?,
        };
        Ok(&self.page.insert((content, page)).1)
    }

    pub fn show(&mut self, route: &Route) -> Answer<Screen> {
        let mut page = arrange::page(self.built(route, Some(route))?, route);
        page.blocks.splice(..0, self.mismatch(route));
        if route.view == View::Compare {
            self.comparison = Some(route.content());
        }
        let earlier = self.offers.take();
        let scope = self.scope(route);
        let offers = views::Offers::of(scope, earlier);
        let mut screen = Screen { outline: views::outline(scope, &offers), page };
        let leads_to_compare = |tab: &&mut Tab| tab.link.target.route().is_some_and(|own| own.view == View::Compare);
        if let Some((tab, last)) =
            screen.outline.navigation.iter_mut().find(leads_to_compare).zip(self.comparison.clone())
        {
            tab.link.target = last.into();
        }
        views::place::keep(&mut screen, scope);
        self.offers = Some(offers);
        Ok(screen)
    }

    fn inspect(&mut self, ask: &Inspect) -> Answer<Option<Page>> {
        let Text::Held { text, line_starts } = self.texts.open(&self.logs, &ask.text)? else { return Ok(None) };
        let line = line_starts
            .get((ask.line as usize).wrapping_sub(1))
            .and_then(|&start| text[start..].lines().next())
            .unwrap_or_default();
        Ok(match line.get(ask.start.saturating_add(ask.word.len())..).and_then(|rest| rest.strip_prefix('(')) {
            Some(rest) => views::compile::inspect::call(&ask.word, rest, &self.operators, self.logs.signatures()),
            None => views::compile::inspect::node(text, &ask.word, ask.line),
        })
    }

    pub fn lines(&mut self, text: &TextId, first_row: u32, rows: u32) -> Answer<Lines> {
        self.texts.open(&self.logs, text)?.lines(&self.logs, first_row, rows)
    }

    pub fn extract(&mut self, route: &Route, export: &Export) -> Answer<String> {
        match export {
            Export::Summary => {
                let scope = self.scope(route);
                Ok(export::summary::json(scope.logs, scope.run, scope.findings))
            }
            Export::RcclReport => {
                let job = self.scope(route).job()?;
                Ok(export::rccl::text(&report::sections(job, &views::report_options(job, route)?)))
            }
            Export::Report => self.reporting(route, views::logs::report::markdown),
            Export::Script => self.reporting(route, views::logs::report::script),
            Export::Signatures => Ok(export::terminal::printable_json(&self.logs.signatures().json())),
            Export::Folder => Err("The folder is not text.".to_owned().into()),
            Export::Perfetto => export::perfetto::events(self.scope(route).process()?),
            Export::Csv(name) => {
                let mut tables = self
                    .whole_page(route)?
                    .blocks
                    .iter()
                    .filter_map(|block| if let Block::Table(table) = block { Some(table) } else { None });
                let table = tables
                    .find(|table| table.name == *name)
                    .ok_or_else(|| format!("This page has no table {name}."))?;
                let unfolded =
                    Arrangement { closed: Some(false), toggled: Vec::new(), ..Arrangement::read(route, name) };
                let rows = arrange::visible_rows(table, &unfolded).into_iter().map(|(index, _)| &table.rows[index]);
                Ok(export::csv::write(&table.columns, rows).map_err(|error| error.to_string())?)
            }
            Export::Svg => {
                let mut blocks = self.whole_page(route)?.blocks.iter();
                let stage = blocks.find_map(|block| if let Block::Stage(stage) = block { Some(stage) } else { None });
                Ok(export::svg::file(&stage.ok_or("This page has no drawing.")?.picture))
            }
            Export::Text(id) => self.texts.open(&self.logs, id)?.whole(),
        }
    }
}
