//! A compile raised an exception: while tracing, in the backend, or on the backward graph.

use itertools::Itertools;

use super::{about, export_end, graph_break, name_of, pass_on_hints};
use crate::{
    analysis::compile::exception::RootCause,
    api::{Answer, Finding, Link, Severity, units},
    findings::{Draft, Role},
    formats::{
        artifacts::ArtifactKind,
        output::known,
        pattern::contains_any,
        torch::{reason, traceback},
    },
    logs::Process,
    model::{Compile, Failure, Frame, Interner, Metrics, Pass, user_frame},
};

pub const KIND: &str = "compile-failure";
/// Only an export's violated constraints have this heading.
const SUGGESTIONS: &str = "Suggested fixes:";
const QUOTED_CHARS: usize = 4000;

pub fn check(process: Process) -> Answer<Vec<Draft>> {
    let failed = process.trace.compiles.iter().filter_map(|compile| Some((compile, compile.real_failure()?)));
    Ok(failed.map(|(compile, (metrics, failure))| draft(process, compile, metrics, failure)).collect())
}

fn draft(process: Process, compile: &Compile, metrics: &Metrics, failure: &Failure) -> Draft {
    let mut names = Interner::default();
    let error = process.last_record(compile, ArtifactKind::Error);
    // The metrics prove the failure, so a traceback that cannot be read does not end the check.
    let error_text = error.map_or(Ok(String::new()), |record| process.read(record).map(|text| text.payload));
    let stack = user_stack(&failure.reason, error_text.as_deref().unwrap_or_default(), &mut names);
    let named = failure
        .site
        .as_ref()
        .map(|site| stack.iter().rfind(|frame| (&frame.file, frame.line) == (&site.file, site.line)).unwrap_or(site));
    let site = named.filter(|site| !site.is_library()).or_else(|| user_frame(&stack)).or(named);
    let root = RootCause::of(failure);
    let reason = reason::parse(&failure.reason, &mut names);
    let in_backend = root.backend.is_some() || contains_any(&failure.exception, &["Inductor", "Backend", "Lowering"]);
    let stage = match (metrics.pass, root.backend) {
        (Pass::Forward, Some(backend)) => format!("in the backend `{backend}`"),
        (Pass::Forward, None) if in_backend => "in Inductor".into(),
        (Pass::Forward, None) => "while tracing".into(),
        (Pass::Backward | Pass::AotBackward, _) => "on its backward graph".into(),
        (Pass::Runtime | Pass::BackwardRuntime, _) => "at run time".into(),
    };
    let details = [
        failure.suppressed.then(|| "`suppress_errors` is set, so the function ran eagerly instead.".into()),
        error_text.err().map(|why| format!("The traceback, which may name your line, could not be read: {why}")),
    ];
    let base = about(KIND, process, &[compile]);
    let mut finding = Finding {
        severity: Severity::Error,
        title: format!(
            "{} failed {stage}: {}: {}",
            name_of(compile),
            root.exception,
            units::shortened(root.message, 220)
        ),
        detail: details.into_iter().flatten().join(" "),
        quote: Some(units::shortened(
            failure.reason.split("\n  Hint:").next().unwrap_or_default().trim(),
            QUOTED_CHARS,
        )),
        site: site.map(|site| process.frame(site)).or(base.site.clone()),
        seconds_lost: metrics.times.total,
        advice: advice(failure, &root, site, in_backend || metrics.pass != Pass::Forward),
        call_paths: (stack.len() > 1).then(|| process.stack(&stack)).into_iter().collect(),
        ..base
    };
    finding.evidence.push(Link::new("Full error", process.record_route(error.unwrap_or(metrics.record))));
    let script = process.last_record(compile, ArtifactKind::ReproScript);
    finding.evidence.extend(script.map(|script| Link::new("Script that reproduces it", process.record_route(script))));
    pass_on_hints(&mut finding, &reason);
    if let Some((_, suggested)) = failure.reason.split_once(SUGGESTIONS) {
        let lines = suggested.lines().skip(1).take_while(|line| line.starts_with(' '));
        // To declare a size a constant is to give up on it.
        let lines = lines.filter(|line| line.rsplit(" = ").all(|value| value.parse::<u64>().is_err()));
        let declarations = lines.map(str::trim).join("; ");
        finding.hints.extend((!declarations.is_empty()).then(|| format!("`{declarations}`")));
        finding.title = finding.title.replacen("A function failed while tracing", "`torch.export` failed", 1);
        finding.card = Some(export_end::CARD.into());
    }
    Draft::new(format!("{} {}", compile.key(), root.exception), finding).in_role(if failure.suppressed {
        Role::Other
    } else {
        Role::Fatal
    })
}

/// The model's frames, which each stage of the compiler prints under a heading of its own.
fn user_stack(reason: &str, error: &str, names: &mut Interner<str>) -> Vec<Frame> {
    let headings = ["from user code:", "Found from :", "Original traceback:"];
    let headed = [reason, error].into_iter().flat_map(|text| headings.map(|heading| (text, heading)));
    let headed =
        headed.map(|(text, heading)| traceback::frames_under(text, heading, names)).find(|frames| !frames.is_empty());
    // Inductor prints the node that it could not lower, with the lines that its inputs came from.
    headed.unwrap_or_else(|| {
        traceback::frames(reason.split_once("stack_traces = {").map_or("", |(_, frames)| frames), names)
            .into_iter()
            .take(1)
            .collect()
    })
}

fn advice(failure: &Failure, root: &RootCause, site: Option<&Frame>, in_backend: bool) -> String {
    const BY_PHRASE: &[(&[&str], &str)] = &[
        (
            &["Could not guard on data-dependent", "GuardOnDataDependent", "Could not extract specialized integer"],
            "A size or condition depends on a tensor's values. State what you know of it with `torch._check(...)` \
            before this line.",
        ),
        (
            &[SUGGESTIONS],
            "The code takes fewer sizes than `dynamic_shapes` declares. If a size became a constant, remove what pins \
            it: write `x.shape[0]` for `len(x)`, and use no `int()` of it and no loop over it. Declare any other as \
            PyTorch suggests, or as `Dim.AUTO`, which takes what the code allows.",
        ),
        (
            &["Constraints violated", "ConstraintViolation"],
            "A dimension marked as dynamic was pinned by the code. If it is to vary, use no `int()` of it and no loop \
            over it. If not, remove its `mark_dynamic`, or use `maybe_mark_dynamic`, which allows that.",
        ),
        (
            &["undefined symbol", "cannot open shared object"],
            "The generated code was built but does not load, so the fault is in the environment and not in the model. \
            Check that `CXX` and the library paths belong to this PyTorch, then try again with an empty \
            `TORCHINDUCTOR_CACHE_DIR`.",
        ),
        (
            &["out of memory"],
            "Memory ran out while compiling. Try without `max-autotune`, which runs many kernels to time them, or with \
            a smaller batch.",
        ),
    ];
    let text = format!("{} {}", failure.exception, failure.reason);
    if let Some(known) = known::compiler::ROWS.iter().find(|known| contains_any(&text, known.phrases)) {
        return format!("{}. {}", units::capitalised(known.title), known.advice);
    }
    if let Some((_, advice)) = BY_PHRASE.iter().find(|(phrases, _)| contains_any(&text, phrases)) {
        return (*advice).into();
    }
    match root.backend {
        _ if &*failure.exception == "Unsupported" => {
            format!(
                "This is a graph break where none is allowed, as under `fullgraph=True`. {}",
                graph_break::remedy(&failure.reason, site.and_then(|site| site.code.as_deref()).unwrap_or_default())
                    .advice
            )
        }
        Some(backend) if backend != "inductor" && !backend.contains("eager") => {
            format!(
                "The backend `{backend}` raised this. If `backend=\"aot_eager\"` works, the fault is in that backend \
                and not in the model."
            )
        }
        _ if in_backend => "If `backend=\"aot_eager\"` works, the fault is in Inductor or in a custom lowering. To go \
            on meanwhile, move the operation into a function marked `@torch.compiler.disable`."
            .into(),
        _ if contains_any(&text, &["TorchRuntimeError", "fake tensor"]) => {
            "Run once with `TORCHDYNAMO_DISABLE=1`. If that fails too, the fault is in the model at this line; if not, \
            the operator lacks a right fake kernel."
                .into()
        }
        _ => "Run once with `TORCHDYNAMO_DISABLE=1`. If that works, the fault is Dynamo's: move this line into a \
            function marked `@torch.compiler.disable`, and report it."
            .into(),
    }
}
