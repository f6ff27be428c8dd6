//! Finds the graph in a trace that some work of a profile ran in. Kernel names repeat, so they only confirm it.

use itertools::Itertools;

use crate::{
    analysis::compile::{
        cache_keys::Key,
        provenance::{self, Graph},
    },
    api::Answer,
    formats::artifacts::generated,
    logs::Process,
    model::{
        CacheLayer, Compile, RecordId,
        profile::{Caller, LabelId, Profile},
    },
};

/// What a profile says of a graph.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Called {
    region: Option<LabelId>,
    graph: Option<LabelId>,
    is_backward: bool,
}

impl Called {
    pub fn by(Caller { region, graph, is_backward, .. }: Caller) -> Self {
        Self { region, graph, is_backward }
    }
}

pub enum Found<'a> {
    Graph {
        compile: &'a Compile,
        graph: Graph,
        /// `None` unless both files have its cache key.
        has_same_key: Option<bool>,
    },
    /// The trace does not have it, or has several like it.
    Unknown,
    /// The compile that the profile names has no such kernel.
    Lacks(String),
}

struct Candidate<'a> {
    compile: &'a Compile,
    graph: Graph,
    key: Option<String>,
}

/// `kernels` are the generated ones that ran in it.
pub fn find<'a>(process: Process<'a>, profile: &Profile, called: Called, kernels: &[&str]) -> Answer<Found<'a>> {
    let id = called.region.and_then(|region| profile.label(region).compile());
    let key = called.graph.and_then(|graph| profile.label(graph).cache_key());
    let mut candidates = Vec::new();
    for compile in process.trace.compiles.iter().filter(|compile| id.is_none_or(|id| compile.id == id)) {
        candidates.extend(graphs_of(process, compile)?);
    }
    if let Some(own) = candidates.iter().rfind(|own| key.is_some() && own.key.as_deref() == key) {
        return Ok(Found::Graph { compile: own.compile, graph: own.graph, has_same_key: Some(true) });
    }
    let mut of_pass = Vec::new();
    for candidate in candidates {
        let code = process.read(candidate.graph.code)?.payload;
        if generated::pass_of(&code).is_none_or(|pass| (pass == "backward") == called.is_backward) {
            of_pass.push((candidate, code));
        }
    }
    let is_unknown = |kernel: &&&str| !of_pass.iter().any(|(_, code)| code.contains(**kernel));
    if let Some(kernel) = kernels.iter().find(is_unknown).filter(|_| id.is_some() && !of_pass.is_empty()) {
        return Ok(Found::Lacks((*kernel).into()));
    }
    let fitting = of_pass.iter().filter(|(_, code)| kernels.iter().all(|kernel| code.contains(kernel)));
    Ok(match fitting.exactly_one() {
        Ok((own, _)) if id.is_some() || !kernels.is_empty() => Found::Graph {
            compile: own.compile,
            graph: own.graph,
            has_same_key: key.and(own.key.as_ref()).map(|_| false),
        },
        _ => Found::Unknown,
    })
}

/// PyTorch logs the lookup of a graph after its code.
fn graphs_of<'a>(process: Process<'a>, compile: &'a Compile) -> Answer<Vec<Candidate<'a>>> {
    let graphs = provenance::graphs(process, &compile.records);
    let ends = graphs.iter().skip(1).map(|next| next.code).chain([RecordId::MAX]);
    let candidate = |(graph, end): (&Graph, RecordId)| {
        let mut lookups = compile.cache_lookups.iter().filter(|lookup| lookup.layer == CacheLayer::FxGraph);
        let lookup = lookups.find(|lookup| (graph.code..end).contains(&lookup.record));
        let key = lookup.map(|lookup| Key::if_held((process, lookup.record))).transpose()?.flatten();
        Ok(Candidate { compile, graph: *graph, key: key.map(|key| key.hash).filter(|hash| !hash.is_empty()) })
    };
    graphs.iter().zip(ends).map(candidate).collect()
}
