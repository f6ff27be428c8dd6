//! Four linked panes: the user's source, the graph before and after autograd, and the generated code.

use itertools::Itertools;

use super::{artifact::record_at, kernels};
use crate::{
    analysis::compile::{
        provenance::{self, Graph, Pane, Provenance, Relatives, Texts},
        sources::{self, Origin},
    },
    analysis::runtime::join::Joined,
    api::{self, Answer, Block, Cell, Code, Control, Language, Link, Page, Route, Tab, TextId, Tone, View},
    formats::{
        artifacts::{ArtifactKind, fx, generated},
        pattern::first_line,
    },
    logs::Process,
    model::{Record, RecordId, base_name, is_library},
    order::Ordered,
    views::{Scope, cells, runtime::heat},
};

const FILE: &str = "file";
const PANES: [(Pane, &str); 4] =
    [(Pane::Source, "source"), (Pane::Pre, "pre"), (Pane::Post, "post"), (Pane::Code, "code")];

pub fn route(process: Process, graph: &Graph) -> Route {
    process.route(View::Provenance(process.trace.records[graph.code].span.start.line))
}

pub fn at_kernel(process: Process, graph: &Graph, line: u32) -> Route {
    route(process, graph).with(api::Pane::SELECTION, format!("code-{line}"))
}

/// Lists all graphs of the compile that has the record.
fn graphs_around(process: Process, record: RecordId) -> Vec<Graph> {
    provenance::graphs(
        process,
        process.trace.compile_of(record).map_or(&process.trace.loose_records, |compile| &compile.records),
    )
}

fn graph_of(process: Process, code: RecordId) -> Answer<Graph> {
    Ok(graphs_around(process, code)
        .into_iter()
        .find(|graph| graph.code == code)
        .ok_or_else(|| "That record is no generated code.".to_owned())?)
}

/// Returns `forward`, `backward` or `inference`, as the code says of itself.
pub fn label(process: Process, graph: &Graph) -> Answer<String> {
    let record = &process.trace.records[graph.code];
    let head = provenance::head(process, graph.code)?;
    Ok([record.subgraph.as_deref(), Some(generated::pass_of(&head).unwrap_or("graph"))].into_iter().flatten().join(" "))
}

/// `code` is generated code, or a graph.
pub fn source_text(process: Process, code: RecordId, file: &str) -> Answer<String> {
    if fx::is_graph(&process.trace.records[code]) {
        let text = process.read(code)?.payload;
        let quotes = fx::Graph::parse(&text).nodes.into_iter().filter_map(|node| node.source);
        let quotes = quotes.filter(|quote| quote.file == file).map(|quote| (quote.line, quote.code));
        return Ok(sources::source(process, file, quotes)?.0);
    }
    let texts = Texts::read(process, &graph_of(process, code)?)?;
    Ok(source(process, &Provenance::of(&texts), file)?.0)
}

fn source<'a>(process: Process<'a>, provenance: &Provenance<'a>, file: &str) -> Answer<(String, Origin)> {
    sources::source(
        process,
        file,
        provenance.quotes().filter(|quote| quote.file == file).map(|quote| (quote.line, quote.code)),
    )
}

pub fn page(scope: Scope, &line: &u32) -> Answer<Page> {
    let process = scope.process()?;
    let graph = graph_of(process, record_at(process, line)?)?;
    let texts = Texts::read(process, &graph)?;
    let provenance = Provenance::of(&texts);
    let mut page = frame(process, &graph)?;

    let (own, library): (Vec<_>, Vec<_>) =
        provenance.quotes().map(|quote| quote.file).unique().partition(|file| !is_library(file));
    let files = [own, library].concat();
    let selection = scope.route.text(api::Pane::SELECTION).split_once('-');
    let selection =
        selection.and_then(|(key, line)| Some((PANES.iter().find(|(_, own)| *own == key)?.0, line.parse().ok()?)));
    let named = scope.route.get(FILE).filter(|index: &usize| *index < files.len()).unwrap_or(0);
    let relatives = selection.map_or_else(Relatives::default, |(pane, line)| {
        provenance.relatives(pane, line, files.get(named).unwrap_or(&""))
    });
    // The source pane turns to a file that has some of the selection.
    let has_some =
        |index: &usize| files.get(*index).is_some_and(|file| relatives.source.iter().any(|quote| quote.file == *file));
    let shown = std::iter::once(named).chain(0..files.len()).find(has_some).unwrap_or(named);
    let file = files.get(shown).copied().unwrap_or_default();

    page.note(
        Tone::Muted,
        caveat(
            process,
            &provenance,
            (!files.is_empty()).then(|| source(process, &provenance, file)).transpose()?.map(|(_, origin)| origin),
        ),
    );
    let options = files.iter().zip(0..).map(|(file, index)| Link::new(*file, route(process, &graph).with(FILE, index)));
    page.add(Block::Controls(Vec::from_iter((files.len() > 1).then(|| Control::Select {
        label: "Source file".into(),
        options: options.collect(),
        chosen: shown,
    }))));
    let joined = Joined::of_process(process)?;
    let here = route(process, &graph).with(FILE, if shown > 0 { shown.to_string() } else { String::new() });
    let panes = PANES.into_iter().filter_map(|(pane, key)| {
        let (title, text, language) = content(process, &graph, pane, file)?;
        let marked = match pane {
            Pane::Source => {
                relatives.source.iter().filter(|quote| quote.file == file).map(|quote| quote.line).ordered().collect()
            }
            Pane::Pre => Vec::from_iter(relatives.pre.clone()),
            Pane::Post => Vec::from_iter(relatives.post.clone()),
            Pane::Code => Vec::from_iter(relatives.code.clone()),
        };
        let notes = if pane == Pane::Source { margin(process, &provenance, file) } else { Vec::new() };
        let code = Code { text, language, file_name: None };
        let linked = Vec::from_iter(provenance.linked(pane, file));
        let heat = match (pane, &joined) {
            (Pane::Source, Some(joined)) => heat::of_source(joined, file),
            (Pane::Code, Some(joined)) => heat::of_code(joined, &graph),
            _ => Vec::new(),
        };
        Some(api::Pane { key: key.into(), title, route: here.clone(), code, marked, linked, notes, heat })
    });
    page.add(Block::Panes(panes.collect()));
    page.section("Kernels", kernels::table(kernels::rows(process, &graph, &provenance, "", joined.as_ref())));
    Ok(page)
}

fn frame(process: Process, graph: &Graph) -> Answer<Page> {
    let compile = process.trace.compile_of(graph.code);
    let mut page = Page::new(compile.map_or("From source to kernels".into(), |compile| {
        format!("From `{}` to its kernels", cells::function(compile).text)
    }));
    for (other, number) in graphs_around(process, graph.code).iter().zip(1..) {
        page.tabs.push(Tab {
            link: Link::new(format!("{number}: {}", label(process, other)?), route(process, other)),
            count: None,
            is_current: other.code == graph.code,
        });
    }
    page.tabs.extend(compile.map(|compile| Tab {
        link: Link::new(format!("Compile {}", compile.key()), process.compile_route(compile)),
        count: None,
        is_current: false,
    }));
    Ok(page)
}

fn content(process: Process, graph: &Graph, pane: Pane, file: &str) -> Option<(Cell, TextId, Language)> {
    let (title, record, language) = match pane {
        Pane::Source => {
            let text = TextId::Source { process: process.index, code: graph.code, file: file.into() };
            return (!file.is_empty()).then(|| (Cell::text(base_name(file)), text, Language::Python));
        }
        Pane::Pre => ("Pre-grad graph", graph.pre?, Language::Python),
        Pane::Post => ("Post-grad graph", graph.post?, Language::Python),
        Pane::Code if process.trace.records[graph.code].title().contains("aot") => {
            ("Generated C++", graph.code, Language::Cpp)
        }
        Pane::Code => ("Generated code", graph.code, Language::Python),
    };
    let text = TextId::Payload { process: process.index, record, pretty: false };
    Some((Cell::text(title).to(process.record_route(record)), text, language))
}

/// Completes a sentence about links or source lines, where PyTorch's own mapping is missing.
pub fn approximate(process: Process) -> String {
    let is_stacks = |record: &Record| ArtifactKind::KernelStackTraces.matches(record);
    let why = match () {
        () if process.run().lacks_graphs() => "the graphs and code were left out when this log was shared",
        // They show that the variable was set.
        () if process.trace.records.iter().any(is_stacks) => "PyTorch logs no mapping for some graphs",
        () => "`INDUCTOR_PROVENANCE=1` logs exact ones",
    };
    format!("are approximate, and left out where the code does not tell: {why}.")
}

fn caveat(process: Process, provenance: &Provenance, origin: Option<Origin>) -> String {
    let links = match provenance.is_exact {
        true => "Select a bold line. The links are exact, from PyTorch's node mapping.".into(),
        false => format!("Select a bold line. The links {}", approximate(process)),
    };
    let source = match origin {
        Some(Origin::Quotes) => {
            " The source has only the lines that the log quotes: add the file itself to fill it in.".into()
        }
        Some(Origin::Outdated(line)) => {
            format!(" The file that you added is not used, since its line {line} is not what the log quotes.")
        }
        Some(Origin::File) => String::new(),
        None => " These graphs quote no source.".into(),
    };
    links.to_owned() + &source
}

/// Lists what happened on each line of the file: its breaks, the guards that recompiled, and this graph's kernels.
fn margin(process: Process, provenance: &Provenance, file: &str) -> Vec<(u32, Tone, String)> {
    let compiles = || process.trace.compiles.iter();
    let breaks = compiles().flat_map(|compile| &compile.breaks).filter(|found| *found.site.file == *file);
    let breaks =
        breaks.map(|found| (found.site.line, Tone::Error, format!("Graph break: {}", first_line(&found.reason.title))));
    let guards = compiles()
        .filter_map(|compile| compile.cause())
        .filter_map(|guard| Some((guard, guard.site.as_ref().filter(|site| file.ends_with(&*site.file))?)));
    let guards = guards.map(|(guard, site)| {
        (
            site.line,
            Tone::Warning,
            format!("Recompiled for the {} of {}", guard.subject.property.id(), guard.subject.variable),
        )
    });
    let kernels = provenance.kernels.iter().flat_map(|kernel| {
        let quotes =
            kernel.lines.last().map(|&line| provenance.relatives(Pane::Code, line, file).source).unwrap_or_default();
        quotes
            .into_iter()
            .filter(|quote| quote.file == file)
            .map(|quote| (quote.line, Tone::Good, format!("Kernel {}", kernel.name)))
    });
    breaks.chain(guards).chain(kernels).unique_by(|(line, _, text)| (*line, text.clone())).collect()
}
