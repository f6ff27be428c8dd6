//! `profile --json`. Its keys are an interface: add to them, and never remove or rename one.

use serde_json::{Value, json};

use crate::{
    analysis::runtime::{
        Computing,
        changes::{Change, Changes},
        join::Joined,
        pairing::Unjoined,
    },
    api::Answer,
    logs::Logs,
    model::{
        Frame,
        profile::{Nanoseconds, Profile, Step},
    },
};

const SCHEMA: u32 = 1;

pub fn json(logs: &Logs) -> Answer<String> {
    let profiles = logs.runs.iter().flat_map(|run| logs.profiles_of(run));
    let profiles = profiles.map(|own| Ok(profile(logs, &Joined::of(logs, own)?))).collect::<Answer<Value>>()?;
    Ok(super::json_text(&json!({ "schema": SCHEMA, "profiles": profiles })))
}

fn microseconds(time: Nanoseconds) -> f64 {
    time as f64 / 1e3
}

fn places<'a>(sources: impl IntoIterator<Item = &'a Frame>) -> Value {
    sources.into_iter().map(|frame| json!({ "file": frame.file, "line": frame.line })).collect()
}

fn profile(logs: &Logs, joined: &Joined) -> Value {
    let profile = joined.profile;
    let kernels = joined.kernels().into_iter().map(|kernel| {
        json!({
            "name": kernel.label.name,
            "calls": kernel.tally.calls,
            "total_us": microseconds(kernel.tally.total),
            "generated": kernel.label.is_generated(),
            "compile": kernel.site().map(|site| site.compile.id.to_string()),
            "sources": places(kernel.sources()),
        })
    });
    let lines = joined.lines().into_iter();
    let lines =
        lines.map(|lines| json!({ "sources": places(lines.sources), "total_us": microseconds(lines.tally.total) }));
    let regions = profile.regions.iter().map(|region| {
        json!({
            "compile": profile.label(region.label).compile().map(|id| id.to_string()),
            "calls": region.tally.calls,
            "total_us": microseconds(region.tally.total),
            "outside_graphs_us": microseconds(region.outside_graphs),
            "guard_checks_us": microseconds(region.guard_checks),
        })
    });
    let gpu = profile.gpu.map(|split| {
        json!({
            "span_us": microseconds(split.total()),
            "busy_us": microseconds(split.total() - split.idle),
            "compute_us": microseconds(split.compute),
            "exposed_communication_us": microseconds(split.communication),
        })
    });
    let Computing { compiled, eager } = Computing::of(profile);
    json!({
        "input": logs.inputs[profile.input].name,
        "rank": profile.rank,
        "trace": match &joined.process {
            Ok(_) => "joined",
            Err(Unjoined::NoTrace | Unjoined::NotHeld(_)) => "none",
            Err(Unjoined::OtherRun(_)) => "other-run",
        },
        "kernels": kernels.collect::<Value>(),
        "lines": lines.collect::<Value>(),
        "regions": regions.collect::<Value>(),
        "operators": operators(profile),
        "steps": profile.steps.iter().map(step).collect::<Value>(),
        "compiled_us": (compiled * 1e6).round(),
        "eager_us": (eager * 1e6).round(),
        "gpu": gpu,
    })
}

fn operators(profile: &Profile) -> Value {
    let operators = profile.operators.iter().map(|operator| {
        json!({
            "name": profile.name(operator.label),
            "calls": operator.tally.calls,
            "total_us": microseconds(operator.tally.total),
            "self_us": microseconds(operator.own),
        })
    });
    operators.collect()
}

fn step(step: &Step) -> Value {
    json!({
        "number": step.number,
        "total_us": microseconds(step.split.total()),
        "compute_us": microseconds(step.split.compute),
        "exposed_communication_us": microseconds(step.split.communication),
        "copies_us": microseconds(step.split.copies),
        "idle_us": microseconds(step.split.idle),
    })
}

/// For `diff --json`.
pub fn changes(changes: &Changes) -> Value {
    fn change<T>(key: &str, subject: Value, change: &Change<T>) -> Value {
        let [before, after] = change.seconds.map(|seconds| seconds.map(|seconds| (seconds * 1e9).round() / 1e3));
        json!({ key: subject, "before_us": before, "after_us": after })
    }
    json!({
        "per_step": changes.is_per_step,
        "before_us": (changes.step[0] * 1e6).round(),
        "after_us": (changes.step[1] * 1e6).round(),
        "kernels": changes.kernels.iter().map(|own| change("name", json!(own.subject), own)).collect::<Value>(),
        "lines": changes.lines.iter().map(|own| change("sources", places(&own.subject), own)).collect::<Value>(),
    })
}
