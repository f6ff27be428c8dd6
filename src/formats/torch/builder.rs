//! Gathers the records of one process into compiles.

use rustc_hash::FxHashMap;

use super::{cause, spans::SpanBuilder};
use crate::model::{
    Compile, CompileId, Frame, Interner, Label, Name, Origin, Record, RecordId, Span, Stack, Status, Trace,
};

/// What is known of a record before its contents are read.
#[derive(Default)]
pub struct RecordHead<'a> {
    pub span: Span,
    pub kind: &'a str,
    pub name: Option<&'a str>,
    pub subgraph: Option<&'a str>,
    pub compile: Option<usize>,
    pub attempt: u32,
    pub payload_len: Option<u64>,
    pub stack: Option<Stack>,
}

#[derive(Clone, Default)]
pub struct TraceBuilder {
    pub trace: Trace,
    pub names: Interner<str>,
    pub stacks: Interner<[Frame]>,
    pub spans: SpanBuilder,
    labels: Interner<Label>,
    latest: FxHashMap<CompileId, usize>,
}

impl TraceBuilder {
    pub fn new(origin: Origin, pid: Option<u64>) -> Self {
        Self { trace: Trace { origin, pid, ..Trace::default() }, ..Self::default() }
    }

    pub fn tick(&mut self, clock: u64) {
        self.trace.clock = Some((self.trace.clock.map_or(clock, |(first, _)| first), clock));
    }

    /// The compile that `id` names now. A record that `opens` a compile, for an id already done, means that the id
    /// is being used again.
    pub fn compile(&mut self, id: CompileId, opens: bool) -> usize {
        let now = self.trace.clock.map_or(0, |(_, latest)| latest);
        let compiles = &mut self.trace.compiles;
        let index = match self.latest.get(&id) {
            Some(&known) if !(opens && compiles[known].forward().is_some()) => known,
            earlier => {
                let reuse = earlier.map_or(0, |&earlier| compiles[earlier].reuse + 1);
                compiles.push(Compile { id, reuse, clock: (now, now), ..Compile::default() });
                self.latest.insert(id, compiles.len() - 1);
                compiles.len() - 1
            }
        };
        compiles[index].clock.1 = now;
        self.trace.last_active = Some(index);
        index
    }

    pub fn add_record(&mut self, head: RecordHead) -> RecordId {
        let id = self.trace.records.len();
        match head.compile {
            Some(index) => {
                let compile = &mut self.trace.compiles[index];
                compile.records.push(id);
                compile.last_attempt = compile.last_attempt.max(head.attempt);
            }
            None => self.trace.loose_records.push(id),
        }
        let label = Label {
            kind: self.names.get(head.kind),
            name: head.name.map(|name| self.names.get(name)),
            subgraph: head.subgraph.map(|name| self.names.get(name)),
            stack: head.stack,
        };
        self.trace.records.push(Record {
            span: head.span,
            compile: head.compile.map(|index| index as u32),
            attempt: head.attempt,
            payload_len: head.payload_len,
            label: self.labels.share(label),
        });
        id
    }

    /// The compile that has only just begun: a timeline event named it, and no record has yet.
    pub fn just_opened(&self) -> Option<&Compile> {
        self.trace.compiles.last().filter(|compile| compile.records.is_empty())
    }

    /// Starts the next process of the same id. Its first event came before anything showed that it was a new one.
    pub fn successor(&mut self) -> Self {
        let mut next = Self::new(self.trace.origin, self.trace.pid);
        next.trace.torch_version = self.trace.torch_version.clone();
        if let Some((id, clock)) = self.just_opened().map(|compile| (compile.id, compile.clock)) {
            self.trace.compiles.pop();
            self.trace.last_active = None;
            let (from, to) = (self.trace.compiles.len(), next.compile(id, true));
            next.trace.compiles[to].clock = clock;
            self.spans.hand_over(from, &mut next.spans, to);
        }
        next
    }

    pub fn finish(self) -> Trace {
        let mut trace = self.trace;
        trace.timeline = self.spans.finish();
        let interrupted =
            trace.timeline.open.iter().filter_map(|span| span.compile).next_back().map(|index| index as usize);
        let is_trace = trace.origin == Origin::Trace;
        for (index, compile) in trace.compiles.iter_mut().enumerate() {
            let never_ended = is_trace && compile.stack.is_some() && compile.forward().is_none();
            compile.status = match compile.forward().and_then(|metrics| metrics.failure.as_ref()) {
                Some(failure) if failure.is_recompile_limit() => Status::Refused,
                Some(_) => Status::Failed,
                None if never_ended => Status::Unfinished,
                None if interrupted == Some(index)
                    && trace.last_active == interrupted
                    && !ends_with_metrics(compile) =>
                {
                    Status::Unfinished
                }
                None => Status::Ok,
            };
            if compile.function.is_none() && is_trace {
                // From 2.6 a start's stack ends at the compiled function; before, it ends inside Dynamo.
                let innermost = compile.stack.as_ref().and_then(|stack| stack.last());
                compile.function = innermost.filter(|frame| !frame.is_dynamo()).cloned();
            }
            compile.records.shrink_to_fit();
        }
        time_unfinished(&mut trace);
        name_from_siblings(&mut trace.compiles);
        cause::assign(&mut trace.compiles);
        trace
    }

    pub fn name(&mut self, text: &str) -> Name {
        self.names.get(text)
    }
}

/// A span's end is written just after the metrics, and a log that stops between the two has lost nothing.
fn ends_with_metrics(compile: &Compile) -> bool {
    compile.metrics.last().is_some_and(|metrics| compile.records.last() == Some(&metrics.record))
}

fn time_unfinished(trace: &mut Trace) {
    let mut busy_until = None;
    for (index, compile) in trace.compiles.iter_mut().enumerate() {
        let (first, last) = compile.clock;
        compile.nested |= busy_until.is_some_and(|until| first < until);
        if compile.status != Status::Unfinished {
            continue;
        }
        if compile.forward().is_none() {
            busy_until = busy_until.max(Some(last));
            compile.unfinished_seconds = Some(last.saturating_sub(first) as f64 / 1e6);
        } else {
            // A backward compile starts long after the first line of its id, and only its span says when.
            let outermost = trace.timeline.open.iter().find(|span| span.compile == Some(index as u32));
            compile.unfinished_seconds = outermost.map(|span| span.duration / 1e6);
        }
    }
}

/// A refused compile has no name of its own, and console text names a function only when it recompiles.
fn name_from_siblings(compiles: &mut [Compile]) {
    let named: FxHashMap<_, _> =
        compiles.iter().filter_map(|compile| Some((compile.function_key(), compile.function.clone()?))).collect();
    for compile in compiles.iter_mut().filter(|compile| compile.function.is_none()) {
        compile.function = named.get(&compile.function_key()).cloned();
    }
}
