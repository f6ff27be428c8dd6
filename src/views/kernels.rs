//! The kernels that Inductor made, each with the lines that it came from.

use itertools::Itertools;

use super::{
    Scope, compile,
    provenance::{at_kernel, label, route},
};
use crate::{
    analysis::provenance::{self, Graph, Pane, Provenance, Texts},
    api::{Answer, Block, Cell, Link, Page, Row, Table, Tone},
    formats::torch::traceback,
    logs::Process,
    model::{Frame, Interner, Trace, base_name},
};

/// Each takes four reads and a parse. A compile's own tab has the others.
const MOST_GRAPHS: usize = 40;

pub fn are_logged(trace: &Trace) -> bool {
    trace.records.iter().any(|record| matches!(record.title(), "inductor_output_code" | "inductor_aot_wrapper_code"))
}

pub fn page(scope: Scope) -> Answer<Page> {
    let process = scope.process()?;
    let (mut page, lists) = match scope.route.get::<String>("compile") {
        Some(key) => {
            scope.compile(&key).map(|(_, compile)| (compile::frame(scope, compile), vec![&compile.records]))?
        }
        None => (
            Page::new("Kernels"),
            process
                .trace
                .compiles
                .iter()
                .map(|compile| &compile.records)
                .chain([&process.trace.loose_records])
                .collect(),
        ),
    };
    let mut graphs = lists.into_iter().flat_map(|records| provenance::graphs(process, records));
    let (mut all, mut links, mut is_exact) = (Vec::new(), Vec::new(), true);
    for graph in graphs.by_ref().take(MOST_GRAPHS) {
        let compile = process.trace.compile_of(graph.code).map(|compile| format!("{} ", compile.key()));
        let (name, texts) = (compile.unwrap_or_default() + &label(process, &graph)?, Texts::read(process, &graph)?);
        let provenance = Provenance::of(&texts);
        is_exact &= provenance.is_exact || provenance.kernels.is_empty();
        all.extend(rows(process, &graph, &provenance, &name));
        links.push(Link::new(name, route(process, &graph)));
    }
    if graphs.next().is_some() {
        page.note(
            Tone::Muted,
            format!("These are the first {MOST_GRAPHS} graphs. Each compile has its own under Kernels."),
        );
    }
    if !is_exact {
        page.note(
            Tone::Muted,
            "Source lines are approximate, from comments and kernel names: `INDUCTOR_PROVENANCE=1` logs exact ones.",
        );
    }
    page.add(table(all));
    if !links.is_empty() {
        page.section("Each graph, from source to code", Block::Links(links));
    }
    Ok(page)
}

pub fn rows(process: Process, graph: &Graph, provenance: &Provenance, graph_name: &str) -> Vec<Row> {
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
        Row::from([
            Cell::code(&kernel.name).to(at_kernel(process, graph, line)),
            Cell::text(kernel.kind()),
            Cell::code(&kernel.operators),
            Cell { stack, ..Cell::code(lines) },
            Cell::text(graph_name),
        ])
    };
    provenance.kernels.iter().map(row).collect()
}

pub fn table(rows: Vec<Row>) -> Table {
    let none = "No kernel was logged. Only the Inductor backend makes them.";
    Table::new("kernels", &["Kernel", "Kind", "Operators", "Source lines", "Graph"], rows)
        .without_empty_columns()
        .or_say(none)
}
