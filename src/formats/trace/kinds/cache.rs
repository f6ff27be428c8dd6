//! Lookups in the AOTAutograd and FX graph caches.

use super::Incoming;
use crate::{
    formats::{json, pattern::first_line},
    model::{CacheLayer, CacheLookup, CacheResult},
};

pub const KEYS: &[&str] = &["cache_state", "cache_bypass_reason", "time_saved_ns", "time_taken_ns", "time_saved_ms"];

/// `None` as a result: the older `_hash` artifacts state it only in their payload.
pub fn lookup_of(title: &str) -> Option<(CacheLayer, Option<CacheResult>)> {
    let (layer, outcome) = title.split_once("_cache_")?;
    let layer = match layer {
        "fx_graph" | "fx_graph_bundled" => CacheLayer::FxGraph,
        "aotautograd" => CacheLayer::AotAutograd,
        _ => return None,
    };
    let result = result_of(outcome);
    (result.is_some() || outcome == "hash").then_some((layer, result))
}

fn result_of(word: &str) -> Option<CacheResult> {
    [CacheResult::Hit, CacheResult::Miss, CacheResult::Bypass].into_iter().find(|result| result.id() == word)
}

pub fn read(record: &mut Incoming) {
    let Some((layer, named_result)) = lookup_of(record.title) else { return };
    let names = &mut record.process.names;
    let details = json::with_object(record.text, |fields| {
        let times = [("time_saved_ns", 1e-9), ("time_taken_ns", 1e-9), ("time_saved_ms", 1e-3)];
        (
            fields.get("cache_state").text().and_then(|state| result_of(&state)),
            fields.get("cache_bypass_reason").display().map(|reason| names.get(first_line(&reason))),
            times.iter().find_map(|(key, unit)| Some(fields.get(key).finite()? * unit)),
        )
    });
    let (stated_result, bypass_reason, seconds) = details.unwrap_or_default();
    let id = record.id;
    if let (Some(result), Some(compile)) = (named_result.or(stated_result), record.compile()) {
        compile.cache_lookups.push(CacheLookup { record: id, layer, result, bypass_reason, seconds });
    }
}
