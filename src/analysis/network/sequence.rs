//! Compares the collectives that the members of a communicator enqueued, in order.

use std::ops::ControlFlow;

use itertools::Itertools;

use crate::{
    analysis::outnumbered,
    formats::nccl::{frame, operation},
    input::{clean_line, decode},
    logs::Logs,
    model::{
        Checkpoint, Position, ProblemKind,
        nccl::{Communicator, Job, Member, Operation, Stage},
    },
};

pub struct Comparison<'a> {
    pub index: usize,
    pub communicator: &'a Communicator,
    /// Each member with the collective that it enqueued at the point of difference, or else as its last.
    pub members: Vec<(&'a Member, Option<&'a Operation>)>,
    /// That point is counted from 0.
    pub step: usize,
    pub agreement: Agreement,
    /// These are positions in `members`.
    pub odd: Vec<usize>,
    /// This says why a difference here may be the log's fault and not the job's.
    pub doubt: Option<&'static str>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Agreement {
    Agree,
    Differ,
    /// Some never enqueued what others did.
    NotReached,
}

/// There is one for each communicator in which at least two members are known, and any logged a collective.
pub fn comparisons<'a>(logs: &Logs, job: &'a Job) -> Vec<Comparison<'a>> {
    job.communicators
        .iter()
        .enumerate()
        .filter_map(|(index, communicator)| compare(logs, job, index, communicator))
        .collect()
}

fn compare<'a>(logs: &Logs, job: &'a Job, index: usize, communicator: &'a Communicator) -> Option<Comparison<'a>> {
    let members = job.members_of(communicator).collect_vec();
    let pool = &job.operations;
    let (fewest, most) = members.iter().map(|member| member.operations.collectives()).minmax().into_option()?;
    let leader = members
        .iter()
        .find(|member| member.operations.collectives() == most)
        .filter(|_| most > 0 && members.len() > 1)?;
    let disagreement =
        members.iter().filter_map(|member| member.operations.first_disagreement(&leader.operations, pool)).min();
    let (agreement, step) = match disagreement {
        Some(step) => (Agreement::Differ, step),
        None if fewest < most => (Agreement::NotReached, fewest),
        None => (Agreement::Agree, most - 1),
    };
    let members = members.into_iter().map(|member| (member, member.operations.get(step, pool))).collect_vec();
    let odd = match agreement {
        Agreement::Differ => outnumbered(
            members.iter().enumerate().filter_map(|(at, (_, operation))| Some((at, (*operation)?))),
            |a, b| a.agrees_with(b),
        ),
        _ => members.iter().positions(|(_, operation)| operation.is_none()).collect(),
    };
    let doubt = doubt(logs, job, communicator, agreement);
    Some(Comparison { index, communicator, members, step, agreement, odd, doubt })
}

fn doubt(logs: &Logs, job: &Job, communicator: &Communicator, agreement: Agreement) -> Option<&'static str> {
    let members = || job.members_of(communicator);
    let is_guessed = communicator.id.is_none()
        && communicator.parent.is_none()
        && job.communicators.iter().filter(|other| other.size == communicator.size).count() > 1;
    let is_cut = |member: &Member| logs.inputs[member.at.input].problems.has(ProblemKind::Cut);
    let doubts = [
        (members().all(|member| member.stage == Stage::Destroyed), "every member ended normally, so lines were lost"),
        (
            members().any(|member| job.processes[member.process].lossy),
            "some lines are torn or folded, so others may be lost",
        ),
        (is_guessed, "this NCCL prints no id, so which members belong together is a guess"),
        (agreement == Agreement::NotReached && members().any(is_cut), "the log is cut"),
        (
            members().filter(|member| member.operations.totals.is_empty()).count() * 2 > communicator.members.len(),
            "most ranks do not log their calls",
        ),
    ];
    doubts.into_iter().find(|(applies, _)| *applies && agreement != Agreement::Agree).map(|(_, why)| why)
}

/// The line of a member's collective. But for the last, only each block's first is kept, so the block is read again.
pub fn locate(logs: &Logs, job: &Job, member: &Member, step: usize) -> Position {
    if let Some(last) = member.operations.last_line().filter(|_| step + 1 == member.operations.collectives()) {
        return last.start;
    }
    let Some((marked, start)) = member.operations.mark_before(step) else { return member.at };
    let process = &job.processes[member.process];
    let mut left = step - marked;
    let found = logs.scan(start.start.input, Checkpoint { line: start.start.line, offset: start.offset }, |line| {
        let cleaned = clean_line(line.bytes);
        let text = decode(&cleaned);
        let is_own = |writer: frame::Writer| {
            Some(writer.pid) == process.pid && writer.host.ends_with(process.host.as_deref().unwrap_or_default())
        };
        let frames = frame::all(&text).filter(|frame| frame.writer.is_none_or(is_own));
        let mut calls = frames.filter_map(|frame| operation::read(&text[frame.text_start..])?.ok());
        if calls
            .any(|call| Some(call.comm.pointer) == member.pointer && Operation::is_collective_kind(call.arguments.kind))
        {
            let Some(fewer) = left.checked_sub(1) else { return ControlFlow::Break(line.number) };
            left = fewer;
        }
        ControlFlow::Continue(())
    });
    Position { line: found.ok().flatten().unwrap_or(start.start.line), ..start.start }
}
