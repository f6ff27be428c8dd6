//! The records of one training graph: its two halves, and the code of each.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use crate::{
    analysis::compile::provenance,
    api::{Answer, Route, View},
    formats::{
        artifacts::{ArtifactKind, Symbols, generated},
        json::Fields,
    },
    logs::Process,
    model::{Compile, RecordId},
    order::Ordered,
};

#[derive(Clone, Copy)]
pub struct Training<'a> {
    pub process: Process<'a>,
    pub compile: &'a Compile,
    pub forward: RecordId,
    pub backward: RecordId,
}

/// A text that was not logged is empty.
pub struct TrainingTexts {
    pub traced: String,
    /// These three are of forward and of backward.
    pub graphs: [String; 2],
    pub codes: [String; 2],
    pub code_records: [Option<RecordId>; 2],
    pub symbols: Symbols,
}

impl<'a> Training<'a> {
    /// DDP splits a compile into several. PyTorch 2.4 also calls a graph for inference a forward graph.
    pub fn of_compile(process: Process<'a>, compile: &'a Compile) -> impl Iterator<Item = Self> {
        let mut forward = None;
        process.trace.records_of(compile).filter_map(move |(id, record)| {
            if ArtifactKind::ForwardGraph.matches(record) {
                forward = Some(id);
            }
            let forward = forward.take_if(|_| ArtifactKind::BackwardGraph.matches(record))?;
            Some(Self { process, compile, forward, backward: id })
        })
    }

    pub fn of_process(process: Process<'a>) -> impl Iterator<Item = Self> {
        process.trace.compiles.iter().flat_map(move |compile| Self::of_compile(process, compile))
    }

    /// Lists the last compile of each function. The longest text comes first, which tells the model from its helpers.
    pub fn largest(process: Process<'a>) -> Vec<Self> {
        let all = Vec::from_iter(Self::of_process(process));
        let last: FxHashMap<_, _> = all.iter().map(|own| (own.compile.function_key(), own.compile.id)).collect();
        let latest = all.into_iter().filter(|own| last[&own.compile.function_key()] == own.compile.id);
        latest.ordered_by_key(|own| Reverse(process.trace.records[own.forward].payload_len)).collect()
    }

    /// Routes name it by the log line on which its forward graph starts.
    pub fn line(&self) -> u32 {
        self.process.trace.records[self.forward].span.start.line
    }

    pub fn route(&self) -> Route {
        self.process.route(View::Saved(self.line()))
    }

    /// Backward is compiled at its first run, which may be long after. Its code has the number of the forward code.
    pub fn code_records(&self) -> Answer<[Option<RecordId>; 2]> {
        let process = self.process;
        let codes = provenance::graphs(process, &self.compile.records).into_iter().map(|graph| graph.code);
        let mut codes = codes.filter(|&code| code > self.forward);
        let Some(forward) = codes.next() else { return Ok([None; 2]) };
        let head = provenance::head(process, forward)?;
        for code in codes {
            let own = provenance::head(process, code)?;
            let is_its_backward = generated::number_of(&own) == generated::number_of(&head);
            if is_its_backward && generated::pass_of(&own) == Some("backward") {
                return Ok([Some(forward), Some(code)]);
            }
        }
        Ok([Some(forward), None])
    }

    pub fn read(&self) -> Answer<TrainingTexts> {
        self.read_with(self.code_records()?)
    }

    /// Leaves out the code of backward, which tells only of the peak.
    pub fn read_for_saved(&self) -> Answer<TrainingTexts> {
        self.read_with([self.code_records()?[0], None])
    }

    fn read_with(&self, code_records: [Option<RecordId>; 2]) -> Answer<TrainingTexts> {
        let process = self.process;
        let text = |record: Option<RecordId>| {
            record.map_or(Ok(String::new()), |record| process.read(record).map(|text| text.payload))
        };
        Ok(TrainingTexts {
            traced: text(process.last_record(self.compile, ArtifactKind::DynamoGraph))?,
            graphs: [text(Some(self.forward))?, text(Some(self.backward))?],
            codes: [text(code_records[0])?, text(code_records[1])?],
            code_records,
            symbols: self.symbols()?,
        })
    }

    pub fn symbols(&self) -> Answer<Symbols> {
        let symbol = |fields: &Fields| {
            Some((fields.get("symbol").display()?.into(), fields.get("val").display()?.parse().ok()?))
        };
        let mut symbols = Symbols::default();
        let records = self.process.trace.records_of(self.compile);
        for (id, _) in records.filter(|(_, record)| &*record.kind == "create_symbol") {
            symbols.0.extend(self.process.read(id)?.metadata(symbol));
        }
        Ok(symbols)
    }
}
