//! What went wrong in a `torch.export`, and how each symbolic expression came about.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    api::Answer,
    formats::{
        artifacts::ArtifactKind,
        json::Fields,
        pattern::{captures, is_word_char},
        torch::failed_guard,
        trace::read_stack,
    },
    logs::Process,
    model::{Frame, Interner, RecordId, Subject, Trace, user_frame},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ProblemKind {
    DataDependent,
    Guard,
    MissingFakeKernel,
    MismatchedFakeKernel,
}

impl ProblemKind {
    /// `guard_added` counts only with the prefix `eval`, and only in an export.
    pub fn of_record_kind(kind: &str) -> Option<Self> {
        Some(match kind {
            "propagate_real_tensors_provenance" | "guard_on_data_dependent_error" => Self::DataDependent,
            "guard_added" => Self::Guard,
            "missing_fake_kernel" => Self::MissingFakeKernel,
            "mismatched_fake_kernel" => Self::MismatchedFakeKernel,
            _ => return None,
        })
    }
}

pub struct Problem {
    pub kind: ProblemKind,
    pub record: RecordId,
    /// The subject is the expression or the operator.
    pub subject: String,
    /// This is what the expression was taken to be, or how the kernels differ.
    pub result: Option<String>,
    pub site: Option<Frame>,
}

/// `TORCH_DTRACE` logs the same guards for a healthy `torch.compile`, but always inside a compile.
pub fn is_export(trace: &Trace) -> bool {
    let mut kinds = trace.loose_records.iter().map(|&id| &*trace.records[id].kind);
    kinds.any(|kind| {
        kind == "export"
            || kind == ArtifactKind::ExportedProgram.name()
            || ProblemKind::of_record_kind(kind).is_some_and(|problem| problem != ProblemKind::Guard)
    })
}

/// A plain export logs no marker, but its stacks name its files.
pub fn has_exported(trace: &Trace) -> bool {
    trace.file_names.values().any(|file| is_exporter(file))
}

pub fn is_exporter(file: &str) -> bool {
    file.replace('\\', "/").ends_with("torch/export/_trace.py")
}

/// Lists the partial graphs that an export logged when its tracing raised.
pub fn failures(trace: &Trace) -> impl Iterator<Item = RecordId> {
    trace.loose_records.iter().copied().filter(|&id| {
        let record = &trace.records[id];
        record.title() == "make_fx_fail_partial"
            && record.stack.iter().flat_map(|stack| stack.iter()).any(|frame| is_exporter(&frame.file))
    })
}

/// A size that an export was asked to keep dynamic, and that tracing fixed.
pub struct Pin {
    pub record: RecordId,
    pub subject: Subject,
    pub value: String,
    pub site: Option<Frame>,
}

/// The kind of a finding about a [`Pin`] or a [`Bound`].
pub const PIN_KIND: &str = "export-specialization";

/// A guard narrowed the sizes that a dimension may have. The pin's value is the limit's.
pub struct Bound {
    pub pin: Pin,
    pub limit: Limit,
    /// The user gave the range this end, as is mostly done with a `Dim` that must hold.
    pub declared: Option<i64>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit {
    AtLeast,
    AtMost,
    MultipleOf,
}

/// Splits `4*s0*s1` into its number and its symbols.
fn factors(product: &str) -> (i64, Vec<&str>) {
    let number = product.split('*').find_map(|factor| factor.parse().ok());
    (number.unwrap_or(1), product.split('*').filter(|factor| factor.parse::<i64>().is_err()).collect())
}

/// Reads a guard such as `s0 <= 8` or `Eq(Mod(s0*s1, 4*s1), 0)`: the symbol, and how it is limited by which number.
fn limit_in(guard: &str) -> Option<(&str, Limit, i64)> {
    if let Some([dividend, divisor]) = captures(guard, "Eq(Mod({}, {}), 0)") {
        let [(times, above), (whole, below)] = [dividend, divisor].map(factors);
        let symbol = above.iter().filter(|factor| !below.contains(factor)).exactly_one().ok()?;
        let is_plain = above.len() == below.len() + 1 && whole.checked_rem(times) == Some(0);
        return is_plain.then(|| (*symbol, Limit::MultipleOf, whole / times));
    }
    let [symbol, relation, number] = captures(guard, "{} {} {}")?;
    let number: i64 = number.parse().ok()?;
    Some(match relation {
        "<=" => (symbol, Limit::AtMost, number),
        "<" => (symbol, Limit::AtMost, number.checked_sub(1)?),
        ">=" => (symbol, Limit::AtLeast, number),
        ">" => (symbol, Limit::AtLeast, number.checked_add(1)?),
        _ => return None,
    })
}

/// A draft export reports the same as a guard, and says more.
fn plain_records<'a>(trace: &'a Trace, kind: &'a str) -> impl Iterator<Item = RecordId> {
    let records = if has_exported(trace) && !is_export(trace) { &trace.loose_records[..] } else { &[] };
    records.iter().copied().filter(move |&id| &*trace.records[id].kind == kind)
}

fn pin(process: Process, record: RecordId, fields: &Fields, source: &str, value: String) -> Pin {
    let mut names = Interner::default();
    let frames = ["stack", "user_stack"].map(|key| read_stack(fields.get(key), &process.trace.file_names, &mut names));
    let site = frames.into_iter().flatten().rfind(Frame::is_users);
    Pin { record, subject: failed_guard::subject_of(source, &mut names), value, site }
}

pub fn pins(process: Process) -> Answer<Vec<Pin>> {
    let mut pins = Vec::new();
    for record in plain_records(process.trace, "symbolic_shape_specialization") {
        pins.extend(process.read(record)?.metadata(|fields| {
            // A symbol without a source stands for no size of an input.
            let source = fields.get("sources").items().first()?.display()?;
            Some(pin(process, record, fields, &source, fields.get("value").display()?.into()))
        }));
    }
    Ok(pins)
}

/// PyTorch logs no guard that the declared range implies.
pub fn bounds(process: Process) -> Answer<Vec<Bound>> {
    let mut symbols = Vec::new();
    for record in plain_records(process.trace, "create_symbol") {
        let texts = |fields: &Fields| ["symbol", "source", "vr"].map(|key| fields.get(key).display().map(String::from));
        if let [Some(name), Some(source), Some(range)] = process.read(record)?.metadata(texts) {
            symbols.push((record, name, source, range));
        }
    }
    // The root of `4 * Dim("patches")` is a symbol whose source is only its name.
    let has_derived_size = symbols.iter().any(|(.., source, _)| source.chars().all(is_word_char));
    let mut bounds = Vec::new();
    for record in plain_records(process.trace, "guard_added_fast") {
        bounds.extend(process.read(record)?.metadata(|fields| {
            let guard = fields.get("expr").display()?;
            let (symbol, limit, number) =
                limit_in(&guard).filter(|own| own.1 != Limit::MultipleOf || !has_derived_size)?;
            let (.., source, range) =
                symbols.iter().rfind(|(created, name, ..)| *created < record && name == symbol)?;
            let ends = captures::<2>(range, "[{}, {}]")?;
            // A range begins at 2 unless the user says otherwise.
            let declared = ends[usize::from(limit != Limit::AtLeast)].parse().ok().filter(|end| *end > 2);
            Some(Bound { pin: pin(process, record, fields, source, number.to_string()), limit, declared })
        }));
    }
    Ok(bounds)
}

pub fn problems(process: Process) -> Answer<Vec<Problem>> {
    let trace = process.trace;
    let mut names = Interner::default();
    let records = if is_export(trace) { &trace.records[..] } else { &[] };
    let mut problems = Vec::new();
    for (record, kind) in
        records.iter().enumerate().filter_map(|(id, record)| Some((id, ProblemKind::of_record_kind(&record.kind)?)))
    {
        problems.extend(process.read(record)?.metadata(|fields| {
            let text = |keys: [&str; 2]| keys.into_iter().find_map(|key| fields.get(key).display()).map(String::from);
            let stack = ["user_stack", "stack"]
                .into_iter()
                .map(|key| read_stack(fields.get(key), &trace.file_names, &mut names))
                .find(|stack| !stack.is_empty());
            let site = stack.as_deref().and_then(user_frame).cloned();
            let is_problem = kind != ProblemKind::Guard || fields.get("prefix").text().as_deref() == Some("eval");
            is_problem.then(|| Problem {
                kind,
                record,
                subject: text(["expr", "op"]).unwrap_or_default(),
                result: text(["result", "reason"]),
                site,
            })
        }));
    }
    Ok(problems)
}

/// Lists the records that made the expression of `record`, each once and with its depth, parents first.
pub fn derivation(process: Process, record: RecordId) -> Answer<Vec<(RecordId, usize)>> {
    // Ids are memory addresses, which come back, so a node is always the latest one before its user.
    let mut latest = FxHashMap::<u64, RecordId>::default();
    let mut arguments = FxHashMap::<RecordId, Vec<RecordId>>::default();
    for (id, earlier) in process.trace.records[..record].iter().enumerate() {
        if matches!(&*earlier.kind, "expression_created" | "create_unbacked_symbol") {
            process.read(id)?.metadata(|fields| {
                arguments.insert(
                    id,
                    fields
                        .get("argument_ids")
                        .items()
                        .into_iter()
                        .filter_map(|node| latest.get(&node.number()?).copied())
                        .collect(),
                );
                latest.extend(
                    fields.get("result_id").number().or(fields.get("node_id").number()).map(|node: u64| (node, id)),
                );
            });
        }
    }
    let root =
        process.read(record)?.metadata(|fields| fields.get("expr_node_id").number().or(fields.get("expr_id").number()));
    let mut pending: Vec<_> = root.and_then(|node: u64| latest.get(&node)).map(|&id| (id, 0)).into_iter().collect();
    let mut walked = Vec::new();
    let mut seen = FxHashSet::default();
    while let Some((id, depth)) = pending.pop() {
        if seen.insert(id) {
            walked.push((id, depth));
            pending.extend(arguments.get(&id).into_iter().flatten().rev().map(|&argument| (argument, depth + 1)));
        }
    }
    Ok(walked)
}
