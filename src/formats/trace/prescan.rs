//! Parses a whole record by itself, which is most of the work of reading a trace.

use memchr::memchr;

use super::{Opening, ParsedRecord};
use crate::{
    formats::{
        Work,
        glog::Header,
        scanner::{Ahead, Prescanned, Scratch, serialize_into},
    },
    input::{clean_line, decode, limits},
};

fn opening_header(text: &str) -> Option<Header<'_>> {
    memchr(b'{', text.as_bytes()).and_then(|_| Header::find(text)).filter(Header::opens_record)
}

/// Returns `None` if `bytes` ends before that shows.
fn starts_with_record(bytes: &[u8]) -> Option<bool> {
    const SEEN_BYTES: usize = limits::PREFIX_BYTES * 2;
    let start = &bytes[..bytes.len().min(SEEN_BYTES)];
    let len = memchr(b'\n', start).or((start.len() == SEEN_BYTES).then_some(SEEN_BYTES))?;
    Some(opening_header(&decode(&clean_line(&start[..len]))).is_some())
}

/// A record is whole if the next line that is not its own opens another. A pass that only checks parses nothing.
pub fn record(ahead: &Ahead, scratch: &mut Scratch) -> Prescanned {
    let Ahead { chunk, line, text, work } = ahead;
    let Some(header) = opening_header(text) else { return Prescanned::Nothing };
    let opening = Opening::of(&header, text.len() != line.len());
    let Some((end, payload_lines)) = opening.pass_payload(chunk, line.end) else { return Prescanned::Incomplete };
    let Some(is_whole) = starts_with_record(&chunk[end + 1..]) else { return Prescanned::Incomplete };
    if !is_whole || end - line.start > limits::LINE_BYTES {
        return Prescanned::Nothing;
    }
    let framed = chunk.get(line.end + 1..end).unwrap_or_default();
    let mut payload = opening.payload(framed, payload_lines, &mut scratch.payload);
    if work.checks() && !opening.vouches_for(payload.bytes()) {
        return Prescanned::Nothing;
    }
    scratch.parsed.clear();
    let parse =
        |payload| ParsedRecord::with(&opening, header.body, payload, |own| serialize_into(&mut scratch.parsed, &own));
    match (*work != Work::Check).then_some(payload).map(parse) {
        Some(Err(_)) => Prescanned::Nothing,
        _ => Prescanned::Lines { end, lines: payload_lines + 1 },
    }
}
