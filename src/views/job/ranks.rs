//! The ranks of a run: which behave alike, where they first differ, and what each is estimated to cost.

use itertools::Itertools;

use crate::{
    analysis::{
        compile::timing::PhaseTimes,
        job::ranks::{self, Alike, Divergence},
    },
    api::{Answer, Block, Cell, Page, Row, Table, Tone, View, Window, units},
    findings::job::divergence::headline,
    logs::Process,
    views::{Offer, Scope, cells},
};

pub fn offer(scope: Scope) -> Offer {
    match ranks::ranks(scope.logs, scope.run).len() {
        0 | 1 => Offer::when(false),
        ranks => Offer::counted(ranks),
    }
}

pub fn page(scope: Scope) -> Answer<Page> {
    let ranks = ranks::ranks(scope.logs, scope.run);
    let numbers = ranks.iter().filter_map(|process| process.trace.rank).collect_vec();
    let Some(&highest) = numbers.last() else {
        return Err("No record of this run names a rank. Open the logs of all ranks together.".to_owned().into());
    };
    let divergences = ranks::divergences(&ranks);
    let mut page = Page::new("Ranks");
    let missing = (0..highest.min(1 << 20)).filter(|rank| numbers.binary_search(rank).is_err()).collect_vec();
    let cut_off = ranks
        .iter()
        .filter(|process| ranks::is_cut_off(**process))
        .filter_map(|process| process.trace.rank)
        .collect_vec();
    for (ranks, what) in [(missing, "There is no log of"), (cut_off, "The log stops early for")]
        .into_iter()
        .filter(|(ranks, _)| !ranks.is_empty())
    {
        page.note(
            Tone::Muted,
            format!("{what} {}. What is not logged counts as unknown, not as different.", units::ranks(&ranks)),
        );
    }
    if divergences.is_empty() {
        page.note(
            Tone::Good,
            "The ranks agree in all that they logged: compiles, cache results, collective schedules, tensor metadata \
            and execution order.",
        );
    }
    let findings =
        scope.findings.iter().filter(|finding| matches!(&*finding.kind, "rank-divergence" | "collective-parity"));
    page.add(Block::Findings(findings.cloned().collect(), Window::default()));
    page.section("Ranks that behave alike", groups(&ranks, &divergences));
    if !divergences.is_empty() {
        page.section("Every difference, earliest first", differences(&divergences));
    }
    page.section("Estimated run times", estimates(&ranks));
    Ok(page)
}

fn groups(ranks: &[Process], divergences: &[Divergence]) -> Table {
    let rows = ranks::alike(ranks, divergences).into_iter().map(|Alike { members, first_difference: first }| {
        let slowest = members.iter().map(|process| PhaseTimes::of_trace(process.trace).total()).fold(0.0, f64::max);
        let cells = [
            Cell::text(units::ranges(&members.iter().filter_map(|process| process.trace.rank).collect_vec()))
                .to(members[0].route(View::Compiles)),
            Cell::count(members.len()),
            Cell::count(members[0].trace.frame_compiles().count()),
            Cell::maybe((slowest > 0.0).then_some(slowest), Cell::seconds),
            Cell::maybe(first, |first| Cell {
                target: first.diff().map(Into::into),
                ..Cell::text(headline(first).replace('`', ""))
            }),
        ];
        Row::from(cells).marked_if(first.is_some_and(|first| !first.odd.is_empty()))
    });
    Table::new("groups", &["Ranks", "Count", "Compiles", "Longest compile time", "First differs in"], rows)
        .without_empty_columns()
}

fn differences(divergences: &[Divergence]) -> Table {
    let rows = divergences.iter().flat_map(|divergence| {
        let diff = Cell::maybe(divergence.diff(), |route| Cell::text("diff").to(route));
        let heading = Row::from([
            Cell::text(divergence.aspect.title()),
            Cell::maybe(divergence.compile(), cells::function),
            diff,
        ]);
        let sides = divergence.stances.iter().unique_by(|stance| &stance.value).map(|stance| {
            let compile = Cell::maybe(stance.compile, |compile| cells::compile_link(stance.process, compile));
            Row::from([
                Cell::text(units::ranks(&divergence.ranks_with(&stance.value))),
                Cell::code(&stance.value),
                compile,
            ])
            .at_depth(1)
        });
        std::iter::once(heading).chain(sides)
    });
    Table::new("differences", &["What, and who", "How", "See"], rows).tree()
}

fn estimates(ranks: &[Process]) -> Table {
    let rows = ranks::paired(ranks).into_iter().filter_map(|row| {
        let estimated = row.iter().zip(ranks).filter_map(|(cell, process)| {
            let (_, compile) = (*cell)?;
            Some((
                process,
                compile,
                compile
                    .schedules
                    .operators
                    .iter()
                    .map(|table| table.estimated_seconds)
                    .reduce(|sum, seconds| sum + seconds)?,
            ))
        });
        let (fastest, slowest) =
            estimated.minmax_by(|a, b| a.2.total_cmp(&b.2)).into_option().filter(|(_, slowest)| slowest.2 > 0.0)?;
        let [quick, slow] = [fastest, slowest]
            .map(|(process, compile, _)| Cell::text(process.title()).to(process.compile_route(compile)));
        Some([
            cells::function(slowest.1),
            Cell::code(slowest.1.key()),
            quick,
            Cell::seconds(fastest.2),
            slow,
            Cell::seconds(slowest.2),
            Cell::seconds(slowest.2 - fastest.2),
        ])
    });
    let none =
        "None were logged. `torch._inductor.config.log_tlparse = True` logs them, and on a CPU they are all zero.";
    Table::new("estimates", &["Function", "Compile", "Fastest", "Its time", "Slowest", "Its time", "Gap"], rows)
        .or_say(none)
}
