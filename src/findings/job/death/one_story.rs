//! Makes one story of a death and of the findings that tell the same from the compiler's or NCCL's lines.

use super::{aftermath, sentences};
use crate::{
    analysis::{
        compile::torch_export::is_exporter,
        job::end::{Death, End, Part},
    },
    api::{Finding, Severity},
    findings::{
        Draft, Role,
        compile::{export_end, failure, recompile},
        network,
    },
    formats::output::known::Cause,
    logs::Run,
};

/// Those know more of their own kind of failure, so one of them takes the death's place. `drafts` are in order.
pub fn reconcile(drafts: &mut Vec<Draft>, run: &Run) {
    let Some(end) = End::of(run).filter(|_| drafts.first().is_some_and(|first| first.role == Role::Death)) else {
        return;
    };
    let Some(death) = &end.death else { return };
    let is_of_compiler =
        death.cause == Cause::Exception && death.traceback().is_some_and(|own| own.exception.is_of_compiler());
    let is_of_network = matches!(death.lead().part, Part::LostContact | Part::Waited | Part::PeerGone | Part::Relayed)
        || death.traceback().is_some_and(|own| own.exception.text().contains("NCCL"));
    let is_of_export =
        death.traceback().is_some_and(|own| own.exception.stack.iter().any(|frame| is_exporter(&frame.file)));
    let is_timeout = |finding: &Finding| finding.kind == network::hang::KIND;
    let knows_more = |finding: &Finding| match () {
        () if finding.severity != Severity::Error => false,
        () if death.exception() == Some("FailOnRecompileLimitHit") => finding.kind == recompile::LIMIT_KIND,
        () if is_of_export && finding.kind == export_end::FAILURE_KIND => true,
        () if is_of_compiler => finding.kind == failure::KIND,
        () if is_timeout(finding) => is_of_network && (!finding.ranks.is_empty() || death.culprits.ranks().is_empty()),
        () => is_of_network && network::EXPLANATIONS.iter().any(|(kind, _)| finding.kind == *kind),
    };
    // Whatever ended the job also explains why its set-up did not finish.
    drafts.retain(|draft| draft.finding.kind != network::hang::INIT_KIND);
    let Some(index) =
        drafts.iter().skip(1).position(|draft| draft.role != Role::Recorded && knows_more(&draft.finding))
    else {
        return fold_timeouts(drafts, death);
    };
    let mut finding = drafts.remove(index + 1).finding;
    let own = &mut drafts[0].finding;
    finding.detail = sentences([finding.detail, aftermath::of(&end, &finding.ranks)]);
    finding.evidence.extend(own.evidence.pop());
    finding.site = finding.site.filter(|site| !site.is_library).or_else(|| own.site.clone());
    // The job's output has the error of a tool that the compiler ran.
    if let Some(known) = death.known.filter(|_| is_of_compiler) {
        finding.title = own.title.clone();
        finding.quote = own.quote.take();
        finding.advice = known.advice.into();
    }
    if finding.kind == export_end::FAILURE_KIND {
        finding = export_end::with_exception(finding, own);
    }
    if is_of_compiler && !own.ranks.is_empty() {
        finding.ranks = std::mem::take(&mut own.ranks);
        finding.hosts = std::mem::take(&mut own.hosts);
    }
    *own = finding;
}

/// Ranks that time out after another has died only wait for it, and what the watchdog suspects is beside the point.
fn fold_timeouts(drafts: &mut Vec<Draft>, death: &Death) {
    if death.lead().part <= Part::Waited {
        drafts.retain(|draft| draft.role != Role::Symptom || draft.finding.kind != network::hang::KIND);
    }
}
