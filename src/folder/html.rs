//! The folder's pages: the viewer's own views, drawn by its components, with links that lead to files.

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::Options;
use crate::{
    api::{Answer, Block, Page, Route, Table, TextId},
    engine::Engine,
    views,
};

pub const STYLE_SHEET: &str = "tlview.css";

/// The file that stands for each view, by [`Route::place`].
#[derive(Default)]
pub struct Paths(FxHashMap<String, String>);

impl Paths {
    pub fn insert(&mut self, route: &Route, path: String) {
        self.0.entry(route.place()).or_insert(path);
    }

    /// Takes in the paths of a report in the folder `prefix`.
    pub fn adopt(&mut self, other: Self, prefix: &str) {
        self.0.extend(other.0.into_iter().map(|(place, path)| (place, format!("{prefix}{path}"))));
    }

    /// `up` leads from the page to the report. A link to a view that has no file becomes plain text.
    fn relink(&self, html: &str, up: &str) -> String {
        // Log text cannot fake this, since its `<` is escaped.
        let mut parts = html.split("<a href=\"#/");
        let first = parts.next().unwrap_or_default().to_owned();
        parts.fold(first, |mut html, part| {
            let (fragment, rest) = part.split_once('"').unwrap_or_default();
            let route = Route::parse(&fragment.replace("&amp;", "&"));
            let line = route.get::<u32>(Route::LINE).map(|line| format!("#L{line}")).unwrap_or_default();
            let href = self.0.get(&route.place()).map(|path| format!(" href=\"{up}{path}{line}\"")).unwrap_or_default();
            html.extend(["<a", &href, rest]);
            html
        })
    }
}

/// Several views, one below the other under the first one's title, without what needs the viewer to run.
pub fn views(engine: &Engine, routes: &[Route]) -> Answer<Page> {
    let mut whole = Page::default();
    for route in routes {
        let page = views::page(engine.scope(route))?;
        if whole.title.is_empty() {
            whole.title = page.title;
        } else {
            whole.add(Block::Heading(
                page.tabs.iter().find(|tab| tab.is_current).map_or(page.title, |tab| tab.link.label.clone()),
            ));
        }
        for block in page.blocks {
            match block {
                Block::Controls(_) | Block::Timeline(_) | Block::Search => {}
                Block::Code(code) => {
                    if let TextId::Payload { process, record, .. } = code.text
                        && let Some(process) = engine.logs().process(process)
                    {
                        whole.add(Block::Listing(process.read(record)?.payload));
                    }
                }
                other => whole.add(other),
            }
        }
    }
    Ok(whole)
}

/// With no script to open a closed tree, its children fold into their parent's last cell.
fn folded(mut table: Table) -> Table {
    if table.starts_closed {
        let families = table.rows.chunk_by(|_, next| next.depth > 0).map(|family| {
            let mut parent = family[0].clone();
            let children =
                family[1..].iter().map(|child| format!("\n{}", child.cells.iter().map(|cell| &cell.text).join(" = ")));
            parent.cells.last_mut().into_iter().zip([children]).for_each(|(cell, children)| cell.text.extend(children));
            parent
        });
        table.rows = families.collect();
    }
    (table.window.total, table.window.shown, table.window.page_size) =
        (table.rows.len(), table.rows.len(), table.rows.len());
    table
}

/// `prefix` is the report's folder and `path` the page's within it.
pub fn document(mut page: Page, prefix: &str, path: &str, paths: &Paths, options: &Options) -> Vec<u8> {
    page.blocks = page
        .blocks
        .into_iter()
        .map(|block| if let Block::Table(table) = block { folded(table).into() } else { block })
        .collect();
    let [up, to_root] = [path, prefix].map(|path| "../".repeat(path.matches('/').count()));
    let (header, body) = (
        if path.ends_with("index.html") { options.header_html } else { "" },
        paths.relink(&(options.render)(&page), &up),
    );
    let title = crate::export::file_name(path.rsplit('/').next().unwrap_or(path));
    format!("<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\"><title>{title}</title><link rel=\"stylesheet\" href=\"{up}{to_root}{STYLE_SHEET}\">\n<body class=\"static\">{header}{body}</body></html>\n").into()
}
