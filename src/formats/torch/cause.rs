//! Picks, from the guards that a call failed, the one that says what was new in it.
//!
//! There is one failed guard for each earlier compile, and most only restate an old difference between two of those.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::model::{Compile, FailedGuard, Name, Property, Subject};

/// What is known of one function from its earlier recompiles.
#[derive(Default)]
struct History {
    /// Values that some compile was made for.
    seen: FxHashSet<(Subject, Name)>,
    /// The latest compile that each subject caused.
    caused: FxHashMap<Subject, Option<u32>>,
}

impl History {
    fn choose(&self, guards: &[FailedGuard]) -> Option<usize> {
        // A compile made since then has dealt with this subject, and the call got past that guard or never reached it.
        let is_superseded = |guard: &FailedGuard| {
            let can_generalise = matches!(guard.subject.property, Property::Size | Property::Stride | Property::Value);
            can_generalise
                && self
                    .caused
                    .get(&guard.subject)
                    .is_some_and(|&later| guard.owner.is_some_and(|owner| owner.number < later))
        };
        let is_seen = |guard: &FailedGuard| {
            guard.actual.clone().map(|actual| self.seen.contains(&(guard.subject.clone(), actual)))
        };
        let rank = |guard: &FailedGuard| {
            let novelty = match is_seen(guard) {
                Some(false) => 0,
                None => 1,
                Some(true) => 2,
            };
            (novelty == 2, is_superseded(guard), novelty, std::cmp::Reverse(guard.owner.map(|owner| owner.number)))
        };
        (0..guards.len()).min_by_key(|&index| rank(&guards[index]))
    }

    fn learn(&mut self, guards: &[FailedGuard], value: impl Fn(&FailedGuard) -> Option<Name>) {
        self.seen.extend(guards.iter().filter_map(|guard| Some((guard.subject.clone(), value(guard)?))));
    }
}

pub fn assign(compiles: &mut [Compile]) {
    let mut histories = FxHashMap::<_, History>::default();
    for compile in compiles.iter_mut().filter(|compile| !compile.failed_guards.is_empty()) {
        // A value that became dynamic has no equality among the new guards, but Dynamo noted the change.
        for guard in compile.failed_guards.iter_mut().filter(|guard| guard.actual.is_none()) {
            let change = compile.dynamic_changes.iter().find(|change| change.subject == guard.subject);
            guard.actual = change.map(|change| change.new.clone());
        }
        let history = histories.entry(compile.function_key()).or_default();
        history.learn(&compile.failed_guards, |guard| guard.expected.clone());
        compile.cause = history.choose(&compile.failed_guards);
        history.learn(&compile.failed_guards, |guard| guard.actual.clone());
        history.caused.extend(compile.cause().map(|guard| (guard.subject.clone(), compile.id.number)));
    }
}
