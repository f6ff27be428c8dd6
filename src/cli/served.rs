//! Indexes the logs where they lie. The viewer gets their digest, and then the ranges of text that it asks for.

use std::{
    collections::BTreeSet,
    io,
    ops::Range,
    path::PathBuf,
    sync::{Arc, OnceLock},
    thread,
};

use super::{console, digest::own_host, files, server::Content, tail::Tail, tell};
use crate::{
    digest::{self, Digest, Purpose},
    engine::Engine,
    input::Source,
    logs::Logs,
};

/// Takes the files that the user named, and of a folder, those that the loader uses. With `latest`, it drops those
/// that are of earlier runs only. It returns once they are read, so that the viewer loads while their digest is made.
pub fn index(paths: &[PathBuf], latest: bool) -> Result<Index, String> {
    let (mut logs, read) = files::loading(|loader| loader.read(paths));
    let read = read?;
    logs.conclude()?;
    let named = BTreeSet::from_iter(paths);
    let (mut served, mut left_out) = (BTreeSet::new(), Vec::new());
    for (file, inputs) in read.into_iter().filter(|(_, inputs)| !latest || !is_outdated(&logs, inputs)) {
        let own = &logs.inputs[inputs.clone()];
        let is_named = named.contains(&file) && !file.is_dir();
        if is_named || own.iter().any(|input| input.format().is_some() || input.digested.is_some()) {
            served.extend(inputs);
        } else {
            left_out.extend(own.iter().find_map(files::why_no_log));
        }
    }
    if !left_out.is_empty() {
        tell(&format!("only logs are served, so these files are not:{}", console::list(&left_out)));
    }
    let (index, names) = (Index::default(), files::names(paths));
    let pending = index.clone();
    thread::spawn(move || {
        let made = texts(logs, &served).inspect_err(|error| tell(&format!("{names}: {error}")));
        pending.0.get_or_init(|| made.unwrap_or_default());
    });
    Ok(index)
}

/// The digest, and after it the text of each of its parts.
#[derive(Clone, Default)]
pub struct Index(Arc<OnceLock<Vec<Arc<dyn Source>>>>);

impl Index {
    pub fn digest(&self) -> Content {
        self.at(0)
    }

    pub fn text_of(&self, part: usize) -> Content {
        self.at(part.saturating_add(1))
    }

    fn at(&self, place: usize) -> Content {
        let texts = self.0.clone();
        Content::Awaited(Arc::new(move || texts.wait().get(place).cloned().ok_or(io::ErrorKind::NotFound.into())))
    }
}

fn texts(logs: Logs, served: &BTreeSet<usize>) -> io::Result<Vec<Arc<dyn Source>>> {
    let Digest { bytes, texts, .. } = digest::make(Engine::new(logs), served, &own_host(), Purpose::Served)?;
    let digest: Arc<dyn Source> = Arc::new(bytes);
    std::iter::once(Ok(digest)).chain(texts.into_iter().map(Indexed::of)).collect()
}

fn is_outdated(logs: &Logs, inputs: &Range<usize>) -> bool {
    inputs.clone().filter_map(|input| logs.run_of(input)).min().is_some_and(|newest| newest > 0)
}

/// A text as it was indexed. A file that has been written anew since would give other bytes for its spans.
struct Indexed {
    text: Arc<dyn Source>,
    tail: Tail,
}

impl Indexed {
    fn of(text: Arc<dyn Source>) -> io::Result<Arc<dyn Source>> {
        Ok(Arc::new(Self { tail: Tail::of(&*text)?, text }))
    }
}

impl Source for Indexed {
    fn size(&self) -> u64 {
        self.text.size()
    }

    fn read_exact_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        if !self.tail.is_in(&*self.text)? {
            return Err(io::Error::other("it has been written anew"));
        }
        self.text.read_exact_at(offset, buffer)
    }
}
