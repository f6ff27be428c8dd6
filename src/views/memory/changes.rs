//! The part of a comparison that is about what is saved for backward.

use super::growth;
use crate::{
    analysis::{logs::compare::Comparison, memory::changes},
    api::{Answer, AnswerError, Block, Cell, Page, Table, Tone, units},
    model::memory::total,
};

const TITLE: &str = "Saved for backward";

pub fn add(page: &mut Page, comparison: &Comparison) -> Answer<()> {
    let lines = changes::by_line(comparison);
    if let Err(AnswerError::NotHeld(place)) = lines {
        let words = format!("This was not compared, since a digest lacks the graphs. {place}");
        page.section(TITLE, Block::Note(Tone::Muted, words));
        return Ok(());
    }
    let Some(lines) = lines? else { return Ok(()) };
    let [before, after] = [0, 1].map(|side| total(lines.iter().map(|line| line.bytes[side])));
    let changed = lines.iter().filter(|line| line.bytes[0] != line.bytes[1]);
    let row = |line: &changes::Line| {
        let [before, after] = line.bytes;
        [
            Cell::code(&line.place),
            Cell::source(units::shortened(&line.code, 90)),
            Cell::bytes(before),
            Cell::bytes(after),
            growth(before, after),
        ]
    };
    let table = Table::new("saved-changes", &["Line", "Source", "Before", "After", "Change"], changed.map(row));
    if !table.rows.is_empty() {
        let tone = if after > before { Tone::Warning } else { Tone::Good };
        let words = format!("Activations take {} before, and {} after.", units::size(before), units::size(after));
        page.section(TITLE, Block::Note(if after == before { Tone::Plain } else { tone }, words));
        page.add(table);
    }
    Ok(())
}
