//! A text that was read, places in it, and what was wrong with it.

use std::{
    collections::BTreeMap,
    fmt,
    ops::{Range, RangeInclusive},
};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Digested, Name};

/// One file or archive member.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Input {
    pub name: String,
    pub group: Group,
    pub bytes: u64,
    pub lines: u32,
    /// It is empty for a file that was skipped.
    pub contents: Vec<Content>,
    /// How many lines are of no format.
    pub other_lines: u64,
    pub has_checksums: bool,
    /// A hash, which tells most files from each other without reading them again.
    pub first_line: u64,
    pub problems: Problems,
    /// The start of a line every few kilobytes, so that any line can be read without an index of them all.
    pub checkpoints: Vec<Checkpoint>,
    /// It came in a digest.
    pub digested: Option<Box<Digested>>,
}

/// The inputs of one group never join the runs of another.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Group {
    /// Files that were opened for a comparison are a set of their own. The first is 0.
    pub set: usize,
    /// Each run of a shared file stays apart, since its stand-ins mean nothing in any other.
    pub received: Option<usize>,
}

impl Input {
    /// For the user: what it is, or `None` if it was skipped.
    pub fn format(&self) -> Option<String> {
        (!self.contents.is_empty()).then(|| self.contents.iter().map(|content| &content.format).join("+"))
    }

    /// The checksums of a stored digest's log were verified where it was made.
    pub fn can_be_checked(&self) -> bool {
        self.has_checksums && self.digested.as_ref().is_none_or(|digested| digested.is_served)
    }

    pub fn holds(&self, format: &str) -> bool {
        self.contents.iter().any(|content| *content.format == *format)
    }

    /// Source and documentation are of use beside a log, but are neither searched nor shared.
    pub fn is_log(&self) -> bool {
        self.contents.iter().any(|content| content.is_log)
    }

    /// It stands for logs that are lost: with a digest that is damaged, or on a node that sent none.
    pub fn is_lost(&self) -> bool {
        self.digested.as_ref().is_some_and(|own| own.path.is_none()) && !self.problems.has(ProblemKind::Skipped)
    }

    pub fn missing_node(&self) -> Option<&Name> {
        Some(&self.digested.as_ref()?.host).filter(|host| self.is_lost() && !host.is_empty())
    }

    pub fn records(&self) -> u64 {
        self.contents.iter().filter(|content| content.is_log).map(|content| content.records).sum()
    }
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Checkpoint {
    pub line: u32,
    pub offset: u64,
}

impl Checkpoint {
    pub const START: Self = Self { line: 1, offset: 0 };

    pub fn up_to(all: &[Self], offset: u64) -> &[Self] {
        &all[..all.partition_point(|checkpoint| checkpoint.offset <= offset)]
    }
}

/// How much of one format an input holds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Content {
    pub format: Name,
    pub is_log: bool,
    pub records: u64,
}

/// A place in a file, in the terms that its format has.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Place {
    /// Lines and entries count from 1.
    Line(u32),
    Entry(u64),
    Bytes(Range<u64>),
}

impl fmt::Display for Place {
    /// It goes on from the file's name.
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Line(line) => write!(out, ":{line}"),
            Self::Entry(entry) => write!(out, ", entry {entry}"),
            Self::Bytes(bytes) => write!(out, ", bytes {} to {}", bytes.start, bytes.end),
        }
    }
}

/// A line of an input, counted from 1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Position {
    /// It comes first, so that the order in which files were opened only breaks ties.
    pub line: u32,
    pub input: usize,
}

/// A run of whole lines that can be read again on demand.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Span {
    pub start: Position,
    pub offset: u64,
    pub len: u64,
    /// How many lines follow the first.
    pub more_lines: u32,
}

impl Span {
    /// For a reader that needs to know only which line it is on.
    pub fn of_line(line: u32) -> Self {
        Self { start: Position { line, input: 0 }, ..Self::default() }
    }

    pub fn end(&self) -> u64 {
        self.offset + self.len
    }

    pub fn extend_to(&mut self, last: Span) {
        self.len = last.end() - self.offset;
        self.more_lines = last.start.line - self.start.line;
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ProblemKind {
    Unreadable,
    Limit,
    Cut,
    DamagedRecord,
    Checksum,
    TornLine,
    StrayLine,
    InvalidUtf8,
    Skipped,
}

impl ProblemKind {
    pub fn id(self) -> &'static str {
        self.into()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Problem {
    pub place: Option<Place>,
    pub message: String,
}

impl Problem {
    pub fn line(&self) -> Option<u32> {
        if let Some(Place::Line(line)) = self.place { Some(line) } else { None }
    }

    pub fn describe(&self, file: &str) -> String {
        format!("{file}{}: {}", self.place.iter().format(""), self.message)
    }
}

/// Every problem of one kind is counted; the first few are kept.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct ProblemGroup {
    pub count: u64,
    pub listed: Vec<Problem>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Problems(BTreeMap<ProblemKind, ProblemGroup>);

impl Problems {
    pub const LISTED_PER_KIND: usize = 1000;

    pub fn add(&mut self, kind: ProblemKind, line: impl Into<Option<u32>>, message: impl ToString) {
        self.add_at(kind, line.into().map(Place::Line), message);
    }

    pub fn add_at(&mut self, kind: ProblemKind, place: Option<Place>, message: impl ToString) {
        let group = self.0.entry(kind).or_default();
        group.count += 1;
        if group.listed.len() < Self::LISTED_PER_KIND {
            group.listed.push(Problem { place, message: message.to_string() });
        }
    }

    pub fn add_each(&mut self, kind: ProblemKind, lines: RangeInclusive<u32>, message: &str) {
        let group = self.0.entry(kind).or_default();
        group.count += u64::from(lines.end() - lines.start()) + 1;
        let listed = lines.take(Self::LISTED_PER_KIND.saturating_sub(group.listed.len()));
        group.listed.extend(listed.map(|line| Problem { place: Some(Place::Line(line)), message: message.into() }));
    }

    pub fn take_over(&mut self, mut other: Self, kind: ProblemKind) {
        self.0.extend(other.0.remove_entry(&kind));
    }

    pub fn remove(&mut self, kind: ProblemKind) {
        self.0.remove(&kind);
    }

    pub fn has(&self, kind: ProblemKind) -> bool {
        self.0.contains_key(&kind)
    }

    /// The groups, gravest first.
    pub fn groups(&self) -> impl Iterator<Item = (ProblemKind, &ProblemGroup)> {
        self.0.iter().map(|(kind, group)| (*kind, group))
    }

    pub fn count(&self) -> u64 {
        self.0.values().map(|group| group.count).sum()
    }
}
