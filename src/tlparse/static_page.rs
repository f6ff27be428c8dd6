//! Joins views into one page that needs no script, so that it can be a file.

use crate::{
    api::{Answer, Block, Cell, FrameView, Page, Route, Style, TextId},
    engine::Engine,
    views,
};

/// The views stand one below the other under the first one's title. Blocks that need the viewer are left out.
pub fn of_views(engine: &Engine, routes: &[Route]) -> Answer<Page> {
    let mut whole = Page::default();
    for route in routes {
        let page = views::page(engine.scope(&route.clone().with(views::EXPANDED, 1)))?;
        if whole.title.is_empty() {
            whole.title = page.title;
        } else {
            whole.add(Block::Heading(
                page.tabs.iter().find(|tab| tab.is_current).map_or(page.title, |tab| tab.link.label.clone()),
            ));
        }
        for block in page.blocks {
            match block {
                Block::Controls(_) | Block::Panes(_) | Block::Stage(_) | Block::Timeline(_) | Block::Search => {}
                Block::Code(code) => {
                    if let TextId::Payload { process, record, .. } = code.text
                        && let Some(process) = engine.logs().process(process)
                    {
                        whole.add(Block::Listing(process.read(record)?.payload));
                    }
                }
                Block::Table(mut table) => {
                    table.rows.iter_mut().flat_map(|row| &mut row.cells).for_each(spell_out_stack);
                    whole.add(table);
                }
                other => whole.add(other),
            }
        }
    }
    Ok(whole)
}

/// A table may have hundreds of stacks. As text, each takes a small part of the time and room that its markup does.
fn spell_out_stack(cell: &mut Cell) {
    if cell.style == Style::Path || cell.stack.iter().any(|frame| frame.target.is_some()) {
        return;
    }
    for FrameView { file, line, function, code, .. } in std::mem::take(&mut cell.stack) {
        cell.text.extend(["\n", &file, ":", &line.to_string(), " in ", &function]);
        cell.text.extend(code.iter().flat_map(|code| ["\n    ", code]));
    }
}
