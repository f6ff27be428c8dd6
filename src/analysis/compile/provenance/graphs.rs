//! Sorts a compile's artifacts by the graph that they are of: forward, backward, or a subgraph.

use crate::{
    api::Answer,
    formats::artifacts::{ArtifactKind, fx},
    logs::Process,
    model::RecordId,
};

/// These records hold what Inductor made of one graph.
#[derive(Clone, Copy, Default)]
pub struct Graph {
    pub pre: Option<RecordId>,
    pub post: Option<RecordId>,
    pub code: RecordId,
    pub mapping: Option<RecordId>,
    pub stacks: Option<RecordId>,
}

/// `records` are those of one compile, or for AOTInductor, those of none.
pub fn graphs(process: Process, records: &[RecordId]) -> Vec<Graph> {
    let mut graphs = Vec::new();
    let mut open = Graph::default();
    let mut code = None;
    let mut traced = None;
    for &id in records {
        let record = &process.trace.records[id];
        let kind = ArtifactKind::of(record);
        let starts_another =
            record.title().ends_with("_grad_graph") || kind == Some(ArtifactKind::OutputCode) && open.post.is_none();
        if let Some(code) = code.take_if(|_| starts_another) {
            graphs.push(Graph { code, pre: open.pre.or(traced), ..open });
            open = Graph { pre: open.pre, ..Graph::default() };
        }
        match kind {
            // After a cache hit there is no pre-grad graph, and Dynamo's is nearly the same.
            Some(ArtifactKind::DynamoGraph) => traced = Some(id),
            Some(ArtifactKind::PreGradGraph) => open.pre = Some(id),
            Some(ArtifactKind::PostGradGraph) => open.post = Some(id),
            Some(ArtifactKind::OutputCode) => code = code.or(Some(id)),
            Some(ArtifactKind::AotWrapperCode) => code = Some(id),
            Some(ArtifactKind::NodeMappings) => open.mapping = Some(id),
            Some(ArtifactKind::KernelStackTraces) => open.stacks = Some(id),
            _ => {}
        }
    }
    graphs.extend(code.map(|code| Graph { code, pre: open.pre.or(traced), ..open }));
    graphs
}

/// Finds the graph that a pass turned into this one.
pub fn graph_before(process: Process, id: RecordId) -> Option<RecordId> {
    let records = &process.trace.records;
    let siblings = process.trace.compile_of(id).map_or(&process.trace.loose_records, |compile| &compile.records);
    let earlier = || siblings.iter().copied().filter(|&other| other < id).rev();
    let latest = |kind: ArtifactKind| earlier().find(|&other| kind.matches(&records[other]));
    let last = earlier()
        .filter(|&other| !ArtifactKind::BackwardGraph.matches(&records[other]))
        .find(|&other| fx::is_graph(&records[other]))?;
    match ArtifactKind::of(&records[id]) {
        Some(ArtifactKind::BackwardGraph) => latest(ArtifactKind::JointGraph),
        // The backward graph is compiled once the forward one has its code.
        _ if latest(ArtifactKind::OutputCode) > Some(last) => latest(ArtifactKind::BackwardGraph),
        _ => Some(last),
    }
}

/// Inductor names its graphs alike in both passes.
pub fn is_of_backward(process: Process, id: RecordId) -> bool {
    let earlier = std::iter::successors(Some(id), |&id| graph_before(process, id));
    let mut records = earlier.map(|id| &process.trace.records[id]);
    let origin = records.find(|record| !record.title().ends_with("post_grad_graph"));
    origin.is_some_and(|record| ArtifactKind::BackwardGraph.matches(record))
}

/// Reads the first lines of generated code, where it says which graph it is of.
pub fn head(process: Process, code: RecordId) -> Answer<String> {
    const HEAD_BYTES: usize = 4096;
    let span = process.trace.records[code].span;
    let head = process.logs.read(span.start.input, span.offset, HEAD_BYTES.min(span.len as usize))?;
    Ok(String::from_utf8_lossy(&head).into())
}
