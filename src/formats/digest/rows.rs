//! The long lists of a trace, in a form that is far smaller and quicker to read than the model's own.
//!
//! Only a served digest has them, behind each summary. Its page comes from the same build, so this form may change.

use std::{mem::take, sync::Arc};

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use crate::model::{Label, Position, Record, Shape, Span, TimedSpan, Trace};

/// The label, the steps of offset, line and compile, and then length, further lines, attempt and payload.
type RecordRow = (usize, u64, u32, Option<u32>, u64, u32, u32, Option<u64>);
/// The steps of start, line and compile, and then duration, name and shape.
type SpanRow = (u64, u32, Option<u32>, u64, u32, Shape);

#[derive(Serialize, Deserialize)]
pub struct Rows {
    labels: Vec<Arc<Label>>,
    records: Vec<RecordRow>,
    spans: Vec<Vec<SpanRow>>,
}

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

impl Rows {
    pub fn take_from(trace: &mut Trace) -> Self {
        let (mut labels, mut latest) = (IndexSet::<_, FxBuildHasher>::default(), Latest::default());
        let row = |Record { span, compile, attempt, payload_len, label }| {
            let (offset, line, compile) = latest.step_to((span.offset, span.start.line, compile));
            (labels.insert_full(label).0, offset, line, compile, span.len, span.more_lines, attempt, payload_len)
        };
        let records = take(&mut trace.records).into_iter().map(row).collect();
        trace.compiles.iter_mut().for_each(|compile| compile.records.clear());
        let rows = |spans: Vec<TimedSpan>| {
            let mut latest = Latest::default();
            let row = |span: TimedSpan| {
                let (start, line, compile) = latest.step_to((span.start.to_bits(), span.line, span.compile));
                // Few of a duration's last bits are set, so the other way round it is a small number.
                (start, line, compile, span.duration.to_bits().reverse_bits(), span.name, span.shape)
            };
            spans.into_iter().map(row).collect()
        };
        let spans = take(&mut trace.timeline.rows).into_iter().map(rows).collect();
        Self { labels: labels.into_iter().collect(), records, spans }
    }

    /// Returns `None` if an index leads nowhere.
    pub fn put_back(self, trace: &mut Trace) -> Option<()> {
        let mut latest = Latest::default();
        trace.records.reserve_exact(self.records.len());
        for (label, offset, line, compile, len, more_lines, attempt, payload_len) in self.records {
            let (offset, line, compile) = latest.go((offset, line, compile));
            if let Some(compile) = compile {
                trace.compiles.get_mut(compile as usize)?.records.push(trace.records.len());
            }
            let span = Span { start: Position { line, input: 0 }, offset, len, more_lines };
            trace.records.push(Record { span, compile, attempt, payload_len, label: self.labels.get(label)?.clone() });
        }
        let spans = |rows: Vec<SpanRow>| {
            let mut latest = Latest::default();
            let span = |(start, line, compile, duration, name, shape): SpanRow| {
                let (start, line, compile) = latest.go((start, line, compile));
                let [start, duration] = [start, duration.reverse_bits()].map(f64::from_bits);
                TimedSpan { start, duration, name, compile, line, shape }
            };
            rows.into_iter().map(span).collect()
        };
        trace.timeline.rows = self.spans.into_iter().map(spans).collect();
        Some(())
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
        let rows = postbag::to_slim_vec(&Rows::take_from(&mut trace)).unwrap();
        assert!(rows.len() + postbag::to_slim_vec(&trace).unwrap().len() < whole.len());
        super::super::slim::decode::<Rows>(&mut &rows[..]).unwrap().put_back(&mut trace).unwrap();
        assert_eq!(postbag::to_slim_vec(&trace).unwrap(), whole);
    }
}
