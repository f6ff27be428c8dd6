//! Lines that are one whole call and nothing else, as nearly every line of a large log is.

use std::sync::LazyLock;

use indexmap::IndexSet;
use memchr::{memchr, memchr2, memmem::Finder};
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::{
    frame::{self, Level, Writer},
    operation::{self, Arguments, Comm},
    writers::Prefix,
};
use crate::{
    formats::scanner::{Ahead, Prescanned, Scratch, serialize_into},
    input::simd::printable_line,
};

static LIBRARY: LazyLock<Finder> = LazyLock::new(|| Finder::new("NCCL"));

/// The raw log is found again from the start of a series, so none is much longer.
const SERIES_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Caller<'a> {
    pub prefix: Prefix,
    #[serde(borrow)]
    pub writer: Option<Writer<'a>>,
    pub device: Option<u32>,
    pub comm: Comm,
}

/// Calls on consecutive lines. Few ranks make few kinds of call, so the engine, which takes all lines on one core,
/// looks each up only once.
#[derive(Serialize, Deserialize)]
pub struct Series<'a> {
    #[serde(borrow)]
    pub callers: Vec<Caller<'a>>,
    pub arguments: Vec<Arguments<'a>>,
    /// Each has its index in those two, and its length.
    pub lines: Vec<(u32, u32, u32)>,
}

impl<'a> Series<'a> {
    pub fn of_line(line: &'a str, len: u64) -> Option<Self> {
        let (caller, arguments) = read(line)?;
        Some(Self { callers: vec![caller], arguments: vec![arguments], lines: vec![(0, 0, len as u32)] })
    }
}

pub fn prescan(ahead: &Ahead, scratch: &mut Scratch) -> Prescanned {
    let Some(first) = read(ahead.text) else { return Prescanned::Nothing };
    let (mut callers, mut kinds) = (IndexSet::<_, FxBuildHasher>::default(), IndexSet::<_, FxBuildHasher>::default());
    let (mut lines, mut end) = (Vec::new(), ahead.line.end);
    let mut add = |(caller, arguments), len: usize| {
        lines.push((callers.insert_full(caller).0 as u32, kinds.insert_full(arguments).0 as u32, len as u32));
    };
    add(first, ahead.line.len());
    while end - ahead.line.start < SERIES_BYTES
        && let Some(line) = plain_line(&ahead.chunk[end + 1..])
        && let Some(call) = read(line)
    {
        add(call, line.len());
        end += line.len() + 1;
    }
    let series = Series { callers: Vec::from_iter(callers), arguments: Vec::from_iter(kinds), lines };
    serialize_into(&mut scratch.parsed, &series);
    Prescanned::Lines { end, lines: series.lines.len() as u32 }
}

/// The first line of `text`, if it is whole, needs no cleaning, and can be no part of a trace.
fn plain_line(text: &[u8]) -> Option<&str> {
    printable_line(&text[..text.len().min(SERIES_BYTES)]).filter(|line| memchr(b'{', line.as_bytes()).is_none())
}

fn read(line: &str) -> Option<(Caller<'_>, Arguments<'_>)> {
    let frame = frame::next(line, 0).filter(|frame| frame.level == Level::Info)?;
    let (prefix, text) = (&line[..frame.start], line[frame.text_start..].trim_ascii_end());
    let operation = operation::read(text)?.ok()?;
    // A progress bar, another record, Ray's count or PyTorch's own words may share the line.
    let may_have_company = memchr2(b'\r', b'N', &text.as_bytes()[operation.arguments.kind.len()..]).is_some();
    let is_alone = !(may_have_company && (text.contains('\r') || LIBRARY.find(text.as_bytes()).is_some()))
        && !(text.ends_with([']', ')']) && text.contains(" [repeated "))
        && (prefix.is_empty() || LIBRARY.find(prefix.as_bytes()).is_none());
    let caller =
        Caller { prefix: Prefix::of(prefix), writer: frame.writer, device: frame.device, comm: operation.comm };
    is_alone.then_some((caller, operation.arguments))
}
