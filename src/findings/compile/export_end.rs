//! What a `TORCH_TRACE` shows of a plain `torch.export`: that it raised while tracing, or which sizes it narrowed.

use itertools::Itertools;

use super::subject_of;
use crate::{
    analysis::compile::{
        recompiles::subject_words,
        torch_export::{self, Bound, Limit, PIN_KIND, Pin},
    },
    api::{Answer, Confidence, Finding, Link, Severity, units},
    findings::{Draft, Role},
    formats::{
        artifacts::fx::{Graph, Node, SourceFrame},
        pattern::is_word_char,
    },
    logs::Process,
    model::{Frame, RecordId, is_library, user_frame},
};

pub const FAILURE_KIND: &str = "export-failure";
/// All that an export finds wrong with the declared sizes must be mended before it passes.
pub const CARD: &str = "export sizes";
pub const KINDS: &[&str] = &[FAILURE_KIND, PIN_KIND];

const DRAFT_EXPORT: &str = "`torch.export.draft_export` with the same arguments goes on past problems with sizes \
    and values and lists each, in the folder that `TORCH_DTRACE` names. Its program may be right only for the \
    example inputs.";

const END_IS_UNKNOWN: &str = "The exception is not in a trace, nor whether the program caught it.";
const OPEN_THE_OUTPUT: &str = "Open the program's output beside this trace, which has the exception. ";
const DATACLASS: &str =
    "If the model takes or returns a dataclass, call `torch.export.register_dataclass` on it first.";

pub fn check(process: Process) -> Answer<Vec<Draft>> {
    let failures = torch_export::failures(process.trace).map(|record| failure(process, record));
    let pins = torch_export::pins(process)?.into_iter().map(|pin| Ok(pinned(process, &pin)));
    let bounds = torch_export::bounds(process)?.into_iter().map(|bound| Ok(bounded(process, &bound)));
    failures.chain(pins).chain(bounds).try_collect()
}

fn failure(process: Process, record: RecordId) -> Answer<Draft> {
    let text = process.read(record)?.payload;
    let graph = Graph::parse(&text);
    let quotes = || graph.nodes.iter().rev().filter_map(|node| node.source);
    let last_line = quotes().find(|quote| !is_library(quote.file)).or(quotes().next()).map(frame_of);
    let call = process.trace.records[record].stack.as_deref().and_then(user_frame);
    let condition = graph.nodes.last().and_then(undecided_condition);
    let has_read_value = graph.nodes.last().and_then(Node::operator_name).is_some_and(reads_a_value);
    let (detail, advice) = match (condition, &last_line) {
        (Some(condition), _) => (
            format!(
                "The last thing that it traced is the condition `{}`, which depends on a tensor's values.",
                units::shortened(condition, 200)
            ),
            format!(
                "If the branch only checks the input, replace it with `torch._check(condition.item())`, where \
                `condition` is what must hold. If it caps a size, as before `topk`, drop it and pass \
                `torch.sym_min(size, cap)`. If not, choose with `torch.where` or `torch.cond`. {DRAFT_EXPORT}"
            ),
        ),
        (None, Some(_)) if has_read_value => (
            "The last thing that it traced reads a tensor's value into Python.".into(),
            format!(
                "`int()`, `float()` and `if` need a value that an export does not have. Keep it a tensor: mask with \
                `torch.arange(length) < value` in place of slicing, and choose with `torch.where` in place of \
                branching. {DRAFT_EXPORT}"
            ),
        ),
        (None, Some(_)) => {
            let detail = "This is the last line that it traced, so it raised here or soon after.";
            (detail.into(), format!("{OPEN_THE_OUTPUT}{DATACLASS} {DRAFT_EXPORT}"))
        }
        (None, None) => {
            ("The log does not show how far it came.".into(), format!("{OPEN_THE_OUTPUT}{DATACLASS} {DRAFT_EXPORT}"))
        }
    };
    let remedy = match () {
        () if condition.is_some() => "export-branch",
        () if has_read_value => "export-value",
        () => "export-exception",
    };
    let site = last_line.as_ref().or(call);
    let finding = Finding {
        kind: FAILURE_KIND.into(),
        severity: Severity::Error,
        confidence: Confidence::Inferred,
        title: "`torch.export` did not finish: it raised while tracing".into(),
        detail: format!("{detail} {END_IS_UNKNOWN}"),
        site: site.map(|site| process.frame(site)),
        function: site.map(|site| site.function.to_string()),
        count: 1,
        advice,
        remedy: Some(remedy.into()),
        evidence: vec![Link::new("The graph up to there", process.record_route(record))],
        ..Finding::default()
    };
    Ok(Draft::new(site.map(subject_of).unwrap_or_default(), finding).in_role(Role::Fatal))
}

/// The job's output shows the exception that the trace lacks, and `death` tells of it.
pub fn with_exception(failure: Finding, death: &Finding) -> Finding {
    Finding {
        confidence: death.confidence,
        title: death.title.replacen("The program", "`torch.export`", 1),
        detail: failure.detail.replace(END_IS_UNKNOWN, "").trim().into(),
        quote: death.quote.clone(),
        site: death.site.clone().or(failure.site),
        advice: failure.advice.replace(OPEN_THE_OUTPUT, ""),
        ..failure
    }
}

fn reads_a_value(operator: &str) -> bool {
    matches!(operator, "item" | "_local_scalar_dense")
}

fn frame_of(quote: SourceFrame) -> Frame {
    Frame { file: quote.file.into(), line: quote.line, function: quote.function.into(), code: Some(quote.code.into()) }
}

/// Returns `u0 > 10` for a comparison with a symbol that stands for a tensor's values.
fn undecided_condition<'a>(node: &Node<'a>) -> Option<&'a str> {
    let expression = node.annotation?.strip_prefix("Sym(")?.strip_suffix(')')?;
    let is_unbacked = |word: &str| word.strip_prefix('u').is_some_and(|number| number.parse::<u32>().is_ok());
    let compares = expression.contains(['<', '>']) || expression.contains("Eq(") || expression.contains("Ne(");
    (compares && expression.split(|c: char| !c.is_alphanumeric()).any(is_unbacked)).then_some(expression)
}

fn pinned(process: Process, pin: &Pin) -> Draft {
    let subject = subject_words(&pin.subject);
    let way_out = how_to_unpin(pin);
    // `Dim.AUTO` is often given for every dimension, and a layer that pins its own width does no harm.
    let was_meant_to_vary = way_out.is_some() || pin.subject.dimension == Some(0);
    let way_out = way_out.unwrap_or("change the code so that it does not assume one");
    let finding = Finding {
        kind: PIN_KIND.into(),
        severity: if was_meant_to_vary { Severity::Warning } else { Severity::Note },
        title: format!("Export pinned {subject} to {}", units::shortened(&pin.value, 40)),
        detail: "If it was declared with `Dim(...)` or `Dim.DYNAMIC`, the export then raised; with `Dim.AUTO`, the \
            program takes only this size. A trace does not show which."
            .into(),
        site: pin.site.as_ref().map(|site| process.frame(site)),
        function: pin.site.as_ref().map(|site| site.function.to_string()),
        count: 1,
        remedy: Some("export-pin".into()),
        card: was_meant_to_vary.then(|| CARD.into()),
        advice: format!("If the size is to vary, {way_out}. {DRAFT_EXPORT}"),
        evidence: vec![Link::new("As logged", process.record_route(pin.record))],
        ..Finding::default()
    };
    Draft::new(subject, finding)
}

/// Python's own functions need a plain number, and get it by pinning the size.
fn how_to_unpin(pin: &Pin) -> Option<&'static str> {
    let code = pin.site.as_ref().and_then(|site| site.code.as_deref()).unwrap_or_default();
    let calls = |function: &str| {
        code.match_indices(function).any(|(at, _)| !code[..at].ends_with(|last| is_word_char(last) || last == '.'))
    };
    Some(match () {
        () if calls("len(") => "write `x.shape[0]` in place of `len(x)`, which pins it",
        () if calls("int(") => "leave out the `int()` around it, which pins it, and divide with `//`",
        () if calls("range(") => "replace the loop over `range`, which pins it, with operations on the whole tensor",
        () => return None,
    })
}

fn bounded(process: Process, Bound { pin, limit, declared }: &Bound) -> Draft {
    let (subject, value) = (subject_words(&pin.subject), &pin.value);
    let mut finding = pinned(process, pin).finding;
    finding.detail = "If it was declared with `Dim(...)`, the export then raised `Constraints violated`; with \
        `Dim.AUTO` or `Dim.DYNAMIC`, the program takes no other size. A trace does not show which."
        .into();
    finding.severity = if declared.is_some() { Severity::Warning } else { Severity::Note };
    finding.card = declared.map(|_| CARD.into());
    let (side, keyword) = match limit {
        Limit::AtMost => ("most", "max"),
        Limit::AtLeast => ("least", "min"),
        Limit::MultipleOf => {
            finding.title = format!("Export limited {subject} to multiples of {value}");
            finding.advice = format!("Declare it as `{value} * Dim(...)`, with the range divided by {value}.");
            finding.remedy = Some("export-multiple".into());
            return Draft::new(format!("{subject} multiple"), finding);
        }
    };
    finding.title = format!("Export limited {subject} to at {side} {value}");
    finding.title.extend(declared.map(|declared| format!(", where `{keyword}={declared}` was declared")));
    finding.advice = format!(
        "Declare that bound, with `{keyword}={value}` in its `Dim`, or change this line so that it takes any size."
    );
    finding.remedy = Some("export-bound".into());
    Draft::new(subject, finding)
}
