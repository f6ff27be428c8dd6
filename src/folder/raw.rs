//! The two files that get a line for each record: `raw.jsonl` and `chromium_events.json`.
//!
//! Both are gathered compressed, since a zip takes one file at a time.

use itertools::Itertools;
use serde_json::json;

use crate::{
    formats::{json::Fields, pattern::captures},
    input::{Blocks, Source},
    model::Trace,
};

pub struct RawLines {
    pub text: Blocks,
    year: u32,
}

impl RawLines {
    pub fn new(trace: &Trace, fallback_year: u32) -> Self {
        // A forged index must not make a table of billions.
        let len = trace.file_names.keys().max().map_or(0, |last| last.saturating_add(1)).min(1 << 20);
        let table = (0..len).map(|index| trace.file_names.get(&index).map(|name| &**name)).collect_vec();
        let mut text = Blocks::default();
        text.append(format!("{}\n", json!({ "string_table": table })).as_bytes());
        Self { text, year: trace.timeline.extent.map_or(fallback_year, |(first, _)| year_of(first / 1e6)) }
    }

    pub fn add(&mut self, stamp: &str, envelope: &Fields, payload_path: Option<&str>) {
        let Some([date, time, rest]) = stamp.get(1..).and_then(|stamp| captures(stamp, "{} {} {}")) else { return };
        let (writer, source) = rest.trim_start().split_once(' ').unwrap_or_default();
        let (path, line) = source.rsplit_once(':').unwrap_or((source, ""));
        let added = [
            Some(("timestamp", json!(format!("{}-{}-{}T{time}Z", self.year, &date[..2], &date[2..])))),
            Some(("thread", json!(writer.parse::<u64>().ok()))),
            Some(("lineno", json!(line.parse::<u64>().ok()))),
            Some(("pathname", json!(format!(" {path}")))),
            payload_path.map(|path| ("payload_filename", json!(path))),
        ];
        // Where a record has one of these keys itself, its own value stays.
        let added = added
            .into_iter()
            .flatten()
            .filter(|(key, _)| envelope.get(key).is_null())
            .map(|(key, value)| (key, value.to_string()));
        let members = envelope
            .iter()
            .map(|(key, value)| (key, value.raw().to_owned()))
            .chain(added)
            .sorted_by_key(|(key, _)| *key);
        self.text.append(
            format!("{{{}}}\n", members.map(|(key, value)| format!("{}:{value}", json!(key))).join(",")).as_bytes(),
        );
    }
}

/// The year of a moment since 1970. Right up to 2099, in which every fourth year is a leap year.
pub fn year_of(seconds: f64) -> u32 {
    1970 + (((seconds / 86_400.0).floor() + 0.5) / 365.25).clamp(0.0, 8000.0) as u32
}

/// A JSON array, one element at a time.
#[derive(Default)]
pub struct Array(Blocks);

impl Array {
    pub fn push(&mut self, element: &str) {
        self.0.append(if self.is_empty() { b"[\n" } else { b",\n" });
        self.0.append(element.as_bytes());
    }

    pub fn is_empty(&self) -> bool {
        self.0.size() == 0
    }

    pub fn finish(mut self) -> Blocks {
        self.0.append(if self.is_empty() { b"[]" } else { b"\n]" });
        self.0
    }
}
