//! The three ways to share.

use itertools::Itertools;

use super::{Engine, arrange};
use crate::{
    api::{
        Answer, Arrangement, Block, Cell, Code, Language, LinkSnapshot, Page, Privacy, Route, Selection, SnapshotLink,
        Table, TextId, Tone, View, units,
    },
    export::{
        redact::Redactor,
        shared_file,
        shared_logs::{self, SharedLog},
        snapshot::{self, Content, Snapshot},
        terminal,
    },
    input::Source,
    views,
};

const MOST_SINGLE_FINDINGS: usize = 40;
const PREVIEWED_BYTES: usize = 32 << 20;
const PREVIEWED_REPLACEMENTS: usize = 200;

/// The logs of the file that was last prepared.
#[derive(Default)]
pub struct Outgoing {
    logs: Vec<SharedLog>,
    number: u32,
}

/// Something on a page that a snapshot can hold: a block, or one finding of it.
struct Part {
    label: String,
    block: usize,
    finding: Option<usize>,
}

fn parts(page: &Page, route: &Route) -> Vec<Part> {
    let (mut parts, mut heading) = (Vec::new(), &page.title);
    for (index, block) in page.blocks.iter().enumerate() {
        let mut offer =
            |label: String, finding| parts.push(Part { label: label.replace('`', ""), block: index, finding });
        match block {
            Block::Heading(text) => heading = text,
            Block::Findings(findings, _) if route.view == View::Overview || !findings.is_empty() => {
                offer(format!("All findings ({})", findings.len()), None);
                let each = findings.iter().zip(0..MOST_SINGLE_FINDINGS).filter(|_| findings.len() > 1);
                each.for_each(|(finding, at)| {
                    offer(format!("Finding: {}", units::shortened(&finding.title, 90)), Some(at))
                });
            }
            Block::Table(table) if !table.rows.is_empty() => offer(format!("Table: {heading}"), None),
            Block::Code(_) if route.lines().is_some() => offer(format!("Lines {}", route.text(Route::LINE)), None),
            Block::Code(_) | Block::Diff(..) => offer("The lines from the top".into(), None),
            _ => {}
        }
    }
    parts
}

impl Engine {
    pub fn view_link(&self, route: &Route) -> Answer<String> {
        Ok(route.clone().without_text().with(Route::FINGERPRINT, self.logs.fingerprint()?).to_string())
    }

    /// A warning, if the route is a view link that was made from other logs.
    pub(super) fn mismatch(&self, route: &Route) -> Option<Block> {
        let expected = route.get::<String>(Route::FINGERPRINT)?;
        let own = self.fingerprint.get_or_init(|| self.logs.fingerprint().unwrap_or_default());
        let text = "This link was made from other logs than the ones that are open, so it may lead to another spot, or to none.";
        (*own != expected).then(|| Block::Note(Tone::Warning, text.into()))
    }

    pub fn snapshot_link(&mut self, ask: &LinkSnapshot) -> Answer<SnapshotLink> {
        let mut route = ask.route.clone();
        if parts(self.whole_page(&route)?, &route).is_empty() {
            route.view = View::Overview;
        }
        let page = self.whole_page(&route)?.clone();
        let parts = parts(&page, &route);
        let chosen = ask.part.filter(|part| *part < parts.len()).unwrap_or(0);
        let part = parts.get(chosen).ok_or_else(|| "This view has nothing that a snapshot could hold.".to_owned())?;
        let (content, total) = self.content(&page.blocks[part.block], part.finding, &route, ask.privacy)?;
        let versions = views::versions(self.scope(&route)).join(", ");
        let origin = format!(
            "A snapshot of one view{}, without the log.",
            if versions.is_empty() { versions } else { format!(" ({versions})") }
        );
        let mut notes = vec![[origin].into_iter().chain(privacy_notes(ask.privacy)).join(" ")];
        // What limits the findings, or says that there are none, belongs with them.
        let own_notes = page
            .blocks
            .iter()
            .filter_map(|block| if let Block::Note(_, text) = block { Some(text.clone()) } else { None });
        notes.extend(own_notes.filter(|_| route.view == View::Overview).take(5));
        let link = Snapshot { title: page.title, notes, content, total }
            .link(&mut Redactor::new(&self.logs, ask.privacy), ask.room);
        let preview = match &link.view {
            View::Snapshot(data) => Snapshot::open(data)?,
            _ => return Err("This view is too large for a snapshot.".to_owned().into()),
        };
        Ok(SnapshotLink {
            fragment: link.to_string(),
            parts: parts.into_iter().map(|part| part.label).collect(),
            chosen,
            preview,
        })
    }

    /// With how many items there are in all.
    fn content(
        &mut self,
        block: &Block,
        finding: Option<usize>,
        route: &Route,
        privacy: Privacy,
    ) -> Answer<(Content, usize)> {
        let (mut lines, total) = match block {
            Block::Findings(all, _) => {
                let findings = finding.map_or(&all[..], |at| &all[at..=at]);
                return Ok((Content::findings(findings, privacy.keeps_source), findings.len()));
            }
            Block::Table(table) => {
                let visible = arrange::visible_rows(table, &Arrangement::read(route, &table.name));
                let rows = visible.iter().map(|(index, _)| &table.rows[*index]);
                return Ok((Content::table(&table.columns, rows, privacy.keeps_source), visible.len()));
            }
            // Any artifact may be a graph or a source file, and a few lines cannot show which.
            _ if !privacy.keeps_graphs || !privacy.keeps_source => {
                return Err("These lines may be source text, a graph or code, which are switched off."
                    .to_owned()
                    .into());
            }
            Block::Diff(rows, _) => {
                let lines = terminal::unified(rows).lines().map(String::from).collect_vec();
                (lines.clone(), lines.len())
            }
            Block::Code(code) => {
                let (text, marked) = (self.texts.open(&self.logs, &code.text)?, route.lines().unwrap_or(1..=u32::MAX));
                let (first, end) = (text.row_of(*marked.start()), text.row_of(marked.end().saturating_add(1)));
                let read = text.lines(&self.logs, first, end.saturating_sub(first))?;
                let lines = read.lines.iter().map(|line| format!("{:>6}  {}", line.number, line.text)).collect();
                (lines, end.min(read.total_rows).saturating_sub(first) as usize)
            }
            _ => (Vec::new(), 0),
        };
        lines.truncate(snapshot::MOST_ITEMS);
        Ok((Content::Lines(lines), total))
    }

    /// Returns what the file will hold, for the sender to look through.
    pub fn prepare_file(&mut self, selection: &Selection, privacy: Privacy) -> Answer<Page> {
        let mut redactor = Redactor::new(&self.logs, privacy);
        self.outgoing.logs.clear();
        let logs = shared_logs::prepare(&self.logs, selection, &mut redactor)?;
        let mut page = Page::default();
        let files = logs.iter().map(|log| [Cell::code(&log.name), Cell::bytes(log.text.size())]);
        page.section("Logs in the file", Table::new("shared", &["Name", "Size"], files));
        if privacy.redacts {
            let mut replacements = redactor.replacements();
            let heading = format!("{} (this list stays here)", units::plural(replacements.rows.len(), "replacement"));
            replacements.rows.truncate(PREVIEWED_REPLACEMENTS);
            page.section(heading, replacements);
        }
        let text = logs.iter().fold(String::new(), |text, log| {
            let room = PREVIEWED_BYTES.saturating_sub(text.len());
            text + &log.start(room)
        });
        let is_whole = logs.iter().map(|log| log.text.size()).sum::<u64>() <= PREVIEWED_BYTES as u64;
        let heading = if is_whole {
            "Their text".into()
        } else {
            format!("The first {} of their text", units::size(PREVIEWED_BYTES as u64))
        };
        self.outgoing = Outgoing { logs, number: self.outgoing.number + 1 };
        let id = TextId::Outgoing(self.outgoing.number);
        self.texts.hold(id.clone(), text);
        page.section(heading, Block::Code(Code { text: id, language: Language::Text, file_name: None }));
        Ok(page)
    }

    pub fn pack_file(&self, viewer: &[(&str, &[u8])]) -> Answer<Vec<u8>> {
        match &self.outgoing.logs[..] {
            [] => Err("No file has been previewed.".to_owned().into()),
            logs => Ok(shared_file::write(viewer, logs)?),
        }
    }
}

fn privacy_notes(privacy: Privacy) -> impl Iterator<Item = String> {
    let notes = [
        (privacy.redacts, "Names, addresses, environment values and tokens were replaced."),
        (!privacy.keeps_source, "Source text was left out."),
        (!privacy.keeps_graphs, "Graphs and code were left out."),
    ];
    notes.into_iter().filter(|(applies, _)| *applies).map(|(_, note)| note.into())
}
