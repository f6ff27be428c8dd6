//! Some nodes sent no digest. Their ranks are unknown, and not for that reason at fault.

use itertools::Itertools;

use crate::{
    api::{Answer, Finding, Link, Route, Severity, View, units},
    findings::Draft,
    logs::{Logs, Run},
};

pub const KIND: &str = "missing-node";
const MOST_NAMED: usize = 8;

pub fn check(logs: &Logs, run: &Run) -> Answer<Vec<Draft>> {
    let nodes = logs.missing_nodes().collect_vec();
    if nodes.is_empty() || !run.lacks_nodes {
        return Ok(Vec::new());
    }
    let mut names = nodes.iter().take(MOST_NAMED).join(", ");
    if nodes.len() > MOST_NAMED {
        names += &format!(" and {} more", units::count((nodes.len() - MOST_NAMED) as u64));
    }
    let finding = Finding {
        kind: KIND.into(),
        severity: Severity::Warning,
        title: format!("No digest came from {}: {names}", units::plural(nodes.len(), "node")),
        detail: "A node may be down, slow or without logs. What its ranks did is unknown, so no finding blames a rank \
            for being silent, and the first cause may lie there."
            .into(),
        count: 1,
        advice: "Run `tlview digest` there when the node answers, and open that digest beside this one.".into(),
        evidence: vec![Link::new("Log health", Route::from(View::Health))],
        ..Finding::default()
    };
    Ok(vec![Draft::new("", finding)])
}
