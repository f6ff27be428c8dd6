//! `chromium_event`: the timeline. These are a third of a trace, so they get no row of their own in the index.

use crate::{
    formats::{
        json::{self, Fields},
        torch::{TraceBuilder, user_spelling},
    },
    model::{CompileId, DynamicChange, Property, Subject},
};

pub fn read(process: &mut TraceBuilder, id: Option<CompileId>, payload: &str, line: u32) -> Result<(), String> {
    let placed = json::with_object(payload, |event| {
        let name = event.get("name").display().unwrap_or_default();
        let phase = event.get("ph").text().unwrap_or_default();
        let compile = id.map(|id| process.compile(id, phase == "B" && name == "dynamo"));
        if let (Some(index), "automatic_dynamic") = (compile, &*name) {
            let change = dynamic_change(&event.get("args").fields(), process);
            process.trace.compiles[index].dynamic_changes.extend(change);
        }
        event.get("ts").finite().map(|time| process.spans.event(&phase, &name, time, compile, line))
    });
    match placed {
        Ok(Some(())) => Ok(()),
        Ok(None) => Err("the timeline event has no time, so it is only in the raw log".into()),
        Err(error) => Err(format!("the timeline event is not valid JSON: {error}")),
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
