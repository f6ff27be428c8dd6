//! Hands the lines of one file to the readers of all formats that have lines.

use std::borrow::Cow;

use itertools::Itertools;

use super::{
    FileSummary, Format, Lines, Scan, Work,
    glog::Header,
    lines::{LineReader, TextLine},
    scanner::{Extent, Piece},
};
use crate::{
    input::{Line, LineSplitter, Source, clean_line, decode, limits},
    model::{Checkpoint, Input, Position, ProblemKind, Span, lasting_hash},
};

const CHECKPOINT_EVERY: u64 = 64 << 10;
const STRAY: &str = "the line is no part of a trace record";

#[derive(Clone)]
pub struct LineRouter {
    splitter: LineSplitter,
    state: State,
}

#[derive(Clone)]
struct State {
    work: Work,
    input: Input,
    readers: Vec<(&'static Lines, Box<dyn LineReader>)>,
    next_checkpoint: u64,
    /// The last line had no line feed, and its format cannot tell whether it is whole.
    is_unterminated: bool,
}

impl LineRouter {
    pub fn new(work: Work) -> Self {
        let readers = Format::of_lines().map(|(_, lines)| (lines, (lines.start)(work))).collect();
        let state = State { work, input: Input::default(), readers, next_checkpoint: 0, is_unterminated: false };
        Self { splitter: LineSplitter::default(), state }
    }

    pub fn push(&mut self, scan: &Scan) {
        for piece in scan.pieces() {
            match piece {
                Piece::Text(text) => {
                    self.state.input.bytes += text.len() as u64;
                    self.splitter.push(text, |line| self.state.line(line));
                }
                Piece::Parsed { extent, format, parsed } => {
                    let span = self.pass(extent);
                    let state = &mut self.state;
                    state.interrupt(Some(format));
                    if let Some((_, reader)) = state.readers.get_mut(format) {
                        reader.prescanned(parsed, span, &mut state.input.problems);
                    }
                }
                Piece::Other(extent) => {
                    let span = self.pass(extent);
                    self.state.interrupt(None);
                    self.state.count_other_lines(span);
                }
            }
        }
    }

    fn pass(&mut self, Extent { len, lines }: Extent) -> Span {
        let (line, offset) = self.splitter.skip(len, lines, |line| self.state.line(line));
        self.state.input.bytes += len + 1;
        self.state.reach(line, offset, len, lines - 1)
    }

    pub fn finish(mut self, text: &dyn Source, summary: &mut FileSummary) {
        self.splitter.finish(|line| self.state.line(line));
        let State { input, readers, is_unterminated, .. } = self.state;
        summary.input = Input { name: std::mem::take(&mut summary.input.name), ..input };
        let is_unterminated = is_unterminated && !ends_like_an_earlier_line(text);
        if is_unterminated {
            let message = "the last line has no line end, so the file may be cut";
            summary.input.problems.add(ProblemKind::Cut, summary.input.lines, message);
        }
        readers.into_iter().for_each(|(_, reader)| reader.finish(text, summary));

        let input = &mut summary.input;
        let stands_alone = |id: &str| Format::of_lines().any(|(format, lines)| format.id == id && lines.stands_alone);
        if !matches!(&input.contents[..], [only] if stands_alone(&only.format)) {
            // The program's own output is at home between console and NCCL lines.
            input.problems.remove(ProblemKind::StrayLine);
        }
        if !input.is_log() && is_unterminated {
            input.problems.remove(ProblemKind::Cut);
        }
    }
}

/// A paste loses its last line feed. A cut, unlike that, hardly ever leaves the two words that end another line.
fn ends_like_an_earlier_line(text: &dyn Source) -> bool {
    const SEARCHED_BYTES: usize = 64 << 10;
    let tail = text.read_range(text.size().saturating_sub(SEARCHED_BYTES as u64), SEARCHED_BYTES).unwrap_or_default();
    let tail = decode(&tail);
    let mut endings = tail.lines().rev().map(|line| line.split_whitespace().rev().next_array::<2>());
    endings.next().flatten().is_some_and(|last| endings.contains(&Some(last)))
}

impl State {
    fn reach(&mut self, line: u32, offset: u64, len: u64, more_lines: u32) -> Span {
        self.input.lines = line.saturating_add(more_lines);
        if offset >= self.next_checkpoint {
            self.input.checkpoints.push(Checkpoint { line, offset });
            self.next_checkpoint = offset + CHECKPOINT_EVERY;
        }
        Span { start: Position { input: 0, line }, offset, len, more_lines }
    }

    fn line(&mut self, line: Line) {
        let span = self.reach(line.number, line.offset, line.len, 0);
        if line.number == 1 {
            self.input.first_line = lasting_hash([line.bytes]);
        }
        if line.is_too_long() {
            let message = format!("the line is longer than {} MiB and was skipped", limits::LINE_BYTES >> 20);
            self.input.problems.add(ProblemKind::Limit, line.number, message);
        } else if !self.readers.iter_mut().any(|(_, reader)| reader.continues(line.bytes, span)) {
            self.text_line(line, span);
        }
    }

    fn text_line(&mut self, line: Line, span: Span) {
        let problems = &mut self.input.problems;
        let cleaned = clean_line(line.bytes);
        let text = decode(&cleaned);
        if matches!(text, Cow::Owned(_)) {
            problems.add(ProblemKind::InvalidUtf8, line.number, "bytes that are not UTF-8 are shown as \u{fffd}");
        }
        if text.trim_ascii().is_empty() {
            return;
        }
        let was_wrapped = cleaned.len() != line.bytes.len();
        let text = TextLine { text: &text, was_wrapped, header: Header::find(&text), span };
        let taker = self.readers.iter_mut().position(|(_, reader)| reader.takes(&text, problems));
        self.is_unterminated = !line.terminated && taker.is_none_or(|taker| !self.readers[taker].0.stands_alone);
        self.interrupt(taker);
        if taker.is_none() && self.work != Work::Check {
            let problems = &mut self.input.problems;
            let sharers = self.readers.iter_mut().map(|(_, reader)| reader.shares(&text, problems));
            if sharers.filter(|shares| *shares).count() == 0 {
                self.count_other_lines(span);
            }
        }
    }

    fn interrupt(&mut self, taker: Option<usize>) {
        for (index, (_, reader)) in self.readers.iter_mut().enumerate() {
            if Some(index) != taker {
                reader.interrupt(&mut self.input.problems);
            }
        }
    }

    fn count_other_lines(&mut self, span: Span) {
        self.input.other_lines += u64::from(span.more_lines) + 1;
        let first = span.start.line;
        self.input.problems.add_each(ProblemKind::StrayLine, first..=first.saturating_add(span.more_lines), STRAY);
    }
}
