//! Words each kind of death: a title, what it means, and the next step.

use itertools::Itertools;

use super::{memory, signal};
use crate::{
    analysis::job::end::{Culprits, Death, Part, mismatch::Mismatch},
    api::units,
    formats::{
        output::known::{Cause, Fault},
        pattern::{captures, leading_number},
    },
    model::{Signal, output::Ending},
};

pub const TITLE_CHARS: usize = 200;
const LOOK_AT_THE_SILENT: &str = "Look at the rank that did not time out";

#[derive(Default)]
pub struct Reading {
    pub title: String,
    pub detail: String,
    pub advice: String,
}

pub fn of(death: &Death, hosts: &[String]) -> Reading {
    let who = who(death);
    let mut reading = match (death.lead().part, death.known) {
        _ if let Some(figures) = death.gpu_memory() => memory::reading(&who, &figures),
        (_, Some(known)) if let Some(mismatch) = Mismatch::of(&death.signs) => mismatched(&mismatch, known.advice),
        (Part::Waited, _) if death.cause == Cause::CollectiveTimeout => timeout(death),
        (Part::PeerGone, _) if death.cause == Cause::EarlyExit => left_early(death),
        (_, Some(known)) => Reading {
            title: match death.culprits.ranks() {
                [] => units::capitalised(known.title),
                _ => format!("{who}: {}", known.title),
            },
            detail: known_detail(death),
            advice: known.advice.into(),
        },
        (Part::Signalled, None) => signal::reading(&who, death),
        (Part::Exited | Part::Relayed, None) => exited(&who, death),
        (Part::Terminated, None) => Reading {
            title: format!(
                "The job was stopped{}",
                death.signal().map(|own| format!(" with {own}")).unwrap_or_default()
            ),
            detail: "These logs do not say who stopped it, or why.".into(),
            advice: "Open the output of the job's other hosts too, and ask the scheduler (`sacct -j` in Slurm).".into(),
        },
        (_, None) => raised(&who, death),
    };
    if death.fault() == Some(Fault::Machine) {
        reading.advice = format!("{} {}", suspect_machine(death, hosts), reading.advice).trim_start().into();
    }
    if let Culprits::Among(ranks) = &death.culprits {
        let ranks = units::shortened(&units::ranks(ranks), TITLE_CHARS);
        reading.detail +=
            &format!(" The log cannot tell which rank is at fault: it may be {ranks}, or one that it does not show.");
    }
    Reading { detail: reading.detail.trim().into(), ..reading }
}

fn who(death: &Death) -> String {
    match death.culprits.ranks() {
        [] if death.lead().event.who == Default::default() && death.signs.len() == 1 => "The program".into(),
        [] => "A process".into(),
        ranks => units::capitalised(&units::shortened(&units::ranks(ranks), 60)),
    }
}

fn raised(who: &str, death: &Death) -> Reading {
    let traceback = death.traceback();
    let carried = traceback.and_then(|own| own.carrier.as_ref()).map(|carrier| match &**carrier {
        name if Some(name) == death.exception() => {
            "It was raised in a worker, and again in the process that waited for it.".into()
        }
        name => format!("`{name}` only carried it here."),
    });
    let earlier = traceback.and_then(|own| own.related.first()).map(|first| {
        let words = units::shortened(first.text().lines().next().unwrap_or_default(), TITLE_CHARS);
        format!("Its traceback also has `{}`.", words.replace('`', "'"))
    });
    let advice = match (death.lead().part, death.site(), death.culprits.ranks()) {
        (Part::LostContact, ..) => {
            "Open the output of every host together: a process that ended earlier would explain this. If none did, \
            run with `NCCL_DEBUG=INFO`."
        }
        (_, None, _) => "No frame is in your own code. Start from the message, and from the innermost frame.",
        (.., [_]) => {
            "Fix it at this line. No other rank reports it, so look at what differs for it: its data, or a branch on \
            the rank."
        }
        _ => "Fix it at this line.",
    };
    let is_alone = death.lead().event.who == Default::default();
    Reading {
        title: format!("{who} raised {}", units::shortened(&death.lead().words(), TITLE_CHARS)),
        detail: carried.into_iter().chain(earlier).join(" "),
        advice: if is_alone && death.site().is_some() { "Fix it at this line." } else { advice }.into(),
    }
}

fn known_detail(death: &Death) -> String {
    let words = death.lead().words();
    let number_after = |key: &str| words.split_once(key).and_then(|(_, rest)| leading_number::<u64>(rest));
    let is_of_a_kernel = death.fault() != Some(Fault::Install) && !words.contains("ordinal");
    match death.cause {
        Cause::GpuError if death.site().is_some() && is_of_a_kernel => {
            "Kernels run asynchronously, so the line shown is where the error was noticed. The kernel that failed may \
            have been launched earlier."
                .into()
        }
        Cause::OutOfMemory if let Some(bytes) = number_after("tried to allocate ") => {
            format!("It asked for {}.", units::size(bytes))
        }
        Cause::StoppedFromOutside
            if let Some(number) = number_after("got signal: ").or(number_after("Received "))
                && let Ok(number) = u8::try_from(number) =>
        {
            format!("The signal was {}.", Signal(number))
        }
        _ => String::new(),
    }
}

/// Names what to drain, as far as the log does.
fn suspect_machine(death: &Death, hosts: &[String]) -> String {
    let words = death.signs.iter().map(|sign| sign.words()).take(8).join(" ");
    let bus = captures(&words, "Xid (PCI:{})").map(|[bus]| format!("the GPU at PCI address {bus}"));
    let local =
        death.signs.iter().find_map(|sign| sign.event.who.local_rank).filter(|_| death.cause == Cause::GpuError);
    let gpu = bus.or(local.map(|local| format!("the GPU of local rank {local}")));
    match (hosts, gpu) {
        ([], None) => "The log names no host; the scheduler knows where the job ran.".into(),
        ([], Some(gpu)) => format!("Suspect {gpu}. The log names no host."),
        (hosts, gpu) => {
            let hosts = units::shortened(&hosts.iter().map(|host| format!("`{host}`")).join(", "), TITLE_CHARS);
            format!("Suspect {hosts}{}.", gpu.map(|gpu| format!(", and there {gpu}")).unwrap_or_default())
        }
    }
}

fn mismatched(mismatch: &Mismatch, advice: &str) -> Reading {
    let calls = mismatch.by_call().into_iter().take(3);
    let calls = calls.map(|(call, ranks)| format!("{} called {call}", units::shortened(&units::ranks(&ranks), 60)));
    Reading {
        title: units::capitalised(&calls.into_iter().join(", where ")),
        advice: advice.into(),
        ..Reading::default()
    }
}

fn timeout(death: &Death) -> Reading {
    let in_stack = death.signs.iter().find_map(|sign| {
        let frame = sign.stack().iter().rfind(|frame| frame.file.ends_with("distributed_c10d.py"))?;
        Some(frame.function.to_string())
    });
    let in_words =
        || death.signs.iter().find_map(|sign| captures(&sign.words(), "OpType={},").map(|[own]| own.to_owned()));
    let operation = in_stack.or_else(in_words);
    let is_plain = operation.is_some();
    let operation = operation.map_or("a collective".into(), |name| format!("`{name}`"));
    let place = if death.site().is_some() { " The line shown is where they waited." } else { "" };
    let (title, detail) = match death.culprits.ranks() {
        [] if let Some(known) = death.known.filter(|_| !is_plain) => (units::capitalised(known.title), place.into()),
        [] => (format!("Ranks timed out in {operation}"), format!("They waited for a rank that did not come.{place}")),
        ranks => (
            format!("Timeout: the others waited in {operation} for {}", units::shortened(&units::ranks(ranks), 60)),
            format!("It did not time out itself, so it was slow, stuck, or in another call.{place}"),
        ),
    };
    let first_step = match death.known.map_or("", |known| known.advice) {
        advice if advice.starts_with(LOOK_AT_THE_SILENT) && death.culprits.ranks().is_empty() => {
            "If a rank did not time out, look at that one. If all did, they were in different calls, or the network \
            failed."
        }
        advice => advice,
    };
    let advice = format!(
        "{first_step} To see where each rank is next time, call `faulthandler.dump_traceback_later(seconds, \
        repeat=True)`."
    );
    Reading { title, detail, advice }
}

fn left_early(death: &Death) -> Reading {
    match death.culprits.ranks() {
        [] => Reading {
            title: "A rank ended while the others still needed it".into(),
            detail: "Every error here is a victim's. The first failure is not in these logs, or was a silent exit."
                .into(),
            advice:
                "Open the output of every host together. Next time, give `torchrun` `--log-dir DIR --tee 3`, which \
                keeps each rank's output apart."
                    .into(),
        },
        ranks => Reading {
            title: format!("{} left early, while the others still needed it", units::capitalised(&units::ranks(ranks))),
            detail:
                "No launcher here lists a failure for it. So it ended with code 0, unless its own node's output is \
                missing: then open that first. The line shown is where the others lost it."
                    .into(),
            advice: "Every rank must make the same collective calls. Look for a shorter shard of data, or a `break`, \
                `return` or `sys.exit` that only this rank takes. `DistributedSampler` gives all ranks as many batches."
                .into(),
        },
    }
}

fn exited(who: &str, death: &Death) -> Reading {
    let who = if death.culprits.ranks().is_empty() { "A process" } else { who };
    let meaning = match death.status() {
        Some(Ending::Code(2)) => "Python ends with 2 on a wrong argument, or a script that is not there.",
        Some(Ending::Code(126 | 127)) => "A shell ends with this code when it cannot find or run a command.",
        _ => "It called `sys.exit`, or its traceback went to a file that is not here.",
    };
    Reading {
        title: format!(
            "{who} ended with {}, and no traceback",
            death.status().map_or("an error".into(), |own| own.to_string())
        ),
        detail: meaning.into(),
        advice:
            "Read its last lines, and open the job's other files too. Under `torchrun`, put `@record` on the entry \
            point, so that the launcher prints each worker's exception."
                .into(),
    }
}
