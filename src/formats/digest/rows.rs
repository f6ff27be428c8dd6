//! The long lists of a trace, a row at a time: far smaller than the model's own form, and read without a copy.
//!
//! Only a served digest has them, behind each summary. Its page comes from the same build, so this form may change.

use std::{hash::Hash, io, mem::take};

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::{Serialize, de::DeserializeOwned};

use super::{
    names::{long_texts, stacks},
    slim,
};
use crate::model::{Compile, Position, Record, Shape, Span, TimedSpan, Trace};

/// The steps of offset, line and compile, and then length, further lines, attempt and payload.
type RecordRow = (Place, u64, u32, u32, Option<u64>);
/// The steps of start, line and compile, and then duration, name and shape.
type SpanRow = (Place, u64, u32, Shape);

/// The latest value of each column that only rises, or nearly so.
#[derive(Default)]
struct Latest {
    place: u64,
    line: u32,
    compile: u32,
}

type Place = (u64, u32, Option<u32>);

impl Latest {
    fn step_to(&mut self, (place, line, compile): Place) -> Place {
        let of_compile = compile.map(|compile| compile.wrapping_sub(self.compile));
        let step = (place.wrapping_sub(self.place), line.wrapping_sub(self.line), of_compile);
        self.go(step);
        step
    }

    fn go(&mut self, (place, line, compile): Place) -> Place {
        (self.place, self.line) = (self.place.wrapping_add(place), self.line.wrapping_add(line));
        self.compile = self.compile.wrapping_add(compile.unwrap_or(0));
        (self.place, self.line, compile.map(|_| self.compile))
    }
}

/// Empties the lists of `trace` into `bytes`.
pub fn take_from(trace: &mut Trace, bytes: &mut Vec<u8>) -> io::Result<()> {
    let mut out = Writer(bytes);
    let (mut known_texts, mut known_stacks, mut known_labels) = Default::default();
    out.numbers(trace.compiles.len())?;
    for mut compile in take(&mut trace.compiles) {
        let own_texts = Vec::from_iter(long_texts(&mut compile).map(take));
        let own_stacks = Vec::from_iter(stacks(&mut compile).map(take));
        out.numbers(take(&mut compile.records).len())?;
        out.value(&compile)?;
        own_texts.into_iter().try_for_each(|text| out.repeated(text, &mut known_texts))?;
        own_stacks.into_iter().try_for_each(|stack| out.repeated(stack, &mut known_stacks))?;
    }
    let mut latest = Latest::default();
    out.numbers(trace.records.len())?;
    for Record { span, compile, attempt, payload_len, label } in take(&mut trace.records) {
        let step = latest.step_to((span.offset, span.start.line, compile));
        out.numbers::<RecordRow>((step, span.len, span.more_lines, attempt, payload_len))?;
        out.repeated(label, &mut known_labels)?;
    }
    for row in &mut trace.timeline.rows {
        out.numbers(row.len())?;
        for span in take(row) {
            let step = latest.step_to((span.start.to_bits(), span.line, span.compile));
            // Few of a duration's last bits are set, so the other way round it is a small number.
            out.numbers::<SpanRow>((step, span.duration.to_bits().reverse_bits(), span.name, span.shape))?;
        }
    }
    Ok(())
}

/// Takes the lists of `trace` off the start of `bytes`. Returns `None` if they are damaged.
pub fn put_back(trace: &mut Trace, bytes: &mut &[u8]) -> Option<()> {
    let mut from = Reader(bytes);
    let (mut known_texts, mut known_stacks, mut known_labels) = Default::default();
    // Each record takes a byte at least, so a forged count cannot reserve much.
    let mut records_left = from.0.len();
    trace.compiles = from.list(|from, _| {
        let records = from.numbers()?;
        records_left = records_left.checked_sub(records)?;
        let mut compile = Compile { records: Vec::with_capacity(records), ..from.value()? };
        long_texts(&mut compile).try_for_each(|text| from.repeated(&mut known_texts).map(|own| *text = own))?;
        stacks(&mut compile).try_for_each(|stack| from.repeated(&mut known_stacks).map(|own| *stack = own))?;
        Some(compile)
    })?;
    let mut latest = Latest::default();
    trace.records = from.list(|from, id| {
        let (step, len, more_lines, attempt, payload_len): RecordRow = from.numbers()?;
        let (offset, line, compile) = latest.go(step);
        if let Some(compile) = compile {
            trace.compiles.get_mut(compile as usize)?.records.push(id);
        }
        let span = Span { start: Position { line, input: 0 }, offset, len, more_lines };
        Some(Record { span, compile, attempt, payload_len, label: from.repeated(&mut known_labels)? })
    })?;
    for row in &mut trace.timeline.rows {
        *row = from.list(|from, _| {
            let (step, duration, name, shape): SpanRow = from.numbers()?;
            let (start, line, compile) = latest.go(step);
            let [start, duration] = [start, duration.reverse_bits()].map(f64::from_bits);
            Some(TimedSpan { start, duration, name, compile, line, shape })
        })?;
    }
    Some(())
}

struct Writer<'a>(&'a mut Vec<u8>);

impl Writer<'_> {
    fn numbers<T: Serialize>(&mut self, numbers: T) -> io::Result<()> {
        postcard::to_io(&numbers, &mut *self.0).map(drop).map_err(io::Error::other)
    }

    /// A type of the model is written as the summary has it, so that the page needs only one decoder for it.
    fn value(&mut self, value: &impl Serialize) -> io::Result<()> {
        postbag::serialize_slim(&mut *self.0, value).map_err(io::Error::other)
    }

    /// Writes its number, and the first time also the value.
    fn repeated<T: Eq + Hash + Serialize>(
        &mut self,
        value: T,
        known: &mut IndexSet<T, FxBuildHasher>,
    ) -> io::Result<()> {
        let (number, is_new) = known.insert_full(value);
        self.numbers(number)?;
        if is_new { self.value(&known[number]) } else { Ok(()) }
    }
}

struct Reader<'a, 'b>(&'a mut &'b [u8]);

impl Reader<'_, '_> {
    fn numbers<T: DeserializeOwned>(&mut self) -> Option<T> {
        let numbers;
        (numbers, *self.0) = postcard::take_from_bytes(self.0).ok()?;
        Some(numbers)
    }

    fn value<T: DeserializeOwned>(&mut self) -> Option<T> {
        slim::decode(self.0).ok()
    }

    fn repeated<T: Clone + DeserializeOwned>(&mut self, known: &mut Vec<T>) -> Option<T> {
        let number: usize = self.numbers()?;
        if number == known.len() {
            known.push(self.value()?);
        }
        known.get(number).cloned()
    }

    /// A list that grew by itself would touch twice the memory, and fresh memory is most of the time here.
    fn list<T>(&mut self, mut item: impl FnMut(&mut Self, usize) -> Option<T>) -> Option<Vec<T>> {
        let (len, mut items) = (self.numbers().filter(|len| *len <= self.0.len())?, Vec::new());
        items.try_reserve_exact(len).ok()?;
        for index in 0..len {
            items.push(item(self, index)?);
        }
        Some(items)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::{FileReader, Reading, Scan, Work};

    #[test]
    fn a_trace_comes_back_as_it_was() {
        let mut log = Vec::new();
        let packed = &include_bytes!("../../../tests/fixtures/torch-2.14/tour.log.gz")[..];
        std::io::copy(&mut flate2::read::GzDecoder::new(packed), &mut log).unwrap();
        let mut reader = FileReader::new("", Reading::Lines, Work::Index);
        reader.push(&Scan::of(&log, Work::Index));
        let mut trace = reader.finish(&log, None).traces.remove(0);
        let whole = postbag::to_slim_vec(&trace).unwrap();
        let mut rows = Vec::new();
        take_from(&mut trace, &mut rows).unwrap();
        assert!(rows.len() + postbag::to_slim_vec(&trace).unwrap().len() < whole.len());
        assert_eq!(put_back(&mut trace.clone(), &mut &rows[..rows.len() - 1]), None);
        put_back(&mut trace, &mut &rows[..]).unwrap();
        assert_eq!(postbag::to_slim_vec(&trace).unwrap(), whole);
    }
}
