//! Scans a chunk of a log without knowing what came before it, so that chunks can go to different cores.
//!
//! Records that a format can parse by themselves shrink to what the model needs of them, and lines in which no format
//! has a clue shrink to their count. Anything cut, odd or damaged stays text, so only the readers report problems.

use std::{ops::Range, sync::LazyLock};

use memchr::{memchr, memrchr};
use postcard::{
    Serializer,
    ser_flavors::{Flavor, StdVec},
};
use serde::{Deserialize, Serialize};

use super::{Format, Work, clues::Phrases};
use crate::input::{
    clean_line, limits,
    simd::{pass_tabbed_lines, printable_line},
};

/// Any line can be found again from a checkpoint, and there can be none inside a run of other lines.
const LONGEST_RUN_BYTES: usize = 32 << 10;

/// A text that marks a line as of interest, and how many lines after it are too.
pub type Clue = (&'static str, u32);

/// Parses the lines that start with `Ahead::line` into `Scratch::parsed`, if it can.
pub type Prescan = fn(&Ahead, &mut Scratch) -> Prescanned;

pub struct Ahead<'a> {
    pub chunk: &'a [u8],
    pub line: Range<usize>,
    /// The line without what was wrapped around it.
    pub text: &'a str,
    pub work: Work,
}

pub enum Prescanned {
    Nothing,
    /// The chunk ends before it shows whether the record is whole.
    Incomplete,
    /// `end` is the line feed after the last of so many `lines`.
    Lines {
        end: usize,
        lines: u32,
    },
}

/// Buffers that serve every record in turn.
#[derive(Default)]
pub struct Scratch {
    pub parsed: Vec<u8>,
    pub payload: Vec<u8>,
}

pub fn serialize_into(buffer: &mut Vec<u8>, value: &impl Serialize) {
    buffer.clear();
    *buffer = postcard::to_extend(value, std::mem::take(buffer)).expect("a vector takes any amount of plain data");
}

#[derive(Serialize, Deserialize)]
pub enum Piece<'a> {
    /// It may be cut anywhere.
    Text(#[serde(with = "serde_bytes")] &'a [u8]),
    /// `format` counts those that read lines.
    Parsed {
        extent: Extent,
        format: usize,
        #[serde(with = "serde_bytes")]
        parsed: &'a [u8],
    },
    /// Lines of no format, none of them blank.
    Other(Extent),
}

/// Whole lines, which stand for the line feed before them but not for the one after. `len` counts neither.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Extent {
    pub len: u64,
    pub lines: u32,
}

/// The pieces of a chunk, as bytes that can cross to another worker.
pub struct Scan(pub Vec<u8>);

impl Scan {
    pub fn of(chunk: &[u8], work: Work) -> Self {
        let mut scanner = Scanner::new(work);
        let covered = scanner.take(chunk);
        scanner.finish(&chunk[covered..])
    }

    pub fn pieces(&self) -> impl Iterator<Item = Piece<'_>> {
        let mut rest = &self.0[..];
        std::iter::from_fn(move || {
            let piece;
            (piece, rest) = postcard::take_from_bytes(rest).ok()?;
            Some(piece)
        })
    }
}

struct Table {
    prescans: Vec<(usize, Prescan)>,
    clues: Phrases,
    /// These two are parallel to the clues.
    lines_after: Vec<u32>,
    formats: Vec<usize>,
    confirms: Vec<fn(&str) -> bool>,
    most_lines_after: u32,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let prescans = Format::of_lines().enumerate().filter_map(|(index, (_, lines))| Some((index, lines.prescan?)));
    let clues = || {
        Format::of_lines()
            .zip(0..)
            .flat_map(|((_, lines), format)| (lines.clues)().into_iter().map(move |clue| (clue, format)))
    };
    Table {
        prescans: prescans.collect(),
        clues: Phrases::new(clues().map(|((text, _), _)| text).collect()),
        lines_after: clues().map(|((_, lines), _)| lines).collect(),
        formats: clues().map(|(_, format)| format).collect(),
        confirms: Format::of_lines().map(|(_, lines)| lines.confirms).collect(),
        most_lines_after: clues().map(|((_, lines), _)| lines).max().unwrap_or(0),
    }
});

enum Verdict {
    Text,
    Other,
    Incomplete,
    Parsed { format: usize, end: usize, lines: u32 },
}

/// Makes the scan of a chunk that comes in parts.
pub struct Scanner {
    work: Work,
    out: Serializer<StdVec>,
    scratch: Scratch,
    /// How many more lines are of interest for what came before them.
    lines_wanted: u32,
}

impl Scanner {
    pub fn new(work: Work) -> Self {
        // The chunk before this one may have ended in any clue.
        let lines_wanted = TABLE.most_lines_after;
        Self { work, out: Serializer { output: StdVec::new() }, scratch: Scratch::default(), lines_wanted }
    }

    /// Returns how much of `part` is dealt with. The rest must come again, at the start of the next part.
    pub fn take(&mut self, part: &[u8]) -> usize {
        // What comes before the first line feed may be the end of a line.
        let Some(mut feed) = memchr(b'\n', part) else { return 0 };
        // A payload that began in an earlier chunk may go on for megabytes, and stays text.
        if part.get(feed + 1) == Some(&b'\t') {
            feed = pass_tabbed_lines(part, feed).map(|(end, _)| end).or_else(|| memrchr(b'\n', part)).unwrap_or(feed);
            self.lines_wanted = TABLE.most_lines_after;
        }
        let mut pass = Pass { part, covered: 0, others: None };
        loop {
            let printable = printable_line(&part[feed + 1..]);
            let Some(len) = printable.map(str::len).or_else(|| memchr(b'\n', &part[feed + 1..])) else { break };
            let line = feed + 1..feed + 1 + len;
            feed = match self.judge(part, line.clone(), printable) {
                Verdict::Incomplete => break,
                Verdict::Text => line.end,
                Verdict::Other => pass.other_line(line, &mut self.out),
                Verdict::Parsed { format, end, lines } => {
                    let extent = Extent { len: (end - line.start) as u64, lines };
                    pass.end_run(&mut self.out);
                    pass.put(
                        line.start..end,
                        &Piece::Parsed { extent, format, parsed: &self.scratch.parsed },
                        &mut self.out,
                    );
                    end
                }
            };
        }
        // The line feed before the rest stays with it, so that its first line is known to be whole.
        pass.end_run(&mut self.out);
        pass.keep_text_up_to(feed, &mut self.out);
        feed
    }

    pub fn finish(mut self, rest: &[u8]) -> Scan {
        self.text(rest);
        Scan(self.out.output.finalize().unwrap_or_default())
    }

    /// Gives up on scanning `bytes`.
    pub fn text(&mut self, bytes: &[u8]) {
        write(&Piece::Text(bytes), &mut self.out);
        self.lines_wanted = TABLE.most_lines_after;
    }

    fn judge(&mut self, chunk: &[u8], line: Range<usize>, printable: Option<&str>) -> Verdict {
        let bytes = &chunk[line.clone()];
        if bytes.len() > limits::LINE_BYTES {
            return Verdict::Text;
        }
        let cleaned = if printable.is_some() { bytes.into() } else { clean_line(bytes) };
        // With a tab it could be a payload line of a record that began in an earlier chunk.
        let text = printable
            .or_else(|| simdutf8::basic::from_utf8(&cleaned).ok().filter(|_| memchr(b'\t', &cleaned).is_none()));
        for &(format, prescan) in TABLE.prescans.iter().filter(|_| text.is_some()) {
            let ahead = Ahead { chunk, line: line.clone(), text: text.unwrap_or_default(), work: self.work };
            match prescan(&ahead, &mut self.scratch) {
                Prescanned::Nothing => {}
                Prescanned::Incomplete => return Verdict::Incomplete,
                Prescanned::Lines { end, lines } => return Verdict::Parsed { format, end, lines },
            }
        }
        let (mut asked, mut refuted) = (None, None);
        TABLE.clues.find(&cleaned, |clue| {
            let format = TABLE.formats[clue];
            if refuted != Some(format) && text.is_none_or(TABLE.confirms[format]) {
                asked = asked.max(Some(TABLE.lines_after[clue]));
            } else {
                refuted = Some(format);
            }
        });
        let is_wanted = asked.is_some() || self.lines_wanted > 0;
        self.lines_wanted = self.lines_wanted.saturating_sub(1).max(asked.unwrap_or(0));
        if is_wanted || text.is_none_or(|text| text.trim_ascii().is_empty()) { Verdict::Text } else { Verdict::Other }
    }
}

fn write(piece: &Piece, out: &mut Serializer<StdVec>) {
    piece.serialize(out).expect("a vector takes any amount of plain data");
}

struct Pass<'a> {
    part: &'a [u8],
    /// How much of the part the pieces so far stand for.
    covered: usize,
    /// A run of other lines that may still go on, and how many they are.
    others: Option<(Range<usize>, u32)>,
}

impl Pass<'_> {
    /// Returns the line's end.
    fn other_line(&mut self, line: Range<usize>, out: &mut Serializer<StdVec>) -> usize {
        match &mut self.others {
            Some((run, lines)) if run.end + 1 == line.start && run.len() < LONGEST_RUN_BYTES => {
                run.end = line.end;
                *lines += 1;
            }
            _ => {
                self.end_run(out);
                self.others = Some((line.clone(), 1));
            }
        }
        line.end
    }

    fn end_run(&mut self, out: &mut Serializer<StdVec>) {
        if let Some((run, lines)) = self.others.take() {
            self.put(run.clone(), &Piece::Other(Extent { len: run.len() as u64, lines }), out);
        }
    }

    fn put(&mut self, lines: Range<usize>, piece: &Piece, out: &mut Serializer<StdVec>) {
        self.keep_text_up_to(lines.start - 1, out);
        write(piece, out);
        self.covered = lines.end;
    }

    fn keep_text_up_to(&mut self, end: usize, out: &mut Serializer<StdVec>) {
        if self.covered < end {
            write(&Piece::Text(&self.part[self.covered..end]), out);
        }
    }
}
