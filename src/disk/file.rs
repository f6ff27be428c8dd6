//! A file on disk as a source of bytes.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{Progress, cores};
use crate::{
    formats::{Reading, Scan, Work},
    input::Source,
    logs::Loaded,
};

const CHUNK_BYTES: u64 = 2 << 20;
/// With fewer chunks, the cores are better used on several files at once.
const FEWEST_SPREAD: u64 = 8;

/// It is opened anew for each read, since a job may have more ranks than a process may have open files.
#[derive(Clone)]
pub struct DiskFile {
    path: PathBuf,
    pub size: u64,
    progress: Arc<dyn Progress>,
}

impl DiskFile {
    pub fn open(path: &Path, progress: Arc<dyn Progress>) -> io::Result<Self> {
        Ok(Self { path: path.into(), size: File::open(path)?.metadata()?.len(), progress })
    }

    pub fn is_long_text(&self) -> bool {
        self.size >= FEWEST_SPREAD * CHUNK_BYTES
            && Loaded::reading_of(&self.path.to_string_lossy(), self) == Some(Reading::Lines)
    }

    pub fn load(&self, work: Work) -> Vec<Loaded> {
        Loaded::from_source(&self.path.to_string_lossy(), Arc::new(self.clone()), work, |take| scan(self, work, take))
    }
}

/// Hands the scans of a text's chunks to `take`, in order.
pub fn scan(text: &dyn Source, work: Work, mut take: impl FnMut(Scan)) -> io::Result<()> {
    let size = text.size();
    let scan = |index: usize, chunk: &mut Vec<u8>| {
        let offset = index as u64 * CHUNK_BYTES;
        chunk.resize(CHUNK_BYTES.min(size - offset) as usize, 0);
        text.read_exact_at(offset, chunk).map(|()| Scan::of(chunk, work))
    };
    let chunks = size.div_ceil(CHUNK_BYTES) as usize;
    if size >= FEWEST_SPREAD * CHUNK_BYTES {
        return cores::in_order(chunks, scan, take);
    }
    let mut buffer = Vec::new();
    (0..chunks).try_for_each(|index| scan(index, &mut buffer).map(&mut take))
}

impl Source for DiskFile {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_exact_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let mut file = File::open(&self.path)?;
        file.seek(SeekFrom::Start(offset))?;
        self.progress.advance(buffer.len() as u64);
        file.read_exact(buffer)
    }
}
