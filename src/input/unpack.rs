//! Peels compression, archives, UTF-16 and a container's entries off a file, until its contents are left.

use std::io::{self, BufReader, Read};

use bzip2::read::MultiBzDecoder;
use flate2::read::MultiGzDecoder;
use itertools::Itertools;
use zip::ZipArchive;

use super::{
    Blocks, HEAD_BYTES, Packing, ReadError, Source, SourceReader, blocks::BLOCK, carriage_returns::LineFeeds, head_of,
    is_binary, limits, runtime_log::Rejoined, shared_file, utf16, xz::XzReader, zstd::ZstdReader,
};
use crate::{known_files::SHARED_FILE_VERSION, model::shared::Manifest};

/// This is a whole number of blocks.
const CHUNK: usize = 8 * BLOCK;

/// Receives what is inside a file, one member after the other.
pub trait MemberSink {
    /// Whether it wants a member that starts like this, even if that is not text.
    fn recognises(&self, name: &str, head: &[u8]) -> bool;
    fn begin(&mut self, name: &str, head: &[u8]);
    /// Only the last chunk of a member is no whole number of blocks. Returns the memory that the members so far take.
    fn push(&mut self, chunk: &[u8]) -> usize;
    fn end(&mut self, failure: Option<ReadError>);
    fn skip(&mut self, name: &str, error: ReadError);
}

pub struct Unpacker<'a> {
    sink: &'a mut dyn MemberSink,
    /// Unknown for a stream.
    packed_size: Option<u64>,
    inflated: u64,
    members: usize,
    /// Set once a limit is reached, after which nothing more of the file is read.
    stopped: bool,
    /// Whether the sink has heard of any text or failure.
    has_told: bool,
}

impl<'a> Unpacker<'a> {
    pub fn new(sink: &'a mut dyn MemberSink) -> Self {
        Self { sink, packed_size: None, inflated: 0, members: 0, stopped: false, has_told: false }
    }

    pub fn file(mut self, name: &str, source: &dyn Source) {
        self.packed_size = Some(source.size());
        match head_of(source).map(|head| Packing::of(&head)) {
            Ok(Some(Packing::Zip)) => self.zip(name, source, 1),
            Ok(_) => self.layer(name, &mut BufReader::with_capacity(1 << 20, SourceReader::new(source)), 0),
            Err(error) => self.skip(name, error),
        }
        self.finish(name);
    }

    pub fn stream(mut self, name: &str, stream: &mut dyn Read) {
        self.layer(name, stream, 0);
        self.finish(name);
    }

    fn finish(self, name: &str) {
        if !self.has_told {
            self.sink.skip(name, ReadError::EmptyArchive);
        }
    }

    fn skip(&mut self, name: &str, failure: ReadError) {
        self.has_told = true;
        self.sink.skip(name, failure);
    }

    fn layer(&mut self, name: &str, stream: &mut dyn Read, depth: usize) {
        if depth > limits::ARCHIVE_DEPTH {
            return self.skip(name, ReadError::TooDeep);
        }
        with_head(stream, |head, stream| match Packing::of(head) {
            Some(packing) => self.peel(name, packing, stream, depth),
            None => self.contents(name, head, stream),
        });
    }

    fn peel(&mut self, name: &str, packing: Packing, stream: &mut dyn Read, depth: usize) {
        match packing {
            Packing::Utf16 { is_big_endian } => {
                let bytes = BufReader::new(stream).bytes();
                let read =
                    bytes.process_results(|own| self.layer(name, &mut utf16::text(own, is_big_endian), depth + 1));
                read.err().into_iter().for_each(|error| self.skip(name, ReadError::of_unpacking(&error)));
            }
            Packing::Gzip => self.layer(name, &mut MultiGzDecoder::new(stream), depth + 1),
            Packing::Zstd => self.layer(name, &mut ZstdReader::new(BufReader::new(stream)), depth + 1),
            Packing::Xz => self.layer(name, &mut XzReader::new(BufReader::new(stream)), depth + 1),
            Packing::Bzip2 => self.layer(name, &mut MultiBzDecoder::new(stream), depth + 1),
            Packing::RuntimeLog => self.text(name, &mut Rejoined::new(BufReader::new(stream))),
            Packing::CarriageReturns => self.text(name, &mut LineFeeds::new(BufReader::new(stream))),
            Packing::Tar => self.tar(name, stream, depth + 1),
            Packing::Zip => {
                // A zip's directory is at its end, so a nested one has to be kept whole first.
                let mut archive = Blocks::default();
                let failure = self.drain(stream, |_, chunk| {
                    archive.append(chunk);
                    archive.memory()
                });
                self.zip(name, &archive, depth + 1);
                failure.into_iter().for_each(|failure| self.skip(name, failure));
            }
            Packing::SharedFile(version @ ..=SHARED_FILE_VERSION) => match shared_file::logs(BufReader::new(stream)) {
                Ok(Some(mut logs)) => {
                    if version == 1 {
                        self.layer(
                            &format!("{name}/{}", Manifest::NAME),
                            &mut Manifest::OF_VERSION_1.as_bytes(),
                            depth,
                        );
                    }
                    self.layer(name, &mut logs, depth + 1);
                }
                Ok(None) => self.skip(name, ReadError::SharedFileIsCut),
                Err(error) => self.skip(name, ReadError::of_unpacking(&error)),
            },
            Packing::SharedFile(_) => self.skip(name, ReadError::NewerSharedFile),
            Packing::Unsupported(format) => self.skip(name, ReadError::Unsupported(format.into())),
        }
    }

    /// What a program printed is no further layer, whatever it looks like.
    fn text(&mut self, name: &str, stream: &mut dyn Read) {
        with_head(stream, |head, stream| self.contents(name, head, stream));
    }

    fn contents(&mut self, name: &str, head: &[u8], stream: &mut dyn Read) {
        if !self.sink.recognises(name, head) && is_binary(head) {
            return self.skip(name, ReadError::Binary);
        }
        self.has_told = true;
        self.sink.begin(name, head);
        let failure = self.drain(stream, |sink, chunk| sink.push(chunk));
        self.sink.end(failure);
    }

    /// `keep` returns the memory in use.
    fn drain(
        &mut self,
        stream: &mut dyn Read,
        mut keep: impl FnMut(&mut dyn MemberSink, &[u8]) -> usize,
    ) -> Option<ReadError> {
        let mut chunk = Vec::new();
        loop {
            chunk.clear();
            let result = stream.take(CHUNK as u64).read_to_end(&mut chunk);
            let memory = keep(self.sink, &chunk);
            match (result, self.count_inflated(chunk.len() as u64, memory)) {
                (Err(error), _) => return Some(ReadError::of_unpacking(&error)),
                (Ok(..CHUNK), Ok(())) | (Ok(0), _) => return None,
                (Ok(_), Err(failure)) => return Some(failure),
                (Ok(_), Ok(())) => {}
            }
        }
    }

    fn count_inflated(&mut self, bytes: u64, memory: usize) -> Result<(), ReadError> {
        self.inflated = self.inflated.saturating_add(bytes);
        let plausible = self.packed_size.map_or(u64::MAX, |size| size.saturating_mul(limits::INFLATION_RATIO));
        let error = match () {
            () if self.inflated > limits::INFLATED_BYTES => ReadError::InflatesTooFar,
            () if self.inflated > plausible.max(limits::RATIO_FREE_BYTES) => ReadError::InflatesTooFast,
            () if memory > limits::KEPT_BYTES => ReadError::NeedsTooMuchMemory,
            () => return Ok(()),
        };
        self.stopped = true;
        Err(error)
    }

    /// Returns whether to go on to the next member.
    fn member(&mut self, archive: &str, path: &str, stream: &mut dyn Read, depth: usize) -> bool {
        self.members += 1;
        if self.members > limits::MEMBERS {
            self.stopped = true;
            self.skip(archive, ReadError::TooManyMembers);
        } else {
            self.layer(&format!("{archive}/{}", path.trim_start_matches("./")), stream, depth);
        }
        !self.stopped
    }

    fn tar(&mut self, name: &str, stream: &mut dyn Read, depth: usize) {
        let mut archive = tar::Archive::new(stream);
        let mut read_members = || -> Result<(), ReadError> {
            for entry in archive.entries().map_err(|error| ReadError::of_unpacking(&error))? {
                let mut entry = entry.map_err(|error| ReadError::of_unpacking(&error))?;
                let (path, size, before) = (entry.path_bytes().into_owned(), entry.size(), self.inflated);
                let is_file = entry.header().entry_type().is_file();
                if is_file && !self.member(name, &String::from_utf8_lossy(&path), &mut entry, depth) {
                    break;
                }
                // What a member left unread is inflated all the same, to reach the next one.
                self.count_inflated(size.saturating_sub(self.inflated - before).saturating_add(512), 0)?;
            }
            Ok(())
        };
        if let Err(failure) = read_members() {
            self.skip(name, failure);
        }
    }

    fn zip(&mut self, name: &str, source: &dyn Source, depth: usize) {
        let reader = || BufReader::with_capacity(32 << 10, SourceReader::new(source));
        let Ok(mut archive) = ZipArchive::new(reader()) else {
            return self.zip_without_directory(name, &mut reader(), depth);
        };
        for index in 0..archive.len() {
            let path = archive.name_for_index(index).unwrap_or_default().to_owned();
            let go_on = match archive.by_index(index) {
                Ok(mut entry) => entry.is_dir() || self.member(name, &path, &mut entry, depth),
                Err(error) => self.member(name, &path, &mut Failing(Some(io::Error::other(error))), depth),
            };
            if !go_on {
                break;
            }
        }
    }

    /// A cut zip has lost its directory, but each member also has a header in front.
    fn zip_without_directory(&mut self, name: &str, stream: &mut impl Read, depth: usize) {
        while let Ok(Some(mut entry)) = zip::read::read_zipfile_from_stream(stream) {
            let path = entry.name().to_owned();
            if !entry.is_dir() && !self.member(name, &path, &mut entry, depth) {
                return;
            }
        }
        self.skip(name, ReadError::ZipIsCut);
    }
}

/// Hands `read` the first bytes of `stream`, and then all of it.
fn with_head(stream: &mut dyn Read, read: impl FnOnce(&[u8], &mut dyn Read)) {
    let mut head = Vec::new();
    let mut failing = Failing(stream.take(HEAD_BYTES as u64).read_to_end(&mut head).err());
    let rest: &mut dyn Read = if failing.0.is_some() { &mut failing } else { stream };
    read(&head, &mut head.as_slice().chain(rest));
}

/// Delivers an error to whoever reads next, in its place in the stream.
struct Failing(Option<io::Error>);

impl Read for Failing {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}
