//! Writes the folder that tlparse writes, under the same paths. This module alone knows that layout.
//!
//! `docs/tlparse.md` lists where it differs on purpose.

mod html;
mod listing;
mod ranks;
mod raw;
mod report;
mod zipped;

pub use raw::year_of;
pub use zipped::zipped;

use crate::{
    api::{Answer, Page},
    engine::Engine,
    input::Source,
    logs::Process,
};

/// Where the files go. Paths are relative, with `/` between components that have each passed the name cleaner.
pub trait Sink {
    fn put(&mut self, path: &str, contents: &dyn Source) -> Answer<()>;
}

pub struct Options<'a> {
    /// Generated code as `.txt` instead of `.html`.
    pub plain_text: bool,
    pub export: bool,
    pub provenance: bool,
    /// The user's own markup, for the top of each index.
    pub header_html: &'a str,
    /// For timestamps, where the log itself does not show its year.
    pub year: u32,
    /// Draws a page's body with the viewer's components.
    pub render: fn(&Page) -> String,
    pub style_sheet: &'a str,
}

/// The report of the input that holds `process`.
pub fn write_one(engine: &Engine, process: Process, options: &Options, sink: &mut dyn Sink) -> Answer<()> {
    sink.put(html::STYLE_SHEET, &options.style_sheet.as_bytes().to_vec())?;
    report::write(engine, process, "", options, sink).map(drop)
}

/// A report for each rank, and the files that compare them.
pub fn write_ranks(engine: &Engine, ranks: &[Process], options: &Options, sink: &mut dyn Sink) -> Answer<()> {
    sink.put(html::STYLE_SHEET, &options.style_sheet.as_bytes().to_vec())?;
    ranks::write(engine, ranks, options, sink)
}
