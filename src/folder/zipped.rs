//! The folder as a zip in memory, for the page to save.

use std::io::{self, Cursor};

use rustc_hash::FxHashSet;
use zip::{ZipWriter, write::SimpleFileOptions};

use super::{Options, Sink, write_one, write_ranks};
use crate::{
    analysis::{export::is_export, ranks::ranks},
    api::{Answer, Route, Trouble},
    engine::Engine,
    input::{Source, SourceReader},
};

/// Before compression. It keeps the zip well within a tab's memory, and within what a zip without zip64 can hold.
const MOST_BYTES: u64 = 3 << 30;

struct Archive {
    writer: ZipWriter<Cursor<Vec<u8>>>,
    /// Equal payloads share a path, and a zip takes each path once.
    paths: FxHashSet<String>,
    unpacked: u64,
}

impl Sink for Archive {
    fn put(&mut self, path: &str, contents: &dyn Source) -> Answer<()> {
        self.unpacked += contents.size();
        if self.unpacked > MOST_BYTES {
            return Err(Trouble::Other("Too large for the page: use tlview PATH -o DIR".into()));
        }
        if self.paths.insert(path.into()) {
            self.writer
                .start_file(format!("tl_out/{path}"), SimpleFileOptions::default().compression_level(Some(2)))
                .map_err(|error| error.to_string())?;
            io::copy(&mut io::BufReader::with_capacity(1 << 20, SourceReader::new(contents)), &mut self.writer)
                .map_err(|error| error.to_string())?;
        }
        Ok(())
    }
}

/// The page has no flags, so the log decides: several ranks give the multi-rank folder, and an export the export report.
pub fn zipped(engine: &Engine, route: &Route, options: Options) -> Answer<Vec<u8>> {
    let scope = engine.scope(route);
    let (process, ranks) = (scope.process()?, ranks(scope.logs, scope.run));
    let mut archive = Archive { writer: ZipWriter::new(Cursor::default()), paths: FxHashSet::default(), unpacked: 0 };
    if ranks.len() > 1 {
        write_ranks(engine, &ranks, &options, &mut archive)?;
    } else {
        let export = is_export(process.trace) && process.trace.compiles.is_empty();
        write_one(engine, process, &Options { export, ..options }, &mut archive)?;
    }
    Ok(archive.writer.finish().map_err(|error| error.to_string())?.into_inner())
}
