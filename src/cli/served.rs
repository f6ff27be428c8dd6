//! Indexes the logs where they lie. The viewer gets their digest, and then the ranges of text that it asks for.

use std::{
    collections::BTreeSet,
    io,
    ops::Range,
    panic::resume_unwind,
    path::PathBuf,
    sync::{Arc, OnceLock},
    thread::{self, JoinHandle},
};

use super::{checksums::Checksums, console, digest::own_host, files, tail::Tail, tell};
use crate::{
    digest::{self, Purpose},
    disk,
    engine::Engine,
    input::Source,
    logs::Logs,
};

/// From this size on, the viewer starts while the logs are being read.
const LARGE_BYTES: u64 = 256 << 20;

pub struct Indexing {
    /// It is empty while the logs are being read.
    pub index: Arc<OnceLock<Index>>,
    thread: Option<JoinHandle<Result<(), String>>>,
}

pub struct Index {
    pub digest: Arc<dyn Source>,
    /// There is one for each part of the digest.
    pub texts: Vec<Arc<dyn Source>>,
    pub checksums: Arc<Checksums>,
}

impl Indexing {
    pub fn start(paths: Vec<PathBuf>, latest: bool) -> Result<Self, String> {
        let files = paths.iter().flat_map(|path| disk::walk(path).flatten());
        let bytes: u64 = files.filter_map(|file| Some(file.metadata().ok()?.len())).sum();
        let shared = Arc::new(OnceLock::new());
        let own = shared.clone();
        let thread = thread::spawn(move || index(&paths, latest).map(|index| drop(own.set(index))));
        let mut indexing = Self { index: shared, thread: Some(thread) };
        if bytes < LARGE_BYTES {
            indexing.wait()?;
        }
        Ok(indexing)
    }

    pub fn has_failed(&self) -> bool {
        self.thread.as_ref().is_some_and(JoinHandle::is_finished) && self.index.get().is_none()
    }

    pub fn wait(&mut self) -> Result<(), String> {
        self.thread.take().map_or(Ok(()), |thread| thread.join().unwrap_or_else(|panic| resume_unwind(panic)))
    }
}

/// Takes the files that the user named, and of a folder, those that the loader uses. With `latest`, it drops those
/// that are of earlier runs only.
fn index(paths: &[PathBuf], latest: bool) -> Result<Index, String> {
    let (mut logs, read) = files::loading(|loader| {
        loader.logs = Logs::checking_later();
        loader.read(paths)
    });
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
    let indexed = digest::make(Engine::new(logs), &served, &own_host(), Purpose::Served).and_then(|digest| {
        let texts = digest.texts.into_iter().map(Indexed::of).collect::<io::Result<Vec<_>>>()?;
        let checksums = Checksums::of(digest.unchecked.iter().map(|&part| texts[part].clone()).collect());
        Ok(Index { digest: Arc::new(digest.bytes), texts, checksums })
    });
    indexed.map_err(|error| format!("{}: {error}", files::names(paths)))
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
