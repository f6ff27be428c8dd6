//! What can be asked of the engine. Each question's type fixes its answer's.

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{Drawing, Export, Link, Page, Privacy, Route, Screen, Selection, SnapshotLink, Tracks};

pub trait Question: Into<Request> + Clone + PartialEq + 'static {
    type Answer: DeserializeOwned + 'static;
}

macro_rules! questions {
    ($($(#[$doc:meta])* $name:ident { $($field:ident: $type:ty),* } -> $answer:ty;)*) => {
        #[derive(Clone, Debug, Serialize, Deserialize)]
        pub enum Request {
            $($name($name),)*
        }

        /// Crosses as the bare answer, since the asker knows its type.
        #[derive(Debug, Serialize)]
        #[serde(untagged)]
        pub enum Reply {
            $($name($answer),)*
        }

        $(
            $(#[$doc])*
            #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
            pub struct $name {
                $(pub $field: $type,)*
            }

            impl From<$name> for Request {
                fn from(question: $name) -> Self {
                    Self::$name(question)
                }
            }

            impl Question for $name {
                type Answer = $answer;
            }
        )*
    };
}

questions! {
    /// A new `revision` asks for the same route again, after the logs have changed.
    Show { route: Route, revision: u32 } -> Box<Screen>;
    Extract { route: Route, export: Export } -> serde_bytes::ByteBuf;
    /// The fragment of a link to the view, for someone who has the same files.
    LinkView { route: Route } -> String;
    /// With no `part`, the one that the route suggests. The fragment has at most `room` characters.
    LinkSnapshot { route: Route, part: Option<usize>, privacy: Privacy, room: usize } -> Box<SnapshotLink>;
    /// Makes the logs of a shared file, from the runs that the route shows and any more, and says what they hold.
    PrepareFile { route: Route, more_runs: Vec<usize>, selection: Selection, privacy: Privacy } -> Page;
    /// The file that was last prepared, with the [viewer's files](crate::known_files::VIEWER_FILES) in it.
    PackFile { viewer: Vec<(String, serde_bytes::ByteBuf)> } -> serde_bytes::ByteBuf;
    /// Rows count from 0, and differ from line numbers where a filter hides lines.
    ReadLines { text: TextId, first_row: u32, rows: u32 } -> Lines;
    RowOfLine { text: TextId, line: u32 } -> u32;
    /// The number of the nearest line after, or before, `line` that holds `needle` in any case. Wraps around.
    FindLine { text: TextId, needle: String, line: u32, backwards: bool } -> Option<u32>;
    /// The word from byte `start` of the line: a callee with its dots, or a node. `None` if there is nothing to say.
    Inspect { text: TextId, line: u32, start: usize, word: String } -> Option<Page>;
    /// `src/site/operators.txt.gz`, which comes before the first call is inspected.
    TakeOperators { packed: serde_bytes::ByteBuf } -> ();
    /// One step of a search through all logs.
    Search { text: String, is_regex: bool, from: Cursor } -> Hits;
    Jump { route: Route, text: String, only_ranks: bool } -> Vec<Link>;
    Spans { tracks: Tracks, start: f64, end: f64, width: u32, highlight: String } -> Drawing;
    FindSpan { tracks: Tracks, needle: String, after: f64 } -> Option<(f64, f64)>;
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum TextId {
    Payload {
        process: usize,
        record: usize,
        pretty: bool,
    },
    Envelope {
        process: usize,
        record: usize,
    },
    Raw {
        input: usize,
        filter: LineFilter,
    },
    /// A file of the user's, as far as it is known around a graph.
    Source {
        process: usize,
        code: usize,
        file: String,
    },
    /// A part of an ONNX report, by its heading.
    Section {
        report: usize,
        heading: String,
    },
    /// The logs of a shared file. The number tells one from the next.
    Outgoing(u32),
}

/// tlparse's folder has pages, which only the app's components can draw.
#[derive(Debug, Serialize, Deserialize)]
pub enum FolderStep {
    Draw(Page),
    /// The zip.
    Done(serde_bytes::ByteBuf),
}

/// Narrows a raw log to some of its NCCL records. An empty list allows all.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LineFilter {
    pub hosts: Vec<String>,
    pub ranks: Vec<u32>,
    pub level: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Lines {
    pub total_rows: u32,
    pub first_row: u32,
    pub lines: Vec<CodeLine>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CodeLine {
    pub number: u32,
    pub text: String,
    /// How many bytes of a very long line were left off.
    pub omitted: u64,
    /// The quotes of the Python string in which the line begins.
    pub open_quotes: String,
}

/// The start of a line of an input.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Cursor {
    pub input: usize,
    pub offset: u64,
    pub lines_before: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hits {
    pub hits: Vec<Hit>,
    pub next: Option<Cursor>,
    pub share_done: f64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Hit {
    pub link: Link,
    /// What comes before the match, the match, and what comes after.
    pub parts: [String; 3],
}

/// Why there is no answer, in words for the user.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum AnswerError {
    /// The named file is no longer what was indexed.
    FileChanged(String),
    /// This share of a long piece of work is done. The same question goes on with it.
    Working(f64),
    /// A digest lacks the text. This says where the whole file is.
    NotHeld(String),
    Other(String),
}

impl std::fmt::Display for AnswerError {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::FileChanged(name) => write!(out, "{name} has changed on disk, or is gone, since it was opened."),
            Self::Working(done) => write!(out, "Working: {:.0}% is done.", done * 100.0),
            Self::NotHeld(place) => write!(out, "This needs more of a log than its digest holds. {place}"),
            Self::Other(message) => out.write_str(message),
        }
    }
}

impl AnswerError {
    /// For work that is only the part from `start` to `end` of a larger one.
    pub fn within(self, start: f64, end: f64) -> Self {
        match self {
            Self::Working(done) => Self::Working(start + done * (end - start)),
            other => other,
        }
    }
}

impl From<&str> for AnswerError {
    fn from(message: &str) -> Self {
        Self::Other(message.into())
    }
}

impl From<String> for AnswerError {
    fn from(message: String) -> Self {
        Self::Other(message)
    }
}

impl From<AnswerError> for String {
    fn from(error: AnswerError) -> Self {
        error.to_string()
    }
}

pub type Answer<T> = Result<T, AnswerError>;

/// Asks until the work is done, and tells `progress` how far it is.
pub fn patiently<T>(mut ask: impl FnMut() -> Answer<T>, mut progress: impl FnMut(f64)) -> Answer<T> {
    loop {
        match ask() {
            Err(AnswerError::Working(done)) => progress(done),
            answer => return answer,
        }
    }
}

/// A stretch of a line that the highlighter gives a colour, in bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Token {
    pub range: std::ops::Range<usize>,
    pub class: String,
}

impl Token {
    /// The token in its line without the first bytes, if any of it is left.
    pub fn after(&self, bytes: usize) -> Option<Self> {
        let range = self.range.start.saturating_sub(bytes)..self.range.end.saturating_sub(bytes);
        (!range.is_empty()).then(|| Self { range, class: self.class.clone() })
    }
}
