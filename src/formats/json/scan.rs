//! Finds the members of an object, and checks its syntax on the way.
//!
//! Two thirds of a trace are JSON that nobody reads, much of it JSON quoted in JSON. `serde_json` passes over that a
//! byte at a time, which took half of a load. Whatever is refused here is left to it, to accept or to explain.

use std::ops::Range;

use super::{Fields, Json};
use crate::input::simd::{Bytes32, WIDTH};

pub fn object(text: &str) -> Option<Fields<'_>> {
    let mut scanner = Scanner::new(text.as_bytes());
    let mut members = Vec::with_capacity(8);
    scanner.quoted_members(|key, value| {
        members.push((Json(text.get(key)?).text()?, Json(text.get(value)?)));
        Some(())
    })?;
    scanner.peek().is_none().then_some(Fields(members))
}

pub(super) struct Scanner<'a> {
    bytes: &'a [u8],
    at: usize,
}

impl<'a> Scanner<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, at: 0 }
    }

    pub fn at(&self) -> usize {
        self.at
    }

    /// Passes over an object. `visit` gets each key as it is written, and the place of its value.
    pub fn members(&mut self, mut visit: impl FnMut(&[u8], Range<usize>)) -> Option<()> {
        let bytes = self.bytes;
        self.quoted_members(|key, value| bytes.get(key.start + 1..key.end - 1).map(|key| visit(key, value)))
    }

    #[inline(always)]
    fn quoted_members(&mut self, mut visit: impl FnMut(Range<usize>, Range<usize>) -> Option<()>) -> Option<()> {
        self.expect(b'{')?;
        let mut is_first = true;
        while self.expect(b'}').is_none() {
            if !std::mem::take(&mut is_first) {
                self.expect(b',')?;
            }
            let key = self.place_of(Self::string)?;
            self.expect(b':')?;
            visit(key, self.place_of(Self::value)?)?;
        }
        Some(())
    }

    #[inline(always)]
    fn place_of(&mut self, pass: impl FnOnce(&mut Self) -> Option<()>) -> Option<Range<usize>> {
        self.peek()?;
        let start = self.at;
        pass(self).map(|()| start..self.at)
    }

    /// Moves up to the next byte that is no white space.
    #[inline(always)]
    fn peek(&mut self) -> Option<u8> {
        loop {
            match *self.bytes.get(self.at)? {
                b' ' | b'\n' | b'\t' | b'\r' => self.at += 1,
                byte => return Some(byte),
            }
        }
    }

    #[inline(always)]
    fn expect(&mut self, byte: u8) -> Option<()> {
        (self.peek()? == byte).then(|| self.at += 1)
    }

    pub fn value(&mut self) -> Option<()> {
        // Above a leading 1, a bit for each open bracket: whether it is an object's.
        let mut open = 1_u64;
        loop {
            match self.peek()? {
                b'"' => self.string()?,
                opening @ (b'{' | b'[') => {
                    self.at += 1;
                    if self.expect(if opening == b'{' { b'}' } else { b']' }).is_none() {
                        open = open.checked_mul(2)? | u64::from(opening == b'{');
                        self.key_if(opening == b'{')?;
                        continue;
                    }
                }
                b'n' => self.word(b"null")?,
                b't' => self.word(b"true")?,
                b'f' => self.word(b"false")?,
                _ => self.number()?,
            }
            while open > 1 && self.expect(if open & 1 == 1 { b'}' } else { b']' }).is_some() {
                open >>= 1;
            }
            if open == 1 {
                return Some(());
            }
            self.expect(b',')?;
            self.key_if(open & 1 == 1)?;
        }
    }

    #[inline(always)]
    fn key_if(&mut self, is_in_object: bool) -> Option<()> {
        if is_in_object {
            self.string()?;
            self.expect(b':')?;
        }
        Some(())
    }

    #[inline(always)]
    fn word<const N: usize>(&mut self, word: &[u8; N]) -> Option<()> {
        (self.bytes[self.at..].first_chunk() == Some(word)).then(|| self.at += N)
    }

    fn number(&mut self) -> Option<()> {
        self.take(|byte| byte == b'-');
        if !self.take(|byte| byte == b'0') {
            self.digits()?;
        }
        if self.take(|byte| byte == b'.') {
            self.digits()?;
        }
        if self.take(|byte| matches!(byte, b'e' | b'E')) {
            self.take(|byte| matches!(byte, b'+' | b'-'));
            self.digits()?;
        }
        Some(())
    }

    #[inline(always)]
    fn digits(&mut self) -> Option<()> {
        let start = self.at;
        while self.take(|byte| byte.is_ascii_digit()) {}
        (self.at > start).then_some(())
    }

    #[inline(always)]
    fn take(&mut self, fits: impl Fn(u8) -> bool) -> bool {
        let is_taken = self.bytes.get(self.at).is_some_and(|&byte| fits(byte));
        self.at += usize::from(is_taken);
        is_taken
    }

    fn string(&mut self) -> Option<()> {
        self.expect(b'"')?;
        let mut starts_escaped = 0;
        loop {
            let lanes = Bytes32::at(self.bytes, self.at);
            let (quotes, backslashes) = (lanes.equal(b'"'), lanes.equal(b'\\'));
            let escaped = escaped_by(backslashes, starts_escaped);
            // The end of the text reads as control characters.
            let end = (quotes & !escaped | lanes.at_most(0x1f) | 1 << WIDTH).trailing_zeros() as usize;
            let rare = escaped & !(quotes | backslashes) & ((1 << end) - 1);
            if rare != 0 {
                self.check_escapes(rare & !lanes.equal(b'n'))?;
            }
            self.at += end;
            if end < WIDTH {
                return (quotes >> end & 1 == 1).then(|| self.at += 1);
            }
            starts_escaped = self.pass_plain_text(escaped >> WIDTH);
        }
    }

    /// Speeds through a long string. Takes and returns 1 if the next byte is escaped.
    #[inline(always)]
    fn pass_plain_text(&mut self, starts_escaped: u64) -> u64 {
        let follows_backslash = |own: &Self| u64::from(own.bytes[own.at - 1] == b'\\');
        if follows_backslash(self) != starts_escaped {
            return starts_escaped;
        }
        while Bytes32::at(self.bytes, self.at).are_plainly_quoted(Bytes32::at(self.bytes, self.at - 1)) {
            self.at += WIDTH;
        }
        follows_backslash(self)
    }

    fn check_escapes(&self, mut escaped: u64) -> Option<()> {
        while escaped != 0 {
            match &self.bytes[self.at + escaped.trailing_zeros() as usize..] {
                [b'/' | b'b' | b'f' | b'r' | b't', ..] => {}
                [b'u', code @ ..] if code.first_chunk::<4>()?.iter().all(u8::is_ascii_hexdigit) => {}
                _ => return None,
            }
            escaped &= escaped - 1;
        }
        Some(())
    }
}

/// The bytes that follow a backslash which is not itself escaped.
#[inline(always)]
fn escaped_by(backslashes: u64, first: u64) -> u64 {
    let (mut escaped, mut rest) = (first, backslashes & !first);
    if rest & rest << 1 == 0 {
        return escaped | rest << 1;
    }
    while rest != 0 {
        let lowest = rest & rest.wrapping_neg();
        escaped |= lowest << 1;
        rest &= !(lowest | lowest << 1);
    }
    escaped
}

#[cfg(all(test, not(target_arch = "wasm32")))]
mod tests {
    use proptest::{prelude::*, sample::select, test_runner::RngSeed};

    use super::*;

    const SAMPLE: &str = concat!(
        r#"{"a": [1, -0.5e+3, {"b": null}, [], {}], "q\n": "x\\\"y\u00e9 \\\\ twenty more characters \"", "t": true, "#,
        r#""config": "{\"one\": \"a\nb\", \"two\": [\"\"], \"three\": null, "#,
        r#"\"four\": \"\\\"\", \"five\": \"long enough\"}"}"#
    );

    fn members(fields: Fields<'_>) -> Vec<(String, &str)> {
        fields.iter().map(|(key, value)| (key.to_owned(), value.raw())).collect()
    }

    /// An edit is a place, how many bytes go there, and what comes instead.
    fn edit() -> impl Strategy<Value = (usize, usize, char)> {
        (0..SAMPLE.len(), 0..2_usize, select(Vec::from_iter("\\\\\"\"{}[],:0e.-u \n".chars())))
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 5000,
            rng_seed: RngSeed::Fixed(7),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn it_agrees_with_serde_json(edits in prop::collection::vec(edit(), 0..4)) {
            let mut text = SAMPLE.to_owned();
            edits.into_iter().for_each(|(at, len, new)| text.replace_range(at..at + len, &new.to_string()));
            prop_assert_eq!(object(&text).map(members), serde_json::from_str(&text).ok().map(members));
        }
    }
}
