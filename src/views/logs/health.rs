//! What was read, what was wrong with it, and the raw text itself.

use crate::{
    api::{Answer, Block, Cell, Code, Control, Language, LineFilter, Link, Page, Table, TextId, Tone, View, units},
    formats::pattern::leading_number,
    logs::raw_route,
    model::{Place, Position, ProblemKind, Problems},
    views::{EXPANDED, Offer, Scope, network},
};

const NEWEST_TORCH: (u32, u32) = (2, 16);

fn is_new(version: &str) -> bool {
    let mut numbers = version.split('.').map(leading_number::<u32>);
    numbers.next().flatten().zip(numbers.next().flatten()).is_some_and(|own| own > NEWEST_TORCH)
}

pub fn offer(scope: Scope) -> Offer {
    match scope.logs.inputs.iter().map(|input| input.problems.count() as usize).sum() {
        0 => Offer::when(true),
        problems => Offer::counted(problems),
    }
}

pub fn page(scope: Scope) -> Answer<Page> {
    // Each rank of a written folder has this page, so there it leaves out the traces of the others.
    let own = scope.process.filter(|_| scope.route.is_on(EXPANDED)).map(|process| process.trace.input);
    let is_of_another = |index| own.is_some_and(|own| own != index && scope.logs.traces_of(index).next().is_some());
    let inputs = Vec::from_iter(scope.logs.inputs.iter().zip(0..).filter(|(_, index)| !is_of_another(*index)));
    let mut page = Page::new("Log health");
    let files = inputs.iter().copied().map(|(input, index)| {
        let count = |count| Cell::maybe((count > 0).then_some(count), Cell::count);
        // A thousand nodes may each have a `job.log`.
        let name = match input.digested.as_ref().filter(|own| own.path.is_some() && !own.is_served) {
            Some(digested) => Cell::path(format!("{} on {}", input.name, digested.host)),
            None => Cell::path(&input.name),
        };
        [
            match scope.logs.view_of_document(index) {
                Some(route) => name.to(route),
                None if input.is_log() => name.to(scope.route_to(View::Raw(index))),
                None => name,
            },
            Cell::text(input.format().map_or("skipped".into(), |format| format.replace('+', ", "))),
            Cell::maybe((input.bytes > 0).then_some(input.bytes), Cell::bytes),
            count(input.lines.into()),
            count(input.records()),
            count(input.other_lines),
            Cell::count(input.problems.count()),
        ]
    });
    page.section(
        "Files",
        Table::new("files", &["File", "Format", "Size", "Lines", "Records", "Other lines", "Problems"], files),
    );

    let groups = || {
        inputs
            .iter()
            .flat_map(|&(input, index)| input.problems.groups().map(move |(kind, group)| (input, index, kind, group)))
    };
    let problems = groups().flat_map(|(input, index, kind, group)| {
        group.listed.iter().map(move |problem| {
            let line = Cell::maybe(problem.line(), |line| {
                let cell = Cell::index(line);
                if input.is_log() { cell.to(raw_route(Position { input: index, line })) } else { cell }
            });
            let line = match &problem.place {
                Some(Place::Line(_)) | None => line,
                Some(place) => Cell::text(place.to_string().trim_start_matches(", ")),
            };
            let tone = if kind <= ProblemKind::Checksum { Tone::Warning } else { Tone::Muted };
            [Cell::path(&input.name), line, Cell::text(kind.id()).toned(tone), Cell::text(&problem.message)]
        })
    });
    let table = Table::new("problems", &["File", "Line", "Problem", "Cause"], problems);
    let is_checked = scope.logs.is_checked();
    page.section(
        "Problems",
        table.or_say(if is_checked {
            "None: every line was read, and every checksum matches."
        } else {
            "None so far."
        }),
    );
    if let Some(version) =
        scope.logs.traces.iter().filter_map(|trace| trace.torch_version.as_ref()).find(|own| is_new(own))
    {
        let (major, minor) = NEWEST_TORCH;
        let text = format!(
            "This log is from PyTorch {version}, and tlview knows versions up to {major}.{minor}. A \
            message that was reworded since then gives no finding, and a new kind of record is only under Other \
            records."
        );
        page.note(Tone::Warning, text);
    }
    if !is_checked {
        page.note(Tone::Muted, "Checksums are still being verified.");
    }
    let unlisted: u64 = groups().map(|(.., group)| group.count - group.listed.len() as u64).sum();
    if unlisted > 0 {
        let most = units::count(Problems::LISTED_PER_KIND as u64);
        page.note(
            Tone::Muted,
            format!(
                "Each file lists the first {most} problems of a kind; {} more are only counted.",
                units::count(unlisted)
            ),
        );
    }
    Ok(page)
}

pub fn raw_page(scope: Scope, &index: &usize) -> Answer<Page> {
    let input = scope
        .logs
        .inputs
        .get(index)
        .filter(|input| input.is_log() && scope.logs.view_of_document(index).is_none())
        .ok_or_else(|| format!("There is no log number {index}."))?;
    let mut page = Page::new(format!("`{}`", input.name));
    let mut filter = LineFilter::default();
    if let Some(digested) = scope.logs.elsewhere(index) {
        let count = scope.logs.excerpted_lines(index).len();
        if count < input.lines as usize {
            let lines = units::plural(count, "line");
            let held =
                format!("The digest holds only these {lines}, so a link to any other leads to the next of them.");
            page.note(Tone::Plain, held + " " + &digested.whereabouts());
        }
    } else if input.holds(crate::formats::nccl::FORMAT.id) {
        let levels = ["", "WARN", "INFO", "TRACE", "CALL"];
        let level = Control::Select {
            label: "Level".into(),
            options: levels
                .map(|level| {
                    Link::new(if level.is_empty() { "all" } else { level }, scope.route.content().with("level", level))
                })
                .into(),
            chosen: levels.iter().position(|level| *level == scope.route.text("level")).unwrap_or(0),
        };
        page.add(Block::Controls(network::filters::fields(scope.job()?).into_iter().chain([level]).collect()));
        filter = match network::filters::options(scope.job()?, scope.route) {
            Ok(chosen) => LineFilter { hosts: chosen.hosts, ranks: chosen.ranks, level: scope.route.get("level") },
            Err(why) => return Ok(page.warning_of(why)),
        };
    }
    page.add(Block::Code(Code {
        text: TextId::Raw { input: index, filter },
        language: Language::Text,
        file_name: None,
    }));
    Ok(page)
}
