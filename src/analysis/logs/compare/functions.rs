//! Pairs the compiled functions of two runs. Ids shift, folders move and lines shift, so none of them is relied on.

use std::{cmp::Reverse, hash::BuildHasher};

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use strum::Display;

use crate::{
    analysis::logs::noise::without_accidents,
    api::Answer,
    formats::{artifacts::ArtifactKind, share::is_left_out},
    logs::Process,
    model::{Compile, Frame, RecordId},
    order::Order,
};

/// A change is one of the traced graphs. A cache hit, a timing or an address alone is no change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Display)]
#[strum(serialize_all = "lowercase")]
pub enum Change {
    Changed,
    Added,
    Removed,
    Same,
    /// The sender of a shared file left out what would tell.
    Unknown,
}

impl Change {
    pub fn is_difference(self) -> bool {
        !matches!(self, Self::Same | Self::Unknown)
    }
}

pub struct Function<'a> {
    /// The sides are before and after, each in order. One side is empty for a function that was added or removed.
    pub compiles: [Vec<&'a Compile>; 2],
    pub change: Change,
    /// These are the first two graphs that differ.
    pub graphs: Option<[RecordId; 2]>,
}

impl<'a> Function<'a> {
    /// Returns the later run's first compile, where it has one.
    pub fn latest(&self) -> &'a Compile {
        self.compiles[usize::from(!self.compiles[1].is_empty())][0]
    }
}

/// These are one run's compiles of one function.
#[derive(Default)]
struct Traced<'a> {
    compiles: Vec<&'a Compile>,
    /// Lists each distinct graph, by its hash.
    graphs: IndexMap<u64, RecordId, FxBuildHasher>,
    has_graphs_left_out: bool,
}

impl Traced<'_> {
    fn has_graphs_of(&self, other: &Self) -> bool {
        self.graphs.len() == other.graphs.len() && self.graphs.keys().all(|graph| other.graphs.contains_key(graph))
    }

    fn place(&self) -> Option<(&str, u32, Option<u32>)> {
        self.compiles[0]
            .function
            .as_ref()
            .map(|function| (&*function.file, function.line, function.resumes().map(|(_, line)| line)))
    }
}

/// An identity is what stays when code moves: the file's own name, the function's, and whether it resumes after a
/// break.
type Name<'a> = Result<(&'a str, &'a str, bool), Option<u32>>;

/// Changed functions come first. `lacks_compiles` says that only some of a run's were shared.
pub fn paired<'a>(processes: [Option<Process<'a>>; 2], lacks_compiles: bool) -> Answer<Vec<Function<'a>>> {
    let mut namesakes = IndexMap::<Name, [Vec<Traced>; 2]>::new();
    for (side, process) in processes.into_iter().enumerate().rev() {
        for traced in process.map(traced).transpose()?.into_iter().flatten() {
            // Generated files are numbered, as in `<eval_with_key>.5`.
            let name = |function: &'a Frame| {
                (
                    function.file_name().split(">.").next().unwrap_or_default(),
                    function.source_function(),
                    function.resumes().is_some(),
                )
            };
            let first = traced.compiles[0];
            namesakes.entry(first.function.as_ref().map(name).ok_or(first.id.frame)).or_default()[side].push(traced);
        }
    }
    let pairs = namesakes.into_values().flat_map(pair_namesakes).map(|pair| function(pair, lacks_compiles));
    let (changed, same): (Vec<_>, Vec<_>) = pairs.partition(|function| function.change.is_difference());
    Ok(changed.into_iter().chain(same).collect())
}

fn traced(process: Process<'_>) -> Answer<Vec<Traced<'_>>> {
    let mut functions = IndexMap::<_, Traced>::new();
    for compile in process.trace.frame_compiles() {
        let place = compile.function.as_ref().map(|function| (&function.file, function.line, &function.function));
        let traced = functions.entry(place.ok_or(compile.function_key())).or_default();
        traced.compiles.push(compile);
        if let Some(record) = process.last_record(compile, ArtifactKind::DynamoGraph) {
            let Some(text) = process.read_if_held(record)? else {
                traced.has_graphs_left_out = true;
                continue;
            };
            // Comments hold paths and line numbers, and console text starts with a title that numbers the graph.
            let graph = without_accidents(&text.payload);
            traced.has_graphs_left_out |= is_left_out(&graph);
            let lines = graph.lines().map(str::trim).skip_while(|line| {
                !line.starts_with("class ") && !line.starts_with("def ") && graph.starts_with("TRACED")
            });
            let lines = lines.filter(|line| !line.is_empty() && !line.starts_with('#')).collect_vec();
            traced.graphs.entry(FxBuildHasher.hash_one(lines)).or_insert(record);
        }
    }
    Ok(functions.into_values().collect())
}

/// A file has many a `forward`. Those with equal graphs pair first, and the rest in the order of their lines.
fn pair_namesakes<'a>(mut sides: [Vec<Traced<'a>>; 2]) -> Vec<[Traced<'a>; 2]> {
    sides.iter_mut().for_each(|side| side.order_by(|a, b| a.place().cmp(&b.place())));
    let [mut before, after] = sides;
    let mut pairs = Vec::new();
    let mut rest = Vec::new();
    for new in after {
        match before.iter().position(|old| old.has_graphs_of(&new)) {
            Some(at) => pairs.push([before.remove(at), new]),
            None => rest.push(new),
        }
    }
    // Where one run has more, those furthest from any of the other run's are the ones without a partner.
    while before.len() > rest.len() {
        pairs.push([take_furthest(&mut before, &rest), Traced::default()]);
    }
    while rest.len() > before.len() {
        pairs.push([Traced::default(), take_furthest(&mut rest, &before)]);
    }
    pairs.extend(before.into_iter().zip(rest).map(<[_; 2]>::from));
    pairs
}

fn take_furthest<'a>(functions: &mut Vec<Traced<'a>>, others: &[Traced]) -> Traced<'a> {
    let line = |function: &Traced| function.place().map_or(0, |(_, line, _)| line);
    let distance = |function: &Traced| others.iter().map(|other| line(other).abs_diff(line(function))).min();
    let furthest = functions.iter().position_min_by_key(|function| Reverse(distance(function)));
    furthest.map(|at| functions.remove(at)).unwrap_or_default()
}

fn function<'a>([old, new]: [Traced<'a>; 2], lacks_compiles: bool) -> Function<'a> {
    let change = match (old.compiles.is_empty(), new.compiles.is_empty()) {
        _ if lacks_compiles => Change::Unknown,
        (true, _) => Change::Added,
        (_, true) => Change::Removed,
        _ if old.has_graphs_left_out || new.has_graphs_left_out => Change::Unknown,
        _ if old.has_graphs_of(&new) => Change::Same,
        _ => Change::Changed,
    };
    let telling = |own: &Traced, other: &Traced| {
        own.graphs.iter().find_or_last(|(hash, _)| !other.graphs.contains_key(*hash)).map(|(_, record)| *record)
    };
    let graphs = telling(&old, &new).zip(telling(&new, &old)).filter(|_| change == Change::Changed).map(Into::into);
    Function { compiles: [old.compiles, new.compiles], change, graphs }
}
