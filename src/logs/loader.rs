//! Adds files that have been read to the open logs, and puts them together. It names no format.

use std::fmt;

use itertools::Itertools;

use super::{Loaded, Logs, Run, runs};
use crate::{
    formats::{FORMATS, FileSummary, Work},
    model::{Group, Input, ProblemKind, Problems, Status, output::Event},
};

/// Why none of some files is of use.
#[derive(Debug, thiserror::Error)]
pub struct NoLog {
    /// Those of the first few files, each with the file's name.
    causes: Vec<String>,
    more_files: usize,
}

impl fmt::Display for NoLog {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        self.causes.iter().try_for_each(|cause| writeln!(out, "{cause}."))?;
        if self.more_files > 0 {
            writeln!(out, "Nor is any of {} more files a log.", self.more_files)?;
        }
        let mut titles = FORMATS.iter().filter_map(|format| format.log_title).collect_vec();
        let last = titles.pop().unwrap_or_default();
        write!(
            out,
            "Expected {} or {last}, as plain text or packed with gzip, zstd, xz, bzip2, zip or tar.",
            titles.join(", ")
        )
    }
}

impl Logs {
    /// Logs whose host verifies the checksums afterwards, and then calls [`Logs::checked`].
    pub fn checking_later() -> Self {
        Self { first_pass: Work::Index, ..Self::default() }
    }

    pub fn first_pass(&self) -> Work {
        self.first_pass
    }

    pub fn is_checked(&self) -> bool {
        self.unchecked == 0
    }

    /// `pass` is what [`Work::Check`] found in the input, if all of it could be read.
    pub fn checked(&mut self, input: usize, pass: Option<Problems>) {
        const UNREAD: &str = "it changed on disk, or its server stopped, before its checksums were verified";
        self.unchecked -= 1;
        let Input { problems, contents, .. } = &mut self.inputs[input];
        match pass {
            // It has turned out to be a copy of another.
            _ if contents.is_empty() => {}
            Some(found) => problems.take_over(found, ProblemKind::Checksum),
            None => problems.add(ProblemKind::Unreadable, None, UNREAD),
        }
    }

    /// The next inputs belong to this set. The first is 0.
    pub fn enter_set(&mut self, set: usize) {
        self.set = set;
    }

    /// Returns the number of the new input. A sound manifest is none, since it only describes the next ones.
    pub fn add(&mut self, Loaded { mut summary, text }: Loaded) -> Option<usize> {
        if let Some(manifest) = summary.manifest.take() {
            self.expect(&summary.input.name, manifest);
            (summary.input.problems.count() > 0).then_some(())?;
        }
        let index = self.inputs.len();
        summary.place_in(index);
        let FileSummary {
            mut input, traces, output, nccl, tunings, dump, profile, memory, reports, documentation, ..
        } = summary;
        input.group = Group { set: self.set, received: self.received_run(&input.name) };
        self.add_problems_of_original(&mut input);
        self.unchecked += usize::from(self.first_pass == Work::Index && input.can_be_checked());
        self.traces.extend(traces);
        self.outputs.extend(output.map(|output| (index, output)));
        self.nccl.extend(nccl.map(|nccl| (index, nccl)));
        self.tunings.extend(tunings);
        self.dumps.extend(dump.map(|dump| (index, dump)));
        self.profiles.extend(profile.map(|profile| (index, profile)));
        self.memory.extend(memory.map(|memory| (index, memory)));
        self.reports.extend(reports);
        self.documentation.extend(documentation.map(|documentation| (index, documentation)));
        self.inputs.push(input);
        self.texts.push(text);
        Some(index)
    }

    /// Puts together what has been added so far.
    pub fn conclude(&mut self) -> Result<(), NoLog> {
        self.settle_missing_nodes();
        self.skip_copies();
        self.signatures.take();
        self.runs = runs::of(self);
        if self.is_live {
            self.mark_compiles_under_way();
        }
        self.require_a_log(|_| true)
    }

    /// In the newest run, and unless a launcher has said that it ended, a compile without an end is still at work.
    fn mark_compiles_under_way(&mut self) {
        let has_ended = |run: &&Run| run.output.iter().flat_map(|output| &output.events).any(Event::is_end);
        for &process in self.runs.first().filter(|run| !has_ended(run)).into_iter().flat_map(|run| &run.processes) {
            for compile in &mut self.traces[process].compiles {
                compile.is_under_way = compile.status == Status::Unfinished;
            }
        }
    }

    /// PyTorch's own documentation is worth opening by itself too.
    pub fn require_a_log(&self, is_chosen: impl Fn(&Input) -> bool) -> Result<(), NoLog> {
        const MOST_NAMED: usize = 10;
        let inputs = || self.inputs.iter().filter(|input| is_chosen(input));
        if inputs().any(Input::is_log) || !self.documentation.is_empty() && inputs().count() == self.inputs.len() {
            return Ok(());
        }
        let causes = inputs().take(MOST_NAMED).flat_map(|input| match input.problems.groups().next() {
            Some((_, gravest)) => gravest.listed.iter().rev().take(2).map(|own| own.describe(&input.name)).collect(),
            None => vec![format!("{}: it is source, which is of use only beside a log", input.name)],
        });
        Err(NoLog { causes: causes.collect(), more_files: inputs().count().saturating_sub(MOST_NAMED) })
    }
}
