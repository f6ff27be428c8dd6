//! A stored summary spells out each name and stack wherever it is used. In memory they are shared again.

use super::FileSummary;
use crate::model::{Compile, Frame, GraphBreak, Interner, Label, Name, Stack};

#[derive(Default)]
pub struct Names {
    names: Interner<str>,
    labels: Interner<Label>,
    stacks: Interner<[Frame]>,
}

impl Names {
    /// Only a trace repeats itself much.
    pub fn share_in(&mut self, summary: &mut FileSummary) {
        for trace in &mut summary.traces {
            trace.file_names.values_mut().for_each(|name| *name = self.names.get(name));
            trace.timeline.names = trace.timeline.names.iter().map(|name| self.names.get(name)).collect();
            trace.records.iter_mut().for_each(|record| record.label = self.labels.share(Label::clone(record)));
            for compile in &mut trace.compiles {
                long_texts(compile).for_each(|text| *text = self.names.get(text));
                stacks(compile).for_each(|stack| *stack = self.stacks.get(stack));
            }
        }
    }
}

/// PyTorch's explanations, which are the same for many compiles.
pub fn long_texts(Compile { breaks, metrics, .. }: &mut Compile) -> impl Iterator<Item = &mut Name> {
    let of_breaks = breaks.iter_mut().flat_map(|GraphBreak { reason, .. }| {
        reason.hints.iter_mut().chain(&mut reason.explanation).chain(&mut reason.context)
    });
    of_breaks.chain(metrics.iter_mut().flat_map(|metrics| &mut metrics.restart_reasons))
}

pub fn stacks(Compile { stack, breaks, .. }: &mut Compile) -> impl Iterator<Item = &mut Stack> {
    stack.iter_mut().chain(breaks.iter_mut().map(|found| &mut found.stack))
}
