//! Condenses a stretch of a log without knowing what came before it, so that stretches can go to different cores.
//!
//! Whole trace records and NCCL calls, which are nearly all of a large log, shrink to what the model needs of them.
//! Anything cut, odd or damaged stays text, so the line parser alone ever reports a problem.

use std::ops::Range;

use memchr::memchr;
use postcard::{
    Serializer,
    ser_flavors::{Flavor, StdVec},
};
use serde::{Deserialize, Serialize};

use super::{
    Work,
    glog::Header,
    nccl::Call,
    trace::{Excerpt, Opening},
};
use crate::input::{clean_line, limits};

#[derive(Serialize, Deserialize)]
pub enum Piece<'a> {
    /// Cut anywhere.
    Text(#[serde(with = "serde_bytes")] &'a [u8]),
    /// A pass that only verifies checksums has no excerpt.
    Record(Extent, #[serde(borrow)] Option<Excerpt<'a>>),
    Call(Extent, #[serde(borrow)] Call<'a>),
}

/// Whole lines, which stand for the line feed before them but not for the one after. `len` counts neither.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Extent {
    pub len: u64,
    pub lines: u32,
}

/// The pieces of a stretch, as bytes that can cross to another worker.
pub struct Digest(pub Vec<u8>);

impl Digest {
    pub fn of(stretch: &[u8], work: Work) -> Self {
        let mut condenser = Condenser::new(work);
        let covered = condenser.take(stretch);
        condenser.finish(&stretch[covered..])
    }

    pub fn pieces(&self) -> impl Iterator<Item = Piece<'_>> {
        let mut rest = &self.0[..];
        std::iter::from_fn(move || {
            let piece;
            (piece, rest) = postcard::take_from_bytes(rest).ok()?;
            Some(piece)
        })
    }
}

/// A record that is whole if the next line that is not its own opens another.
struct Candidate {
    opening: Opening,
    first_line: Range<usize>,
    /// Within the first line, once that is cleaned.
    envelope_start: usize,
    end: usize,
    lines: u32,
}

/// Makes the digest of a stretch that comes in parts.
pub struct Condenser {
    work: Work,
    out: Serializer<StdVec>,
    scratch: Vec<u8>,
}

impl Condenser {
    pub fn new(work: Work) -> Self {
        Self { work, out: Serializer { output: StdVec::new() }, scratch: Vec::new() }
    }

    /// Returns how much of `part` is dealt with. The rest must come again, at the start of the next part.
    pub fn take(&mut self, part: &[u8]) -> usize {
        // What comes before the first line feed may be the end of a line.
        let Some(mut feed) = memchr(b'\n', part) else { return 0 };
        let (mut pass, mut open) = (Pass { stretch: part, covered: 0, condenser: self }, None::<Candidate>);
        loop {
            if let Some(record) = &mut open {
                let Some((end, lines)) = record.opening.pass_payload(part, feed) else { break };
                (feed, record.end, record.lines) = (end, end, lines + 1);
            }
            let Some(len) = memchr(b'\n', &part[feed + 1..]) else { break };
            open = pass.framed_line(feed + 1..feed + 1 + len, open);
            feed += 1 + len;
        }
        // The line feed before the rest stays with it, so that its first line is known to be whole.
        let end = open.map_or(feed, |record| record.first_line.start - 1);
        pass.keep_text_up_to(end);
        end
    }

    pub fn finish(mut self, rest: &[u8]) -> Digest {
        self.text(rest);
        Digest(self.out.output.finalize().unwrap_or_default())
    }

    /// Gives up on condensing `bytes`.
    pub fn text(&mut self, bytes: &[u8]) {
        self.write(&Piece::Text(bytes));
    }

    fn write(&mut self, piece: &Piece) {
        piece.serialize(&mut self.out).expect("pieces are plain data, and a vector takes any number of them");
    }
}

struct Pass<'a> {
    stretch: &'a [u8],
    /// How much of the stretch the pieces so far stand for.
    covered: usize,
    condenser: &'a mut Condenser,
}

impl Pass<'_> {
    /// Returns the record that the line opens.
    fn framed_line(&mut self, line: Range<usize>, before: Option<Candidate>) -> Option<Candidate> {
        let bytes = &self.stretch[line.clone()];
        let cleaned = clean_line(bytes);
        // With a tab it could be a payload line of a record that began in an earlier stretch.
        if bytes.len() > limits::LINE_BYTES || memchr(b'\t', &cleaned).is_some() {
            return None;
        }
        let text = simdutf8::basic::from_utf8(&cleaned).ok()?;
        let Some(header) = memchr(b'{', &cleaned).and_then(|_| Header::find(text)).filter(Header::opens_record) else {
            let call = Call::read(text).filter(|_| self.condenser.work != Work::Check)?;
            self.put(line.clone(), &Piece::Call(Extent { len: line.len() as u64, lines: 1 }, call));
            return None;
        };
        before.into_iter().for_each(|record| self.record(&record));
        let opening = Opening::of(&header, cleaned.len() != bytes.len());
        let envelope_start = text.len() - header.body.len();
        Some(Candidate { opening, envelope_start, end: line.end, lines: 1, first_line: line })
    }

    fn record(&mut self, record: &Candidate) {
        let (opening, whole) = (&record.opening, record.first_line.start..record.end);
        let extent = Extent { len: whole.len() as u64, lines: record.lines };
        let framed = self.stretch.get(record.first_line.end + 1..record.end).unwrap_or_default();
        let mut scratch = std::mem::take(&mut self.condenser.scratch);
        let mut payload = opening.payload(framed, record.lines - 1, &mut scratch);
        if whole.len() > limits::LINE_BYTES || self.condenser.work.checks() && !opening.vouches_for(payload.bytes()) {
            // Left as text.
        } else if self.condenser.work == Work::Check {
            self.put(whole, &Piece::Record(extent, None));
        } else {
            let line = clean_line(&self.stretch[record.first_line.clone()]);
            let envelope = simdutf8::basic::from_utf8(&line[record.envelope_start..]).unwrap_or_default();
            let _left_as_text = Excerpt::with(opening, envelope, payload, |excerpt| {
                self.put(whole, &Piece::Record(extent, Some(excerpt)))
            });
        }
        self.condenser.scratch = scratch;
    }

    fn put(&mut self, lines: Range<usize>, piece: &Piece) {
        self.keep_text_up_to(lines.start - 1);
        self.condenser.write(piece);
        self.covered = lines.end;
    }

    fn keep_text_up_to(&mut self, end: usize) {
        if self.covered < end {
            self.condenser.text(&self.stretch[self.covered..end]);
        }
    }
}
