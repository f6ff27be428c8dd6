//! The texts behind code views. An artifact is held in memory while it is looked at; a raw log never is.

use std::{collections::VecDeque, ops::ControlFlow};

use crate::{
    analysis::{logs::needle::Needle, network::line_filter},
    api::{Answer, AnswerError, CodeLine, LineFilter, Lines, TextId},
    formats::{json, python::LongStrings},
    input::{Line, clean_line, decode},
    logs::Logs,
    views,
};

const KEPT_OPEN: usize = 6;
/// The rest of a line is left to copy and download, since a browser lays out a megabyte of it very slowly.
const SHOWN_LINE_BYTES: usize = 30_000;
const MOST_ROWS: u32 = 1000;

#[derive(Default)]
pub struct OpenTexts(VecDeque<(TextId, Text)>);

impl OpenTexts {
    /// For a text that cannot be read from the logs.
    pub fn hold(&mut self, id: TextId, text: String) {
        self.0.retain(|(open, _)| std::mem::discriminant(open) != std::mem::discriminant(&id));
        self.0.push_front((id, Text::held(text)));
    }

    pub fn open(&mut self, logs: &Logs, id: &TextId) -> Answer<&Text> {
        let known = self.0.iter().position(|(open, _)| open == id).and_then(|index| self.0.remove(index));
        let entry = known.map_or_else(|| Text::open(logs, id).map(|text| (id.clone(), text)), Ok)?;
        self.0.truncate(KEPT_OPEN - 1);
        self.0.push_front(entry);
        Ok(&self.0[0].1)
    }
}

pub enum Text {
    Held {
        text: String,
        line_starts: Vec<usize>,
    },
    Raw {
        input: usize,
        lines: u32,
    },
    /// The lines of an input that pass a filter.
    Filtered {
        input: usize,
        lines: Vec<u32>,
    },
}

impl Text {
    fn open(logs: &Logs, id: &TextId) -> Answer<Self> {
        let numbered = |process: usize| logs.process(process).ok_or_else(|| format!("There is no process {process}."));
        let read = |process: usize, record| numbered(process)?.read(record);
        let indented = |text: String, pretty: bool| pretty.then(|| json::pretty(&text)).flatten().unwrap_or(text);
        Ok(match *id {
            TextId::Payload { process, record, pretty } => Self::held(indented(read(process, record)?.payload, pretty)),
            TextId::Envelope { process, record } => Self::held(indented(read(process, record)?.envelope, true)),
            TextId::Section { report, ref heading } => Self::held(views::onnx::text(logs, report, heading)?),
            TextId::Source { process, code, ref file } => {
                Self::held(views::compile::provenance::source_text(numbered(process)?, code, file)?)
            }
            TextId::Outgoing(_) => return Err(AnswerError::Other("This preview is out of date.".into())),
            TextId::Raw { input, ref filter } if *filter == LineFilter::default() => match logs.elsewhere(input) {
                Some(_) => Self::Filtered { input, lines: logs.excerpted_lines(input) },
                None => Self::Raw { input, lines: logs.inputs.get(input).map_or(0, |input| input.lines) },
            },
            TextId::Raw { input, ref filter } => {
                Self::Filtered { input, lines: line_filter::lines(logs, input, filter)? }
            }
        })
    }

    fn held(text: String) -> Self {
        let line_starts =
            std::iter::once(0).chain(memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1)).collect();
        Self::Held { text, line_starts }
    }

    pub fn whole(&self) -> Answer<String> {
        match self {
            Self::Held { text, .. } => Ok(text.clone()),
            _ => Err(AnswerError::Other("A whole log cannot be copied from here.".into())),
        }
    }

    fn rows(&self) -> u32 {
        match self {
            Self::Held { line_starts, .. } => line_starts.len() as u32,
            Self::Raw { lines, .. } => *lines,
            Self::Filtered { lines, .. } => lines.len() as u32,
        }
    }

    /// For a line that a filter hides, the row of the next one.
    pub fn row_of(&self, line: u32) -> u32 {
        match self {
            Self::Filtered { lines, .. } => lines.partition_point(|&shown| shown < line) as u32,
            _ => line.saturating_sub(1),
        }
    }

    /// Visits the line number and bytes of each row from `first_row` on, until `visit` breaks.
    fn visit<T>(
        &self,
        logs: &Logs,
        first_row: u32,
        mut visit: impl FnMut(u32, &[u8]) -> ControlFlow<T>,
    ) -> Answer<Option<T>> {
        let mut visit_raw = |line: Line| visit(line.number, &clean_line(line.bytes));
        match self {
            Self::Held { text, line_starts } => {
                let rest =
                    line_starts.get(first_row as usize).map(|&start| text[start..].split('\n')).into_iter().flatten();
                Ok(rest
                    .zip(first_row.saturating_add(1)..=u32::MAX)
                    .find_map(|(line, number)| visit(number, line.as_bytes()).break_value()))
            }
            Self::Raw { input, .. } => {
                logs.scan(*input, logs.checkpoint(*input, first_row.saturating_add(1)), |line| {
                    if line.number > first_row { visit_raw(line) } else { ControlFlow::Continue(()) }
                })
            }
            Self::Filtered { input, lines } => {
                let mut wanted = lines.iter().skip(first_row as usize).peekable();
                while let Some(&&next) = wanted.peek() {
                    // Read on while the next wanted line is near, and jump when it is not.
                    let found = logs.scan(*input, logs.checkpoint(*input, next), |line| {
                        if wanted.next_if_eq(&&line.number).is_some() {
                            visit_raw(line).map_break(Some)?;
                        }
                        let is_near = |next: &&u32| logs.checkpoint(*input, **next).line <= line.number;
                        if wanted.peek().is_some_and(is_near) {
                            ControlFlow::Continue(())
                        } else {
                            ControlFlow::Break(None)
                        }
                    })?;
                    match found {
                        Some(None) => {}
                        found => return Ok(found.flatten()),
                    }
                }
                Ok(None)
            }
        }
    }

    pub fn lines(&self, logs: &Logs, first_row: u32, rows: u32) -> Answer<Lines> {
        let (mut lines, mut strings) = (Vec::new(), LongStrings::default());
        let is_held = matches!(self, Self::Held { .. });
        if let Self::Held { text, .. } = self {
            text.split('\n').take(first_row as usize).for_each(|line| _ = strings.next_line(line));
        }
        self.visit(logs, first_row, |number, bytes| {
            let text = decode(bytes.strip_suffix(b"\r").unwrap_or(bytes));
            let shown = text.floor_char_boundary(SHOWN_LINE_BYTES);
            let open_quotes = if is_held { strings.next_line(&text) } else { "" }.into();
            lines.push(CodeLine {
                number,
                text: text[..shown].into(),
                omitted: (text.len() - shown) as u64,
                open_quotes,
            });
            if lines.len() < rows.min(MOST_ROWS) as usize { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        Ok(Lines { total_rows: self.rows(), first_row, lines })
    }

    pub fn find(&self, logs: &Logs, needle: &str, line: u32, backwards: bool) -> Answer<Option<u32>> {
        const STEP: u32 = 20_000;
        let needle = Needle::text(needle, true)?;
        let (rows, here) = (self.rows(), self.row_of(line).min(self.rows()));
        let after = self.row_of(line.saturating_add(1)).min(rows);
        // Lines can only be read forwards, so a backward search takes the last match of each stretch in turn.
        let stretches = |from: u32, to: u32| {
            (from..to).step_by(STEP as usize).map(move |start| (start, to.min(start.saturating_add(STEP))))
        };
        let order: Vec<_> = match backwards {
            true => stretches(0, here).rev().chain(stretches(here, rows).rev()).collect(),
            false => stretches(after, rows).chain(stretches(0, after)).collect(),
        };
        for (start, end) in order {
            let (mut found, mut row) = (None, start);
            self.visit(logs, start, |number, bytes| {
                found = needle.find(bytes, 0).map(|_| number).or(found);
                row += 1;
                if row == end || found.is_some() && !backwards {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            })?;
            if found.is_some() {
                return Ok(found);
            }
        }
        Ok(None)
    }
}
