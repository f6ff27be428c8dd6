//! How much of a program was compiled, and what was left to run eagerly.

use itertools::Itertools;
use rustc_hash::FxHashSet;

use crate::model::{Compile, Origin, Status, Trace};

#[derive(Clone, Copy, Debug)]
pub struct Coverage {
    pub graphs: usize,
    /// A function counts once, with its largest graph, since a recompile captures nothing more.
    pub operators: usize,
    pub eager_functions: usize,
}

impl Coverage {
    /// Returns `None` if the log does not say: console text has no metrics, and neither has an unfinished compile.
    pub fn of(trace: &Trace) -> Option<Self> {
        let counted = trace.frame_compiles().filter(|compile| compile.status == Status::Ok);
        let counted = counted.filter_map(|compile| Some((compile.function_key(), compile.forward()?.graph_ops?)));
        let counted = counted.collect_vec();
        let eager_functions = FxHashSet::from_iter(left_eager(trace).map(Compile::function_key)).len();
        let is_known =
            trace.origin == Origin::Trace && (!counted.is_empty() || eager_functions > 0 || may_hide_a_break(trace));
        is_known.then(|| {
            let graphs = counted.iter().filter(|(_, operators)| *operators > 0).count();
            let largest = counted.into_iter().into_grouping_map().max();
            let operators = largest.into_values().fold(0, u64::saturating_add);
            Self { graphs, operators: operators.try_into().unwrap_or(usize::MAX), eager_functions }
        })
    }
}

/// Lists the compiles after which a function ran eagerly, although the program went on.
pub fn left_eager(trace: &Trace) -> impl Iterator<Item = &Compile> {
    trace.frame_compiles().filter(|compile| {
        compile.forward().is_some_and(|metrics| match &metrics.failure {
            Some(failure) => failure.suppressed || failure.is_recompile_limit() || compile.is_skipped_after_break(),
            // Without a break, a frame with no count is a helper that had no tensor operation to lose.
            None => metrics.graph_ops.is_none() && !(compile.breaks.is_empty() && metrics.restart_reasons.is_empty()),
        })
    })
}

/// PyTorch 2.4 and 2.5, which have no timeline, log nothing of a break in a loop but that its function got no graph.
pub fn may_hide_a_break(trace: &Trace) -> bool {
    let got_no_graph = |compile: &Compile| {
        let is_users = compile.function.as_ref().is_some_and(|own| own.is_users() && own.resumes().is_none());
        is_users && compile.forward().is_some_and(|metrics| metrics.failure.is_none() && metrics.graph_ops.is_none())
    };
    trace.origin == Origin::Trace && trace.timeline.extent.is_none() && trace.frame_compiles().any(got_no_graph)
}
