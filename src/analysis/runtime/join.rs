//! Leads each piece of a profile's work to its call in the generated code, and so to lines of source.

use std::cmp::Reverse;

use indexmap::IndexMap;
use itertools::Itertools;

use super::{
    graphs::{self, Called, Found},
    pairing::{self, Unjoined},
};
use crate::{
    analysis::compile::provenance::{Graph, Pane, Provenance, Texts},
    api::{Answer, AnswerError},
    formats::{
        artifacts::generated::{Call, GeneratedCode},
        torch::traceback,
    },
    logs::{Logs, Process},
    model::{
        Compile, Frame, Interner,
        profile::{Label, Profile, Role, Tally, Work},
    },
    order::{Order, Ordered},
};

pub struct Joined<'a> {
    pub profile: &'a Profile,
    pub process: Result<Process<'a>, Unjoined>,
    /// It is parallel to the profile's work.
    pub sites: Vec<Option<Site<'a>>>,
    /// PyTorch logged every mapping that was used.
    pub is_exact: bool,
}

#[derive(Clone)]
pub struct Site<'a> {
    pub compile: &'a Compile,
    pub graph: Graph,
    /// The lines of the generated code that may have made the call. There are several only if the profile cannot tell.
    pub calls: Vec<u32>,
    /// They are in order of file and line.
    pub sources: Vec<Frame>,
}

/// The work of one name in one compile.
pub struct Kernel<'a> {
    pub label: &'a Label,
    pub tally: Tally,
    pub parts: Vec<(&'a Work, Option<&'a Site<'a>>)>,
}

/// The work that came from exactly these lines. No time is in two of these.
pub struct Lines<'a> {
    pub sources: &'a [Frame],
    pub tally: Tally,
    /// The slowest comes first.
    pub parts: Vec<(&'a Work, &'a Site<'a>)>,
}

impl<'a> Joined<'a> {
    pub fn of(logs: &'a Logs, profile: &'a Profile) -> Answer<Self> {
        match pairing::process_of(logs, profile).map(|process| Self::with(process, profile)) {
            Ok(Err(AnswerError::NotHeld(place))) => Ok(Self::new(profile, Err(Unjoined::NotHeld(place)))),
            Ok(joined) => joined,
            Err(why) => Ok(Self::new(profile, Err(why))),
        }
    }

    fn new(profile: &'a Profile, process: Result<Process<'a>, Unjoined>) -> Self {
        Self { profile, process, sites: vec![None; profile.work.len()], is_exact: true }
    }

    fn with(process: Process<'a>, profile: &'a Profile) -> Answer<Self> {
        let other_run =
            |evidence| Ok(Self::new(profile, Err(pairing::other_run(process.logs, profile, process, evidence))));
        let mut joined = Self::new(profile, Ok(process));
        let mut by_graph = IndexMap::<_, Vec<_>>::new();
        for (index, work) in profile.work.iter().enumerate().filter(|(_, work)| work.caller.is_compiled) {
            by_graph.entry(Called::by(work.caller)).or_default().push((index, work));
        }
        let mut keys_agree = Vec::new();
        for (called, work) in by_graph {
            let labels = work.iter().map(|(_, work)| callee(profile, work));
            let kernels = labels.filter(|label| label.is_generated()).map(Label::name_in_code).unique().collect_vec();
            match graphs::find(process, profile, called, &kernels)? {
                Found::Graph { compile, graph, has_same_key } => {
                    keys_agree.extend(has_same_key);
                    joined.add_sites(&Texts::read(process, &graph)?, compile, graph, &work);
                }
                Found::Lacks(kernel) => return other_run(format!("the trace's code has no `{kernel}` where it ran")),
                Found::Unknown => {}
            }
        }
        match keys_agree.into_iter().max() {
            Some(false) => other_run("their graphs have other cache keys".into()),
            _ => Ok(joined),
        }
    }

    /// The first profile that is of `process`.
    pub fn of_process(process: Process<'a>) -> Answer<Option<Self>> {
        let logs = process.logs;
        let is_own =
            |profile: &&Profile| pairing::process_of(logs, profile).is_ok_and(|own| own.index == process.index);
        let joined = logs.profiles_of(process.run()).find(is_own).map(|profile| Self::of(logs, profile)).transpose()?;
        Ok(joined.filter(|joined| joined.process.is_ok()))
    }

    fn add_sites(&mut self, texts: &Texts, compile: &'a Compile, graph: Graph, work: &[(usize, &Work)]) {
        let (provenance, code) = (Provenance::of(texts), GeneratedCode::parse(texts.code()));
        let traces = provenance.stack_traces_by_line(&code);
        self.is_exact &= provenance.is_exact || !traces.is_empty();
        let sources_of = |line: u32| match traces.get(&line).filter(|_| !provenance.is_exact) {
            Some(traces) => traces.iter().filter_map(|trace| innermost_outside_pytorch(trace)).collect_vec(),
            None => provenance.relatives(Pane::Code, line, "").source.into_iter().map(Frame::from).collect(),
        };
        let profile = self.profile;
        for (name, work) in work.iter().into_group_map_by(|(_, work)| callee(profile, work).name_in_code()) {
            let calls = code.calls.iter().filter(|call| is_call_of(call, name)).map(|call| call.line).collect_vec();
            // The nth call of a name is the nth in the code, if there are as many of each.
            let ordinals = work.iter().map(|(_, work)| work.caller.operator.map(|_| work.caller.ordinal as usize));
            let are_in_order = ordinals.unique().ordered().eq((0..calls.len()).map(Some));
            for &(index, work) in work {
                let ordinal = work.caller.ordinal as usize;
                let calls = if are_in_order { &calls[ordinal..=ordinal] } else { &calls };
                let mut sources = calls.iter().flat_map(|&line| sources_of(line)).collect_vec();
                sources.order_by(|a, b| (&a.file, a.line).cmp(&(&b.file, b.line)));
                sources.dedup_by(|a, b| (&a.file, a.line) == (&b.file, b.line));
                self.sites[index] = Some(Site { compile, graph, calls: calls.into(), sources });
            }
        }
    }

    pub fn parts(&self) -> impl Iterator<Item = (&Work, Option<&Site<'a>>)> {
        self.profile.work.iter().zip(self.sites.iter().map(Option::as_ref))
    }

    /// Without a GPU, these are the calls that graphs make. The slowest comes first.
    pub fn kernels(&self) -> Vec<Kernel<'_>> {
        let mut kernels = IndexMap::<_, Kernel>::new();
        for (work, site) in self.parts() {
            let label = self.profile.label(work.label);
            let is_call = work.caller.is_compiled && label.role != Role::GraphCall || label.is_generated();
            if self.profile.gpu.is_some() || is_call {
                // Two graphs may give one name to different code, while a library's kernel is the same everywhere.
                let graph = (site.is_some() || label.is_generated()).then(|| Called::by(work.caller));
                let new = Kernel { label, tally: Tally::default(), parts: Vec::new() };
                let kernel = kernels.entry((work.label, graph)).or_insert(new);
                kernel.tally += work.tally;
                kernel.parts.push((work, site));
            }
        }
        kernels.into_values().ordered_by_key(|kernel| Reverse(kernel.tally.total)).collect()
    }

    /// The slowest come first.
    pub fn lines(&self) -> Vec<Lines<'_>> {
        let mut all = IndexMap::<_, Lines>::new();
        let with_sources =
            self.parts().filter_map(|(work, site)| Some((work, site.filter(|own| !own.sources.is_empty())?)));
        for (work, site) in with_sources {
            let key = site.sources.iter().map(|frame| (&frame.file, frame.line)).collect_vec();
            let lines =
                all.entry(key).or_insert(Lines { sources: &site.sources, tally: Tally::default(), parts: vec![] });
            lines.tally += work.tally;
            lines.parts.push((work, site));
        }
        all.into_values().ordered_by_key(|lines| Reverse(lines.tally.total)).collect()
    }
}

impl Kernel<'_> {
    pub fn site(&self) -> Option<&Site<'_>> {
        self.parts.iter().find_map(|(_, site)| *site)
    }

    pub fn sources(&self) -> Vec<&Frame> {
        let sources = self.parts.iter().filter_map(|(_, site)| *site).flat_map(|site| &site.sources);
        sources.unique_by(|frame| (&frame.file, frame.line)).ordered_by_key(|frame| (&frame.file, frame.line)).collect()
    }
}

/// What the generated code called. A CUDA graph launches its kernels with no operator around them.
fn callee<'a>(profile: &'a Profile, work: &Work) -> &'a Label {
    profile.label(work.caller.operator.unwrap_or(work.label))
}

/// The profile has `aten::mm` for `extern_kernels.mm`, and a Triton kernel of the user's without Inductor's number.
fn is_call_of(call: &Call, name: &str) -> bool {
    let Some((library, operator)) = name.split_once("::") else {
        let is_numbered = |rest: &str| rest.strip_prefix('_').is_some_and(|own| own.parse::<u32>().is_ok());
        return call.kernel.strip_prefix(name).is_some_and(|rest| rest.is_empty() || is_numbered(rest));
    };
    let mut path = call.kernel.trim_start_matches("torch.ops.").split('.');
    let (own_library, own) = (path.next(), path.next().map(|own| own.trim_start_matches("bias_")));
    own == Some(operator) && (own_library == Some(library) || own_library == Some("extern_kernels"))
}

/// A model from a library has its lines there, and the user's own would be the one call of the whole model.
fn innermost_outside_pytorch(trace: &str) -> Option<Frame> {
    let frames = traceback::frames(trace, &mut Interner::default());
    frames.into_iter().rfind(|frame| !frame.is_library() || frame.third_party_package().is_some())
}
