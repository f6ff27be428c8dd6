//! From bytes to a [`FileSummary`]. A format is a folder here, and a row in [`FORMATS`].

pub mod artifacts;
mod autotuning;
mod clues;
pub mod console;
pub mod digest;
#[cfg(feature = "engine")]
mod file;
pub mod flight;
mod glog;
pub mod json;
mod lines;
mod manifest;
pub mod memory;
pub mod nccl;
pub mod onnx;
pub mod output;
pub mod pattern;
mod plain;
pub mod profile;
pub mod python;
#[cfg(feature = "engine")]
mod router;
mod scanner;
pub mod share;
pub mod signatures;
mod summary;
pub mod torch;
pub mod trace;
mod whole;

#[cfg(feature = "engine")]
pub use file::FileReader;
pub use glog::{rank_in, time_of};
pub use scanner::{Scan, Scanner};
pub use summary::FileSummary;
pub use whole::{WholeFile, read_whole};

use std::io::Read;

use serde::{Deserialize, Serialize};

use lines::LineReader;
use scanner::{Clue, Prescan};

/// A file goes to the first row that recognises its start. If none does, every row that reads lines gets to see each.
pub static FORMATS: &[Format] = &[
    digest::FORMAT,
    manifest::FORMAT,
    signatures::FORMAT,
    python::FORMAT,
    trace::FORMAT,
    output::FORMAT,
    console::FORMAT,
    autotuning::FORMAT,
    nccl::FORMAT,
    onnx::FORMAT,
    // Its list of process groups has a key of the dumps.
    profile::FORMAT,
    flight::FORMAT,
    memory::FORMAT,
];

pub struct Format {
    /// As `summary --json` names it.
    pub id: &'static str,
    /// What to call it for someone who opened something else. A format that is of use only beside a log has none.
    pub log_title: Option<&'static str>,
    reader: Reader,
    /// Says what of it may be shared. Without one, no line is.
    #[cfg(feature = "engine")]
    sieve: Option<fn() -> Box<dyn share::LineSieve>>,
}

enum Reader {
    /// Several of these may claim lines of one file.
    Lines(Lines),
    /// Is handed the bytes in parts, however many there are and whether or not they have line ends.
    Parts { recognises: fn(&Head) -> bool, start: fn() -> Box<dyn whole::PartReader> },
    /// Takes as many of the bytes as it wants.
    Stream { recognises: fn(&Head) -> bool, read: fn(&mut dyn Read, &mut FileSummary) },
    /// Gets all bytes at once, which need not be text.
    Document { recognises: fn(&Head) -> bool, read: fn(&[u8], &mut FileSummary) },
}

struct Lines {
    /// A line is shown to no reader unless some format has a clue in it, or asked for the lines after one.
    clues: fn() -> Vec<Clue>,
    /// A closer look at a line with a clue, for clues that chatter has too.
    confirms: fn(&str) -> bool,
    /// Parses the lines that make up most of a large log, on any core.
    prescan: Option<Prescan>,
    /// A file of this format holds nothing else, and can tell by itself whether it is cut.
    stands_alone: bool,
    #[cfg(feature = "engine")]
    start: fn(Work) -> Box<dyn LineReader>,
}

/// What a format is recognised by.
pub struct Head<'a> {
    pub name: &'a str,
    pub bytes: &'a [u8],
}

impl Format {
    fn of(head: &Head) -> Option<&'static Self> {
        FORMATS.iter().find(|format| match format.reader {
            Reader::Parts { recognises, .. }
            | Reader::Stream { recognises, .. }
            | Reader::Document { recognises, .. } => recognises(head),
            Reader::Lines(_) => false,
        })
    }

    fn of_lines() -> impl Iterator<Item = (&'static Self, &'static Lines)> {
        FORMATS.iter().filter_map(|format| match &format.reader {
            Reader::Lines(lines) => Some((format, lines)),
            _ => None,
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Reading {
    /// The host scans it in chunks, on all cores.
    Lines,
    /// A format has recognised its start, and reads it when all of it is there.
    Whole,
}

impl Reading {
    pub fn of(name: &str, head: &[u8]) -> Self {
        if Format::of(&Head { name, bytes: head }).is_some() { Self::Whole } else { Self::Lines }
    }
}

/// What a pass over an input is for. Checksums take a third of the time, so the page leaves them to a second pass.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Work {
    #[default]
    IndexAndCheck,
    Index,
    Check,
}

impl Work {
    fn checks(self) -> bool {
        self != Self::Index
    }
}
