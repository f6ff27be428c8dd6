//! What changed from one run to another.

pub mod functions;
pub mod graphs;
pub mod settings;

use itertools::Itertools;

use crate::{
    analysis::compile::cache_keys::{Change, Key},
    api::Answer,
    logs::{Logs, Process, Run, Side},
    model::{CacheLayer, CacheResult, Compile},
};
use functions::Function;
use graphs::FirstDifference;
use settings::Differences;

/// Each miss costs two reads and a parse.
const MOST_MISSES: usize = 500;

/// Every pair is before and after.
pub struct Comparison<'a> {
    pub runs: [&'a Run; 2],
    /// The processes of one rank stand for their runs.
    pub processes: [Option<Process<'a>>; 2],
    pub functions: Vec<Function<'a>>,
    pub misses: Vec<Miss<'a>>,
    pub settings: Differences,
}

/// A lookup that missed in the later run, beside the same lookup of the earlier one.
pub struct Miss<'a> {
    pub compile: &'a Compile,
    pub layer: CacheLayer,
    pub lookups: [Side<'a>; 2],
    pub is_backward: bool,
    /// A digest may lack them.
    pub are_keys_held: bool,
    pub has_same_key: bool,
    pub changes: Vec<Change>,
    /// Where the traced graphs differ, if the key does too.
    pub first_difference: Option<FirstDifference<'a>>,
}

/// Lists the ranks that both runs have.
pub fn common_ranks(logs: &Logs, runs: [&Run; 2]) -> Vec<u32> {
    let [before, after] =
        runs.map(|run| logs.processes(run).filter_map(|process| process.trace.rank).dedup().collect_vec());
    before.into_iter().filter(|rank| after.contains(rank)).collect()
}

impl<'a> Comparison<'a> {
    /// With no `rank`, the lowest that both runs have is compared.
    pub fn of(logs: &'a Logs, runs: [&'a Run; 2], rank: Option<u32>) -> Answer<Self> {
        let rank = rank.or_else(|| common_ranks(logs, runs).first().copied());
        let processes = runs.map(|run| logs.processes(run).find_or_first(|process| process.trace.rank == rank));
        let lacks_compiles = |run: &&Run| run.shared.as_ref().is_some_and(|run| run.omissions.only_compiles.is_some());
        let functions = functions::paired(processes, runs.iter().any(lacks_compiles))?;
        let mut misses = Vec::new();
        if let [Some(before), Some(after)] = processes {
            for (earlier, compile) in
                functions.iter().flat_map(|function| function.compiles[0].iter().zip(&function.compiles[1]))
            {
                if misses.len() < MOST_MISSES {
                    misses.extend(misses_of([(before, earlier), (after, compile)])?);
                }
            }
        }
        Ok(Self { runs, processes, functions, misses, settings: settings::differences(runs, processes)? })
    }
}

/// The FX graph layer lists its key's components, and AOTAutograd often does not, so that one speaks only if it is
/// alone.
fn misses_of<'a>([(before, earlier), (after, compile)]: [(Process<'a>, &'a Compile); 2]) -> Answer<Vec<Miss<'a>>> {
    let mut misses = Vec::new();
    for layer in [CacheLayer::FxGraph, CacheLayer::AotAutograd] {
        let lookups = |compile: &'a Compile| {
            compile
                .cache_lookups
                .iter()
                .filter(move |lookup| lookup.layer == layer && lookup.result != CacheResult::Bypass)
        };
        for (old, new) in lookups(earlier).zip(lookups(compile)).filter(|(_, new)| new.result == CacheResult::Miss) {
            let lookups = [(before, old.record), (after, new.record)];
            let keys = [Key::if_held(lookups[0])?, Key::if_held(lookups[1])?];
            let are_keys_held = keys.iter().all(Option::is_some);
            let [old, new] = keys.map(Option::unwrap_or_default);
            let changes = if old.has_components() && new.has_components() { old.changes(&new) } else { Vec::new() };
            let has_same_key = old.hash == new.hash && !new.hash.is_empty();
            let first_difference =
                if has_same_key { None } else { FirstDifference::of([(before, earlier), (after, compile)])? };
            misses.push(Miss {
                compile,
                layer,
                lookups,
                is_backward: new.is_backward(),
                are_keys_held,
                has_same_key,
                first_difference,
                changes,
            });
        }
        if !misses.is_empty() {
            break;
        }
    }
    Ok(misses)
}

impl Miss<'_> {
    pub fn explanation(&self) -> String {
        const MOST_NAMED: usize = 5;
        let more = self
            .changes
            .len()
            .checked_sub(MOST_NAMED)
            .filter(|more| *more > 0)
            .map(|more| format!(", and {more} more"));
        match &self.changes[..] {
            _ if self.has_same_key => {
                "The key is the same, so the cache was empty, evicted, or in another folder.".into()
            }
            [] if self.first_difference.is_some() => "The traced graph changed.".into(),
            [] if !self.are_keys_held => "Unknown, since a digest lacks the key. Add its log.".into(),
            [] => "The key differs, but no component that is logged does.".into(),
            changes => format!(
                "Differs in {}{}.",
                changes.iter().take(MOST_NAMED).map(Change::title).join(", "),
                more.unwrap_or_default()
            ),
        }
    }
}
