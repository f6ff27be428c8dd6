//! Every failure and restart, as the metrics state them.

use super::{Scope, cells};
use crate::{
    api::{Answer, Cell, Page, Table, Tone},
    model::{Pass, Trace},
};

pub fn count(trace: &Trace) -> usize {
    let metrics = trace.compiles.iter().flat_map(|compile| &compile.metrics);
    metrics.map(|metrics| metrics.restart_reasons.len() + usize::from(metrics.failure.is_some())).sum()
}

pub fn page(scope: Scope) -> Answer<Page> {
    let process = scope.process()?;
    let mut rows = Vec::new();
    for compile in &process.trace.compiles {
        let mut add = |what: Cell, reason: &str, place: Cell| {
            rows.push([
                cells::compile_link(process, compile),
                cells::function(compile),
                what,
                Cell::code(reason.trim()),
                place,
            ]);
        };
        for metrics in &compile.metrics {
            for reason in &metrics.restart_reasons {
                let cause = compile.breaks.iter().find(|found| reason.contains(&*found.reason.title));
                add(
                    Cell::text("restart").toned(Tone::Warning),
                    reason,
                    Cell::maybe(cause, |found| cells::place(process, &found.site)),
                );
            }
            if let Some(failure) = &metrics.failure {
                let pass = if metrics.pass == Pass::Forward {
                    String::new()
                } else {
                    format!(" ({})", metrics.pass.title().to_lowercase())
                };
                let place = Cell::maybe(failure.site.as_ref(), |site| cells::place(process, site));
                add(Cell::text(format!("{}{pass}", failure.exception)).toned(Tone::Error), &failure.reason, place);
            }
        }
    }
    let mut page = Page::new("Failures and restarts");
    page.add(
        Table::new("failures", &["Compile", "Function", "What", "Reason", "Source"], rows)
            .or_say("No compile failed or restarted."),
    );
    Ok(page)
}
