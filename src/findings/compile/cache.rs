//! The caches could not serve a compile. A miss is a cold cache or a changed key; a bypass, an unstorable graph.

use indexmap::IndexMap;
use itertools::Itertools;

use super::{
    about,
    remedies::{self, bypasses},
};
use crate::{
    api::{Answer, Finding, Link, Severity, View, units},
    findings::Draft,
    logs::Process,
    model::{CacheLayer, CacheLookup, CacheResult, Compile, Status},
    order::Ordered,
};

pub const MISS_KIND: &str = "cache-miss";
pub const BYPASS_KIND: &str = "cache-bypass";

pub fn check(process: Process) -> Answer<Vec<Draft>> {
    let mut groups = IndexMap::<_, Vec<(&Compile, &CacheLookup)>>::new();
    for compile in &process.trace.compiles {
        for lookup in compile.cache_lookups.iter().filter(|lookup| lookup.result != CacheResult::Hit) {
            groups.entry((lookup.result, lookup.bypass_reason.as_deref())).or_default().push((compile, lookup));
        }
    }
    let drafts = groups.into_iter().filter_map(|((result, reason), group)| {
        let compiles = group.iter().map(|(compile, _)| *compile).collect_vec();
        let layers =
            group.iter().map(|(_, lookup)| lookup.layer).ordered().dedup().map(CacheLayer::title).join(" and ");
        let base = about(if result == CacheResult::Miss { MISS_KIND } else { BYPASS_KIND }, process, &compiles);
        let counted = units::plural(base.compiles.len(), "compile");
        let mut finding = match (result, reason.unwrap_or("no reason was logged")) {
            // A compile that failed had nothing to store, and its failure is the news.
            (CacheResult::Miss, _) if compiles.iter().all(|compile| compile.status != Status::Ok) => return None,
            (CacheResult::Miss, _) => Finding {
                severity: Severity::Note,
                title: format!("{counted} missed the {layers} cache"),
                detail: "That is normal on a first run. PyTorch logs no reason for a miss, only the key's components."
                    .into(),
                seconds_lost: group
                    .iter()
                    .filter_map(|(_, lookup)| lookup.seconds)
                    .reduce(|sum, seconds| sum + seconds),
                advice:
                    "If this code has run before, keep `TORCHINDUCTOR_CACHE_DIR` on storage that outlives the job. If \
                    it is, a comparison with that run says why the cache missed."
                        .into(),
                ..base
            },
            (_, reason) => {
                let remedy = remedies::first_fitting(bypasses::ROWS, reason, "");
                let is_switched_off = remedy.is_some_and(|remedy| remedy.id == bypasses::SWITCHED_OFF.id);
                let mut finding = Finding {
                    severity: if is_switched_off { Severity::Note } else { Severity::Warning },
                    title: format!("{counted} bypassed the {layers} cache: {}", units::shortened(reason, 160)),
                    detail: "Nothing was stored, so every run compiles this again.".into(),
                    seconds_lost: bypass_cost(&group),
                    advice: bypasses::OTHERWISE.into(),
                    ..base
                };
                if let Some(remedy) = remedy {
                    remedy.advise(&mut finding, process.trace, "");
                }
                finding
            }
        };
        finding.evidence.insert(0, Link::new("All lookups", process.route(View::Caches)));
        Some(Draft::new(reason.unwrap_or_default(), finding))
    });
    Ok(drafts.collect())
}

/// Returns the time of the stage that a hit would have skipped.
fn bypass_cost(group: &[(&Compile, &CacheLookup)]) -> Option<f64> {
    let by_compile = group.chunk_by(|a, b| std::ptr::eq(a.0, b.0));
    let costs = by_compile.filter_map(|lookups| {
        let times = lookups[0].0.forward()?.times;
        let bypassed = |layer| lookups.iter().any(|(_, lookup)| lookup.layer == layer);
        match (bypassed(CacheLayer::AotAutograd), bypassed(CacheLayer::FxGraph)) {
            (true, true) => times.backend,
            (true, false) => Some((times.backend? - times.inductor.unwrap_or_default()).max(0.0)),
            (false, _) => times.inductor,
        }
    });
    costs.reduce(|sum, seconds| sum + seconds)
}
