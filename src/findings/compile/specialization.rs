//! A dimension was traced as dynamic, and then a line of the model pinned it to one value.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::{about, library, name_of, recompile, remedies::input_recompiles::PINNED_SIZE, subject_of};
use crate::{
    analysis::compile::recompiles::subject_words,
    api::{Answer, Finding, Link, Severity, View},
    findings::Draft,
    logs::Process,
    model::Frame,
};

pub const KIND: &str = "specialization";

pub fn check(process: Process) -> Answer<Vec<Draft>> {
    let compiles = &process.trace.compiles;
    let recompile_causes: FxHashSet<_> =
        compiles.iter().filter_map(|compile| Some((compile.function_key(), &compile.cause()?.subject))).collect();
    let mut groups = indexmap::IndexMap::<_, Vec<_>>::new();
    for compile in compiles {
        for pinned in &compile.specializations {
            if let Some(site) = pinned.size_pinned_at() {
                groups.entry((site, &pinned.subject)).or_default().push((compile, pinned));
            }
        }
    }
    let drafts = groups.into_iter().filter_map(|((site, subject), group)| {
        let compiles = group.iter().map(|(compile, _)| *compile).collect_vec();
        let recompiled = compiles.iter().any(|compile| recompile_causes.contains(&(compile.function_key(), subject)));
        // Every layer pins its own width, also where several share Dynamo's wrapper.
        let is_wrapped = compiles[0].function.as_ref().is_some_and(Frame::is_dynamo);
        if (is_wrapped || !recompiled) && site.file.contains("torch/nn/") {
            return None;
        }
        let values = group.iter().map(|(_, pinned)| &pinned.value).unique().take(6).join(", ");
        let mut finding = Finding {
            severity: if recompiled { Severity::Warning } else { Severity::Note },
            title: format!("{} pins {}, which was meant to be dynamic", name_of(compiles[0]), subject_words(subject)),
            detail: format!(
                "This line fixed it to {values}. {}",
                if recompiled {
                    "Each new size then needed a new compile."
                } else {
                    "That has cost nothing so far: no other size came."
                }
            ),
            site: Some(process.frame(site)),
            card: match recompiled {
                true => recompile::card_of(compiles[0].function.as_ref(), Some(subject)),
                false => library::card(site),
            },
            remedy: Some(PINNED_SIZE.id.into()),
            count: group.len() as u64,
            advice: "If the size does vary, avoid what makes it a Python constant here: a loop over it, `int()`, or a \
                tensor of fixed size that must match it."
                .into(),
            ..about(KIND, process, &compiles)
        };
        finding.evidence.push(Link::new("Symbolic shapes", process.route(View::Symbols(compiles[0].key()))));
        finding.evidence.push(Link::new("As logged", process.record_route(group[0].1.record)));
        Some(Draft::new(format!("{} {subject:?}", subject_of(site)), finding))
    });
    Ok(drafts.collect())
}
