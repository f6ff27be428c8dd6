//! Takes files in. Plain text is pushed by the host, which knows the fastest way to read it; anything packed is pulled.

use std::{io::Read, rc::Rc};

use super::{Logs, checksums::Unchecked, runs};
use crate::{
    formats::{TextParser, Work, pattern::leading_number},
    input::{Blocks, Packing, Setback, Source, TextSink, Unpacker},
    model::{Contents, Input, Origin, ProblemKind, Problems},
};

const EXPECTED: &str = "Expected a TORCH_TRACE log, TORCH_LOGS output or NCCL_DEBUG output, \
    as plain text or packed with gzip, zstd, zip or tar.";

/// A plain file that is being pushed through the parser.
pub struct Feed {
    parser: TextParser,
    source: Rc<dyn Source>,
}

impl Logs {
    /// Returns a feed if the file is plain text. Any other file has been dealt with on return.
    pub fn open(&mut self, name: &str, source: Rc<dyn Source>) -> Option<Feed> {
        match source.read_range(0, Packing::HEAD_BYTES).map(|head| Packing::of(&head)) {
            Ok(Packing::Text) => {
                return Some(Feed { parser: TextParser::new(self.inputs.len(), name, self.first_pass), source });
            }
            Ok(packing) => self.unpack(name, |unpacker| unpacker.file(name, &*source, packing)),
            Err(error) => self.skip(name, (ProblemKind::Unreadable, format!("it could not be read: {error}"))),
        }
        None
    }

    pub fn push(&mut self, feed: &mut Feed, chunk: &[u8]) {
        feed.parser.push(chunk, &mut self.nccl);
    }

    /// `failure` is why the host could not push all of the file.
    pub fn close(&mut self, feed: Feed, failure: Option<String>) {
        let setback =
            failure.map(|error| (ProblemKind::Unreadable, format!("it could not be read to its end: {error}")));
        self.keep(feed.parser, feed.source, setback);
    }

    /// Reads a whole file in chunks of `chunk` bytes, for a host whose reads are fast as they are.
    pub fn read_source(&mut self, name: &str, source: Rc<dyn Source>, chunk: usize) {
        let Some(mut feed) = self.open(name, source.clone()) else { return };
        let mut buffer = vec![0; chunk];
        let pushed = (0..source.size()).step_by(chunk).try_for_each(|offset| {
            let chunk = &mut buffer[..(source.size() - offset).min(chunk as u64) as usize];
            source.read_exact_at(offset, chunk).map(|()| self.push(&mut feed, chunk))
        });
        self.close(feed, pushed.err().map(|error| error.to_string()));
    }

    /// Reads what can be read only once, such as standard input.
    pub fn read_stream(&mut self, name: &str, stream: &mut dyn Read) {
        self.unpack(name, |unpacker| unpacker.stream(name, stream));
    }

    pub fn skip(&mut self, name: &str, (kind, message): Setback) {
        let mut input = Input { name: name.into(), ..Input::default() };
        input.problems.add(kind, None, message);
        self.inputs.push(input);
        self.texts.push(Rc::new(Vec::new()));
    }

    /// Lets `_trace_rank_N` in a file's name overrule its records, as tlparse does.
    pub fn prefer_ranks_in_names(&mut self) {
        for trace in &mut self.traces {
            trace.rank = rank_in_name(&self.inputs[trace.input].name).or(trace.rank);
        }
    }

    /// A file whose name states another rank than its records do: the name, and the rank that counts.
    pub fn misnamed_file(&self) -> Option<(&str, u32)> {
        self.traces.chunk_by(|a, b| a.input == b.input).find_map(|traces| {
            let name = &self.inputs[traces[0].input].name;
            let named = rank_in_name(name)?;
            traces.iter().all(|trace| trace.rank != Some(named)).then_some((&**name, traces[0].rank?))
        })
    }

    /// Puts together what has been read so far. The error says why none of it is usable.
    pub fn conclude(&mut self) -> Result<(), String> {
        const MOST_NAMED: usize = 10;
        self.skip_artifacts_of_reports();
        self.runs = runs::group(&self.traces);
        self.job = self.nccl.job();
        if self.inputs.iter().any(Input::is_log) {
            return Ok(());
        }
        let causes = self.inputs.iter().take(MOST_NAMED).filter_map(|input| {
            let gravest = input.problems.groups().next()?.1.listed.iter().rev().take(2);
            Some(gravest.map(|problem| format!("{}.\n", problem.describe(&input.name))).collect::<String>())
        });
        let more = self.inputs.len().saturating_sub(MOST_NAMED);
        let more = if more > 0 { format!("Nor is any of {more} more files a log.\n") } else { String::new() };
        Err(format!("{}{more}{EXPECTED}", causes.collect::<String>()))
    }

    /// Some artifacts in a tlparse report read like `TORCH_LOGS` text, but only repeat its `raw.log`.
    fn skip_artifacts_of_reports(&mut self) {
        let folders_with = |name| self.inputs.iter().filter_map(move |input| input.name.strip_suffix(name));
        let reports: Vec<String> = folders_with("compile_directory.json")
            .filter(|report| folders_with("raw.log").any(|folder| folder == *report))
            .map(String::from)
            .collect();
        self.traces.retain(|trace| {
            let input = &mut self.inputs[trace.input];
            let is_artifact = trace.origin == Origin::Console
                && reports.iter().filter_map(|report| input.name.strip_prefix(report)).any(is_in_compile_folder);
            if is_artifact && input.is_log() {
                input.contents = Contents::default();
                input.problems = Problems::default();
                input.problems.add(ProblemKind::Skipped, None, "it is a copy of a record in the report's raw.log");
            }
            !is_artifact
        });
    }

    fn unpack(&mut self, name: &str, run: impl FnOnce(Unpacker)) {
        let before = self.inputs.len();
        run(Unpacker::new(&mut Members { logs: self, parser: None }));
        if self.inputs.len() == before {
            self.skip(name, (ProblemKind::Skipped, "the archive holds no files".into()));
        }
    }

    /// Returns whether the text was a log, and so was kept.
    fn keep(&mut self, parser: TextParser, text: Rc<dyn Source>, setback: Option<Setback>) -> bool {
        let (mut input, mut traces) = parser.finish(&mut self.nccl);
        if let Some((kind, message)) = setback {
            input.problems.add(kind, (input.lines > 0).then_some(input.lines), message);
        }
        let is_log = input.is_log();
        if !is_log {
            input.problems.remove(ProblemKind::InvalidUtf8);
            let why =
                if input.contents.other_lines == 0 { "it is empty" } else { "none of its lines is from a known log" };
            input.problems.add(ProblemKind::Skipped, None, why);
        }
        if let [only] = &mut traces[..]
            && only.origin == Origin::Trace
        {
            only.rank = only.rank.or_else(|| rank_in_name(&input.name));
        }
        traces.sort_by_key(|trace| (trace.origin, trace.rank));
        if self.first_pass == Work::Index && input.contents.trace_records > 0 {
            self.unchecked.push_back(Unchecked::new(self.inputs.len()));
        }
        self.traces.extend(traces);
        self.inputs.push(input);
        self.texts.push(if is_log { text } else { Rc::new(Vec::new()) });
        is_log
    }
}

/// As in `-_0_1_0/graph.txt`.
fn is_in_compile_folder(path: &str) -> bool {
    let is_compile_id = |folder: &str| folder.bytes().all(|byte| byte.is_ascii_digit() || b"-_".contains(&byte));
    path.split_once(['/', '\\']).is_some_and(|(folder, _)| folder == "payloads" || is_compile_id(folder))
}

fn rank_in_name(path: &str) -> Option<u32> {
    leading_number(path.rsplit('/').next()?.split_once("_trace_rank_")?.1)
}

struct Members<'a> {
    logs: &'a mut Logs,
    parser: Option<TextParser>,
}

impl TextSink for Members<'_> {
    fn begin(&mut self, name: &str) {
        self.parser = Some(TextParser::new(self.logs.inputs.len(), name, self.logs.first_pass));
    }

    fn push(&mut self, chunk: &[u8]) {
        if let Some(parser) = &mut self.parser {
            parser.push(chunk, &mut self.logs.nccl);
        }
    }

    fn end(&mut self, text: Blocks, setback: Option<Setback>) -> bool {
        self.parser.take().is_some_and(|parser| self.logs.keep(parser, Rc::new(text), setback))
    }

    fn skip(&mut self, name: &str, setback: Setback) {
        self.logs.skip(name, setback);
    }
}
