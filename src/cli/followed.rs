//! `--follow`: lists the logs as they are now, each time that the page asks.

use std::{
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use indexmap::IndexMap;

use super::tail::Tail;
use crate::disk::{self, DiskFile, Loader};

pub struct Followed {
    paths: Vec<PathBuf>,
    /// A file keeps its number, and so its place in the page's links.
    logs: IndexMap<PathBuf, Log>,
    /// The other files of the folders, each with the size at which it held no log.
    others: IndexMap<PathBuf, u64>,
}

#[derive(Default)]
struct Log {
    size: u64,
    tail: Tail,
    /// Counts how often it was written anew.
    edition: u32,
}

impl Followed {
    pub fn new(paths: Vec<PathBuf>) -> Result<Self, String> {
        match paths.iter().find(|path| !path.is_dir() && !path.is_file()) {
            Some(path) => Err(format!("{}: --follow needs a file or a folder that exists", path.display())),
            None => Ok(Self { paths, logs: IndexMap::new(), others: IndexMap::new() }),
        }
    }

    pub fn path(&self, number: usize) -> Option<&Path> {
        self.logs.get_index(number).map(|(path, _)| &**path)
    }

    /// Each line has a log's address, its size and its name. The address changes unless the log has only grown.
    pub fn list(&mut self) -> String {
        self.find_new_logs();
        let lines = self.logs.iter_mut().enumerate().filter_map(|(number, (path, log))| {
            log.look_again(path).ok()?;
            let name = path.to_string_lossy().replace(['\t', '\n'], " ");
            (log.size > 0).then(|| format!("logs/{number}?{}\t{}\t{name}\n", log.edition, log.size))
        });
        lines.collect()
    }

    fn find_new_logs(&mut self) {
        let files = self.paths.iter().flat_map(|path| disk::walk(path).flatten());
        for file in files {
            let size = file.metadata().map_or(0, |own| own.len());
            if self.logs.contains_key(&file) || self.others.get(&file) == Some(&size) {
                continue;
            }
            if self.paths.contains(&file) || is_of_use(&file) {
                self.logs.insert(file, Log::default());
            } else {
                self.others.insert(file, size);
            }
        }
    }
}

fn is_of_use(file: &Path) -> bool {
    let mut loader = Loader::new(Arc::new(()));
    loader.read(&[file.into()]).is_ok() && loader.logs.inputs.iter().any(|input| input.format().is_some())
}

impl Log {
    fn look_again(&mut self, path: &Path) -> io::Result<()> {
        let file = DiskFile::open(path, Arc::new(()))?;
        if !self.tail.is_in(&file)? {
            self.edition += 1;
        }
        (self.size, self.tail) = (file.size, Tail::of(&file)?);
        Ok(())
    }
}
