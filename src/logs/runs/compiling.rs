//! Groups the files of processes that compiled: by their programs, folders, ranks and times.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::Part;
use crate::{
    logs::Logs,
    model::{Group, Name, Origin, Trace, folder_of},
    order::Ordered,
};

const SECOND: u64 = 1_000_000;
/// The ranks of a job compile at the same time. After a longer pause, the next may as well be another job's.
const LONGEST_PAUSE: u64 = 5 * SECOND;
/// A few ranks that are this late are more likely stragglers than a run of their own.
const LONGEST_STRAGGLE: u64 = 600 * SECOND;

/// Only timeline events know the year, and their clock cannot be mixed with that of the lines.
#[derive(Clone, Copy)]
pub struct Clock {
    is_dated: bool,
}

impl Clock {
    pub fn of(logs: &Logs, inputs: impl Iterator<Item = usize>) -> Self {
        Self {
            is_dated: inputs.flat_map(|input| logs.traces_of(input)).all(|(_, trace)| trace.timeline.extent.is_some()),
        }
    }

    /// The first and last time in these inputs, in microseconds.
    pub fn extent(self, logs: &Logs, inputs: &[usize]) -> Option<(u64, u64)> {
        let of_trace = |trace: &Trace| match trace.timeline.extent {
            Some((first, last)) if self.is_dated => Some((first as u64, last as u64)),
            _ => trace.clock,
        };
        let extents = inputs.iter().flat_map(|&input| logs.traces_of(input)).filter_map(|(_, trace)| of_trace(trace));
        extents.reduce(|(start, end), (from, to)| (start.min(from), end.max(to)))
    }
}

/// The processes of one file, which always stay together.
struct File<'a> {
    input: usize,
    folder: &'a str,
    ranks: Vec<Option<u32>>,
    version: Option<&'a Name>,
    /// The scripts that its compiles were called from.
    programs: BTreeSet<&'a str>,
    start: u64,
    end: u64,
}

pub fn parts(logs: &Logs, group: Group, origin: Origin) -> Vec<Part> {
    let files = files(logs, group, origin);
    let mut pending = vec![files.iter().collect_vec()];
    let mut runs = Vec::new();
    while let Some(files) = pending.pop() {
        match split(&files).filter(|_| !logs.are_ranks_given || is_several_runs(&files)) {
            Some(parts) => pending.extend(parts),
            None => runs.extend((!files.is_empty()).then_some(files)),
        }
    }
    let part = |(index, files): (usize, &Vec<&File>)| Part {
        is_in_doubt: runs.iter().enumerate().any(|(other, theirs)| other != index && may_be_one_run(files, theirs)),
        ..Part::of(files.iter().map(|file| file.input))
    };
    runs.iter().enumerate().map(part).collect()
}

/// Ordered by their start.
fn files(logs: &Logs, group: Group, origin: Origin) -> Vec<File<'_>> {
    let chosen =
        || logs.traces.iter().filter(|trace| trace.origin == origin && logs.inputs[trace.input].group == group);
    let clock = Clock::of(logs, chosen().map(|trace| trace.input).dedup());
    let by_input = chosen().chunk_by(|trace| trace.input);
    let files = by_input.into_iter().map(|(input, traces)| {
        let traces = traces.collect_vec();
        let (start, end) = clock.extent(logs, &[input]).unwrap_or_default();
        File {
            input,
            folder: folder_of(&logs.inputs[input].name),
            ranks: traces.iter().map(|trace| trace.rank).unique().collect(),
            version: traces.iter().find_map(|trace| trace.torch_version.as_ref()),
            programs: traces.iter().filter(|_| origin == Origin::Trace).flat_map(|trace| trace.programs()).collect(),
            start,
            end,
        }
    });
    files.ordered_by_key(|file| (file.start, &logs.inputs[file.input].name)).collect()
}

/// `None` if the files are one run.
fn split<'a, 'b>(files: &[&'a File<'b>]) -> Option<Vec<Vec<&'a File<'b>>>> {
    let by_program = by_program(files);
    if by_program.len() > 1 {
        return Some(by_program);
    }
    let cut_at = |index: usize| vec![files[..index].to_vec(), files[index..].to_vec()];
    if !is_several_runs(files) {
        return pause_between_jobs(files).map(cut_at);
    }
    let by_folder = files.iter().copied().into_group_map_by(|file| file.folder).into_values().collect_vec();
    // Folders are runs if each has a first rank. Otherwise they are hosts.
    let has_first_rank = |files: &Vec<&File>| files.iter().flat_map(|file| &file.ranks).any(|rank| *rank <= Some(0));
    if by_folder.len() > 1 && by_folder.iter().all(has_first_rank) {
        return Some(by_folder);
    }
    // The ranks of one run start together, so the longest pause between starts is where a run ended.
    files.windows(2).position_max_by_key(|pair| pair[1].start - pair[0].start).map(|last| cut_at(last + 1))
}

/// A file that names no program or version goes with the one before it.
fn by_program<'a, 'b>(files: &[&'a File<'b>]) -> Vec<Vec<&'a File<'b>>> {
    let mut kinds: Vec<(Option<&Name>, BTreeSet<&str>, Vec<&File>)> = Vec::new();
    let mut latest = 0;
    for &file in files {
        let fits = |&index: &usize| {
            kinds.get(index).is_some_and(|(version, programs, _)| {
                version.zip(file.version).is_none_or(|(known, own)| known == own)
                    && (programs.is_empty() || file.programs.is_empty() || !programs.is_disjoint(&file.programs))
            })
        };
        latest = [latest].into_iter().chain(0..kinds.len()).find(fits).unwrap_or(kinds.len());
        if latest == kinds.len() {
            kinds.push(Default::default());
        }
        let (version, programs, members) = &mut kinds[latest];
        *version = version.or(file.version);
        programs.extend(&file.programs);
        members.push(file);
    }
    kinds.into_iter().map(|(.., members)| members).collect()
}

/// A run has each rank once. A process without a rank belongs to a run only if it ran at the same time.
fn is_several_runs(files: &[&File]) -> bool {
    let repeats_a_rank = !files.iter().flat_map(|file| file.ranks.iter().flatten()).all_unique();
    let first_end = files.iter().map(|file| file.end).min().unwrap_or(0);
    let last_start = files.last().map_or(0, |file| file.start);
    repeats_a_rank || files.iter().any(|file| file.ranks == [None] && (file.end < last_start || file.start > first_end))
}

/// The first file that starts well after all before it have ended. Files without a clock come first, and fit anywhere.
fn pause_between_jobs(files: &[&File]) -> Option<usize> {
    let mut busy_until = 0;
    (1..files.len()).find(|&index| {
        busy_until = busy_until.max(files[index - 1].end);
        let are_few = index.min(files.len() - index) * 3 <= files.len();
        busy_until > 0 && files[index].start > busy_until + if are_few { LONGEST_STRAGGLE } else { LONGEST_PAUSE }
    })
}

/// Two runs have ranks that would complete each other.
fn may_be_one_run(own: &[&File], theirs: &[&File]) -> bool {
    let have_ranks = |files: &[&File]| files.iter().any(|file| file.ranks != [None]);
    let ranks = own.iter().chain(theirs).flat_map(|file| file.ranks.iter().flatten());
    have_ranks(own) && have_ranks(theirs) && ranks.clone().all_unique()
}
