//! Where the ranks of a run differ. Compiles are paired by their function's place and their order, since ids shift.

use indexmap::IndexMap;
use itertools::Itertools;

use crate::{
    analysis::outnumbered,
    api::Route,
    formats::artifacts::ArtifactKind,
    logs::{Logs, Process, Run, diff_route},
    model::{Compile, Frame, GraphBreak, Origin, ProblemKind, RecordId, Status},
    order::Ordered,
};

/// The aspects are in the order in which one follows from another, so that only the first difference in a compile is
/// news.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Aspect {
    Compiled,
    Collectives,
    Tensors,
    Cache,
    ExecutionOrder,
}

impl Aspect {
    const OF_A_COMPILE: [Self; 4] = [Self::Compiled, Self::Collectives, Self::Tensors, Self::Cache];

    pub fn title(self) -> &'static str {
        match self {
            Self::Compiled => "compiles",
            Self::Collectives => "collective schedule",
            Self::Tensors => "set of tensor shapes",
            Self::Cache => "cache result",
            Self::ExecutionOrder => "graph execution order",
        }
    }
}

/// A stance is what one rank did at some point.
#[derive(Clone)]
pub struct Stance<'a> {
    pub process: Process<'a>,
    pub compile: Option<&'a Compile>,
    /// This readable text is equal for ranks that behave alike.
    pub value: String,
    /// Comparing this record shows how the ranks differ.
    pub record: Option<RecordId>,
}

pub struct Divergence<'a> {
    pub aspect: Aspect,
    /// Leaves out the ranks whose logs do not say.
    pub stances: Vec<Stance<'a>>,
    /// Returns positions in `stances`. There are none where no behaviour is the most common, as between two ranks.
    pub odd: Vec<usize>,
}

impl<'a> Divergence<'a> {
    fn among(aspect: Aspect, stances: Vec<Stance<'a>>) -> Option<Self> {
        let mut odd = outnumbered(stances.iter().map(|stance| &stance.value).enumerate(), PartialEq::eq);
        odd.first()?;
        if odd.len() == stances.len() {
            odd.clear();
        }
        Some(Self { aspect, stances, odd })
    }

    /// Picks a rank that does the usual thing, and one that does not.
    pub fn pair(&self) -> (&Stance<'a>, &Stance<'a>) {
        let differs_from = |own: &Stance| {
            self.stances
                .iter()
                .enumerate()
                .find(|(at, other)| other.value != own.value && self.odd.binary_search(at).is_err())
                .map(|(_, other)| other)
        };
        let extra_work = || self.stances.iter().max_by_key(|stance| stance.compile.map(|compile| compile.breaks.len()));
        let unusual = self.odd.first().map(|&at| &self.stances[at]).or_else(extra_work).unwrap_or(&self.stances[0]);
        (differs_from(unusual).unwrap_or(unusual), unusual)
    }

    pub fn ranks_with(&self, value: &str) -> Vec<u32> {
        self.stances
            .iter()
            .filter(|stance| stance.value == value)
            .filter_map(|stance| stance.process.trace.rank)
            .collect()
    }

    pub fn odd_ranks(&self) -> Vec<u32> {
        self.odd.iter().filter_map(|&at| self.stances[at].process.trace.rank).collect()
    }

    /// Compares the two sides; or, for a compile that only one made, its guards with those of the compile before.
    pub fn diff(&self) -> Option<Route> {
        let (usual, unusual) = self.pair();
        let earlier_guards = || {
            let process = unusual.process;
            let compile = unusual.compile?;
            let is_earlier = |other: &&Compile| {
                other.function_key() == compile.function_key() && other.id.number < compile.id.number
            };
            Some((
                process,
                process.last_record(process.trace.compiles.iter().rfind(is_earlier)?, ArtifactKind::GuardTree)?,
            ))
        };
        let before = usual.record.map(|record| (usual.process, record)).or_else(earlier_guards)?;
        Some(diff_route(before, (unusual.process, unusual.record?)))
    }

    /// Finds a graph break that only one side of the [`pair`](Self::pair) has in a compile that both made.
    pub fn one_sided_break(&self) -> Option<(&Stance<'a>, &'a GraphBreak)> {
        let (usual, unusual) = self.pair();
        let sides = [(unusual, usual), (usual, unusual)];
        sides.into_iter().filter(|_| self.aspect == Aspect::Compiled).find_map(|(own, other)| {
            let others = other.compile?.breaks.iter().map(|found| place_of(&found.site)).collect_vec();
            Some((own, own.compile?.breaks.iter().find(|found| !others.contains(&place_of(&found.site)))?))
        })
    }

    pub fn compile(&self) -> Option<&'a Compile> {
        let (usual, unusual) = self.pair();
        unusual.compile.or(usual.compile)
    }
}

/// Lists each rank's first process.
pub fn ranks<'a>(logs: &'a Logs, run: &'a Run) -> Vec<Process<'a>> {
    // Console text says less than a trace, which would make its rank look different.
    let origin = logs.processes(run).map(|process| process.trace.origin).min();
    let alike = logs.processes(run).filter(|process| Some(process.trace.origin) == origin);
    alike.filter(|process| process.trace.rank.is_some()).unique_by(|process| process.trace.rank).collect()
}

pub fn is_cut_off(process: Process) -> bool {
    process.logs.is_live
        || process.logs.inputs[process.trace.input].problems.has(ProblemKind::Cut)
        || process.trace.compiles.iter().any(|compile| compile.status == Status::Unfinished)
}

/// For each compile that any rank made, this lists each rank's own with its place in that rank's order. The earliest
/// comes first, by the clock.
pub fn paired<'a>(ranks: &[Process<'a>]) -> Vec<Vec<Option<(usize, &'a Compile)>>> {
    let mut rows = IndexMap::new();
    for (column, process) in ranks.iter().enumerate() {
        let mut earlier = rustc_hash::FxHashMap::<_, u32>::default();
        for (order, compile) in process.trace.frame_compiles().enumerate() {
            let place = |function: &'a Frame| (file_of(function), function.line, &function.function);
            let function = compile.function.as_ref().map(place).ok_or(compile.id.frame);
            let count = earlier.entry(function).and_modify(|count| *count += 1).or_default();
            rows.entry((function, *count)).or_insert_with(|| vec![None; ranks.len()])[column] = Some((order, compile));
        }
    }
    let start = |(order, compile): &(usize, &Compile)| (compile.clock.0, *order);
    rows.into_values().ordered_by_cached_key(|row| row.iter().flatten().map(start).min()).collect()
}

/// The divergences come in the order in which they happened.
pub fn divergences<'a>(ranks: &[Process<'a>]) -> Vec<Divergence<'a>> {
    let rows = if ranks.len() > 1 { paired(ranks) } else { Vec::new() };
    let logged =
        ranks.iter().map(|process| (process.trace.frame_compiles().count(), is_cut_off(*process))).collect_vec();
    let mut found = Vec::new();
    // Console text names a compile in any warning that it prints, and only some ranks may meet that warning.
    let is_console = ranks.iter().any(|process| process.trace.origin == Origin::Console);
    let is_told_of =
        |compile: &Compile| compile.function.is_some() || compile.stack.is_some() || !compile.breaks.is_empty();
    for row in
        rows.into_iter().filter(|row| !is_console || row.iter().flatten().any(|(_, compile)| is_told_of(compile)))
    {
        let first = row.iter().flatten().map(|(order, _)| *order).min().unwrap_or(0);
        let made_by = row.iter().flatten().count();
        let is_known = |column: usize, compile: Option<&Compile>| match (compile, logged[column]) {
            (Some(compile), _) => compile.status != Status::Unfinished,
            // A log that just stops, where most others go on, was probably copied or killed early.
            (None, (compiles, is_cut)) => compiles > first || !is_cut && made_by * 2 <= ranks.len(),
        };
        let known = row
            .iter()
            .map(|cell| cell.map(|(_, compile)| compile))
            .enumerate()
            .filter(|(column, compile)| is_known(*column, *compile))
            .collect_vec();
        // Only as many graphs as every rank has are compared: one may have ended before it compiled its backward graph.
        let graphs = known
            .iter()
            .filter_map(|(_, compile)| Some(compile.as_ref()?.schedules.graphs()))
            .filter(|graphs| *graphs > 0)
            .min();
        let mut aspects = Aspect::OF_A_COMPILE.into_iter().cartesian_product(0..graphs.unwrap_or(1));
        found.extend(aspects.find_map(|(aspect, graph)| {
            Divergence::among(
                aspect,
                known.iter().filter_map(|&(column, compile)| stance(aspect, graph, ranks[column], compile)).collect(),
            )
        }));
    }
    // A rank that compiled other graphs runs them too, which is no second cause.
    if !found.iter().any(|divergence| divergence.aspect == Aspect::Compiled) {
        found.extend(Divergence::among(
            Aspect::ExecutionOrder,
            ranks.iter().filter_map(|process| execution_order(*process)).collect(),
        ));
    }
    found
}

/// Ranks that take the same side in every divergence.
pub struct Alike<'a, 'b> {
    pub members: Vec<Process<'a>>,
    /// It is `None` for those that always do the usual thing.
    pub first_difference: Option<&'b Divergence<'a>>,
}

/// The largest group comes first.
pub fn alike<'a, 'b>(ranks: &[Process<'a>], divergences: &'b [Divergence<'a>]) -> Vec<Alike<'a, 'b>> {
    let mut behaviours: IndexMap<usize, Vec<(usize, &str)>> =
        ranks.iter().map(|process| (process.index, Vec::new())).collect();
    for (index, divergence) in divergences.iter().enumerate() {
        let usual = &divergence.pair().0.value;
        for stance in divergence.stances.iter().filter(|stance| stance.value != *usual) {
            behaviours[&stance.process.index].push((index, &stance.value));
        }
    }
    let groups = ranks.iter().copied().into_group_map_by(|process| &behaviours[&process.index]).into_iter();
    let groups = groups.map(|(behaviour, members)| Alike {
        members,
        first_difference: behaviour.first().map(|(index, _)| &divergences[*index]),
    });
    groups.ordered_by_key(|group| (std::cmp::Reverse(group.members.len()), group.members[0].index)).collect()
}

/// Returns `None` if the rank did not log this aspect.
fn stance<'a>(aspect: Aspect, graph: usize, process: Process<'a>, compile: Option<&'a Compile>) -> Option<Stance<'a>> {
    let Some(compile) = compile else {
        return Some(Stance { process, compile, value: "no such compile".into(), record: None });
    };
    let schedules = &compile.schedules;
    let (value, record) = match aspect {
        Aspect::Collectives => {
            let (record, operators) = schedules.collectives.get(graph)?;
            let short = |operator: &str| {
                operator.trim_end_matches(".default").rsplit('.').next().unwrap_or_default().to_owned()
            };
            (
                Some(operators.iter().map(|operator| short(operator)).join(", "))
                    .filter(|list| !list.is_empty())
                    .unwrap_or("none".into()),
                Some(*record),
            )
        }
        Aspect::Tensors => schedules
            .operators
            .get(graph)
            .map(|table| (format!("metadata {:04x}", table.tensors), Some(table.record)))?,
        Aspect::Cache => {
            compile.cache_lookups.first().map(|lookup| (lookup.result.id().into(), Some(lookup.record)))?
        }
        Aspect::Compiled | Aspect::ExecutionOrder => {
            let status = match compile.status {
                Status::Ok => "compiled",
                _ if compile.is_skipped_after_break() => "left eager",
                status => status.id(),
            };
            let places = compile.breaks.iter().map(|found| place_of(&found.site)).unique().join(", ");
            let breaks = if places.is_empty() { places } else { format!(", with a graph break at {places}") };
            (format!("{status}{breaks}"), process.last_record(compile, ArtifactKind::GuardTree))
        }
    };
    Some(Stance { process, compile: Some(compile), value, record })
}

/// Ranks may run from different folders, and generated files are numbered differently.
fn file_of(frame: &Frame) -> &str {
    frame.file_name().split(">.").next().unwrap_or_default()
}

fn place_of(frame: &Frame) -> String {
    format!("{}:{}", file_of(frame), frame.line)
}

fn execution_order(process: Process) -> Option<Stance> {
    let (record, order) = process.trace.execution_order.as_ref()?;
    Some(Stance { process, compile: None, value: order.join(", "), record: Some(*record) })
}
