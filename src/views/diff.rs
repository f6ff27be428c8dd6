//! Any two artifacts, compared.

use super::{Scope, artifact};
use crate::{
    analysis::diff::{self, Options},
    api::{Answer, Block, Cell, Control, DiffRow, Page, Tone, Window, units},
    formats::json,
    logs::Side,
};

fn side<'a>(scope: Scope<'a>, key: &str) -> Answer<Side<'a>> {
    let named = || {
        let (process, line) = scope.route.text(key).split_once('-')?;
        Some((scope.logs.process(process.parse().ok()?)?, line.parse().ok()?))
    };
    let (process, line) =
        named().ok_or_else(|| "This link does not name two artifacts of the open logs.".to_owned())?;
    Ok((process, artifact::record_at(process, line)?))
}

/// What is compared: the payload, indented if it is JSON, or for a record without one, its envelope.
pub fn text_of((process, record): Side) -> Answer<String> {
    let text = process.read(record)?;
    let text = if process.trace.records[record].payload_len.is_some() { text.payload } else { text.envelope };
    Ok(json::pretty(&text).unwrap_or(text))
}

pub fn describe((process, record): Side) -> String {
    let parts = [
        (process.logs.traces.len() > 1).then(|| process.title()),
        process.trace.compile_of(record).map(|compile| compile.key()),
    ];
    parts.into_iter().flatten().chain([process.trace.records[record].title().into()]).collect::<Vec<_>>().join(" · ")
}

pub fn page(scope: Scope) -> Answer<Page> {
    let (before, after) = (side(scope, "a")?, side(scope, "b")?);
    let options = Options { ignore_noise: !scope.route.is_on("exact"), keep_unchanged: scope.route.is_on("whole") };
    let rows = diff::rows(&text_of(before)?, &text_of(after)?, options);
    let changed = rows.iter().filter(|row| matches!(row, DiffRow::Changed(_))).count();
    let mut page = Page::new("Difference");
    let fact = |label: &str, side: Side| (label.to_owned(), Cell::code(describe(side)).to(side.0.record_route(side.1)));
    page.add(Block::Facts(vec![
        fact("Before", before),
        fact("After", after),
        ("Changed".into(), Cell::text(units::plural(changed, "line"))),
    ]));
    let switches = [
        ("Unified", DiffRow::UNIFIED),
        ("Show unchanged lines", "whole"),
        ("Count noise (addresses, temporary paths, hashes, node and line numbers)", "exact"),
    ];
    page.add(Block::Controls(
        switches.map(|(label, key)| Control::Switch { label: label.into(), key: key.into() }).into(),
    ));
    if changed == 0 {
        page.note(
            Tone::Good,
            if options.ignore_noise { "They are the same, apart from any noise." } else { "They are the same." },
        );
    }
    page.add(Block::Diff(rows, Window::default()));
    Ok(page)
}
