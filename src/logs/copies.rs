//! Leaves out inputs that only repeat another. Counted twice, a rank would be two, and its job two runs.

use std::{cmp::Reverse, collections::BTreeMap};

use itertools::Itertools;

use super::{Logs, unread::gaps};
use crate::{
    formats::output::prefix::{LogFolder, owner_of},
    model::{Input, Marks, Origin, ProblemKind, Problems, base_name, lasting_hash, profile::Profile},
    order::Order,
};

const FIRST_BYTES: usize = 256;
const SAMPLE_BYTES: u64 = 64 << 10;
const COMPLETES: &str = "its text now stands behind its digest";

impl Input {
    /// It counts as skipped, but nothing of it is left out.
    pub fn completes_a_digest(&self) -> bool {
        self.problems.groups().any(|(_, group)| group.listed.iter().any(|problem| problem.message == COMPLETES))
    }
}

impl Logs {
    pub(super) fn skip_copies(&mut self) {
        self.skip(self.artifacts_of_reports());
        let mut copies = BTreeMap::new();
        // From the last on, so that a text reaches the first of several digests of it.
        for (copy, original) in self.duplicates().into_iter().rev() {
            let name = self.inputs[original].name.clone();
            let why = match self.complete(original, copy) {
                true => COMPLETES.into(),
                false => format!("it is a copy of {name}"),
            };
            copies.insert(copy, why);
        }
        self.skip(copies);
    }

    /// Gives a digest the text of its file. It stays in the file's place, since links and runs go by it.
    fn complete(&mut self, digest: usize, file: usize) -> bool {
        let completes = self.elsewhere(digest).is_some() && self.texts[file].size() == self.inputs[digest].bytes;
        if completes {
            self.texts[digest] = self.texts[file].clone();
            let whole = self.profiles.remove(&file);
            self.profiles.extend(whole.map(|profile| (digest, Profile { input: digest, ..profile })));
        }
        completes
    }

    fn skip(&mut self, copies: BTreeMap<usize, String>) {
        self.traces.retain(|trace| !copies.contains_key(&trace.input));
        self.reports.retain(|report| !copies.contains_key(&report.at.input));
        self.tunings.retain(|tuning| !copies.contains_key(&tuning.at.input));
        for (index, why) in copies {
            let input = &mut self.inputs[index];
            // What was lost of a copy may be more than the original has.
            let mut problems = Problems::default();
            gaps(input).for_each(|(kind, gap)| problems.add_at(kind, gap.place.clone(), &gap.message));
            input.problems = problems;
            input.contents.clear();
            input.problems.add(ProblemKind::Skipped, None, why);
            self.dumps.remove(&index);
            self.profiles.remove(&index);
            self.memory.remove(&index);
            self.outputs.remove(&index);
            self.nccl.remove(&index);
        }
    }

    pub fn marks_of(&self, input: usize) -> Marks {
        let samples = self.mark_of_first(input, self.inputs[input].bytes).unwrap_or_default();
        Marks { start: self.mark_of_start(input), samples }
    }

    fn mark_of_start(&self, input: usize) -> u64 {
        match &self.inputs[input].digested {
            Some(digested) => digested.marks.start,
            None => lasting_hash(self.texts[input].read_range(0, FIRST_BYTES)),
        }
    }

    /// A hash of samples of the first `size` bytes. A digest has only that of its whole file.
    fn mark_of_first(&self, input: usize, size: u64) -> Option<u64> {
        let Input { digested, bytes, .. } = &self.inputs[input];
        match digested {
            Some(digested) => (*bytes == size).then_some(digested.marks.samples),
            None => Some(lasting_hash(self.samples(input, size).collect::<Option<Vec<_>>>()?)),
        }
    }

    fn samples(&self, input: usize, size: u64) -> impl Iterator<Item = Option<Vec<u8>>> {
        let len = size.min(SAMPLE_BYTES);
        let offsets = [size - len, (size - len) / 2, 0].into_iter().dedup();
        offsets.map(move |offset| self.texts[input].read_range(offset, len as usize).ok())
    }

    /// Each copy with its original. A copy may have been made while the original was still being written.
    fn duplicates(&self) -> Vec<(usize, usize)> {
        let logs = (0..self.inputs.len()).filter(|&index| self.inputs[index].is_log());
        let start = |index: usize| self.mark_of_start(index);
        let alike = logs.into_group_map_by(|&index| (self.inputs[index].group, self.inputs[index].first_line));
        let alike = alike.into_values().filter(|alike| alike.len() > 1);
        let alike = alike.flat_map(|alike| alike.into_iter().into_group_map_by(|&index| start(index)).into_values());
        let mut duplicates = Vec::new();
        for mut inputs in alike {
            inputs.order_by_key(|&index| {
                (Reverse(self.inputs[index].bytes), self.inputs[index].digested.is_none(), index)
            });
            // Many ranks' logs may start alike, so each is held against the one that is next to it in size.
            let pairs = inputs.into_iter().tuple_windows();
            let pairs = pairs.filter(|&(long, short)| !self.are_named_apart(long, short));
            let pairs = pairs.filter(|&(long, short)| self.starts_with(long, short));
            duplicates.extend(pairs.map(|(long, short)| (short, long)));
        }
        duplicates
    }

    fn are_named_apart(&self, one: usize, other: usize) -> bool {
        if let (Some(one), Some(other)) = (self.dump_of(one), self.dump_of(other)) {
            return one.rank != other.rank;
        }
        let [one, other] = [one, other].map(|input| &self.inputs[input].name);
        let places = [one, other].map(|name| LogFolder::of(name).map(|folder| (folder.attempt, folder.local_rank)));
        // Ranks that print alike are still two, and so are one rank's two streams.
        let are_streams = places[0].is_some() && places[1].is_some();
        are_streams && (places[0] != places[1] || base_name(one) != base_name(other))
            || owner_of(one).rank.zip(owner_of(other).rank).is_some_and(|(one, other)| one != other)
    }

    fn starts_with(&self, long: usize, short: usize) -> bool {
        let size = self.inputs[short].bytes;
        match [long, short].map(|input| self.inputs[input].digested.as_ref()) {
            [None, None] => self.samples(short, size).zip(self.samples(long, size)).all(|(a, b)| a.is_some() && a == b),
            // The file has grown between two digests of it.
            [Some(later), Some(earlier)] if size < self.inputs[long].bytes => {
                (&later.host, &later.path) == (&earlier.host, &earlier.path)
            }
            _ => self.mark_of_first(short, size).is_some_and(|mark| Some(mark) == self.mark_of_first(long, size)),
        }
    }

    /// Some artifacts in a tlparse report read like `TORCH_LOGS` text, but only repeat its `raw.log`.
    fn artifacts_of_reports(&self) -> BTreeMap<usize, String> {
        let folders_with = |name| self.inputs.iter().filter_map(move |input| input.name.strip_suffix(name));
        let reports = folders_with("compile_directory.json").filter(|report| folders_with("raw.log").contains(report));
        let reports = reports.collect_vec();
        let is_artifact = |&input: &usize| {
            reports.iter().filter_map(|report| self.inputs[input].name.strip_prefix(report)).any(is_in_compile_folder)
        };
        let of_console = self.traces.iter().filter(|trace| trace.origin == Origin::Console).map(|trace| trace.input);
        let of_console = of_console.chain(self.outputs.keys().copied());
        let why = "it is a copy of a record in the report's raw.log";
        of_console.unique().filter(is_artifact).map(|input| (input, why.into())).collect()
    }
}

/// As in `-_0_1_0/graph.txt`.
fn is_in_compile_folder(path: &str) -> bool {
    let is_compile_id = |folder: &str| folder.bytes().all(|byte| byte.is_ascii_digit() || b"-_".contains(&byte));
    path.split_once(['/', '\\']).is_some_and(|(folder, _)| folder == "payloads" || is_compile_id(folder))
}
