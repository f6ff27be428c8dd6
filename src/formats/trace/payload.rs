//! Tells a record's payload lines from other lines, by how its envelope line was written.

use std::{borrow::Cow, sync::LazyLock};

use md5::{Digest, Md5};
use memchr::{memchr, memmem::Finder};

use super::processes::Writer;
use crate::{
    formats::{
        glog::Header,
        json::{self, Fields},
    },
    input::{clean_line, decode, lines_of, simd::pass_tabbed_lines},
};

const CHECKSUM_KEY: &[u8] = b"\"has_payload\": \"";
static CHECKSUM_FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(CHECKSUM_KEY));

/// What a record's first line says, short of parsing its JSON.
#[derive(Clone, Default)]
pub struct Opening {
    pub writer: Writer,
    /// MD5, in hexadecimal. Only a record with a payload has one.
    pub checksum: Option<[u8; 32]>,
    /// Only where the envelope ends in CR is a payload's CR part of the line end. Elsewhere it is data.
    crlf: bool,
    /// The launcher's prefix, if the envelope did not stand alone on its line.
    prefix: Option<Vec<u8>>,
}

impl Opening {
    /// `was_wrapped` says that the line had colour codes or a container's JSON around it.
    pub fn of(header: &Header, was_wrapped: bool) -> Self {
        let (body, is_bare) = (header.body.as_bytes(), !was_wrapped && header.prefix.is_empty());
        let key = CHECKSUM_FINDER.find(body);
        Self {
            writer: Writer { pid: header.pid(), clock: header.clock() },
            checksum: key.and_then(|at| body[at + CHECKSUM_KEY.len()..].first_chunk().copied()),
            crlf: body.ends_with(b"\r"),
            prefix: (!is_bare).then(|| header.prefix.into()),
        }
    }

    /// From the line feed at `start`, passes over this record's payload. Returns the line feed that ends its last line
    /// and how many lines it has, or `None` if `bytes` may end first.
    pub fn pass_payload(&self, bytes: &[u8], start: usize) -> Option<(usize, u32)> {
        match (self.checksum, &self.prefix) {
            (None, _) => Some((start, 0)),
            (Some(_), None) => pass_tabbed_lines(bytes, start),
            (Some(_), Some(_)) => {
                let own = lines_of(&bytes[start + 1..]).take_while(|line| self.payload_line(line).is_some());
                Some(own.fold((start, 0), |(end, lines), line| (end + 1 + line.len(), lines + 1)))
                    .filter(|(end, _)| *end < bytes.len())
            }
        }
    }

    pub fn payload_line<'a>(&self, line: &'a [u8]) -> Option<Cow<'a, [u8]>> {
        let Some(prefix) = &self.prefix else {
            return line.strip_prefix(b"\t").map(|text| self.without_cr(text).into());
        };
        let line = clean_line(line);
        // The prefix may hold tabs of its own, as in the logs that GitHub's command line saves.
        let mut start = 0;
        for _ in 0..=prefix.iter().filter(|&&byte| byte == b'\t').count() {
            start += memchr(b'\t', &line[start..])? + 1;
        }
        // The envelope's prefix may go on with what another writer left on the line, such as a progress bar.
        let mut expected = shape(prefix);
        shape(&line[..start - 1])
            .all(|byte| expected.next() == Some(byte))
            .then(|| self.without_cr(&line[start..]).to_vec().into())
    }

    /// The payload in `framed`, which is so many lines of it.
    pub fn payload<'a>(&'a self, framed: &'a [u8], lines: u32, buffer: &'a mut Vec<u8>) -> Payload<'a> {
        let mut payload = Payload { len: 0, pending: Some((self, framed)), buffer };
        payload.len = match (&self.prefix, self.crlf) {
            (None, false) => framed.len() - lines as usize,
            _ => payload.bytes().len(),
        } as u64;
        payload
    }

    /// Appends the payload among the lines of `framed`.
    pub fn unframe(&self, framed: &[u8], payload: &mut Vec<u8>) {
        let before = payload.len();
        payload.reserve(framed.len());
        for line in lines_of(framed).filter_map(|line| self.payload_line(line)) {
            payload.extend_from_slice(&line);
            payload.push(b'\n');
        }
        payload.truncate(before.max(payload.len().saturating_sub(1)));
    }

    pub fn vouches_for(&self, payload: &[u8]) -> bool {
        self.checksum.is_none() || self.matches(Md5::new_with_prefix(payload))
    }

    pub fn matches(&self, hasher: Md5) -> bool {
        let digits = hasher.finalize().into_iter().flat_map(|byte| [byte >> 4, byte & 15]);
        self.checksum.is_none_or(|expected| digits.map(|digit| b"0123456789abcdef"[usize::from(digit)]).eq(expected))
    }

    fn without_cr<'a>(&self, text: &'a [u8]) -> &'a [u8] {
        text.strip_suffix(b"\r").filter(|_| self.crlf).unwrap_or(text)
    }
}

/// A payload whose lines are joined only when someone looks, which for a graph nobody does.
pub struct Payload<'a> {
    pub len: u64,
    pending: Option<(&'a Opening, &'a [u8])>,
    buffer: &'a mut Vec<u8>,
}

impl<'a> Payload<'a> {
    /// `len` is more than `bytes` holds for a payload that is too long to keep.
    pub fn joined(bytes: &'a mut Vec<u8>, len: u64) -> Self {
        Self { len, pending: None, buffer: bytes }
    }

    pub fn bytes(&mut self) -> &[u8] {
        if let Some((opening, framed)) = self.pending.take() {
            self.buffer.clear();
            opening.unframe(framed, self.buffer);
        }
        self.buffer
    }

    /// Reads it as a JSON object. To JSON, the tab before each line is white space, so the lines are seldom joined.
    pub fn object<R>(&mut self, read: impl Fn(&Fields) -> R) -> serde_json::Result<R> {
        let framed = self.pending.filter(|(opening, _)| opening.prefix.is_none()).map(|(_, framed)| decode(framed));
        match framed.map(|framed| json::with_object(&framed, &read)) {
            Some(Ok(own)) => Ok(own),
            // An error counts the columns of the payload itself.
            _ => json::with_object(&decode(self.bytes()), &read),
        }
    }

    /// The lines that hold `phrase`, each with a line feed.
    pub fn lines_with(&mut self, phrase: &str) -> Vec<u8> {
        let finder = Finder::new(phrase);
        if self.pending.is_some_and(|(opening, framed)| opening.prefix.is_none() && finder.find(framed).is_none()) {
            return Vec::new();
        }
        lines_of(self.bytes())
            .filter(|line| finder.find(line).is_some())
            .flat_map(|line| [line, b"\n"])
            .flatten()
            .copied()
            .collect()
    }
}

/// What stays the same in a prefix that holds a clock or a padded number.
fn shape(prefix: &[u8]) -> impl Iterator<Item = &u8> {
    prefix.iter().filter(|byte| !byte.is_ascii_digit() && !b" .".contains(byte))
}
