//! Finds the records in a line: `host:pid:tid [dev] NCCL INFO text`, behind any prefix, and more than one if
//! buffered writers spliced them together.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

static LIBRARY: LazyLock<Finder> = LazyLock::new(|| Finder::new(" NCCL "));
static FATAL: LazyLock<Finder> = LazyLock::new(|| Finder::new(" [FATAL ERROR]:"));

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Info,
    Warn,
    /// A notice, which sets no error.
    Attention,
    /// A result of `NCCL_RUN_DIAGNOSTICS`.
    Diagnosis,
    Trace,
    Call,
}

impl Level {
    /// Returns it with the text after its name.
    #[inline]
    fn at_start_of(text: &str) -> Option<(Self, &str)> {
        let named = |level: Self| Some((level, text.strip_prefix(level.name())?));
        (named(Self::Info))
            .or_else(|| {
                [Self::Warn, Self::Attention, Self::Diagnosis, Self::Trace, Self::Call].into_iter().find_map(named)
            })
            .or_else(|| Some((Self::Warn, text.strip_prefix("ERROR")?)))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Info => "INFO",
            Self::Warn => "WARN",
            Self::Attention => "ATTN",
            Self::Diagnosis => "DIAG",
            Self::Trace => "TRACE",
            Self::Call => "CALL",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Writer<'a> {
    /// Ends with the host's name. Where a record is glued to the one before, it starts with that one's last word.
    pub host: &'a str,
    pub pid: u32,
    pub thread: u32,
}

#[derive(Clone, Copy, Debug)]
pub struct Frame<'a> {
    pub writer: Option<Writer<'a>>,
    pub device: Option<u32>,
    pub level: Level,
    pub location: Option<&'a str>,
    /// Where in the line the frame begins, and where its text does.
    pub start: usize,
    pub text_start: usize,
}

pub fn all(line: &str) -> impl Iterator<Item = Frame<'_>> {
    std::iter::successors(next(line, 0), |frame| next(line, frame.text_start))
}

/// The first frame that begins at or after `from`.
pub fn next(line: &str, from: usize) -> Option<Frame<'_>> {
    let mut floor = from;
    for found in LIBRARY.find_iter(&line.as_bytes()[from..]) {
        let marker = from + found;
        let word = &line[marker + LIBRARY.needle().len()..];
        if let Some((level, after)) = Level::at_start_of(word) {
            let text_start = line.len() - after.trim_start_matches(' ').len();
            if let Some(frame) = read_back(line, floor, marker, level, text_start) {
                return Some(frame);
            }
            floor = marker;
        }
    }
    let marker = (from == 0).then(|| FATAL.find(line.as_bytes())).flatten()?;
    read_back(line, from, marker, Level::Warn, marker + FATAL.needle().len())
}

/// Reads what stands between `floor` and the level's `marker`, from right to left.
fn read_back(line: &str, floor: usize, marker: usize, level: Level, text_start: usize) -> Option<Frame<'_>> {
    let before = line.get(floor..marker)?.trim_end_matches(' ');
    let (before, device, location) = match level {
        Level::Call | Level::Diagnosis => (before, None, None),
        _ => {
            // A warning's source line and function, or a trace's time and function, follow the device.
            let (upto, after) = cut_at_last(before, b']')
                .filter(|(_, after)| after.bytes().filter(|&byte| byte == b' ').count() < 3)?;
            let (before, device) = cut_at_last(upto, b'[')?;
            let location = (!after.is_empty())
                .then(|| after.split(' ').find(|word| word.contains(':'))?.rsplit('/').next())
                .flatten();
            (before, Some(device.parse::<i64>().ok()?), location)
        }
    };
    let ids = before.trim_end_matches(' ');
    // A diagnosis names no thread.
    let writer = if level == Level::Diagnosis { process(ids, 0) } else { writer(ids) };
    let start = floor + writer.map_or(before.len(), |(start, _)| start);
    let device = device.and_then(|device| u32::try_from(device).ok());
    (!matches!(level, Level::Call | Level::Diagnosis) || writer.is_some()).then_some(Frame {
        writer: writer.map(|(_, writer)| writer),
        device,
        level,
        location,
        start,
        text_start,
    })
}

fn writer(ids: &str) -> Option<(usize, Writer<'_>)> {
    let (rest, thread) = cut_at_last(ids, b':')?;
    process(rest, thread.parse().ok()?)
}

fn process(ids: &str, thread: u32) -> Option<(usize, Writer<'_>)> {
    let (rest, pid) = cut_at_last(ids, b':')?;
    // People who paste a log often replace the host with `<name>`.
    let placeholder = rest.ends_with('>').then(|| rest.rfind('<')).flatten();
    let start = placeholder.unwrap_or_else(|| {
        rest.trim_end_matches(|c: char| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.')).len()
    });
    Some((start, Writer { host: &rest[start..], pid: pid.parse().ok()?, thread }))
}

/// As `rsplit_once`, which takes longer to set up than these few bytes take to look at.
#[inline]
fn cut_at_last(text: &str, mark: u8) -> Option<(&str, &str)> {
    text.bytes().rposition(|byte| byte == mark).map(|at| (&text[..at], &text[at + 1..]))
}
