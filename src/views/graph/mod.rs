//! The drawing of a graph, beside its text, its source and its kernels.

mod changes;
mod labels;
mod marks;
mod paint;
mod panes;
mod selection;
mod state;

use crate::{
    analysis::{
        compile::provenance::{Texts, is_of_backward},
        graph::{Drawing, folding::MOST_BOXES, kernels::Lowering, kin::Kin, layout::Layout},
    },
    api::{Answer, Block, Control, Export, Link, Page, Pane, Route, Stage, Tab, Tone, View, units},
    export::file_name,
    formats::{artifacts::fx, share::is_left_out},
    logs::{Process, Side},
    model::RecordId,
    views::{Scope, cells, compile::artifact::record_at},
};
use labels::Labels;
use paint::Paint;
pub use paint::{BY_SAVED, COLOUR};
use selection::Selection;
use state::State;

pub fn route(process: Process, record: RecordId) -> Route {
    process.route(View::Graph(process.trace.records[record].span.start.line))
}

pub fn at_node(process: Process, record: RecordId, node: &fx::Node) -> Route {
    route(process, record).with(Pane::SELECTION, format!("{}-{}", panes::GRAPH, node.line))
}

/// `pair` is a route that names both sides.
pub fn of_difference((process, record): Side, pair: &Route) -> Route {
    route(process, record).with("a", pair.text("a")).with("b", pair.text("b"))
}

pub fn page(scope: Scope, &line: &u32) -> Answer<Page> {
    let process = scope.process()?;
    let id = record_at(process, line)?;
    let text = process.read(id)?.payload;
    if is_left_out(&text) {
        return Err("This graph was left out when the log was shared.".into());
    }
    let (graph, kin) = (fx::Graph::parse(&text), Kin::of(process, id)?);
    let modules = kin.modules(&graph);
    let drawing = Drawing::of(graph, modules);
    if !fx::is_graph(&process.trace.records[id]) || drawing.leaves.is_empty() {
        return Err("This record has no graph with a node to draw.".into());
    }
    let texts = kin.lowered.map(|graph| Texts::read(process, &graph)).transpose()?;
    let lowering = texts.as_ref().zip(kin.lowered).map(|(texts, graph)| Lowering::of(texts, graph, kin.pane));
    let subject = Subject { process, id, drawing: &drawing, kin: &kin, lowering: lowering.as_ref() };
    let mut page = frame(subject);
    let paint = match changes::of(scope, subject, &mut page)? {
        Some(paint) => paint,
        None => Paint::of(subject, scope.route.text(COLOUR))?,
    };
    let selection = Selection::of(subject, scope.route);
    let state = State::of(&drawing, scope.route, &selection, &paint);
    page.add(Block::Controls(controls(subject, &state, &selection, &paint)));
    page.note(Tone::Muted, summary(&drawing, &state, &paint));
    let labels = Labels::of(&drawing, &state.visible, &paint);
    let layout = Layout::of(&state.visible, &labels);
    let (picture, focus) = marks::picture(&page.title, &layout, &labels, &state, &selection);
    let panes = panes::of(subject, &state.route, &selection)?;
    page.add(Block::Stage(Box::new(Stage { picture, focus, keys: state.keys(&selection), panes })));
    Ok(page)
}

/// The graph that is drawn, with what its compile says of it.
#[derive(Clone, Copy)]
struct Subject<'a> {
    process: Process<'a>,
    id: RecordId,
    drawing: &'a Drawing<'a>,
    kin: &'a Kin<'a>,
    lowering: Option<&'a Lowering<'a>>,
}

fn frame(Subject { process, id, .. }: Subject) -> Page {
    let (title, compile) = (process.trace.records[id].title(), process.trace.compile_of(id));
    let function = compile.map(|compile| format!(" of `{}`", cells::function(compile).text));
    let mut page = Page::new(format!("{title}{}", function.unwrap_or_default()));
    let tab = |label: String, route: Route, is_current| Tab { link: Link::new(label, route), count: None, is_current };
    page.tabs.push(tab("Text".into(), process.record_route(id), false));
    page.tabs.push(tab("Drawing".into(), route(process, id), true));
    page.tabs.extend(compile.map(|own| tab(format!("Compile {}", own.key()), process.compile_route(own), false)));
    page
}

fn controls(subject: Subject, state: &State, selection: &Selection, paint: &Paint) -> Vec<Control> {
    let Subject { process, id, .. } = subject;
    let records = process.trace.compile_of(id).map_or(&process.trace.loose_records, |compile| &compile.records);
    let graphs = Vec::from_iter(records.iter().copied().filter(|&own| fx::is_graph(&process.trace.records[own])));
    let option = |(&own, number): (&RecordId, u32)| {
        let title = process.trace.records[own].title();
        let pass = if !title.contains("backward") && is_of_backward(process, own) { ", backward" } else { "" };
        Link::new(format!("{number}: {title}{pass}"), route(process, own))
    };
    let of_graphs = graphs.iter().position(|&own| own == id).map(|chosen| Control::Select {
        label: "Graph".into(),
        options: graphs.iter().zip(1..).map(option).collect(),
        chosen,
    });
    let file_name = format!("{}.svg", file_name(process.trace.records[id].title()));
    let controls = [
        of_graphs.filter(|_| graphs.len() > 1),
        paint.control(subject, &state.route),
        Some(state.control(selection)),
        Some(Control::Field { label: "Find".into(), key: state::FIND.into(), placeholder: "softmax".into() }),
        Some(Control::Switch { label: "Unfold all".into(), key: state::ALL.into() }),
        Some(Control::Save { label: "Save as SVG".into(), export: Export::Svg, file_name }),
    ];
    controls.into_iter().flatten().collect()
}

fn summary(drawing: &Drawing, state: &State, paint: &Paint) -> String {
    let sentences = [
        Some(format!("{}.", units::plural(drawing.tree.items[drawing.tree.root].operators, "operator"))),
        state.found.as_ref().map(|found| format!("Found in {}.", units::plural(found.len(), "node"))),
        state.is_cut.then(|| format!("Unfolding stops at {} boxes.", units::count(MOST_BOXES as u64))),
        Some(paint.remark.clone()).filter(|remark| !remark.is_empty()),
        drawing.leaves.iter().any(|leaf| leaf.is_returned).then(|| format!("{} marks an output.", labels::RETURNED)),
    ];
    Vec::from_iter(sentences.into_iter().flatten()).join(" ")
}
