//! How a job ended: what came first, what followed from it, and who is to blame.

mod culprits;
mod fates;
pub mod memory;
pub mod mismatch;
mod parts;
mod signs;

pub use culprits::Culprits;
pub use signs::{Part, Sign};

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::{
    formats::output::known::{Cause, Fault, Known},
    logs::Run,
    model::{
        Frame, MOST_RANKS, Signal,
        output::{Ending, Event, Traceback, What},
    },
    order::{Order, Ordered},
};
use memory::{GpuMemory, Shortage};
use mismatch::Mismatch;

pub struct End<'a> {
    /// Those of the attempt that the death is from, or else of the last one, in the order of the logs.
    pub signs: Vec<Sign<'a>>,
    pub death: Option<Death<'a>>,
    /// How the attempts before the last one ended.
    pub restarts: Vec<Death<'a>>,
    /// The job has at least so many ranks.
    pub size: u32,
    /// A launcher or a trainer says that all went well.
    pub has_finished: bool,
}

#[derive(Clone)]
pub struct Death<'a> {
    /// The signs of the first cause. The first is the most telling.
    pub signs: Vec<Sign<'a>>,
    pub cause: Cause,
    pub known: Option<&'static Known>,
    pub culprits: Culprits,
}

impl<'a> End<'a> {
    pub fn of(run: &'a Run) -> Option<Self> {
        let output = run.output.as_ref()?;
        let stated = output.events.iter().filter_map(|event| match event.what {
            What::WorldSize(size) => Some(size),
            _ => None,
        });
        let of_nccl = run.job.iter().filter_map(|job| job.communicators.first()).map(|world| world.size);
        let seen = run.ranks.iter().filter_map(|rank| rank.number).map(|number| number.saturating_add(1));
        let size = stated.chain(of_nccl).chain(seen).max().unwrap_or(0).min(MOST_RANKS);

        let by_attempt = output.events.iter().into_group_map_by(|event| event.attempt);
        let attempt = |number: u32| {
            let events: &[&Event] = by_attempt.get(&number).map_or(&[], Vec::as_slice);
            let signs = parts::settled(events, size);
            (Death::among(&signs, size, run.is_partial()), signs)
        };
        let earlier = by_attempt.keys().copied().filter(|number| *number < output.last_attempt).ordered();
        let earlier = earlier.map(attempt).collect_vec();
        let restarts = earlier.iter().filter_map(|(death, _)| death.clone()).collect();
        let last = attempt(output.last_attempt);
        // A restart often fails only because the first failure left the job in disorder.
        let is_plain = |death: &Death| death.lead().part <= Part::Waited && death.cause != Cause::Rendezvous;
        let first_plain = earlier.into_iter().find(|(death, _)| death.as_ref().is_some_and(is_plain));
        let (death, signs) = match (&last.0, first_plain) {
            (Some(death), Some(first)) if !is_plain(death) => first,
            _ => last,
        };
        let has_finished = death.is_none() && has_finished(&output.events, size);
        Some(Self { signs, death, restarts, size, has_finished })
    }

    /// The signs of what followed from the death.
    pub fn consequences(&self) -> impl Iterator<Item = &Sign<'a>> {
        let is_cause = |sign: &Sign| self.death.as_ref().is_some_and(|death| death.rests_on(sign));
        self.signs.iter().filter(move |sign| sign.part != Part::Survived && !is_cause(sign))
    }

    /// The ranks that ended only because another did.
    pub fn victims(&self) -> BTreeSet<u32> {
        let signs = self.signs.iter().filter(|sign| sign.part.is_of_victim()).flat_map(|sign| &sign.ranks);
        let of_others = self.signs.iter().filter(|sign| sign.part <= Part::Signalled).flat_map(|sign| &sign.ranks);
        let culprits = self.death.iter().flat_map(|death| death.culprits.ranks());
        &signs.copied().collect::<BTreeSet<_>>() - &of_others.chain(culprits).copied().collect()
    }
}

impl<'a> Death<'a> {
    fn among(signs: &[Sign<'a>], size: u32, is_partial: bool) -> Option<Self> {
        let first = signs.iter().filter(|sign| sign.part < Part::Explained).min_by_key(|sign| sign.part)?;
        let mut own = signs.iter().filter(|sign| is_same_cause(first, sign)).cloned().collect_vec();
        own.order_by_key(|sign| (sign.part, sign.site().is_none(), sign.traceback().is_none()));
        let known = own.iter().filter_map(|sign| sign.known).min_by_key(|known| known.precedence());
        let culprits = if is_partial { culprits::stated(&own) } else { culprits::of(&own, signs, size) };
        // Where the others raise too, the line to show is the culprit's.
        if Mismatch::of(&own).is_some() {
            own.order_by_key(|sign| !sign.ranks.iter().any(|rank| culprits.ranks().contains(rank)));
        }
        Some(Self { cause: first.cause(), signs: own, known, culprits })
    }

    /// A failure by itself, whatever else happened in the job.
    pub fn of_signs(signs: Vec<Sign<'a>>) -> Self {
        Self { cause: signs[0].cause(), known: signs[0].known, culprits: culprits::stated(&signs), signs }
    }

    pub fn lead(&self) -> &Sign<'a> {
        &self.signs[0]
    }

    pub fn rests_on(&self, sign: &Sign) -> bool {
        is_same_cause(self.lead(), sign)
    }

    pub fn traceback(&self) -> Option<&'a Traceback> {
        self.signs.iter().find_map(Sign::traceback)
    }

    /// The innermost line of the user's code. For a timeout, it is where the others waited.
    pub fn site(&self) -> Option<&'a Frame> {
        self.signs.iter().find_map(Sign::site)
    }

    /// The class of the Python exception that is the cause. A victim's is none.
    pub fn exception(&self) -> Option<&'a str> {
        let is_own = self.lead().part <= Part::LostContact || self.cause == Cause::Rendezvous;
        let exceptions = self.signs.iter().filter_map(Sign::traceback).map(|traceback| &traceback.exception);
        let exception = exceptions.filter(|own| is_own && !own.is_native()).map(|own| own.name()).next();
        exception.filter(|name| !name.is_empty())
    }

    pub fn signal(&self) -> Option<Signal> {
        self.signs.iter().find_map(Sign::signal)
    }

    pub fn status(&self) -> Option<Ending> {
        self.signs.iter().find_map(|sign| sign.event.exit()).map(|exit| exit.status)
    }

    pub fn gpu_memory(&self) -> Option<GpuMemory> {
        let traceback = self.traceback().filter(|_| self.cause == Cause::OutOfMemory)?;
        [&traceback.exception].into_iter().chain(&traceback.related).find_map(|own| GpuMemory::read(&own.message))
    }

    pub fn fault(&self) -> Option<Fault> {
        if let Some(memory) = self.gpu_memory() {
            return (memory.shortage() != Shortage::OtherProcesses).then_some(Fault::Code);
        }
        // These may as well come from a disk, a network or a compiler's bug.
        let is_of_surroundings = |name: &str| {
            [
                "OSError",
                "FileNotFound",
                "Permission",
                "Connection",
                "Timeout",
                "HTTP",
                "Inductor",
                "Backend",
                "Internal",
            ]
            .iter()
            .any(|word| name.contains(word))
        };
        let innermost = self.lead().stack().last().filter(|frame| frame.is_users());
        let is_raised_by_user =
            innermost.and_then(|frame| frame.code.as_ref()).is_some_and(|code| code.starts_with("raise "));
        match (self.known, self.exception()) {
            (Some(known), _) => known.fault,
            (None, Some("ImportError")) => Some(Fault::Install),
            (None, Some(_)) if is_raised_by_user => Some(Fault::Code),
            (None, Some(name)) if self.lead().part == Part::Raised && !is_of_surroundings(name) => Some(Fault::Code),
            (None, _) => None,
        }
    }
}

fn is_same_cause(first: &Sign, sign: &Sign) -> bool {
    match first.part {
        Part::MemoryLimit => {
            sign.part == first.part || sign.part == Part::Signalled && sign.signal() == Some(Signal::KILL)
        }
        _ if sign.part != first.part || sign.cause() != first.cause() => false,
        Part::Raised | Part::LostContact if first.cause() == Cause::Exception => match first.known {
            // A compiler prints its error, and then the program that ran it raises.
            Some(_) if is_tools_error(first) != is_tools_error(sign) => true,
            Some(known) => sign.known == Some(known),
            None => first.signature() == sign.signature(),
        },
        Part::Signalled => first.signal() == sign.signal(),
        _ => true,
    }
}

fn is_tools_error(sign: &Sign) -> bool {
    sign.traceback().is_none() && sign.known.is_some_and(|known| known.fault == Some(Fault::Install))
}

/// Every launcher says that its workers ended well, and nothing was printed after that.
fn has_finished(events: &[Event], size: u32) -> bool {
    let is_end = |event: &&Event| matches!(event.what, What::Finished);
    let is_start = |event: &Event| matches!(event.what, What::Launched | What::WorldSize(_));
    let is_done = |file: &[Event]| match file.iter().rposition(|event| is_end(&event)) {
        Some(end) => end + 1 == file.len(),
        None => !file.iter().any(is_start),
    };
    // DeepSpeed says it of each worker, and others of the whole job.
    let ends = events.iter().filter(is_end).collect_vec();
    let covers_all = ends.iter().any(|end| end.who.pid.is_none()) || ends.len() >= size.max(1) as usize;
    covers_all && events.chunk_by(|a, b| a.span.start.input == b.span.start.input).all(is_done)
}
