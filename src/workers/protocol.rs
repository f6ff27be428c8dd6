//! Messages cross with serde-wasm-bindgen. Files and answers ride along as the JavaScript values that they are.

use serde::{Deserialize, Serialize};
use wasm_bindgen::JsValue;
use web_sys::Blob;

use crate::api::{Language, Request, Route, Table};

/// The command answers with this status while it is still at work on what was asked for.
pub const NOT_YET: u16 = 202;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct NamedFile {
    /// With the folders that it was dropped in.
    pub name: String,
    #[serde(with = "serde_wasm_bindgen::preserve")]
    pub blob: Blob,
    /// For a digest: where the text of its logs can be fetched.
    pub texts: Option<Texts>,
}

impl NamedFile {
    pub fn new(name: impl Into<String>, blob: Blob) -> Self {
        Self { name: name.into(), blob, texts: None }
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum Texts {
    /// The address of the one log.
    Beside(String),
    /// The command serves each under this address and the number of its part.
    Served(String),
}

#[derive(Serialize, Deserialize)]
pub enum ToEngine {
    /// Adds to what is open, each file in its set. Answered with nothing, or with why none of it is a log.
    Open(Vec<(usize, NamedFile)>),
    /// Replaces what is open with the logs of a running job, if they hold a log. Questions are answered meanwhile.
    Follow(Vec<NamedFile>),
    /// Has the browser optimise the code that a load runs. Answered with nothing.
    WarmUp,
    /// Answered with nothing, once all checksums are verified.
    Check,
    /// A step towards tlparse's folder: the first, or with the page that the last one asked to have drawn.
    Zip {
        route: Route,
        drawn: Option<String>,
    },
    Ask(Request),
    /// Answered with the page that it holds, whether or not a log is open.
    OpenSnapshot(String),
}

/// Answered with the tokens of each line.
#[derive(Serialize, Deserialize)]
pub struct ToHighlighter {
    pub language: Language,
    pub lines: Vec<String>,
}

#[derive(Serialize, Deserialize)]
pub struct Numbered<Message> {
    pub id: u32,
    pub message: Message,
}

#[derive(Serialize, Deserialize)]
pub enum FromWorker {
    Started,
    /// It has work for them. They need not have started yet, since a channel keeps what is sent.
    Needs(Helpers),
    Progress(Progress),
    Answer {
        id: u32,
        #[serde(with = "serde_wasm_bindgen::preserve")]
        answer: JsValue,
    },
}

/// The engine's helpers, in the order of its channels. Both run one program, apart, since unpacking takes long.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Helpers {
    Readers,
    Unpackers,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Progress {
    pub bytes: u64,
    pub total: u64,
    pub seconds: f64,
    /// The first few.
    pub compiles: Table,
}
