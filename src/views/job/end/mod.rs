//! The Job view: how each rank ended, in what order things happened, and the tracebacks.

mod grid;

use std::collections::BTreeMap;

use indexmap::IndexMap;
use itertools::Itertools;

use crate::{
    analysis::job::end::{End, Part, Sign, memory::GpuMemory},
    api::{Answer, Bar, Block, Cell, Control, Link, Page, Route, Table, Tone, View, units},
    findings::job::death,
    logs::{LastLine, raw_route},
    order::Ordered,
    views::{Scope, cells, navigation::Offer},
};
use grid::{Fate, Worker};

const RANK: &str = "rank";
const MOST_TRACEBACKS: usize = 20;
/// A rank's last lines are looked for in so many files that all ranks may have written to.
const MOST_SEARCHED: usize = 16;

pub fn offer(scope: Scope) -> Offer {
    Offer::when(scope.run.output.is_some())
}

pub fn page(scope: Scope) -> Answer<Page> {
    let end = End::of(scope.run).ok_or("These logs hold none of the job's own output. Open what it printed too.")?;
    let mut page = Page::new("Job");
    match (&end.death, scope.findings.first()) {
        (Some(_), Some(first)) => page.note(Tone::Error, &first.title),
        _ if end.has_finished => page.note(Tone::Good, "The job ended well."),
        _ => page.note(Tone::Muted, "These logs show no failure, and not how the job ended."),
    }
    if let Some(memory) = end.death.as_ref().and_then(|death| death.gpu_memory()) {
        page.section("GPU memory at the failure", memory_bars(&memory));
    }
    let workers = workers(scope, &end);
    if !workers.is_empty() {
        let select = |rank: u32| scope.logs.in_run(scope.run, Route::from(View::Job).with(RANK, rank));
        page.section("Ranks by host", Block::Picture(grid::picture(&workers, select)));
    }
    let first_culprit = workers.iter().find(|worker| worker.fate == Fate::Cause);
    let chosen = scope.route.get(RANK).or(first_culprit.map(|worker| worker.rank));
    page.section("What happened, in order", sequence(scope, &end));
    add_last_lines(&mut page, scope, chosen)?;
    add_tracebacks(&mut page, &end);
    if !workers.is_empty() {
        page.section("How each rank ended", rank_table(scope, &workers));
    }
    Ok(page)
}

pub fn memory_bars(memory: &GpuMemory) -> Block {
    let amounts = [
        ("Requested", memory.requested, 0),
        ("The whole GPU", memory.total, 0),
        ("Allocated to tensors", memory.allocated, 1),
        ("Reserved, but unused", memory.unused, 1),
        ("Outside PyTorch's cache", memory.outside(), 1),
        ("Free", memory.free, 1),
    ];
    Block::Bars(
        amounts.map(|(label, bytes, depth)| Bar { label: label.into(), amount: Cell::bytes(bytes), depth }).into(),
    )
}

fn workers<'a>(scope: Scope<'a>, end: &'a End) -> Vec<Worker<'a>> {
    let culprits = scope.findings.first().filter(|_| end.death.is_some()).map_or(&[][..], |first| &first.ranks);
    let mut gravest = BTreeMap::<u32, &Sign>::new();
    for sign in end.signs.iter().filter(|sign| sign.part != Part::Survived).ordered_by_key(|sign| sign.part) {
        for rank in &sign.ranks {
            gravest.entry(*rank).or_insert(sign);
        }
    }
    let known: BTreeMap<_, _> = scope.run.ranks.iter().filter_map(|rank| Some((rank.number?, rank))).collect();
    let size = end.size.max(culprits.iter().max().filter(|last| **last == end.size).map_or(0, |last| last + 1));
    let worker = |rank: u32| {
        let sign = gravest.get(&rank).copied();
        let fate = match sign.map(|sign| sign.part) {
            _ if culprits.binary_search(&rank).is_ok() => Fate::Cause,
            Some(Part::Terminated | Part::StoppedFromOutside) => Fate::Stopped,
            Some(part) if part.is_of_victim() => Fate::Victim,
            Some(_) => Fate::Failed,
            None if end.has_finished => Fate::Finished,
            None => Fate::Unknown,
        };
        let own = known.get(&rank);
        Worker { rank, fate, sign, host: own.and_then(|own| own.host.as_deref()), pid: own.and_then(|own| own.pid) }
    };
    (0..size).map(worker).collect()
}

fn role(end: &End, sign: &Sign) -> Cell {
    let is_cause = end.death.as_ref().is_some_and(|death| death.rests_on(sign));
    match sign.part {
        Part::Survived => Cell::text("survived").toned(Tone::Muted),
        part if part.is_of_victim() => Cell::text("consequence").toned(Tone::Warning),
        // The stop ended the job, but may only have ended a hang.
        Part::StoppedFromOutside if is_cause => Cell::text("stopped from outside").toned(Tone::Warning),
        _ if is_cause => Cell::text("first cause").toned(Tone::Error),
        Part::MachineFault | Part::Raised | Part::MemoryLimit | Part::Signalled => {
            Cell::text("also failed").toned(Tone::Error)
        }
        _ => Cell::text("consequence").toned(Tone::Warning),
    }
}

fn ranks_of(signs: &[&Sign]) -> Vec<u32> {
    signs.iter().flat_map(|sign| &sign.ranks).copied().ordered().dedup().collect()
}

/// What many ranks did alike is one group, at the place of the first.
fn grouped<'a, 'b>(signs: impl Iterator<Item = &'a Sign<'b>>) -> Vec<Vec<&'a Sign<'b>>> {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for sign in signs {
        let status = sign.event.exit().map(|exit| exit.status);
        groups.entry((sign.part, sign.signature(), sign.signal(), status)).or_default().push(sign);
    }
    groups.into_values().collect()
}

fn sequence(scope: Scope, end: &End) -> Table {
    // The order of lines says nothing across files, and within one a launcher's may overtake a worker's.
    let is_late =
        |sign: &&Sign| sign.part != Part::Survived && !end.death.as_ref().is_some_and(|own| own.rests_on(sign));
    let signs = end.signs.iter().filter(|sign| sign.traceback().is_none_or(|own| !own.only_relays()));
    let rows = grouped(signs.ordered_by_key(is_late)).into_iter().map(|signs| {
        let first = signs[0];
        [
            role(end, first),
            Cell::text(units::shortened(&units::ranges(&ranks_of(&signs)), 60)),
            Cell::text(units::shortened(&first.words(), 240)),
            Cell::maybe(first.site(), |site| Cell::path(format!("{}:{}", site.file, site.line))),
            cells::line(scope.logs, first.event.span.start),
        ]
    });
    Table::new("events", &["Part", "Ranks", "What", "Where", "Line"], rows).without_empty_columns().or_say("Nothing.")
}

fn add_last_lines(page: &mut Page, scope: Scope, chosen: Option<u32>) -> Answer<()> {
    let Some(output) = &scope.run.output else { return Ok(()) };
    let inputs = || scope.run.inputs.iter().copied().filter(|&input| scope.logs.output_of(input).is_some());
    let owner = |input: usize| output.rank_of(input, &Default::default());
    let own = inputs().filter(|&input| chosen.is_some() && owner(input) == chosen);
    let common = inputs().filter(|&input| owner(input).is_none()).take(MOST_SEARCHED);
    let read = |inputs: Vec<usize>| -> Answer<Vec<LastLine>> {
        inputs.into_iter().map(|input| scope.logs.last_lines(scope.run, input)).flatten_ok().collect()
    };
    let own = own.collect_vec();
    let lines = read(if own.is_empty() { common.collect() } else { own })?;
    let rows = lines.into_iter().filter(|line| line.rank == chosen);
    let rows = rows.map(|line| [cells::line(scope.logs, line.at), Cell::code(line.text)]);
    let searched = units::size(LastLine::SEARCHED_BYTES);
    let none =
        format!("No line in the last {searched} has this rank's prefix. `torchrun --tee 3` gives every line one.");
    page.add(Block::Heading(chosen.map_or("Last lines".into(), |rank| format!("Last lines of rank {rank}"))));
    if scope.run.ranks.len() > 1 {
        let field =
            Control::Field { label: "Rank".into(), key: RANK.into(), placeholder: chosen.unwrap_or(0).to_string() };
        page.add(Block::Controls(vec![field]));
    }
    page.add(Table::new("last-lines", &["Line", "Text"], rows).or_say(none));
    Ok(())
}

fn add_tracebacks(page: &mut Page, end: &End) {
    let signs = end
        .signs
        .iter()
        .filter(|sign| sign.part != Part::Relayed && (sign.traceback().is_some() || !sign.stack().is_empty()));
    let groups = grouped(signs.ordered_by_key(|sign| sign.part));
    for signs in groups.iter().take(MOST_TRACEBACKS) {
        let first = signs[0];
        let ranks = ranks_of(signs);
        let who = if ranks.is_empty() {
            units::plural(signs.len(), "time")
        } else {
            units::shortened(&units::ranks(&ranks), 60)
        };
        let name = first.traceback().map_or_else(|| first.words(), |own| own.exception.name().into());
        page.add(Block::Heading(format!("Traceback: {name}, {who} ({})", role(end, first).text)));
        if !first.stack().is_empty() {
            page.add(Block::Stack(first.stack().iter().map(death::frame).collect()));
        }
        if let Some(exception) = first.traceback().map(|own| &own.exception) {
            let native = exception.native_stack.iter().map(|function| format!("\n    in C++: {function}"));
            page.add(Block::Verbatim(exception.text() + &native.collect::<String>()));
        }
        if let Some(known) = first.known {
            let versions = if known.versions.is_empty() { String::new() } else { format!(" ({})", known.versions) };
            page.note(Tone::Muted, format!("This wording is known from {}{versions}.", known.source));
        }
        let at = first.event.span.start;
        page.add(Block::Links(vec![Link::new(format!("Line {}", at.line), raw_route(at))]));
    }
    if let Some(more @ 1..) = groups.len().checked_sub(MOST_TRACEBACKS) {
        page.note(Tone::Muted, format!("The table of events leads to {}.", units::plural(more, "more traceback")));
    }
}

fn rank_table(scope: Scope, workers: &[Worker]) -> Table {
    scope.long_table("ranks", &["Rank", "Host", "Pid", "Part", "How it ended", "Line"], workers, |worker| {
        [
            Cell::index(worker.rank).to(scope.logs.in_run(scope.run, Route::from(View::Job).with(RANK, worker.rank))),
            Cell::maybe(worker.host, Cell::text),
            Cell::maybe(worker.pid, Cell::text),
            Cell::text(worker.fate.title()).toned(worker.fate.tone()),
            Cell::maybe(worker.sign, |sign| Cell::text(units::shortened(&sign.words(), 120))),
            Cell::maybe(worker.sign, |sign| cells::line(scope.logs, sign.event.span.start)),
        ]
    })
}
