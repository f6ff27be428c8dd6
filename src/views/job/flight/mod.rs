//! The flight recorders: who waits for whom, where the culprit parted from the others, and each rank's calls.

mod pictures;

use itertools::Itertools;

use crate::{
    analysis::job::flight::{Hang, Made, Recorders, stragglers},
    api::{Answer, Block, Cell, Control, Link, Page, Route, Row, Table, Tone, View, units},
    findings::job::{death::frame, flight::described},
    model::{Frame, flight::Entry},
    views::{Scope, navigation::Offer},
};

const GROUP: &str = "group";

const FRAMES_BEFORE_PARTING: usize = 3;

pub fn offer(scope: Scope) -> Offer {
    Offer::when(scope.run.inputs.iter().any(|&input| scope.logs.dump_of(input).is_some_and(|dump| dump.rank.is_some())))
}

pub fn page(scope: Scope) -> Answer<Page> {
    let recorders = Recorders::of(scope.logs, scope.run).ok_or("These logs hold no flight recorder's dump.")?;
    let hang = Hang::of(&recorders);
    let mut page = Page::new("Flight recorder");
    match &hang {
        Some(hang) => {
            page.section("Who waits for whom", Block::Picture(pictures::waits(hang)));
            add_parting(&mut page, &recorders, hang);
        }
        None => page.note(Tone::Plain, "No rank waits for another in these dumps."),
    }
    let telling = hang.as_ref().and_then(|hang| hang.call(&recorders)).map(|made| &*made.group().name);
    let chosen = recorders.groups.get(scope.route.text(GROUP)).or_else(|| recorders.groups.get(telling?));
    let groups = recorders.groups.values().filter(|group| group.collectives.values().any(|own| !own.is_empty()));
    let groups = groups.collect_vec();
    if let Some(group) = chosen.or(groups.first().copied()) {
        page.add(Block::Heading("The last calls of a group".into()));
        let route = |name: &str| scope.route.content().with(GROUP, name);
        let options = groups.iter().map(|own| Link::new(own.own.title(), route(&own.own.name))).collect();
        let chosen = groups.iter().position(|own| own.own.name == group.own.name).unwrap_or(0);
        page.add(Block::Controls(vec![Control::Select { label: "Group".into(), options, chosen }]));
        page.add(Block::Picture(pictures::last_calls(&recorders, group, hang.as_ref())));
    }
    match &hang {
        Some(hang) => page.section("The calls that hold ranks up", waits(hang)),
        None => page.section("Who comes late", lateness(&recorders)),
    }
    page.section("Dumps", dumps(scope, &recorders, hang.as_ref()));
    Ok(page)
}

fn place(made: Made) -> Cell {
    let site = made.dump.site(made.entry).map(|site| format!("{}:{}", site.file_name(), site.line));
    Cell { stack: made.dump.stack(made.entry).iter().map(frame).collect(), ..Cell::maybe(site, Cell::code) }
}

/// Sets the culprit's call beside that of the others, frame by frame.
fn add_parting(page: &mut Page, recorders: &Recorders, hang: &Hang) {
    let last_call = |rank: u32| {
        let dump = recorders.dumps.get(&rank)?;
        Some((Made { rank, dump, entry: dump.entries.last()? }, hang.awaiting(recorders, rank)?.first()))
    };
    let pair = hang.mismatches.first().map(|own| own.pair()).or_else(|| last_call(hang.first_culprit()?));
    let Some((own, theirs)) = pair else { return };
    let stacks = [own, theirs].map(|made| made.dump.stack(made.entry));
    if hang.mismatches.is_empty() && !stacks[0].is_empty() && stacks[0] == stacks[1] {
        let text = format!("The last call of rank {} came from the line at which the others now wait.", own.rank);
        return page.note(Tone::Muted, text);
    }
    let parting = stacks[0].iter().zip(stacks[1]).take_while(|(own, theirs)| own == theirs).count();
    let cell = |frame: Option<&Frame>| {
        Cell::maybe(frame, |own| Cell::path(format!("{}:{} in {}", own.file, own.line, own.function)))
    };
    let common = parting.saturating_sub(FRAMES_BEFORE_PARTING);
    let folded = Cell::text(format!("{} in common", units::plural(common, "outer frame"))).toned(Tone::Muted);
    let folded = (common > 0).then(|| Row::from([folded, Cell::default(), Cell::default()]));
    let rows = stacks[0].iter().zip_longest(stacks[1]).enumerate().skip(common).map(|(depth, frames)| {
        let (own, theirs) = frames.left_and_right();
        let note = Cell::text(if depth == parting { "they part here" } else { "" });
        Row::from([cell(own), cell(theirs), note]).marked_if(depth == parting)
    });
    let calls = Row::from([Cell::code(own.call()), Cell::code(theirs.call()), Cell::default()]);
    let columns =
        [format!("Rank {}'s last call", own.rank), format!("Where rank {} waits", theirs.rank), "Note".into()];
    let table =
        Table::new("parting", &columns.each_ref().map(String::as_str), folded.into_iter().chain(rows).chain([calls]));
    page.section("Where the culprit parted from the others", table.without_empty_columns());
}

fn ranks_cell(ranks: impl IntoIterator<Item = u32>) -> Cell {
    Cell::text(units::shortened(&units::ranges(&ranks.into_iter().collect_vec()), 80))
}

fn waits(hang: &Hang) -> Table {
    let rows = hang.waits.iter().map(|wait| {
        [
            ranks_cell(wait.waiters.iter().map(|made| made.rank)),
            Cell::text(described(wait.first()).replace('`', "")),
            ranks_cell(wait.awaited.iter().copied()),
            place(wait.first()),
        ]
    });
    Table::new("waits", &["Ranks", "Wait in", "For", "Where"], rows).without_empty_columns()
}

fn lateness(recorders: &Recorders) -> Table {
    let rows = stragglers::of(recorders).into_iter().map(|own| {
        [Cell::index(own.rank), Cell::count(own.late), Cell::count(own.compared), Cell::seconds(own.seconds)]
    });
    Table::new("late", &["Rank", "Came last", "Of", "By, in all"], rows).or_say("No rank ever came last by 5 ms.")
}

fn dumps(scope: Scope, recorders: &Recorders, hang: Option<&Hang>) -> Table {
    scope.long_table("dumps", &["Rank", "Entries", "Last call", "Where", "Fault"], &recorders.dumps, |(&rank, dump)| {
        let last = dump.entries.last().map(|entry| Made { rank, dump, entry });
        let fault = hang.and_then(|hang| hang.culprits.get(&rank));
        [
            Cell::index(rank).to(Route::from(View::Dump(dump.input))),
            Cell::count(dump.entries.len()),
            Cell::maybe(last, |last| Cell::text(described(last).replace('`', ""))),
            Cell::maybe(last, place),
            Cell::maybe(fault, |fault| Cell::text(<&str>::from(fault)).toned(Tone::Error)),
        ]
    })
}

/// One dump's entries, the newest first.
pub fn dump_page(scope: Scope, &input: &usize) -> Answer<Page> {
    let dump = scope.logs.dump_of(input).ok_or_else(|| format!("Input {input} is no flight recorder's dump."))?;
    let mut page = Page::new(&scope.logs.inputs[input].name);
    let end = dump.entries.last().map_or(0, |last| last.created);
    let row = |entry: &Entry| {
        [
            Cell::count(entry.record),
            Cell::text(dump.group(entry).title()),
            Cell::index(entry.sequence),
            Cell::code(dump.call(entry)),
            Cell::text(<&str>::from(entry.state)),
            Cell::seconds(end.saturating_sub(entry.created) as f64 / 1e9),
            place(Made { rank: 0, dump, entry }),
        ]
    };
    let columns = ["Entry", "Group", "Number", "Call", "State", "Before the last", "Where"];
    page.add(scope.long_table("entries", &columns, dump.entries.iter().rev(), row).or_say("It has no entry."));
    Ok(page)
}
