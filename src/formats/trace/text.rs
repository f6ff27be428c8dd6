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
    pub fn read(span: &[u8]) -> Self {
        let (first, rest) = memchr(b'\n', span).map_or((span, &[][..]), |end| (&span[..end], &span[end + 1..]));
        let Some(record) = RecordStart::on(first) else { return Self::default() };
        let mut payload = Vec::new();
        record.opening.unframe(rest, &mut payload);
        record.with_payload(&payload)
    }

    /// Hands `read` the object under the record's kind.
    pub fn metadata<R: Default>(&self, read: impl FnOnce(&Fields) -> R) -> R {
        json::with_object(&self.envelope, |fields| read(&Envelope::new(fields).metadata.fields())).unwrap_or_default()
    }
}

/// A record of which only the first line has been read.
pub struct RecordStart {
    pub opening: Opening,
    text: RecordText,
}

impl RecordStart {
    /// `None` if no record starts on the line.
    pub fn on(line: &[u8]) -> Option<Self> {
        let cleaned = clean_line(line);
        let decoded = decode(&cleaned);
        let header = Header::find(&decoded).filter(Header::opens_record)?;
        let (stamp, envelope) = (header.stamp.into(), header.body.trim_end().into());
        Some(Self {
            opening: Opening::of(&header, cleaned.len() != line.len()),
            text: RecordText { stamp, pid: header.pid(), envelope, payload: String::new() },
        })
    }

    pub fn with_payload(self, payload: &[u8]) -> RecordText {
        RecordText { payload: decode(payload).into(), ..self.text }
    }
}
