//! `diff --json`. Its keys are an interface: add to them, and never remove or rename one.

use serde_json::{Value, json};

use super::{profile, summary};
use crate::{
    analysis::{
        compile::timing::{PHASES, PhaseTimes},
        logs::compare::Comparison,
        runtime::changes::Changes,
    },
    api::Finding,
    findings::logs::verdict::Verdict,
    model::Compile,
};

const SCHEMA: u32 = 1;

pub fn json(
    comparison: &Comparison,
    [gone, new]: &[Vec<&Finding>; 2],
    verdict: &Verdict,
    run_time: Option<&Changes>,
) -> String {
    let findings = |findings: &[&Finding]| findings.iter().copied().map(summary::finding).collect::<Value>();
    let functions = comparison.functions.iter().map(|function| {
        let frame = function.latest().function.as_ref();
        let [before, after] = function
            .compiles
            .each_ref()
            .map(|compiles| compiles.iter().map(|compile| compile.key()).collect::<Value>());
        json!({
            "function": frame.map(|frame| &*frame.function),
            "file": frame.map(|frame| &*frame.file),
            "line": frame.map(|frame| frame.line),
            "change": function.change.to_string(),
            "compiles_before": before,
            "compiles_after": after,
        })
    });
    let misses = comparison.misses.iter().map(|miss| {
        let components: Value = miss.changes.iter().map(|change| &*change.name).collect();
        json!({
            "compile": miss.compile.key(),
            "function": name_as_logged(miss.compile),
            "layer": miss.layer.title(),
            "same_key": miss.has_same_key,
            "components": components,
            "first_difference": miss.first_difference.as_ref().map(|difference| {
                json!({ "line": difference.line, "before": difference.texts[0], "after": difference.texts[1] })
            }),
        })
    });
    let times = comparison.processes.map(|process| process.map(|process| PhaseTimes::of_trace(process.trace).0));
    let phases = PHASES.iter().enumerate().map(|(index, phase)| {
        let [before, after] = times.map(|times| times.map(|times| times[index]));
        json!({ "phase": phase, "before": before, "after": after })
    });
    let settings = comparison.settings.changed.iter().map(|setting| {
        let [before, after] = &setting.values;
        json!({ "kind": setting.group.to_string(), "name": setting.name, "before": before, "after": after })
    });
    let counts =
        verdict.counts.iter().map(|count| (count.key, json!({ "before": count.values[0], "after": count.values[1] })));
    let all = json!({
        "schema": SCHEMA,
        "verdict": verdict.trend.to_string(),
        "counts": counts.collect::<Value>(),
        "new_findings": findings(new),
        "gone_findings": findings(gone),
        "cache_misses": misses.collect::<Value>(),
        "functions": functions.collect::<Value>(),
        "seconds": phases.collect::<Value>(),
        "settings": settings.collect::<Value>(),
        "profile": run_time.map(profile::changes),
    });
    super::json_text(&all)
}

/// The JSON keeps PyTorch's own name for the part of a function after a break.
fn name_as_logged(compile: &Compile) -> String {
    compile.function.as_ref().map_or_else(|| compile.function_name().into(), |frame| frame.function.to_string())
}
