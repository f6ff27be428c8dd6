//! A digest: the summaries of some files, stored.
//!
//! After its [first line](DigestHead), each summary is a part: four bytes of length, and a gzip member that holds it
//! in Postbag's slim encoding. So a part is checked by itself, and a cut file keeps those before the cut.

mod names;
pub mod rows;
pub mod slim;
mod sound;

use std::io::{self, BufRead, BufReader, Cursor, Read, Write};

use flate2::{
    Compression,
    bufread::{DeflateDecoder, GzDecoder},
    write::{DeflateEncoder, GzEncoder},
};

use super::{FileSummary, Format, Head, Reader};
use crate::{
    input::{ReadError, Source, SourceReader, limits},
    known_files::{DIGEST_ENDING, DIGEST_HEAD, DIGEST_VERSION, DigestHead},
    model::{Checkpoint, Excerpt},
};

/// It only marks the file. Its parts are taken out by [`inflate`] and [`Summaries`], which may run side by side.
pub const FORMAT: Format = Format {
    id: "digest",
    log_title: None,
    reader: Reader::Stream { recognises, read: |_, summary| summary.count(&FORMAT, 1) },
    #[cfg(feature = "engine")]
    sieve: None,
};

const LONGEST_HEAD: u64 = 256;
const READ_BYTES: usize = 1 << 20;

/// A node that dies while it writes may leave nothing but the name.
fn recognises(Head { name, bytes }: &Head) -> bool {
    let is_cut_short = DIGEST_HEAD.as_bytes().starts_with(bytes) && name.ends_with(DIGEST_ENDING);
    bytes.starts_with(DIGEST_HEAD.as_bytes()) || is_cut_short
}

/// Hands on each part, or why it is lost.
pub fn inflate(file: &dyn Source, mut take: impl FnMut(Result<&[u8], ReadError>)) {
    let mut stream = BufReader::with_capacity(READ_BYTES, SourceReader::new(file));
    let parts = match read_head(&mut stream) {
        Ok(head) => head.parts,
        Err(error) => return take(Err(error)),
    };
    let mut room = limits::RATIO_FREE_BYTES.max(file.size().saturating_mul(limits::INFLATION_RATIO));
    let mut bytes = Vec::new();
    // A new one for each part would spend a quarter of its time clearing its window.
    let mut inflater = GzDecoder::new(Cursor::default());
    for part in 1..=parts {
        let packed = match read_part(&mut stream) {
            Ok(packed) => packed,
            Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => return take(Err(ReadError::DigestIsCut)),
            Err(error) => return take(Err(ReadError::broke_off(error))),
        };
        bytes.clear();
        inflater.reset(Cursor::new(packed));
        let inflated = (&mut inflater).take(room.min(limits::DIGEST_PART_BYTES)).read_to_end(&mut bytes);
        room -= bytes.len() as u64;
        if room == 0 {
            return take(Err(ReadError::InflatesTooFast));
        }
        take(inflated.map(|_| &bytes[..]).map_err(|_| ReadError::DigestIsDamaged { part }));
    }
    if stream.fill_buf().is_ok_and(|rest| !rest.is_empty()) {
        take(Err(ReadError::DigestGoesOn));
    }
}

/// Decodes all that [`inflate`] hands on for one digest, in order.
#[derive(Default)]
pub struct Summaries {
    names: names::Names,
    parts: u64,
}

impl Summaries {
    pub fn of_next(&mut self, part: Result<&[u8], ReadError>) -> Result<FileSummary, ReadError> {
        self.parts += 1;
        self.decode(part?).filter(sound::is_sound).ok_or(ReadError::DigestIsDamaged { part: self.parts })
    }

    fn decode(&mut self, mut bytes: &[u8]) -> Option<FileSummary> {
        let mut summary = slim::decode(&mut bytes).ok()?;
        self.names.share_in(&mut summary);
        for trace in &mut summary.traces {
            if !bytes.is_empty() {
                rows::put_back(trace, &mut bytes)?;
            }
        }
        Some(summary)
    }
}

fn read_head(stream: &mut impl BufRead) -> Result<DigestHead, ReadError> {
    let mut line = Vec::new();
    stream.take(LONGEST_HEAD).read_until(b'\n', &mut line).map_err(ReadError::broke_off)?;
    let line = String::from_utf8_lossy(&line);
    match DigestHead::version(&line) {
        Some(version) if version > DIGEST_VERSION => Err(ReadError::NewerDigest(version)),
        _ if !line.ends_with('\n') => Err(ReadError::DigestIsCut),
        _ => DigestHead::parse(&line).ok_or(ReadError::DigestWasEdited),
    }
}

fn read_part(stream: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut len = [0; 4];
    stream.read_exact(&mut len)?;
    let len = u64::from(u32::from_le_bytes(len));
    let mut packed = Vec::with_capacity(len.min(READ_BYTES as u64) as usize);
    let read = stream.take(len).read_to_end(&mut packed)?;
    if read as u64 == len { Ok(packed) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
}

/// Returns the part as it is stored, with its length. `rows` are none, or those that were taken from all its traces.
pub fn part(summary: &FileSummary, rows: &[u8], level: Compression) -> io::Result<Vec<u8>> {
    let bytes = postbag::to_slim_vec(summary).map_err(io::Error::other)?;
    if (bytes.len() + rows.len()) as u64 >= limits::DIGEST_PART_BYTES {
        return Err(io::Error::other(format!("{}: its summary is too large for a digest", summary.input.name)));
    }
    let mut encoder = GzEncoder::new(vec![0; 4], level);
    encoder.write_all(&bytes)?;
    encoder.write_all(rows)?;
    let mut part = encoder.finish()?;
    let len = part.len() as u32 - 4;
    part[..4].copy_from_slice(&len.to_le_bytes());
    Ok(part)
}

pub fn excerpt(start: Checkpoint, text: &[u8]) -> io::Result<Excerpt> {
    let mut encoder = DeflateEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(text)?;
    Ok(Excerpt { start, len: text.len() as u64, packed: encoder.finish()?.into() })
}

/// It is `None` unless the excerpt holds as much as it says.
pub fn text_of(excerpt: &Excerpt) -> Option<Vec<u8>> {
    let mut text = Vec::new();
    let most = excerpt.len.min(limits::RECORD_BYTES as u64);
    DeflateDecoder::new(&excerpt.packed[..]).take(most).read_to_end(&mut text).ok()?;
    (text.len() as u64 == excerpt.len).then_some(text)
}
