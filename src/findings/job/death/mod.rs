//! The job died: its first cause, with what followed from it folded in.

mod aftermath;
mod memory;
mod one_story;
mod reading;
pub mod second_gradient;
mod signal;
mod verdict;

pub use memory::{FRAGMENTED_ADVICE, FULL_ADVICE};
pub use one_story::reconcile;
pub use verdict::Verdict;

use itertools::Itertools;

use crate::{
    analysis::job::end::{Culprits, Death, End, Part, Sign},
    api::{Answer, Confidence, Finding, FrameView, Link, Route, Severity, View, units},
    findings::{Draft, Role},
    formats::output::known::{Cause, Fault},
    logs::{Logs, Run, raw_route},
    model::{Frame, output::What},
    order::Ordered,
};

/// There is one for each [`Cause`].
pub const KINDS: &[&str] = &[
    "exception",
    "out-of-memory",
    "gpu-error",
    "signal",
    "collective-timeout",
    "early-exit",
    "rendezvous",
    "stopped-from-outside",
];
const QUOTED_CHARS: usize = 4000;
/// Further distinct exceptions are in the Job view.
const MOST_OTHERS: usize = 5;

pub fn check(_: &Logs, run: &Run) -> Answer<Vec<Draft>> {
    let end = End::of(run);
    let Some((end, death)) = end.as_ref().and_then(|end| Some((end, end.death.as_ref()?))) else {
        return Ok(Vec::new());
    };
    let mut finding = describe(run, death);
    finding.detail = sentences([finding.detail, aftermath::of(end, &finding.ranks)]);
    let others = end.consequences().filter(|sign| sign.part == Part::Raised && sign.traceback().is_some());
    let others = others.into_group_map_by(|sign| sign.signature()).into_values();
    let others = others.ordered_by_key(|signs| signs[0].event.span.start).take(MOST_OTHERS).map(|signs| {
        let mut finding = describe(run, &Death::of_signs(signs.into_iter().cloned().collect()));
        finding.title = format!("Also: {}", finding.title);
        Draft::new("", finding).in_role(Role::Consequence)
    });
    Ok([Draft::new("", finding).in_role(Role::Death)].into_iter().chain(others).collect())
}

/// Tells a death by itself.
pub fn describe(run: &Run, death: &Death) -> Finding {
    let lead = death.lead();
    let ranks = death.culprits.ranks().to_vec();
    let hosts = hosts(run, death);
    let reading = reading::of(death, &hosts);
    let site = death.site();
    let stack = death.signs.iter().map(Sign::stack).find(|stack| stack.len() > 1);
    let is_tangled = death.traceback().is_some_and(|traceback| traceback.is_tangled);
    let caveats = [
        is_tangled.then_some("The tracebacks of several processes are mixed here, so check the line in the raw log."),
        (!lead.is_sure)
            .then_some("The log does not show that this ended the process, but nothing shows that it went on."),
    ];
    let at = lead.event.span.start;
    Finding {
        kind: <&str>::from(death.cause).into(),
        severity: Severity::Error,
        confidence: match &death.culprits {
            _ if !lead.is_sure => Confidence::Suspected,
            Culprits::Left(_) => Confidence::Inferred,
            _ if is_tangled || lead.part == Part::PeerGone => Confidence::Inferred,
            _ => Confidence::Stated,
        },
        title: reading.title,
        detail: sentences([
            reading.detail,
            caveats.into_iter().flatten().join(" "),
            fault_in_words(death.fault()).into(),
        ]),
        quote: quote(death),
        site: site.map(frame),
        function: site.map(|site| site.function.to_string()).filter(|function| !function.is_empty()),
        count: 1,
        advice: reading.advice,
        call_paths: stack.map(|stack| stack.iter().map(frame).collect()).into_iter().collect(),
        evidence: vec![
            Link::new(format!("Line {}", at.line), raw_route(at)),
            Link::new("How each rank ended", Route::from(View::Job)),
        ],
        ranks,
        hosts,
        ..Finding::default()
    }
}

pub fn frame(frame: &Frame) -> FrameView {
    FrameView { is_library: !frame.is_users(), ..FrameView::from(frame) }
}

fn sentences(parts: impl IntoIterator<Item = String>) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).join("\n")
}

fn fault_in_words(fault: Option<Fault>) -> &'static str {
    match fault {
        Some(Fault::Code) => "Whose fault: the program's, or its input's.",
        Some(Fault::Install) => "Whose fault: the installation's.",
        Some(Fault::Machine) => "Whose fault: the machine's.",
        Some(Fault::Scheduler) => "Whose fault: the scheduler ended it.",
        None => "",
    }
}

fn hosts(run: &Run, death: &Death) -> Vec<String> {
    let ranks = death.culprits.ranks();
    let of_ranks = run.ranks.iter().filter(|rank| rank.number.is_some_and(|own| ranks.binary_search(&own).is_ok()));
    let own = death
        .signs
        .iter()
        .filter(|sign| {
            sign.part <= Part::Signalled
                || sign.event.who.rank.is_none() && sign.cause() == Cause::EarlyExit && sign.traceback().is_none()
        })
        .filter_map(|sign| sign.event.who.host.as_ref());
    of_ranks.filter_map(|rank| rank.host.as_ref()).chain(own).unique().map(ToString::to_string).collect()
}

/// The lines that stand alone come first, since a kernel's assertion says more than the error that follows it.
fn quote(death: &Death) -> Option<String> {
    let messages = death.signs.iter().filter(|sign| matches!(sign.event.what, What::Message(_)));
    let messages = messages.unique_by(|sign| sign.known.map(|known| known.title)).map(Sign::words);
    let exception = death.traceback().map(|traceback| traceback.exception.text());
    let quote = messages.chain(exception).join("\n");
    (!quote.trim().is_empty()).then(|| units::shortened(quote.trim_start_matches(':'), QUOTED_CHARS))
}
