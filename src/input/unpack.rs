//! Peels compression, archives and UTF-16 off a file, layer by layer, until text is left.

use std::io::{self, BufReader, Read};

use flate2::read::MultiGzDecoder;
use zip::ZipArchive;

use super::{Blocks, Source, SourceReader, limits, utf16::Utf16Reader, zstd::ZstdReader};
use crate::model::ProblemKind;

const CHUNK: usize = 1 << 20;

/// What the first bytes of a file say that it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    Text,
    Utf16 { big_endian: bool },
    Gzip,
    Zstd,
    Zip,
    Tar,
    Unsupported(&'static str),
    Binary,
}

impl Packing {
    pub const HEAD_BYTES: usize = 4096;

    pub fn of(head: &[u8]) -> Self {
        // A quarter is far more than any text holds, and less than any machine data does.
        let odd_bytes = || {
            let controls = head.iter().filter(|byte| matches!(byte, 1..=8 | 14..=26 | 28..=31)).count();
            controls + head.utf8_chunks().map(|chunk| chunk.invalid().len()).sum::<usize>()
        };
        match head {
            [0x1f, 0x8b, ..] => Self::Gzip,
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Zstd,
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Self::Zip,
            [0xfd, b'7', b'z', b'X', b'Z', ..] => Self::Unsupported("xz"),
            [b'B', b'Z', b'h', _, 0x31, 0x41, ..] => Self::Unsupported("bzip2"),
            [b'7', b'z', 0xbc, 0xaf, ..] => Self::Unsupported("7z"),
            [b'R', b'a', b'r', b'!', 0x1a, ..] => Self::Unsupported("RAR"),
            _ if head.get(257..262) == Some(b"ustar") => Self::Tar,
            [0xff, 0xfe, ..] | [9..=126, 0, 9..=126, 0, 9..=126, 0, ..] => Self::Utf16 { big_endian: false },
            [0xfe, 0xff, ..] | [0, 9..=126, 0, 9..=126, 0, 9..=126, ..] => Self::Utf16 { big_endian: true },
            _ if odd_bytes() > head.len() / 4 => Self::Binary,
            _ => Self::Text,
        }
    }
}

/// Why something was not read, or not to its end.
pub type Setback = (ProblemKind, String);

/// Receives the texts inside a file, one after the other.
pub trait TextSink {
    fn begin(&mut self, name: &str);
    fn push(&mut self, chunk: &[u8]);
    /// Returns whether `text` was kept.
    fn end(&mut self, text: Blocks, setback: Option<Setback>) -> bool;
    fn skip(&mut self, name: &str, setback: Setback);
}

pub struct Unpacker<'a> {
    sink: &'a mut dyn TextSink,
    /// Unknown for a stream.
    packed_size: Option<u64>,
    inflated: u64,
    members: usize,
    kept: usize,
    /// Set once a limit is reached, after which nothing more of the file is read.
    stopped: bool,
}

impl<'a> Unpacker<'a> {
    pub fn new(sink: &'a mut dyn TextSink) -> Self {
        Self { sink, packed_size: None, inflated: 0, members: 0, kept: 0, stopped: false }
    }

    pub fn file(mut self, name: &str, source: &dyn Source, packing: Packing) {
        self.packed_size = Some(source.size());
        match packing {
            Packing::Zip => self.zip(name, source, 1),
            _ => self.layer(name, &mut BufReader::with_capacity(CHUNK / 4, SourceReader::new(source)), 0),
        }
    }

    pub fn stream(mut self, name: &str, stream: &mut dyn Read) {
        self.layer(name, stream, 0);
    }

    fn layer(&mut self, name: &str, stream: &mut dyn Read, depth: usize) {
        if depth > limits::ARCHIVE_DEPTH {
            let message = format!("it is packed more than {} layers deep", limits::ARCHIVE_DEPTH);
            return self.sink.skip(name, (ProblemKind::Limit, message));
        }
        let mut head = Vec::new();
        let failure = stream.take(Packing::HEAD_BYTES as u64).read_to_end(&mut head).err();
        let mut failing = Failing(failure);
        let rest: &mut dyn Read = if failing.0.is_some() { &mut failing } else { stream };
        let stream = &mut head.as_slice().chain(rest);
        match Packing::of(&head) {
            Packing::Text => self.text(name, stream),
            Packing::Utf16 { big_endian } => self.text(name, &mut Utf16Reader::new(stream, big_endian)),
            Packing::Gzip => self.layer(name, &mut MultiGzDecoder::new(stream), depth + 1),
            Packing::Zstd => self.layer(name, &mut ZstdReader::new(BufReader::new(stream)), depth + 1),
            Packing::Tar => self.tar(name, stream, depth + 1),
            Packing::Zip => {
                // A zip's directory is at its end, so a nested one has to be kept whole first.
                let (archive, setback) = self.keep(stream, false);
                self.zip(name, &archive, depth + 1);
                setback.into_iter().for_each(|setback| self.sink.skip(name, setback));
            }
            Packing::Unsupported(format) => {
                let message = format!("it is packed with {format}; unpack it, or use gzip, zstd, zip or tar");
                self.sink.skip(name, (ProblemKind::Skipped, message));
            }
            Packing::Binary => self.sink.skip(name, (ProblemKind::Skipped, "it holds binary data".into())),
        }
    }

    fn text(&mut self, name: &str, stream: &mut dyn Read) {
        self.sink.begin(name);
        let (text, setback) = self.keep(stream, true);
        let memory = text.memory();
        if self.sink.end(text, setback) {
            self.kept += memory;
        }
    }

    fn keep(&mut self, stream: &mut dyn Read, is_text: bool) -> (Blocks, Option<Setback>) {
        let (mut blocks, mut chunk) = (Blocks::default(), Vec::new());
        loop {
            chunk.clear();
            let result = stream.take(CHUNK as u64).read_to_end(&mut chunk);
            blocks.append(&chunk);
            if is_text {
                self.sink.push(&chunk);
            }
            let setback = self.count_inflated(chunk.len() as u64, blocks.memory()).err();
            match (result, setback) {
                (Err(error), _) => return (blocks, Some(setback_of(&error))),
                (Ok(0), _) => return (blocks, None),
                (Ok(_), Some(setback)) => return (blocks, Some(setback)),
                (Ok(_), None) => {}
            }
        }
    }

    fn count_inflated(&mut self, bytes: u64, memory: usize) -> Result<(), Setback> {
        self.inflated = self.inflated.saturating_add(bytes);
        let plausible = self.packed_size.map_or(u64::MAX, |size| size.saturating_mul(limits::INFLATION_RATIO));
        if self.inflated > limits::INFLATED_BYTES {
            Err(self.stop(format!("it inflates to more than {} GiB", limits::INFLATED_BYTES >> 30)))
        } else if self.inflated > plausible.max(limits::RATIO_FREE_BYTES) {
            Err(self.stop(format!("it inflates to more than {} times its size", limits::INFLATION_RATIO)))
        } else if self.kept.saturating_add(memory) > limits::KEPT_BYTES {
            Err(self.stop(format!("keeping it unpacked needs more than {} GiB", limits::KEPT_BYTES >> 30)))
        } else {
            Ok(())
        }
    }

    fn stop(&mut self, why: String) -> Setback {
        self.stopped = true;
        (ProblemKind::Limit, format!("{why}, so the rest was not read; unpack it first"))
    }

    /// Returns whether to go on to the next member.
    fn member(&mut self, archive: &str, path: &str, stream: &mut dyn Read, depth: usize) -> bool {
        self.members += 1;
        if self.members > limits::MEMBERS {
            let setback = self.stop(format!("it has more than {} members", limits::MEMBERS));
            self.sink.skip(archive, setback);
        } else {
            self.layer(&format!("{archive}/{}", path.trim_start_matches("./")), stream, depth);
        }
        !self.stopped
    }

    fn tar(&mut self, name: &str, stream: &mut dyn Read, depth: usize) {
        let mut archive = tar::Archive::new(stream);
        let mut read_members = || -> Result<(), Setback> {
            for entry in archive.entries().map_err(|error| setback_of(&error))? {
                let mut entry = entry.map_err(|error| setback_of(&error))?;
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
        if let Err(setback) = read_members() {
            self.sink.skip(name, setback);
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
        self.sink.skip(name, (ProblemKind::Cut, "the zip has no directory at its end: it is cut or damaged".into()));
    }
}

fn setback_of(error: &io::Error) -> Setback {
    // The tar crate reports a short archive under no particular kind.
    if error.kind() == io::ErrorKind::UnexpectedEof || error.to_string().contains("unexpected EOF") {
        (ProblemKind::Cut, "the packed data is cut short; all that came before the cut was read".into())
    } else {
        (ProblemKind::Unreadable, format!("it could not be read to its end: {error}"))
    }
}

/// Delivers an error to whoever reads next, in its place in the stream.
struct Failing(Option<io::Error>);

impl Read for Failing {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        self.0.take().map_or(Ok(0), Err)
    }
}
