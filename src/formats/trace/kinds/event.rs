//! `chromium_event`: the timeline. These are a third of a trace, so they get no row of their own in the index.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::{
    formats::{
        json::{self, Fields, Json},
        torch::{TraceBuilder, user_spelling},
        trace::payload::Payload,
    },
    model::{CompileId, DynamicChange, Position, Property, Subject, Timing, Tuning},
};

const TUNING: &str = "_template_autotuning";

#[derive(Serialize, Deserialize)]
pub struct Event<'a> {
    #[serde(borrow)]
    name: Cow<'a, str>,
    /// As in the Chrome trace format: `B` begins a span, and `E` ends one.
    phase: Option<char>,
    time: Option<f64>,
    /// As JSON, for the one event whose arguments the findings use.
    dynamic_change: Option<String>,
    /// As JSON, for the end of a round of autotuning.
    choices: Option<String>,
}

impl Event<'_> {
    pub fn read(payload: &mut Payload) -> Result<Self, String> {
        let read = |event: &Fields| {
            let name = event.get("name").display().unwrap_or_default().into_owned();
            Self {
                phase: event.get("ph").text().and_then(|phase| phase.parse().ok()),
                time: event.get("ts").finite(),
                dynamic_change: (name == "automatic_dynamic").then(|| event.get("args").raw().into()),
                choices: name.ends_with(TUNING).then(|| choices(event)).flatten(),
                name: name.into(),
            }
        };
        payload.object(read).map_err(|error| format!("the timeline event is not valid JSON: {error}"))
    }

    pub fn place(&self, process: &mut TraceBuilder, id: Option<CompileId>, line: u32) -> Result<(), &'static str> {
        let compile = id.map(|id| process.compile(id, self.phase == Some('B') && self.name == "dynamo"));
        if let Some((index, arguments)) = compile.zip(self.dynamic_change.as_deref()) {
            let change = dynamic_change(&Json::of_valid(arguments).fields(), process);
            process.trace.compiles[index].dynamic_changes.extend(change);
        }
        let tuning = self.choices.as_deref().and_then(|choices| tuning(self.name.trim_end_matches(TUNING), choices));
        process.trace.tunings.extend(tuning.map(|tuning| Tuning { at: Position { line, input: 0 }, ..tuning }));
        let time = self.time.ok_or("the timeline event has no time, so it is only in the raw log")?;
        process.spans.event(self.phase, &self.name, time, compile, line);
        Ok(())
    }
}

fn dynamic_change(args: &Fields, process: &mut TraceBuilder) -> Option<DynamicChange> {
    let property = match &*args.get("reason").text()? {
        "size change" => Property::Size,
        "scalar change" => Property::Value,
        _ => return None,
    };
    let variable = process.name(&user_spelling(&args.get("name").text()?));
    Some(DynamicChange {
        subject: Subject { variable, property, dimension: args.get("dim_changed").number() },
        new: process.name(&args.get("new").display()?),
    })
}

fn choices(event: &Fields) -> Option<String> {
    Some(event.get("args").fields().get("autotune_choices_stats").text()?.into())
}

fn tuning(operation: &str, choices: &str) -> Option<Tuning> {
    let read = |choices: &Fields| {
        let timing = |kernel: &str, time: &str| {
            Some(Timing { kernel: choices.get(kernel).text()?.into(), milliseconds: choices.get(time).finite()? })
        };
        Tuning {
            operation: operation.into(),
            winner: timing("best_kernel", "best_time"),
            rival: timing("best_triton_kernel", "best_triton_time"),
            tried: choices.get("num_choices").number(),
            ..Tuning::default()
        }
    };
    json::with_object(choices, read).ok()
}
