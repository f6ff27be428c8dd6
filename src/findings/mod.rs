//! The diagnoses: a table of rules, each with a file of its own. `docs/findings.md` lists them for users.

pub mod cards;
mod compile;
mod draft;
pub mod job;
pub mod logs;
pub mod memory;
mod network;
mod onnx;
mod rule;
pub mod runtime;

use std::cell::OnceCell;

use itertools::Itertools;

use crate::{
    api::{Finding, Link, Route, View},
    logs::{Logs, Run},
    order::Order,
};
use draft::{Draft, Role};
use rule::Rule;

/// Each row has the kinds that a check may find, and the check. Equally important findings keep this order.
const RULES: &[Rule] = &[
    Rule::of_run(job::death::KINDS, job::death::check),
    Rule::of_process(&[compile::failure::KIND], compile::failure::check),
    Rule::of_process(&[compile::unfinished::KIND], compile::unfinished::check),
    Rule::of_process(&[compile::nothing_compiled::KIND], compile::nothing_compiled::check),
    Rule::of_process(&[compile::recompile::LIMIT_KIND, compile::recompile::KIND], compile::recompile::check),
    Rule::sketched(&[compile::graph_break::KIND], compile::graph_break::sketch, compile::graph_break::check),
    Rule::of_process(&[compile::specialization::KIND], compile::specialization::check),
    Rule::of_process(&[compile::cache::BYPASS_KIND, compile::cache::MISS_KIND], compile::cache::check),
    Rule::of_process(&[compile::cuda_graphs::KIND], compile::cuda_graphs::check),
    Rule::of_process(&[compile::slow_guards::KIND], compile::slow_guards::check),
    Rule::of_process(&[compile::slow_compile::KIND], compile::slow_compile::check),
    Rule::of_process(&[compile::slow_cache_hit::KIND], compile::slow_cache_hit::check),
    Rule::of_process(&[job::parity::KIND], job::parity::check),
    Rule::of_process(compile::torch_export::KINDS, compile::torch_export::check),
    Rule::of_process(compile::export_end::KINDS, compile::export_end::check),
    Rule::of_run(&[job::spmd::KIND], job::spmd::check),
    Rule::of_run(&[job::divergence::KIND], job::divergence::check),
    Rule::of_run(job::flight::KINDS, job::flight::check),
    Rule::of_run(runtime::idle::KINDS, runtime::idle::check),
    Rule::of_run(runtime::communication::KINDS, runtime::communication::check),
    Rule::of_run(&[runtime::compiling::KIND], runtime::compiling::check),
    Rule::of_run(&[runtime::eager::KIND], runtime::eager::check),
    Rule::of_run(memory::allocator::KINDS, memory::allocator::check),
    Rule::of_run(memory::activations::KINDS, memory::activations::check),
    Rule::of_network(network::hang::KINDS, network::hang::check),
    Rule::of_network(&[network::interface::KIND], network::interface::check),
    Rule::of_network(&[network::socket::KIND], network::socket::check),
    Rule::of_network(&[network::fabric::KIND], network::fabric::check),
    Rule::of_network(&[network::fabric::KIND], network::ports::check),
    Rule::of_network(&[network::peer_access::KIND], network::peer_access::check),
    Rule::of_network(&[network::limits::KIND], network::limits::check),
    Rule::of_network(&[network::duplicate_gpu::KIND], network::duplicate_gpu::check),
    Rule::of_network(&[network::gpu_runtime::KIND], network::gpu_runtime::check),
    Rule::of_network(&[network::gdr::KIND], network::gdr::check),
    Rule::of_network(&[network::disagreement::KIND], network::disagreement::check),
    Rule::of_network(&[network::other_warnings::KIND], network::other_warnings::check),
    Rule::of_run(job::survived::KINDS, job::survived::check),
    Rule::of_run(&[logs::missing::KIND], logs::missing::check),
    Rule::of_run(onnx::KINDS, onnx::check),
];

/// Lists every `Finding::kind`. The kinds are an interface, since `--fail-on` takes them.
pub fn kinds() -> impl Iterator<Item = &'static str> {
    RULES.iter().flat_map(|rule| rule.kinds).copied().chain([logs::unchecked::KIND]).unique()
}

/// The findings of each run, worked out when they are first asked for.
pub struct Kept(Vec<OnceCell<Vec<Finding>>>);

impl Kept {
    pub fn new(logs: &Logs) -> Self {
        Self(vec![OnceCell::new(); logs.runs.len()])
    }

    pub fn of_run(&self, logs: &Logs, run: usize) -> &[Finding] {
        self.0[run].get_or_init(|| of_run(logs, &logs.runs[run]))
    }
}

/// The most important finding comes first: what broke the run, and then what cost the most.
pub fn of_run(logs: &Logs, run: &Run) -> Vec<Finding> {
    let network = run.job.as_ref().map(|job| network::Case::new(logs, run, job));
    let mut drafts = RULES.iter().flat_map(|rule| rule.apply(logs, run, network.as_ref())).collect_vec();
    draft::pass_on_advice(&mut drafts);
    runtime::price(&mut drafts, logs, run);
    drafts.order_by(|a, b| {
        let cost = |draft: &Draft| draft.finding.seconds_lost.unwrap_or_default();
        let by_cost = b.run_seconds.total_cmp(&a.run_seconds).then(cost(b).total_cmp(&cost(a)));
        (a.finding.severity, a.role).cmp(&(b.finding.severity, b.role)).then(by_cost)
    });
    job::death::reconcile(&mut drafts, run);
    job::death::second_gradient::explain(&mut drafts, logs, run);
    memory::allocator::explain_death(&mut drafts, logs, run);
    job::flight::reconcile(&mut drafts, logs, run);
    cards::gather_training_steps(&mut drafts);
    let mut findings: Vec<_> = drafts.into_iter().map(|draft| draft.finding).collect();
    if let Some(whole) = run.shared.as_ref().and_then(|shared| shared.findings.as_ref()) {
        findings
            .retain(|finding| finding.kind == logs::unchecked::KIND || whole.iter().any(|mark| mark.covers(finding)));
    }
    // An ONNX report is one already.
    for (finding, index) in findings.iter_mut().zip(1..).filter(|(finding, _)| !onnx::KINDS.contains(&&*finding.kind)) {
        finding.evidence.push(Link::new("Write a bug report", Route::from(View::Report).with(Route::FINDING, index)));
    }
    // A comparison shows the findings of two runs on one page.
    for link in findings.iter_mut().flat_map(|finding| &mut finding.evidence) {
        if let Some(route) = link.target.route().filter(|route| route.text(Route::PROCESS).is_empty()) {
            link.target = logs.in_run(run, route).into();
        }
    }
    findings
}
