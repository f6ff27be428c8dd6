//! One fix is one card. A page folds the findings that share one, and the JSON lists each by itself.

use indexmap::IndexMap;
use itertools::Itertools;

use super::{
    Draft, Role,
    compile::{
        graph_break, nothing_compiled, recompile,
        remedies::{input_recompiles::GROWING_LIST, module_breaks, number_recompiles},
    },
};
use crate::{
    api::{Finding, units},
    model::base_name,
};

const MOST_LISTED: usize = 12;

/// Returns the cards, each in the place of its most important finding.
pub fn fold<'a>(findings: impl IntoIterator<Item = &'a Finding>) -> Vec<Finding> {
    let mut cards = IndexMap::<_, Vec<_>>::new();
    for (index, finding) in findings.into_iter().enumerate() {
        cards.entry(finding.card.as_ref().ok_or(index)).or_default().push(finding);
    }
    cards.into_values().map(card).collect()
}

fn card(mut members: Vec<&Finding>) -> Finding {
    let severity = members[0].severity;
    // A function's limit and its recompiles state one and the same loss.
    let losses = members.iter().filter_map(|member| member.seconds_lost).unique_by(|seconds| seconds.to_bits());
    let sum = losses.reduce(|sum, seconds| sum + seconds);
    // A break is the cause of whatever shares its card, and "nothing was compiled" names that break.
    let first_of = |kind| members.iter().position(|member| member.kind == kind);
    let lead = first_of(nothing_compiled::KIND)
        .or_else(|| members.iter().position(|member| is_backward(member)))
        .or_else(|| first_of(graph_break::KIND));
    let lead = members.remove(lead.unwrap_or(0));
    let seconds_lost = if lead.kind == nothing_compiled::KIND { lead.seconds_lost } else { sum };
    let mut also = members.iter().take(MOST_LISTED).map(|member| mention(member)).collect_vec();
    if members.len() > MOST_LISTED {
        also.push(format!("{} more", units::count((members.len() - MOST_LISTED) as u64)));
    }
    let site = lead.site.clone().or_else(|| members.iter().find_map(|member| member.site.clone()));
    Finding { severity, seconds_lost, also, site, ..lead.clone() }
}

fn mention(finding: &Finding) -> String {
    let place = finding.site.as_ref().map(|site| format!(" ({}:{})", base_name(&site.file), site.line));
    format!("{}{}", finding.title, place.unwrap_or_default())
}

fn has_remedy(finding: &Finding, id: &str) -> bool {
    finding.remedy.as_deref() == Some(id)
}

fn is_backward(finding: &Finding) -> bool {
    has_remedy(finding, module_breaks::TRAINING_STEP.id)
}

/// Puts all that ends when only the forward pass and the loss are compiled on the card of the `backward()` call.
///
/// `drafts` are in order, and the call moves ahead of those of its members that are as grave.
pub(super) fn gather_training_steps(drafts: &mut [Draft]) {
    for at in drafts.iter().positions(|draft| is_backward(&draft.finding)).collect_vec() {
        let step = drafts[at].finding.clone();
        let members = drafts.iter().positions(|draft| draft.role != Role::Death && ends_with(&draft.finding, &step));
        let members = members.collect_vec();
        let Some(function) = step.function.as_ref().filter(|_| members.len() > 1) else { continue };
        for &member in &members {
            drafts[member].finding.card.clone_from(&step.card);
        }
        drafts[at].finding.title = format!("`{function}` is compiled as a whole training step, which breaks its graph");
        let first = members.into_iter().find(|&member| drafts[member].finding.severity == step.severity);
        drafts[first.unwrap_or(at).min(at)..=at].rotate_right(1);
    }
}

/// What is wrong inside the model, or with its inputs' shapes, would stay.
fn ends_with(finding: &Finding, step: &Finding) -> bool {
    use number_recompiles::{BRANCH, CARRIED, FLOAT, LEARNING_RATE, MODULE_INTEGER, SECOND_NUMBER};
    let is_in_step = (finding.site.as_ref().zip(step.site.as_ref()))
        .is_some_and(|(own, step)| (&own.file, &own.function) == (&step.file, &step.function));
    let is_bookkeeping = [BRANCH, CARRIED, FLOAT, MODULE_INTEGER, SECOND_NUMBER, GROWING_LIST]
        .iter()
        .any(|remedy| has_remedy(finding, remedy.id));
    match &*finding.kind {
        graph_break::KIND => is_in_step || has_remedy(finding, module_breaks::OPTIMIZER.id),
        recompile::KIND | recompile::LIMIT_KIND => {
            is_in_step && is_bookkeeping || has_remedy(finding, LEARNING_RATE.id)
        }
        _ => false,
    }
}
