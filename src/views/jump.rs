//! What Ctrl-K offers: views, compiles by function or id, and artifacts.

use super::{Offers, Scope, navigation};
use crate::{analysis::compile::artifact, api::Link};

const MOST: usize = 40;

/// Lists the first few places whose label holds every word of `text`.
pub fn places(scope: Scope, text: &str) -> Vec<Link> {
    let text = text.to_lowercase();
    let fits = |label: &str| {
        let label = label.to_lowercase();
        text.split_whitespace().all(|word| label.contains(word))
    };
    let views = navigation::tabs(scope, &Offers::of(scope, None))
        .into_iter()
        .map(|tab| tab.link)
        .filter(|link| fits(&link.label));
    let compiles = scope.process.into_iter().flat_map(|process| {
        process.trace.compiles.iter().filter_map(move |compile| {
            let file = compile.function.as_ref().map_or("", |function| function.file_name());
            let label = format!("{} {} {file}", compile.key(), compile.function_name());
            fits(&label).then(|| Link::new(label, process.compile_route(compile)))
        })
    });
    let artifacts = scope.process.into_iter().flat_map(|process| {
        let listed = process.trace.records.iter().enumerate().filter(|(_, record)| !artifact::is_tabulated(record));
        listed.filter_map(move |(id, record)| {
            let compile = process
                .trace
                .compile_of(id)
                .map(|compile| format!(" of {} {}", compile.key(), compile.function_name()));
            let label = format!("{}{}", record.title(), compile.unwrap_or_default());
            fits(&label).then(|| Link::new(label, process.record_route(id)))
        })
    });
    views.chain(compiles).chain(artifacts).take(MOST).collect()
}
