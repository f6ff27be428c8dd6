//! Inputs that came in a digest, and so may be here without their text.

use std::collections::BTreeSet;

use memchr::memchr_iter;
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Loaded, Logs};
use crate::{
    api::AnswerError,
    formats::{FileSummary, digest},
    model::{Digested, Excerpt, Input, Name, ProblemKind, Problems},
};

/// Some nodes, each known with its domain and without.
#[derive(Default)]
pub struct Nodes {
    as_named: FxHashSet<String>,
    bare: FxHashSet<String>,
}

impl Nodes {
    /// Returns whether the node is new.
    pub fn insert(&mut self, name: &str) -> bool {
        let bare = name.split_once('.').map_or(name, |(bare, _)| bare);
        let is_known = self.as_named.contains(bare) || self.bare.contains(name);
        self.bare.insert(bare.into());
        self.as_named.insert(name.into()) && !is_known
    }
}

impl Logs {
    /// What is known of an input of which only excerpts are at hand.
    pub fn elsewhere(&self, input: usize) -> Option<&Digested> {
        self.inputs.get(input)?.digested.as_deref().filter(|_| self.texts[input].size() == 0)
    }

    fn excerpts(&self, input: usize) -> &[Excerpt] {
        self.inputs.get(input).and_then(|input| input.digested.as_ref()).map_or(&[], |own| &own.excerpts)
    }

    /// The text from `offset` on, for as far as an excerpt has it.
    pub(super) fn excerpt_from(&self, input: usize, offset: u64) -> Option<Vec<u8>> {
        let around = self.excerpts(input).iter().filter(|own| (own.start.offset..own.end()).contains(&offset));
        let longest = around.max_by_key(|excerpt| excerpt.end())?;
        Some(digest::text_of(longest)?.split_off((offset - longest.start.offset) as usize))
    }

    /// The numbers of the lines that came along, in order.
    pub fn excerpted_lines(&self, input: usize) -> Vec<u32> {
        let lines = self.excerpts(input).iter().flat_map(|excerpt| {
            let text = digest::text_of(excerpt).unwrap_or_default();
            // A line is whole if its end is held, or the file's.
            let ends_the_file = excerpt.end() == self.inputs[input].bytes;
            let count = memchr_iter(b'\n', &text).count() + usize::from(ends_the_file);
            (excerpt.start.line..=self.inputs[input].lines).take(count)
        });
        lines.collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The nodes from which a digest was expected, and none has come.
    pub fn missing_nodes(&self) -> impl Iterator<Item = &Name> {
        self.inputs.iter().filter_map(Input::missing_node)
    }

    /// Digests merge in any order, so one may have missed a node that another has.
    pub(super) fn settle_missing_nodes(&mut self) {
        let mut by_set = FxHashMap::<usize, Nodes>::default();
        let mut is_new = |input: &Input, host: &str| by_set.entry(input.group.set).or_default().insert(host);
        for input in &self.inputs {
            if let Some(digested) = input.digested.as_ref().filter(|own| own.path.is_some()) {
                is_new(input, &digested.host);
            }
        }
        for input in &mut self.inputs {
            if input.missing_node().is_some_and(|host| !is_new(input, host)) {
                input.problems = Problems::default();
                input.problems.add(ProblemKind::Skipped, None, "this mark of a missing node is out of date");
            }
        }
    }

    /// Takes the logs apart into their files again, in the order of the inputs.
    pub fn into_files(mut self) -> Vec<Loaded> {
        let files = self.inputs.into_iter().zip(self.texts).enumerate().map(|(index, (input, text))| {
            let summary = FileSummary {
                input,
                output: self.outputs.remove(&index),
                nccl: self.nccl.remove(&index),
                dump: self.dumps.remove(&index),
                profile: self.profiles.remove(&index),
                memory: self.memory.remove(&index),
                documentation: self.documentation.remove(&index),
                ..FileSummary::default()
            };
            Loaded { summary, text }
        });
        let mut files: Vec<_> = files.collect();
        self.traces.into_iter().for_each(|trace| files[trace.input].summary.traces.push(trace));
        self.tunings.into_iter().for_each(|tuning| files[tuning.at.input].summary.tunings.push(tuning));
        self.reports.into_iter().for_each(|report| files[report.at.input].summary.reports.push(report));
        files.iter_mut().for_each(|file| file.summary.place_in(0));
        files
    }
}

impl Digested {
    /// Says where the rest of the file is.
    pub fn whereabouts(&self) -> String {
        let path = self.path.as_deref().unwrap_or_default();
        format!("The whole file is {path} on {}: add it here, or run tlview there.", self.host)
    }

    pub fn not_held(&self) -> AnswerError {
        AnswerError::NotHeld(self.whereabouts())
    }
}
