//! The kernels that Inductor made, each with the lines that it came from.

use itertools::Itertools;

use super::{
    detail,
    provenance::{approximate, at_kernel, label, route},
};
use crate::{
    analysis::compile::provenance::{self, Graph, Pane, Provenance, Texts},
    analysis::runtime::{join::Joined, seconds},
    api::{Answer, Block, Cell, Link, Page, Row, Table, Tone},
    formats::{
        artifacts::{ArtifactKind, generated::KernelKind},
        torch::traceback,
    },
    logs::Process,
    model::{Frame, Interner, base_name, profile::Tally},
    views::{Offer, Scope, runtime::heat},
};

/// Each graph takes four reads and a parse, so a log with more than this many is shown a few at a time.
const MOST_GRAPHS: usize = 40;
const GRAPHS_PER_PAGE: usize = 4;
const SKIPPED: &str = "from";

pub fn offer(scope: Scope) -> Offer {
    Offer::of_trace(scope, |trace| {
        Offer::when(trace.records.iter().filter_map(ArtifactKind::of).any(ArtifactKind::is_generated_code))
    })
}

pub fn page(scope: Scope) -> Answer<Page> {
    let process = scope.process()?;
    if process.run().lacks_graphs() {
        return Err("The generated code was left out when this log was shared.".into());
    }
    let (mut page, lists) = match scope.route.get::<String>("compile") {
        Some(key) => scope.compile(&key).map(|(_, compile)| (detail::frame(scope, compile), vec![&compile.records]))?,
        None => {
            let of_compiles = process.trace.compiles.iter().map(|compile| &compile.records);
            (Page::new("Kernels"), of_compiles.chain([&process.trace.loose_records]).collect())
        }
    };
    let graphs =
        turn_to_page(scope, &mut page, lists.into_iter().flat_map(|records| provenance::graphs(process, records)));
    let joined = Joined::of_process(process)?;
    let mut all = Vec::new();
    let mut links = Vec::new();
    let mut is_exact = true;
    for graph in graphs {
        let compile = process.trace.compile_of(graph.code).map(|compile| format!("{} ", compile.key()));
        let name = compile.unwrap_or_default() + &label(process, &graph)?;
        let texts = Texts::read(process, &graph)?;
        let provenance = Provenance::of(&texts);
        is_exact &= provenance.is_exact || provenance.kernels.is_empty();
        all.extend(rows(process, &graph, &provenance, &name, joined.as_ref()));
        links.push(Link::new(name, route(process, &graph)));
    }
    if !is_exact {
        page.note(Tone::Muted, format!("Source lines {}", approximate(process)));
    }
    page.add(table(all));
    if !links.is_empty() {
        page.section("Each graph, from source to code", Block::Links(links));
    }
    Ok(page)
}

/// The graphs that the route asks for. If there are others, `page` gets links to them.
fn turn_to_page(scope: Scope, page: &mut Page, graphs: impl Iterator<Item = Graph>) -> Vec<Graph> {
    let skipped: usize = scope.route.get(SKIPPED).unwrap_or(0);
    let mut graphs = graphs.skip(skipped).take(MOST_GRAPHS + 1).collect_vec();
    if skipped == 0 && graphs.len() <= MOST_GRAPHS {
        return graphs;
    }
    let link = |label, skipped: usize| Link::new(label, scope.route.content().with(SKIPPED, skipped));
    let earlier = (skipped > 0).then(|| link("Earlier graphs", skipped.saturating_sub(GRAPHS_PER_PAGE)));
    let later = (graphs.len() > GRAPHS_PER_PAGE).then(|| link("Later graphs", skipped + GRAPHS_PER_PAGE));
    graphs.truncate(GRAPHS_PER_PAGE);
    if !graphs.is_empty() {
        let first = skipped + 1;
        let last = skipped + graphs.len();
        page.note(Tone::Muted, format!("These are graphs {first} to {last}. Each compile has its own under Kernels."));
    }
    page.add(Block::Links(earlier.into_iter().chain(later).collect()));
    graphs
}

pub fn rows(
    process: Process,
    graph: &Graph,
    provenance: &Provenance,
    graph_name: &str,
    joined: Option<&Joined>,
) -> Vec<Row> {
    let times = joined.map(|joined| heat::by_call(joined, graph)).unwrap_or_default();
    let mut names = Interner::default();
    let row = |kernel: &provenance::Kernel| {
        let line = kernel.lines.last().copied().unwrap_or(1);
        let relatives = provenance.relatives(Pane::Code, line, "");
        let lines = relatives
            .source
            .iter()
            .map(|quote| format!("{}:{}", base_name(quote.file), quote.line))
            .unique()
            .join(", ");
        let traced = provenance
            .stack_traces(kernel)
            .iter()
            .flat_map(|trace| traceback::frames(trace, &mut names))
            .unique()
            .collect_vec();
        let quoted = relatives.source.iter().map(|quote| Frame {
            file: quote.file.into(),
            line: quote.line,
            function: quote.function.into(),
            code: Some(quote.code.into()),
        });
        let stack = process.stack(&if traced.is_empty() { quoted.collect() } else { traced });
        let mut tally = Tally::default();
        kernel.lines.iter().filter_map(|line| times.get(line)).for_each(|own| tally += *own);
        let tally = Some(tally).filter(|tally| tally.calls > 0);
        Row::from([
            Cell::code(&kernel.name).to(at_kernel(process, graph, line)),
            Cell::maybe(tally, |tally| Cell::seconds(seconds(tally.total))),
            Cell::maybe(tally, |tally| Cell::count(tally.calls)),
            Cell::text(match kernel.kind {
                KernelKind::Triton => "Triton",
                KernelKind::Cpp => "C++",
                KernelKind::Template => "template",
                KernelKind::Extern => "extern",
            }),
            Cell::code(&kernel.operators),
            Cell { stack, ..Cell::code(lines) },
            Cell::text(graph_name),
        ])
    };
    provenance.kernels.iter().map(row).collect()
}

pub fn table(rows: Vec<Row>) -> Table {
    let none = "No kernel was logged. Only the Inductor backend makes them.";
    Table::new("kernels", &["Kernel", "Time", "Calls", "Kind", "Operators", "Source lines", "Graph"], rows)
        .without_empty_columns()
        .or_say(none)
}
