//! The logs as they go into a shared file: the chosen parts, redacted, and still valid logs.

use std::ops::ControlFlow;

use md5::{Digest, Md5};

use super::{
    file_name,
    redact::{Redactor, Tracebacks},
};
use crate::{
    analysis::nccl::line_filter,
    api::{Answer, LineFilter, Privacy, Selection, units},
    formats::{
        console, json,
        pattern::contains_any,
        torch::names,
        trace::{self, Envelope, Need, Opening, RecordText},
    },
    input::{Blocks, Source, clean_line, decode, limits},
    logs::Logs,
    model::base_name,
};

/// Redaction is fastest on long texts.
const BATCH_BYTES: usize = 64 << 10;
const EVENT_KEYS: &[&str] = &["name", "ts", "ph", "cat", "pid", "tid"];

pub struct SharedLog {
    pub name: String,
    pub text: Blocks,
}

pub fn prepare(logs: &Logs, selection: &Selection, redactor: &mut Redactor) -> Answer<Vec<SharedLog>> {
    let ranks = units::parse_ranges(&selection.ranks)
        .ok_or_else(|| format!("`{}`: expected ranks such as 0,1 or 0-3.", selection.ranks))?;
    let compiles: Vec<_> = selection.compiles.split([',', ' ']).filter(|id| !id.is_empty()).collect();
    let is_known = |id: &&&str| {
        logs.traces.iter().flat_map(|trace| &trace.compiles).any(|compile| names_compile(id, &compile.id.to_string()))
    };
    if let Some(unknown) = compiles.iter().find(|id| !is_known(id)) {
        return Err(format!(
            "There is no compile `{unknown}`. Expected ids such as 0/1, or 17 for all compiles of that frame."
        )
        .into());
    }
    let inputs = || (0..logs.inputs.len()).filter(|&input| logs.inputs[input].is_log());
    for input in inputs().filter(|_| redactor.privacy.redacts).collect::<Vec<_>>() {
        learn(logs, input, redactor)?;
    }
    let mut shared = Vec::<SharedLog>::new();
    for input in inputs() {
        let (text, lines, tracebacks) = Default::default();
        let mut writer = Writer {
            logs,
            input,
            ranks: &ranks,
            compiles: &compiles,
            redactor,
            text,
            lines,
            tracebacks,
            has_content: false,
        };
        writer.write()?;
        let (text, has_content) = (writer.text, writer.has_content);
        // A folder's name may be private in ways that no rule knows.
        let name = file_name(&redactor.text(base_name(&logs.inputs[input].name)));
        let name = name.trim_end_matches(".gz").trim_end_matches(".zst");
        let is_taken = shared.iter().any(|other| other.name == name);
        shared.extend(
            has_content
                .then(|| SharedLog { name: if is_taken { format!("{input}-{name}") } else { name.into() }, text }),
        );
    }
    if shared.is_empty() {
        Err("No line of the logs belongs to those compiles and ranks.".to_owned().into())
    } else {
        Ok(shared)
    }
}

fn names_compile(chosen: &str, id: &str) -> bool {
    id.strip_prefix(chosen).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

fn learn(logs: &Logs, input: usize, redactor: &mut Redactor) -> Answer<()> {
    let mut batch = String::new();
    logs.scan(input, logs.checkpoint(input, 1), |line| {
        batch.extend([&decode(&clean_line(line.bytes)), "\n"]);
        if batch.len() > BATCH_BYTES {
            redactor.learn(&std::mem::take(&mut batch));
        }
        ControlFlow::<()>::Continue(())
    })?;
    redactor.learn(&batch);
    Ok(())
}

struct Writer<'a> {
    logs: &'a Logs,
    input: usize,
    ranks: &'a [u32],
    compiles: &'a [&'a str],
    redactor: &'a mut Redactor,
    text: Blocks,
    /// Lines outside records that are not yet redacted.
    lines: String,
    tracebacks: Tracebacks,
    /// A string table alone is no reason to share a file.
    has_content: bool,
}

impl Writer<'_> {
    fn write(&mut self) -> Answer<()> {
        let (logs, input) = (self.logs, self.input);
        let filter = LineFilter { ranks: self.ranks.into(), ..LineFilter::default() };
        let of_ranks = (!self.ranks.is_empty()).then(|| line_filter::lines(logs, input, &filter)).transpose()?;
        let mut open = None::<(Opening, Vec<u8>)>;
        logs.scan(input, logs.checkpoint(input, 1), |line| {
            match &mut open {
                Some((opening, span)) if opening.checksum.is_some() && opening.payload_line(line.bytes).is_some() => {
                    if span.len() < limits::RECORD_BYTES {
                        span.extend([b"\n", line.bytes].concat());
                    }
                }
                _ => match Opening::on(line.bytes) {
                    Some(opening) => open
                        .replace((opening, line.bytes.into()))
                        .into_iter()
                        .for_each(|(opening, span)| self.record(&opening, &span)),
                    None if of_ranks.as_ref().is_none_or(|lines| lines.binary_search(&line.number).is_ok()) => {
                        self.line(line.bytes)
                    }
                    None => {}
                },
            }
            ControlFlow::<()>::Continue(())
        })?;
        open.into_iter().for_each(|(opening, span)| self.record(&opening, &span));
        self.flush_lines();
        Ok(())
    }

    fn line(&mut self, line: &[u8]) {
        let (line, Privacy { keeps_source, keeps_graphs, .. }) = (clean_line(line), self.redactor.privacy);
        let line = decode(&line);
        let (compile, topic) = console::labels(&line);
        let is_allowed = match topic {
            Some("graph_breaks" | "recompiles" | "recompiles_verbose" | "guards" | "perf_hints") => true,
            Some(topic) if contains_any(topic, &["trace_", "bytecode", "side_effects"]) => keeps_source && keeps_graphs,
            Some(_) => keeps_graphs,
            // It may be what is left of a payload whose first line is lost.
            None => keeps_graphs || !line.starts_with('\t'),
        };
        if is_allowed && self.is_chosen(compile.map(|id| id.to_string())) {
            self.has_content = true;
            self.lines.extend([&line, "\n"]);
        }
        if self.lines.len() > BATCH_BYTES {
            self.flush_lines();
        }
    }

    fn flush_lines(&mut self) {
        self.text.append(self.redactor.lines(&std::mem::take(&mut self.lines), &mut self.tracebacks).as_bytes());
    }

    fn is_chosen(&self, compile: Option<String>) -> bool {
        self.compiles.is_empty()
            || compile.is_some_and(|id| self.compiles.iter().any(|chosen| names_compile(chosen, &id)))
    }

    fn record(&mut self, opening: &Opening, span: &[u8]) {
        let record = RecordText::read(span);
        let described = json::with_object(&record.envelope, |fields| {
            let envelope = Envelope::new(fields);
            let name = envelope.metadata.fields().get("name").display().filter(|_| envelope.kind == "artifact");
            (
                name.as_deref().unwrap_or(envelope.kind).to_owned(),
                envelope.rank(),
                envelope.compile_id().map(|id| id.to_string()),
            )
        });
        let (title, rank, compile) = described.unwrap_or_default();
        let is_common = matches!(&*title, "str" | "torch_version");
        let of_writer = self.logs.traces.iter().filter(|trace| trace.input == self.input && trace.pid == record.pid);
        let is_of_ranks = self.ranks.is_empty()
            || rank.map_or_else(
                || of_writer.filter_map(|trace| trace.rank).any(|rank| self.ranks.contains(&rank)),
                |rank| self.ranks.contains(&rank),
            );
        if !is_of_ranks || !is_common && !self.is_chosen(compile) {
            return;
        }
        self.has_content |= !is_common;
        self.flush_lines();
        let payload = self.redactor.text(&allowed(&title, &record.payload, self.redactor.privacy));
        let mut envelope = self.redactor.text(&record.envelope);
        // A checksum that was wrong stays wrong, but must not let anyone test a guess at what was replaced.
        if let Some(checksum) = opening.checksum {
            let is_whole = opening.vouches_for(record.payload.as_bytes());
            let new = if is_whole { Md5::digest(&payload) } else { Default::default() };
            envelope = envelope.replace(&*decode(&checksum), &format!("{new:x}"));
        }
        let payload = opening.checksum.map(|_| format!("\t{}\n", payload.replace('\n', "\n\t"))).unwrap_or_default();
        self.text.append(format!("{}] {envelope}\n{payload}", self.redactor.text(&record.stamp)).as_bytes());
    }
}

/// Without graphs, a payload keeps only what the findings read, so that a kind unknown today cannot carry one out.
fn allowed(title: &str, payload: &str, privacy: Privacy) -> String {
    let only = |keys| json::with_object(payload, |fields| fields.only(keys)).unwrap_or_default();
    let is_source = title == "dump_file" || contains_any(title, &["BYTECODE", "side_effects"]);
    match trace::need_of(title) {
        _ if is_source && !privacy.keeps_source => "# Source text was left out when this log was shared.".into(),
        _ if privacy.keeps_graphs || matches!(title, names::ERROR | names::GUARD_LIST) => payload.into(),
        _ if title == "chromium_event" && payload.contains("\"name\": \"automatic_dynamic\"") => payload.into(),
        _ if title == "chromium_event" => only(EVENT_KEYS),
        Need::Payload => payload.into(),
        Need::PayloadKeys(keys) => only(keys),
        need => {
            let phrase = if let Need::PayloadLines(phrase) = need { Some(phrase) } else { None };
            let kept = payload.lines().map(str::trim).filter(|line| {
                phrase.is_some_and(|phrase| line.contains(phrase) && line.starts_with('#') == phrase.starts_with('#'))
            });
            let kept = kept.map(|line| format!("{}\n", line.split_inclusive('(').next().unwrap_or(line)));
            kept.chain(["# Graphs and code were left out when this log was shared.".into()]).collect()
        }
    }
}

impl SharedLog {
    pub fn start(&self, bytes: usize) -> String {
        decode(&self.text.read_range(0, bytes).unwrap_or_default()).into()
    }
}
