//! Reads paths into logs, for any host that has a file system. It prints nothing, and can be sent to another thread.

pub mod cores;
mod file;

use std::{
    convert::Infallible,
    fs::File,
    io::{self, Read},
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};

use itertools::Itertools;
use walkdir::WalkDir;

use crate::{
    input::ReadError,
    known_files::is_needless,
    logs::{Loaded, Logs},
};
pub use file::{DiskFile, scan};

/// The path that stands for standard input, and what messages call it.
pub const STDIN: &str = "-";
pub const STDIN_NAME: &str = "standard input";

#[derive(Debug, thiserror::Error)]
#[error("{}: {source}", path.display())]
pub struct OpenError {
    pub path: PathBuf,
    pub source: io::Error,
}

/// Hears how much is to be read, and how much has been. It is called from any thread.
pub trait Progress: Send + Sync {
    fn expect(&self, bytes: u64);
    fn advance(&self, bytes: u64);
}

/// Nobody is listening.
impl Progress for () {
    fn expect(&self, _: u64) {}

    fn advance(&self, _: u64) {}
}

pub struct Loader {
    pub logs: Logs,
    progress: Arc<dyn Progress>,
}

const _: () = {
    const fn is_send<T: Send>() {}
    is_send::<Loader>();
};

/// A file, with the inputs that were made of it: several, if it is an archive.
pub type ReadFile = (PathBuf, Range<usize>);

impl Loader {
    pub fn new(progress: Arc<dyn Progress>) -> Self {
        Self { logs: Logs::default(), progress }
    }

    /// A path that is named but cannot be opened is an error. One that is only found in a folder is skipped and listed.
    pub fn read(&mut self, paths: &[PathBuf]) -> Result<Vec<ReadFile>, OpenError> {
        let mut read = Vec::new();
        let mut waiting = Vec::new();
        for path in paths {
            let named = |source| OpenError { path: path.clone(), source };
            if path.is_dir() && path != Path::new(STDIN) {
                waiting.extend(self.found_in(path));
            } else if path.is_file() && path != Path::new(STDIN) {
                waiting.push((path.clone(), Ok(self.open(path).map_err(named)?)));
            } else {
                // A pipe, as from `<(kubectl logs pod)`, can be read only once.
                read.extend(self.read_files(std::mem::take(&mut waiting)));
                let inputs = match path == Path::new(STDIN) {
                    true => self.read_stream(STDIN_NAME, &mut io::stdin().lock()),
                    false => self.read_stream(&path.to_string_lossy(), &mut File::open(path).map_err(named)?),
                };
                read.push((path.clone(), inputs));
            }
        }
        read.extend(self.read_files(waiting));
        Ok(read)
    }

    pub fn read_stream(&mut self, name: &str, stream: &mut dyn Read) -> Range<usize> {
        self.add(Loaded::from_stream(name, stream, self.logs.first_pass()))
    }

    fn open(&self, path: &Path) -> io::Result<DiskFile> {
        let file = DiskFile::open(path, self.progress.clone())?;
        self.progress.expect(file.size);
        Ok(file)
    }

    fn found_in(&self, folder: &Path) -> Vec<(PathBuf, Result<DiskFile, ReadError>)> {
        let unopened = |error: io::Error| ReadError::Unopened(error.to_string());
        let found = walk(folder).map(|file| match file {
            Ok(path) => (path.clone(), self.open(&path).map_err(unopened)),
            Err(error) => (error.path().unwrap_or(folder).to_owned(), Err(unopened(error.into()))),
        });
        let found = found.collect_vec();
        if found.is_empty() { vec![(folder.into(), Err(ReadError::EmptyFolder))] } else { found }
    }

    /// A long text is spread over the cores in chunks. Other files go side by side, each on a core of its own.
    fn read_files(&mut self, files: Vec<(PathBuf, Result<DiskFile, ReadError>)>) -> Vec<ReadFile> {
        let is_long = |file: &Result<DiskFile, ReadError>| file.as_ref().is_ok_and(DiskFile::is_long_text);
        let (mut read, work) = (Vec::new(), self.logs.first_pass());
        for batch in files.chunk_by(|(_, first), (_, second)| !is_long(first) && !is_long(second)) {
            let load = |index: usize, _: &mut Vec<u8>| {
                let (path, file) = &batch[index];
                let skipped = |error: &ReadError| vec![Loaded::skipped(&path.to_string_lossy(), error.clone())];
                Ok::<_, Infallible>((path, file.as_ref().map_or_else(skipped, |file| file.load(work))))
            };
            let Ok(()) =
                cores::in_order(batch.len(), load, |(path, loaded)| read.push((path.clone(), self.add(loaded))));
        }
        read
    }

    fn add(&mut self, loaded: Vec<Loaded>) -> Range<usize> {
        let first = self.logs.inputs.len();
        for file in loaded {
            self.logs.add(file);
        }
        first..self.logs.inputs.len()
    }
}

/// The files at or below `path` that are worth reading.
pub fn walk(path: &Path) -> impl Iterator<Item = walkdir::Result<PathBuf>> {
    let entries = WalkDir::new(path).follow_links(true).sort_by_file_name().into_iter();
    let files =
        entries.filter_ok(|entry| entry.file_type().is_file()).map_ok(walkdir::DirEntry::into_path).collect_vec();
    let is_needless = is_needless(&files.iter().flatten().map(|file| file.to_string_lossy().into()).collect_vec());
    files.into_iter().filter_ok(move |file| !is_needless(&file.to_string_lossy()))
}
