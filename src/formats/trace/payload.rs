//! Tells a record's payload lines from other lines, by how its envelope line was written.

use std::borrow::Cow;

use memchr::memchr;

use crate::{formats::glog::Header, input::clean_line};

#[derive(Default)]
pub struct Framing {
    /// Only where the envelope ends in CR is a payload's CR part of the line end. Elsewhere it is data.
    crlf: bool,
    /// The launcher's prefix, if the envelope did not stand alone on its line.
    prefix: Option<Vec<u8>>,
}

impl Framing {
    pub fn of(header: &Header, was_wrapped: bool) -> Self {
        let is_bare = !was_wrapped && header.prefix.is_empty();
        Self { crlf: header.body.ends_with('\r'), prefix: (!is_bare).then(|| header.prefix.into()) }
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
        shape(&line[..start - 1]).eq(shape(prefix)).then(|| self.without_cr(&line[start..]).to_vec().into())
    }

    fn without_cr<'a>(&self, text: &'a [u8]) -> &'a [u8] {
        text.strip_suffix(b"\r").filter(|_| self.crlf).unwrap_or(text)
    }
}

/// What stays the same in a prefix that holds a clock or a padded number.
fn shape(prefix: &[u8]) -> impl Iterator<Item = &u8> {
    prefix.iter().filter(|byte| !byte.is_ascii_digit() && !b" .".contains(byte))
}
