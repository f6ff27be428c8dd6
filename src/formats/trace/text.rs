//! A record, read again from its span.

use memchr::memchr;

use super::{Envelope, Opening};
use crate::{
    formats::{
        glog::Header,
        json::{self, Fields},
    },
    input::{clean_line, decode},
};

#[derive(Default)]
pub struct RecordText {
    /// The line's header, from its level to its source line.
    pub stamp: String,
    pub pid: Option<u64>,
    pub envelope: String,
    pub payload: String,
}

impl RecordText {
    pub fn starts_on(line: &[u8]) -> bool {
        !line.starts_with(b"\t") && Opening::on(line).is_some()
    }

    pub fn read(span: &[u8]) -> Self {
        let (first, rest) = memchr(b'\n', span).map_or((span, &[][..]), |end| (&span[..end], &span[end + 1..]));
        let cleaned = clean_line(first);
        let text = decode(&cleaned);
        let Some(header) = Header::find(&text) else { return Self::default() };
        let mut payload = Vec::new();
        Opening::of(&header, cleaned.len() != first.len()).unframe(rest, &mut payload);
        Self {
            stamp: header.stamp.into(),
            pid: header.pid(),
            envelope: header.body.trim_end().into(),
            payload: String::from_utf8(payload).unwrap_or_else(|error| decode(error.as_bytes()).into()),
        }
    }

    /// Hands `read` the object under the record's kind.
    pub fn metadata<R: Default>(&self, read: impl FnOnce(&Fields) -> R) -> R {
        json::with_object(&self.envelope, |fields| read(&Envelope::new(fields).metadata.fields())).unwrap_or_default()
    }
}
