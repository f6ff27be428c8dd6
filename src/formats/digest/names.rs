//! A stored summary spells out each name and stack wherever it is used. In memory they are shared again.

use super::FileSummary;
use crate::model::{Frame, Interner, Label, Name, Stack, Trace};

#[derive(Default)]
pub struct Names {
    names: Interner<str>,
    labels: Interner<Label>,
    stacks: Interner<[Frame]>,
}

impl Names {
    /// Only a trace repeats itself much.
    pub fn shared(&mut self, mut summary: FileSummary) -> FileSummary {
        summary.traces.iter_mut().for_each(|trace| self.trace(trace));
        summary
    }

    fn trace(&mut self, trace: &mut Trace) {
        trace.file_names.values_mut().for_each(|name| self.name(name));
        trace.timeline.names = trace.timeline.names.iter().map(|name| self.names.get(name)).collect();
        trace.records.iter_mut().for_each(|record| record.label = self.labels.share(record.label.clone()));
        for compile in &mut trace.compiles {
            compile.stack.iter_mut().for_each(|stack| self.stack(stack));
            for found in &mut compile.breaks {
                let reason = &mut found.reason;
                let texts = reason.hints.iter_mut().chain(&mut reason.explanation).chain(&mut reason.context);
                texts.for_each(|text| self.name(text));
                self.stack(&mut found.stack);
            }
        }
    }

    fn name(&mut self, name: &mut Name) {
        *name = self.names.get(name);
    }

    fn stack(&mut self, stack: &mut Stack) {
        *stack = self.stacks.get(stack);
    }
}
