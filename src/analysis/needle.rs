//! What a search looks for. Plain text does without a regular expression, which is several times slower.

use std::ops::Range;

use memchr::{memchr2_iter, memmem};
use regex::bytes::{Regex, RegexBuilder};

/// From the most to the least frequent in a trace. Any other byte is rarer still.
const COMMON: &[u8] = b" e\"t_ao\\irn,sl:cdmpuf0h1g.2b'y\n\t=3v4k()56w/87x9";

pub enum Needle {
    Exact(Box<memmem::Finder<'static>>),
    /// In any case. `rarest` is the position of the byte to look for first.
    Ascii {
        text: Vec<u8>,
        rarest: usize,
    },
    Pattern(Regex),
}

impl Needle {
    pub fn text(text: &str, in_any_case: bool) -> Result<Self, String> {
        let commonness = |byte: &u8| COMMON.iter().rev().position(|common| *common == byte.to_ascii_lowercase());
        match text.as_bytes().iter().enumerate().min_by_key(|(_, byte)| commonness(byte)) {
            Some((rarest, _)) if in_any_case && text.is_ascii() => Ok(Self::Ascii { text: text.into(), rarest }),
            Some(_) if in_any_case => Self::pattern(&regex::escape(text), true),
            _ => Ok(Self::Exact(memmem::Finder::new(text).into_owned().into())),
        }
    }

    pub fn pattern(source: &str, in_any_case: bool) -> Result<Self, String> {
        let built = RegexBuilder::new(source).case_insensitive(in_any_case).multi_line(true).crlf(true).build();
        built.map(Self::Pattern).map_err(|error| {
            let error = error.to_string();
            format!(
                "That is not a regular expression: {}",
                error.lines().last().unwrap_or_default().trim_start_matches("error: ")
            )
        })
    }

    /// The first match at or after `from`.
    pub fn find(&self, bytes: &[u8], from: usize) -> Option<Range<usize>> {
        match self {
            Self::Exact(finder) => finder.find(&bytes[from..]).map(|at| from + at..from + at + finder.needle().len()),
            Self::Ascii { text, rarest } => {
                let (key, rest) = (text[*rarest], bytes.get(from + rarest..)?);
                let starts = memchr2_iter(key.to_ascii_lowercase(), key.to_ascii_uppercase(), rest).map(|at| from + at);
                // Letters differ from their capitals in this one bit.
                let starts = starts.filter(|&start| bytes[start] | 0x20 == text[0] | 0x20);
                starts
                    .map(|start| start..start + text.len())
                    .find(|range| bytes.get(range.clone()).is_some_and(|found| found.eq_ignore_ascii_case(text)))
            }
            Self::Pattern(pattern) => pattern.find_at(bytes, from).map(|found| found.range()),
        }
    }
}
