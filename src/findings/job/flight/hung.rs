//! Words a hang: its culprits by their faults, and its victims.

use itertools::Itertools;

use super::named;
use crate::{
    analysis::job::flight::{Fault, Hang, Made, Recorders, Wait},
    api::{Confidence, Finding, Severity, units},
    findings::{job::death::frame, network::hang},
    logs::{Logs, Run},
    model::Status,
    order::Ordered,
};

pub fn described(made: Made) -> String {
    let number = (!made.call().is_point_to_point).then(|| format!(", number {}", made.entry.sequence));
    format!("`{}`{} of {}", made.call(), number.unwrap_or_default(), made.group().title())
}

fn waiters(wait: &Wait) -> Vec<u32> {
    wait.waiters.iter().map(|made| made.rank).collect()
}

pub fn finding(logs: &Logs, run: &Run, recorders: &Recorders, hang: &Hang) -> Finding {
    let ranks = hang.culprits.keys().copied().collect_vec();
    let call = hang.call(recorders).map(described).unwrap_or_default();
    let faults = hang.mismatches.iter().map(|own| own.fault).chain(hang.culprits.values().copied()).ordered().dedup();
    let mut told = faults.map(|fault| tell(recorders, hang, fault));
    let (title, advice) = told.next().unwrap_or_else(|| unexplained(recorders, hang, &call));
    let victims = hang.waits.iter().flat_map(waiters).filter(|rank| !ranks.contains(rank)).ordered().collect_vec();
    let details = told.map(|(title, _)| format!("Also: {title}."));
    let details = details.chain(hang.first_culprit().and_then(|rank| last_deed(logs, run, recorders, rank)));
    let details = details.chain((!victims.is_empty()).then(|| format!("Victims: {}.", named(&victims))));
    let site = hang.site(recorders);
    let hosts = run.ranks.iter().filter(|rank| rank.number.is_some_and(|own| hang.culprits.contains_key(&own)));
    Finding {
        kind: hang::KIND.into(),
        // A job that runs well also has calls that are open on all its ranks.
        severity: if hang.fault().is_some() { Severity::Error } else { Severity::Warning },
        confidence: if matches!(hang.fault(), None | Some(Fault::NoDump)) {
            Confidence::Suspected
        } else {
            Confidence::Inferred
        },
        detail: details.into_iter().join(" "),
        site: site.map(frame),
        function: site.map(|site| site.function.to_string()),
        hosts: hosts.filter_map(|rank| rank.host.as_deref()).unique().map(Into::into).collect(),
        advice: advice.into(),
        title,
        ranks,
        ..Finding::default()
    }
}

/// A title and the advice.
fn tell(recorders: &Recorders, hang: &Hang, fault: Fault) -> (String, &'static str) {
    let ranks = hang.ranks_with(fault);
    let who = units::capitalised(&named(&ranks));
    let wait = ranks.first().and_then(|rank| hang.awaiting(recorders, *rank));
    let call = wait.map(|wait| described(wait.first())).unwrap_or_default();
    match fault {
        Fault::Absent if wait.is_some_and(|wait| wait.first().call().is_point_to_point) => (
            format!("{who} never made the other side of {call}"),
            "Python stood still before it, or had ended. Read the culprit's own output, and check that each send has \
            its receive.",
        ),
        Fault::Absent if wait.is_some_and(|wait| wait.waiters.len() == 1 && ranks.len() > 1) => (
            format!("{who} never reached {call}"),
            "One rank alone made this call. Look for a branch on the rank around it, such as `if rank == 0`, and move \
            the call out of it.",
        ),
        Fault::Absent => (
            format!("{who} never reached {call}"),
            "Python stood still somewhere after its last call, or had ended. Read the culprit's own output, and take \
            its stack with `py-spy dump` during the next hang.",
        ),
        Fault::Stalled => (
            format!("The GPU of {} stalled, and the others wait in {call}", named(&ranks)),
            "Python had made the calls, and the GPU did not get through them. Look for an Xid in `dmesg` on that host, \
            and for a kernel that never ends.",
        ),
        Fault::NoDump => (
            format!("{who} wrote no dump, and all others wait in {call}"),
            "A process that has died writes none, so read its output. If its dump was only not collected, open that \
            too.",
        ),
        Fault::Deadlock => {
            let side = |&index: &usize| {
                let wait = &hang.waits[index];
                format!("{} first called {}", named(&waiters(wait)), described(wait.first()))
            };
            (
                format!("Deadlock: {}", hang.cycle.iter().take(3).map(side).join(", and ")),
                "Each side waits for the other. Make all ranks call their groups in one order, and pair sends with \
                receives through `batch_isend_irecv`.",
            )
        }
        Fault::DifferentOperation | Fault::DifferentSize | Fault::DifferentDtype => {
            let pair = hang.mismatches.iter().find(|own| own.fault == fault).map(|own| own.pair());
            let title = pair.map(|(odd, usual)| {
                let others = if ranks.is_empty() { named(&[usual.rank]) } else { "the others".into() };
                let who = if ranks.is_empty() { format!("Rank {}", odd.rank) } else { who };
                format!("{who} called `{}` where {others} called {}", odd.call(), described(usual))
            });
            (
                title.unwrap_or_default(),
                "Every rank must make the same calls, in the same order and with the same sizes and types. Look for a \
                branch or a shape that depends on the rank or on its data.",
            )
        }
    }
}

fn unexplained(recorders: &Recorders, hang: &Hang, call: &str) -> (String, &'static str) {
    // Gloo does not list a group's members, so the last ones may be on a node that is missing.
    let is_whole =
        |wait: &&Wait| wait.awaited.is_empty() && (!recorders.is_partial || wait.first().group().members.is_some());
    if let Some(wait) = hang.waits.iter().find(is_whole) {
        let advice = match wait.first().call().is_gloo() {
            true => "If the job hung here, look at the network, and at the interface that `GLOO_SOCKET_IFNAME` names.",
            false => {
                "If the job hung here, look at the network: `NCCL_P2P_DISABLE=1` rules out peer access, and \
                `NCCL_IB_DISABLE=1` the fabric. With `TORCH_NCCL_ENABLE_TIMING=1`, dumps also show a GPU that never \
                started."
            }
        };
        return (format!("All members are in {call}, and no rank is to blame"), advice);
    }
    let awaited = hang.waits.iter().flat_map(|wait| &wait.awaited).copied();
    let unknown = awaited.filter(|rank| !recorders.dumps.contains_key(rank)).ordered().dedup().collect_vec();
    match recorders.is_partial && !unknown.is_empty() {
        true => (
            format!("Ranks wait in {call}, and what {} did is unknown", named(&unknown)),
            "The cause may lie with the ranks that are not here. Open their dumps or digests beside these.",
        ),
        false => (
            format!("Ranks wait in {call}, but only {} here", units::plural(recorders.dumps.len(), "dump")),
            "Open the dumps of all ranks together. By default each host keeps its own.",
        ),
    }
}

/// What the culprit was last seen doing, in its trace or else in its dump.
fn last_deed(logs: &Logs, run: &Run, recorders: &Recorders, rank: u32) -> Option<String> {
    let process = logs.processes(run).find(|process| process.trace.rank == Some(rank));
    let compile = process.and_then(|process| process.trace.frame_compiles().last());
    let compiling = compile.filter(|own| own.status == Status::Unfinished).map(|own| {
        let verb = if own.id.number > Some(0) { "recompiling" } else { "compiling" };
        format!("The trace of rank {rank} ends while it was {verb} `{}`.", own.function_name())
    });
    compiling.or_else(|| {
        let dump = recorders.dumps.get(&rank)?;
        let entry = dump.entries.last()?;
        let place = dump.site(entry).map(|site| format!(", at {}:{}", site.file_name(), site.line));
        Some(format!("The last call of rank {rank} was `{}`{}.", dump.call(entry), place.unwrap_or_default()))
    })
}
