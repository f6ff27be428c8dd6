//! NCCL and RCCL debug output, and what PyTorch says around it.

mod assemble;
mod call;
mod environment;
pub mod frame;
mod members;
pub mod operation;
mod pytorch;
mod share;
mod summary;
mod topology;
mod transfers;
mod writers;

pub use summary::NcclSummary;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{
    FileSummary, Format, Lines, Reader,
    lines::{LineReader, TextLine},
    pattern::{captures, leading_number},
};
use crate::{
    input::{Source, limits},
    model::{
        Interner, Position, ProblemKind, Problems, Span, base_name,
        nccl::{Fact, OperationPool, Topic, Voice, Warning},
    },
};
use call::{Caller, Series};
use frame::{Frame, Level};
use members::{Members, Thread};
use operation::OperationLine;
use pytorch::{LAST_ERROR, LAST_ERROR_WITHIN, PyTorchText};
use summary::{Sightings, Statement};
use writers::{Prefix, Writers};

pub const FORMAT: Format = Format {
    id: "nccl",
    log_title: Some("NCCL_DEBUG output"),
    reader: Reader::Lines(Lines {
        clues: || {
            vec![
                ("CCL", 0),
                ("[FATAL", 0),
                ("HIP version", 0),
                ("ROCm version", 0),
                ("Librccl", 0),
                (" Pid ", 0),
                ("Watchdog caught", 0),
                ("ast enqueued", 0),
                (LAST_ERROR, LAST_ERROR_WITHIN),
            ]
        },
        confirms: |_| true,
        prescan: Some(call::prescan),
        stands_alone: false,
        #[cfg(feature = "engine")]
        start: |_| Box::<NcclReader>::default(),
    }),
    #[cfg(feature = "engine")]
    sieve: Some(|| Box::<share::Lines>::default()),
};

type Names = Interner<str>;

/// Each reads one family of statements. A line may make several, as a warning that also names a setting does.
const READERS: &[fn(&str, &mut Names) -> Option<Fact>] = &[
    environment::system,
    environment::setting,
    environment::mapping,
    environment::network,
    topology::gdr,
    topology::graph,
    topology::connection,
    topology::ring,
    transfers::collective,
    transfers::peer,
];

#[derive(Clone, Default)]
struct NcclReader {
    records: u64,
    names: Names,
    writers: Writers,
    members: Members,
    operations: OperationPool,
    statements: IndexMap<Statement, Sightings, FxBuildHasher>,
    /// Each thread's latest warning, while its call stack may still follow.
    open_warnings: FxHashMap<Thread, usize>,
    /// The writer of the RCCL banner whose unprefixed lines are coming.
    banner: Option<Option<usize>>,
    pytorch: PyTorchText,
    overflowed: bool,
}

impl LineReader for NcclReader {
    fn takes(&mut self, line: &TextLine, _: &mut Problems) -> bool {
        Series::of_line(line.text, line.span.len).map(|series| self.series(&series, line.span)).is_some()
    }

    fn shares(&mut self, line: &TextLine, problems: &mut Problems) -> bool {
        let records = self.line(line.text, line.span, problems);
        self.records += records;
        records > 0
    }

    fn prescanned(&mut self, parsed: &[u8], span: Span, _: &mut Problems) {
        postcard::from_bytes(parsed).into_iter().for_each(|series| self.series(&series, span));
    }

    fn finish(self: Box<Self>, _: &dyn Source, summary: &mut FileSummary) {
        let Self { records, writers, members, operations, statements, .. } = *self;
        summary.count(&FORMAT, records);
        summary.nccl = (records > 0).then_some(NcclSummary { writers, members: members.all, operations, statements });
    }
}

impl NcclReader {
    /// Returns how many records the line held.
    fn line(&mut self, line: &str, span: Span, problems: &mut Problems) -> u64 {
        let mut frame = frame::next(line, 0);
        let mut writer = frame.map(|frame| self.writers.at_line_start(Prefix::of(&line[..frame.start]), frame.writer));
        let mut records = 0;
        while let (Some(own), Some(own_writer)) = (frame, writer) {
            frame = frame::next(line, own.text_start);
            let glued = frame.map(|next| self.writers.glued(&next));
            let end = glued.map_or(line.len(), |(start, _)| start);
            // A progress bar's CR ends a record as well as a line feed does.
            let (text, after) = line[own.text_start..end]
                .split_once('\r')
                .map_or((&line[own.text_start..end], None), |(text, after)| (text, Some(after)));
            let torn = frame.is_some() && after.is_none();
            if torn {
                problems.add(
                    ProblemKind::TornLine,
                    span.start.line,
                    "a record starts before the one in front of it has ended; both were read",
                );
                self.writers.mark_lossy(own_writer);
            }
            self.record(&own, own_writer, text.trim(), torn, span);
            writer = glued.map(|(_, writer)| writer);
            records += 1;
        }
        records += self.unframed(line, records == 0, span.start);
        if std::mem::take(&mut self.overflowed) {
            problems.add(
                ProblemKind::Limit,
                span.start.line,
                format!("after {} distinct statements, this one is only in the raw log", limits::NCCL_STATEMENTS),
            );
        }
        records
    }

    fn series(&mut self, series: &Series, whole: Span) {
        self.records += series.lines.len() as u64;
        self.banner = None;
        let operations = series.arguments.iter().map(|own| self.operations.place(own.operation(&mut self.names)));
        let operations: Vec<_> = operations.collect();
        let mut members = vec![None; series.callers.len()];
        let mut span = Span { more_lines: 0, ..whole };
        for &(caller, arguments, len) in &series.lines {
            span.len = len.into();
            let member = self.member_of(&series.callers[caller as usize], &mut members[caller as usize], span.start);
            self.members.in_use(member).operations.push(operations[arguments as usize], span, &mut self.operations);
            (span.offset, span.start.line) = (span.end() + 1, span.start.line.saturating_add(1));
        }
    }

    /// `known` keeps the answer for the caller's next line.
    fn member_of(&mut self, caller: &Caller, known: &mut Option<usize>, at: Position) -> usize {
        if let Some(member) = *known {
            self.writers.count_line(self.members.all[member].process);
            return member;
        }
        let writer = self.writers.at_line_start(caller.prefix, caller.writer);
        let thread = Thread { writer, id: caller.writer.map_or(0, |writer| writer.thread), device: caller.device };
        let member = self.members.enqueuing(thread, caller.comm, at);
        *known = self.writers.is_spelled(writer, caller.writer).then_some(member);
        member
    }

    fn enqueue(&mut self, thread: Thread, line: &OperationLine, span: Span) {
        let member = self.members.enqueuing(thread, line.comm, span.start);
        let operation = self.operations.place(line.arguments.operation(&mut self.names));
        self.members.in_use(member).operations.push(operation, span, &mut self.operations);
    }

    fn record(&mut self, frame: &Frame, writer: usize, text: &str, torn: bool, span: Span) {
        self.banner = None;
        let (text, count) = self.unfolded(text, writer);
        let thread = Thread { writer, id: frame.writer.map_or(0, |writer| writer.thread), device: frame.device };
        match (frame.level, operation::read(text)) {
            (Level::Trace | Level::Call, _) => return,
            (_, Some(Ok(line))) => return self.enqueue(thread, &line, span),
            (_, Some(Err(operation::Torn))) => return self.writers.mark_lossy(writer),
            (Level::Info, None) if self.members.milestone(thread, text, torn, span.start, &mut self.names) => return,
            (Level::Info, None) if self.extend_call_stack(thread, text) => return,
            (_, None) => {}
        }
        let mut facts: Vec<Fact> = READERS.iter().filter_map(|read| read(text, &mut self.names)).collect();
        facts.extend(topology::trees(text));
        let voice = match frame.level {
            Level::Warn => Some(Voice::Warning),
            Level::Attention => Some(Voice::Notice),
            // A check that failed is tagged `[INFO]`, as is the hint that follows it.
            Level::Diagnosis if text.starts_with("[INFO]") && !text.contains("rerun with") => Some(Voice::Diagnosis),
            _ => None,
        };
        if let Some(voice) = voice {
            let location = frame.location.map(|location| self.names.get(location));
            let text = self.names.get(text.trim_start_matches("[INFO] "));
            facts.push(Fact::Warning(Warning { location, text, voice, rank: None }));
        }
        for fact in facts {
            if matches!(fact, Fact::System { topic: Topic::RcclVersion, .. }) {
                self.banner = Some(Some(writer));
            }
            let is_warning = matches!(fact, Fact::Warning(_));
            let member = self.members.owner(thread, &fact, text, span.start);
            let new = self.state(
                Statement { fact, writer: Some(writer), device: frame.device, member, torn },
                count,
                span.start,
            );
            match new {
                Some(index) if is_warning => drop(self.open_warnings.insert(thread, index)),
                None if is_warning => drop(self.open_warnings.remove(&thread)),
                _ => {}
            }
        }
    }

    /// Ray replaces similar lines of other processes with a count.
    fn unfolded<'a>(&mut self, text: &'a str, writer: usize) -> (&'a str, u64) {
        let folded = text.ends_with([']', ')']).then(|| text.rsplit_once(" [repeated ")).flatten();
        let Some((text, count)) = folded else { return (text, 1) };
        self.writers.mark_lossy(writer);
        (text, leading_number(count).unwrap_or(1))
    }

    fn extend_call_stack(&mut self, thread: Thread, text: &str) -> bool {
        // From 2.30.7 the function follows the line, in brackets.
        let is_number = |line: &str| line.parse::<u32>().is_ok();
        let is_call = captures(text, "{}:{} -> {}")
            .is_some_and(|[file, line, _]| !file.contains(' ') && line.split(" (").next().is_some_and(is_number));
        let warning = self.open_warnings.get(&thread).filter(|_| is_call);
        if let Some(stack) = warning
            .map(|&index| &mut self.statements[index].call_stack)
            .filter(|stack| stack.len() <= limits::NCCL_CALL_STACK)
        {
            stack.push(self.names.get(if stack.len() < limits::NCCL_CALL_STACK {
                base_name(text)
            } else {
                "and more"
            }));
        }
        is_call
    }

    /// What is said outside a frame: version banners, the benchmarks' header, and PyTorch's messages.
    fn unframed(&mut self, line: &str, is_bare: bool, at: Position) -> u64 {
        let mut said = Vec::new();
        if is_bare {
            let fact = environment::banner(line, self.banner.is_some(), &mut self.names);
            if matches!(fact, Some(Fact::System { topic: Topic::RcclVersion, .. })) {
                self.banner = Some(None);
            }
            said.extend(fact.map(|fact| (fact, self.banner.flatten())));
            self.writers.read_benchmark_header(line);
        }
        if is_bare || line.contains("ProcessGroupNCCL") {
            said.extend(self.pytorch.line(line, at.line, &mut self.names).map(|fact| (fact, None)));
        }
        let count = said.len() as u64;
        for (fact, writer) in said {
            self.state(Statement { fact, writer, device: None, member: None, torn: false }, 1, at);
        }
        count
    }

    /// Returns the statement's index if it is new.
    fn state(&mut self, statement: Statement, count: u64, at: Position) -> Option<usize> {
        if let Some(sightings) = self.statements.get_mut(&statement) {
            sightings.count = sightings.count.saturating_add(count);
            return None;
        }
        self.overflowed |= self.statements.len() >= limits::NCCL_STATEMENTS;
        (!self.overflowed)
            .then(|| self.statements.insert_full(statement, Sightings { first: at, count, call_stack: Vec::new() }).0)
    }
}
