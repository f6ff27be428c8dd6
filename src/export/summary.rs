//! `summary --json`. Its keys are an interface: add to them, and never remove or rename one.

use itertools::Itertools;
use serde_json::{Value, json};

use crate::{
    analysis::{
        job::{
            figures::{Figure, Figures},
            flight::{Hang, Recorders},
        },
        onnx::{self, assertion::Assertion},
    },
    api::{Answer, Finding},
    findings::job::death::Verdict,
    formats::artifacts::{ArtifactKind, generated},
    logs::{Logs, Process, Rank, Run},
    model::{
        Compile, Input,
        nccl::Job,
        onnx::{Report, ReportKind},
    },
};

pub(super) const SCHEMA: u32 = 1;

pub fn json(logs: &Logs, run: &Run, findings: &[Finding]) -> String {
    let runs = logs.runs.iter().filter(|run| !run.ranks.is_empty() || run.job.is_some() || run.output.is_some()).map(
        |other| {
            let inputs: Vec<_> = other.inputs.iter().map(|&input| &logs.inputs[input].name).collect();
            json!({ "inputs": inputs, "shown": std::ptr::eq(other, run), "in_doubt": other.is_in_doubt })
        },
    );
    let summary = json!({
        "schema": SCHEMA,
        "inputs": logs.inputs.iter().map(input).collect::<Value>(),
        "runs": runs.collect::<Value>(),
        "ranks": run.ranks.iter().map(rank).collect::<Value>(),
        "outcome": outcome(Verdict::of(run, findings).as_ref()),
        "flight": Recorders::of(logs, run).as_ref().map(flight),
        "figures": figures(&Figures::of(logs, run)),
        "traces": logs.processes(run).map(trace).collect::<Value>(),
        "findings": findings.iter().map(finding).collect::<Value>(),
        "nccl": run.job.as_ref().map(job),
        "onnx_reports": logs.reports.iter().map(|each| report(logs, each)).collect::<Value>(),
    });
    super::json_text(&summary)
}

fn outcome(verdict: Option<&Verdict>) -> Value {
    let site = verdict.and_then(|verdict| verdict.site.as_ref());
    json!({
        "cause": verdict.map(|verdict| <&str>::from(verdict.cause)),
        "origin": verdict.and_then(|verdict| verdict.origin).map(<&str>::from),
        "ranks": verdict.map_or(&[][..], |verdict| &verdict.finding.ranks),
        "exception": verdict.and_then(|verdict| verdict.exception),
        "file": site.map(|(file, _)| file),
        "line": site.map(|(_, line)| line),
    })
}

fn figures(figures: &Figures) -> Value {
    let count = |figure: Option<Figure>| figure.filter(Figure::is_known).map(|figure| figure.count);
    figures.by_key().into_iter().map(|(key, figure)| (key, count(figure))).collect()
}

fn flight(recorders: &Recorders) -> Value {
    let hang = Hang::of(recorders);
    let site = hang.as_ref().and_then(|hang| hang.site(recorders));
    json!({
        "ranks": recorders.dumps.keys().collect_vec(),
        "cause": hang.as_ref().and_then(Hang::fault).map(<&str>::from),
        "culprits": hang.iter().flat_map(|hang| hang.culprits.keys()).collect_vec(),
        "file": site.map(|site| &site.file),
        "line": site.map(|site| site.line),
    })
}

fn input(input: &Input) -> Value {
    let problems = input.problems.groups().filter_map(|(kind, group)| {
        let first = group.listed.first()?;
        Some(json!({ "kind": kind.id(), "line": first.line(), "count": group.count, "message": first.message }))
    });
    let format = input.format().unwrap_or("unknown".into());
    json!({ "name": input.name, "format": format, "problems": problems.collect::<Value>() })
}

fn rank(rank: &Rank) -> Value {
    let parts = [
        ("torch-trace", rank.trace),
        ("torch-logs", rank.console),
        ("nccl", rank.nccl),
        ("flight-recorder", rank.dump),
    ];
    let formats = parts.into_iter().filter_map(|(format, part)| part.map(|_| format));
    let formats: Vec<_> = formats.chain(rank.has_output.then_some("job-output")).collect();
    json!({ "rank": rank.number, "host": rank.host, "pid": rank.pid, "device": rank.device, "formats": formats })
}

fn trace(process: Process) -> Value {
    let trace = process.trace;
    let compiles: Value = trace.frame_compiles().map(compile).collect();
    json!({
        "rank": trace.rank,
        "torch_version": trace.torch_version.as_deref(),
        "compiles": compiles,
        "kernels": kernels(process).ok(),
    })
}

/// Names the kernels that the generated code defines.
fn kernels(process: Process) -> Answer<Vec<String>> {
    let mut names = Vec::new();
    for record in process.trace.records.iter().positions(|record| ArtifactKind::OutputCode.matches(record)) {
        names.extend(generated::defined_kernels(&process.read(record)?.payload).map(String::from));
    }
    Ok(names.into_iter().unique().collect())
}

fn compile(compile: &Compile) -> Value {
    let function = compile.function.as_ref();
    let forward = compile.forward();
    let recompile = compile
        .cause()
        .map(|guard| json!({ "variable": &*guard.subject.variable, "property": guard.subject.property.id() }));
    json!({
        "id": compile.id.to_string(),
        "function": function.map(|function| &*function.function),
        "file": function.map(|function| &*function.file),
        "line": function.map(|function| function.line),
        "status": compile.status.id(),
        "graph_ops": forward.and_then(|metrics| metrics.graph_ops),
        "guards": forward.and_then(|metrics| metrics.guards),
        "recompile": recompile,
    })
}

pub fn finding(finding: &Finding) -> Value {
    let detail = [Some(&finding.detail), finding.quote.as_ref()].into_iter().flatten().filter(|part| !part.is_empty());
    let site = finding.site.as_ref();
    json!({
        "kind": finding.kind,
        "severity": finding.severity,
        "confidence": finding.confidence,
        "title": finding.title,
        "detail": detail.map(String::as_str).collect::<Vec<_>>().join("\n"),
        "file": site.map(|site| &site.file),
        "line": site.map(|site| site.line),
        "source": site.and_then(|site| site.code.as_ref()),
        "function": finding.function,
        "count": finding.count,
        "seconds_lost": finding.seconds_lost.map(|seconds| (seconds * 1e6).round() / 1e6),
        "advice": finding.advice,
        "remedy": finding.remedy,
        "example": finding.example,
        "hints": finding.hints,
        "context": finding.context,
        "compiles": finding.compiles,
        "ranks": finding.ranks,
        "hosts": finding.hosts,
    })
}

fn job(job: &Job) -> Value {
    let communicators = job
        .communicators
        .iter()
        .map(|group| json!({ "size": group.size, "id": group.id.as_deref(), "members_seen": group.members.len() }));
    let hosts: Value = job.hosts().into_iter().map(|host| &**host).collect();
    json!({ "hosts": hosts, "communicators": communicators.collect::<Value>() })
}

fn report(logs: &Logs, report: &Report) -> Value {
    let error = onnx::error(report);
    let counts = Assertion::of(&error).counts.filter(|_| report.kind == ReportKind::Mismatch);
    json!({
        "kind": report.kind.id(),
        "file": logs.inputs[report.at.input].name,
        "test_name": onnx::test_name(report),
        "error": error,
        "mismatched": counts.map(|(mismatched, _)| mismatched),
        "elements": counts.map(|(_, elements)| elements),
        "failed": onnx::has_failed(report),
    })
}
