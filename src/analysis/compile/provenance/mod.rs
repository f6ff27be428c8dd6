//! Which line of the user's program became which nodes, and which kernel.

mod dataflow;
mod graphs;
mod guess;
mod kernels;
mod library;
mod links;
mod values;

pub use graphs::{Graph, graph_before, graphs, head, is_of_backward};
pub use kernels::Kernel;

use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use crate::{
    api::Answer,
    formats::{
        artifacts::{
            fx::{self, Node, SourceFrame},
            generated::GeneratedCode,
        },
        json::{self, Fields},
    },
    logs::Process,
    order::Order,
};
use links::{Lines, Links};
use values::Values;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pane {
    Source,
    Pre,
    Post,
    Code,
}

/// These are the payloads of one graph. An artifact that was not logged is empty.
pub struct Texts {
    pre: String,
    post: String,
    code: String,
    mapping: String,
    stacks: String,
}

impl Texts {
    pub fn read(process: Process, graph: &Graph) -> Answer<Self> {
        let read = |record: Option<_>| {
            record.map_or(Ok(String::new()), |record| process.read(record).map(|text| text.payload))
        };
        Ok(Self {
            pre: read(graph.pre)?,
            post: read(graph.post)?,
            code: read(Some(graph.code))?,
            mapping: read(graph.mapping)?,
            stacks: read(graph.stacks)?,
        })
    }

    pub fn code(&self) -> &str {
        &self.code
    }
}

type Lists = IndexMap<String, Vec<String>>;

#[derive(Default)]
pub struct Provenance<'a> {
    /// This says whether PyTorch logged the mapping between the nodes. Otherwise it is inferred from the code.
    pub is_exact: bool,
    pub kernels: Vec<Kernel>,
    pre: Vec<Node<'a>>,
    post: Vec<Node<'a>>,
    pre_to_post: Links,
    code_to_post: Links,
    /// Each kernel leads to the tracebacks that PyTorch logged for its nodes.
    stacks: Lists,
}

/// These lines of each pane belong together.
#[derive(Default)]
pub struct Relatives<'a> {
    pub source: Vec<SourceFrame<'a>>,
    pub pre: Lines,
    pub post: Lines,
    pub code: Lines,
}

impl<'a> Provenance<'a> {
    pub fn of(texts: &'a Texts) -> Self {
        let computed = |nodes: Vec<Node<'a>>| nodes.into_iter().filter(|node| !node.is_input()).collect_vec();
        let [pre, post] = [&texts.pre, &texts.post].map(|text| fx::Graph::parse(text).nodes);
        let stacks = json::with_object(&texts.stacks, lists).unwrap_or_default();
        let mut provenance = Self { pre: computed(pre), post: computed(post.clone()), stacks, ..Self::default() };
        let code = GeneratedCode::parse(&texts.code);
        let _not_logged = json::with_object(&texts.mapping, |mapping| provenance.follow(mapping, &code));
        if !provenance.is_exact {
            provenance.guess(texts, &Values::of(&post, &texts.post), &code);
        }
        provenance
    }

    fn follow(&mut self, mapping: &Fields, code: &GeneratedCode) {
        let pre = lines_by_name(&self.pre);
        let post = lines_by_name(&self.post);
        let in_post = |names: &[String]| names.iter().filter_map(|name| post.get(&**name).copied()).collect_vec();
        for (name, made) in lists(&mapping.get("preToPost").fields()) {
            self.pre_to_post.join(pre.get(&*name).copied().as_slice(), in_post(&made));
        }
        let of_kernels = lists(&mapping.get("cppCodeToPost").fields());
        self.kernels = of_kernels.keys().filter_map(|key| Kernel::of_key(code, key)).collect();
        self.kernels.order_by_key(|kernel| kernel.lines.last().copied());
        for kernel in &mut self.kernels {
            let lines = Lines::from_iter(in_post(&of_kernels[&kernel.key]));
            kernel.operators = nodes_at(&self.post, &lines).filter_map(Node::operator_name).unique().join(", ");
            self.code_to_post.join(&kernel.lines, lines);
        }
        // Without `TORCH_COMPILE_DEBUG` or a provenance level, PyTorch logs the mapping with nothing in it.
        self.is_exact = !self.code_to_post.is_empty();
    }

    pub fn quotes(&self) -> impl Iterator<Item = SourceFrame<'a>> {
        self.pre.iter().chain(&self.post).filter_map(|node| node.source).unique()
    }

    /// Lists the computed nodes of the pre-grad or the post-grad graph.
    pub fn nodes(&self, pane: Pane) -> &[Node<'a>] {
        if pane == Pane::Pre { &self.pre } else { &self.post }
    }

    /// Lists the lines of a pane that have relatives. `file` is the one in the source pane.
    pub fn linked(&self, pane: Pane, file: &str) -> Lines {
        match pane {
            Pane::Source => self.quotes().filter(|quote| quote.file == file).map(|quote| quote.line).collect(),
            Pane::Pre => self.pre_to_post.lines().collect(),
            Pane::Post => self.pre_to_post.post_lines().chain(self.code_to_post.post_lines()).collect(),
            Pane::Code => self.code_to_post.lines().collect(),
        }
    }

    /// All panes connect through the post-grad graph.
    pub fn relatives(&self, pane: Pane, line: u32, file: &str) -> Relatives<'a> {
        let is_selected = |source: &SourceFrame| (source.file, source.line) == (file, line);
        let of_source = |nodes: &[Node]| -> Lines {
            nodes.iter().filter(|node| node.source.as_ref().is_some_and(is_selected)).map(|node| node.line).collect()
        };
        let post: Lines = match pane {
            Pane::Source => of_source(&self.pre)
                .into_iter()
                .flat_map(|pre| self.pre_to_post.post_of(pre))
                .chain(of_source(&self.post))
                .collect(),
            Pane::Pre => self.pre_to_post.post_of(line).collect(),
            Pane::Post => [line].into(),
            Pane::Code => self.code_to_post.post_of(line).collect(),
        };
        let pre = match pane {
            Pane::Source => of_source(&self.pre),
            Pane::Pre => [line].into(),
            Pane::Post | Pane::Code => self.pre_to_post.lines_of(&post),
        };
        let code = if pane == Pane::Code { [line].into() } else { self.code_to_post.lines_of(&post) };
        let source = nodes_at(&self.pre, &pre).chain(nodes_at(&self.post, &post)).filter_map(|node| node.source);
        let source = source.filter(|source| pane != Pane::Source || is_selected(source)).unique().collect();
        Relatives { source, pre, post, code }
    }

    /// The tracebacks that were logged for the call on each line of `code`. A backward graph has them, and no mapping.
    pub fn stack_traces_by_line(&self, code: &GeneratedCode) -> FxHashMap<u32, &[String]> {
        let kernels = self.stacks.iter().filter_map(|(key, traces)| Some((Kernel::of_key(code, key)?, &traces[..])));
        kernels.flat_map(|(kernel, traces)| kernel.lines.into_iter().map(move |line| (line, traces))).collect()
    }

    pub fn stack_traces(&self, kernel: &Kernel) -> &[String] {
        self.stacks.get(&kernel.key).map_or(&[], Vec::as_slice)
    }
}

fn lists(object: &Fields) -> Lists {
    let texts = |list: json::Json| list.items().into_iter().filter_map(|item| Some(item.text()?.into())).collect();
    object.iter().map(|(name, list)| (name.into(), texts(list))).collect()
}

fn nodes_at<'n, 'a>(nodes: &'n [Node<'a>], lines: &Lines) -> impl Iterator<Item = &'n Node<'a>> {
    lines.iter().filter_map(|line| nodes.binary_search_by_key(line, |node| node.line).ok()).map(|index| &nodes[index])
}

/// Where subgraphs use a name again, the last counts.
fn lines_by_name<'a>(nodes: &[Node<'a>]) -> FxHashMap<&'a str, u32> {
    nodes.iter().map(|node| (node.name, node.line)).collect()
}
