//! Verifies the checksums of served logs once the page has its first screen, as the page does for its own files.

use std::{
    sync::{Arc, Once, OnceLock},
    thread,
};

use itertools::Itertools;

use super::server::Content;
use crate::{
    disk,
    formats::{FileReader, Reading, Work},
    input::Source,
    model::Problems,
};

pub struct Checksums {
    texts: Vec<Arc<dyn Source>>,
    start: Once,
    verified: OnceLock<Content>,
}

impl Checksums {
    pub fn of(texts: Vec<Arc<dyn Source>>) -> Arc<Self> {
        Arc::new(Self { texts, start: Once::new(), verified: OnceLock::new() })
    }

    /// The first call starts the work. The answer has the problems of each text that could be read.
    pub fn ask(self: &Arc<Self>) -> Content {
        self.start.call_once(|| {
            let own = self.clone();
            thread::spawn(move || {
                let passes = own.texts.iter().map(|text| problems_of(&**text)).collect_vec();
                drop(own.verified.set(Content::held(postbag::to_slim_vec(&passes).unwrap_or_default())));
            });
        });
        self.verified.get().cloned().unwrap_or(Content::NotYet)
    }
}

fn problems_of(text: &dyn Source) -> Option<Problems> {
    let mut reader = FileReader::new("", Reading::Lines, Work::Check);
    disk::scan(text, Work::Check, |scan| reader.push(&scan)).ok()?;
    Some(reader.finish(text, None).input.problems)
}
