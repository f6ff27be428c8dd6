//! Traffic between hosts silently falls back to TCP.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::{Case, link};
use crate::{
    api::{Answer, Confidence, Finding, View, units},
    findings::{Draft, Role},
    model::nccl::{Entry, Fact, Job, Medium, Topic},
};

pub const KIND: &str = "socket-fallback";
const ON: &str = " on ";
const MAKE_IT_WORK: &str = "make `ibv_devinfo` work inside the job: pass `/dev/infiniband` into the container and \
    install libibverbs. EFA and Slingshot need their network plugin on the library path. With plain Ethernet, this is \
    expected.";

pub fn check(case: &Case) -> Answer<Vec<Draft>> {
    let entries =
        |wanted: fn(&Fact) -> bool| case.job.entries.iter().filter(move |entry| wanted(&entry.fact)).collect_vec();
    let links = entries(|fact| matches!(fact, Fact::Connection(link) if link.medium() == Medium::Socket));
    let choices = entries(|fact| matches!(fact, Fact::Network(name) if &**name == "Socket"));
    let has_net_links = !entries(|fact| matches!(fact, Fact::Connection(link) if link.net().is_some())).is_empty();
    let evidence = if has_net_links { &links } else { &choices };
    // One host's log of a larger job shows the other hosts only as ranks that never logged.
    let has_unseen_peers =
        has_net_links && case.job.communicators.iter().any(|group| group.members.len() < group.size as usize);
    let Some(first) = evidence.first().filter(|_| {
        case.spans_hosts() || has_unseen_peers && case.job.members.iter().all(|member| member.nodes.is_none())
    }) else {
        return Ok(Vec::new());
    };
    let reasons = reasons(case.job);
    let is_chosen = |reason: &&String| reason.contains("is set");
    let advice = match (reasons.iter().find(is_chosen), reasons.iter().find(|own| own.contains(ON) && !is_chosen(own)))
    {
        (Some(_), None) => "remove that setting.".into(),
        (Some(_), Some(_)) => format!("remove that setting, and on the other hosts {MAKE_IT_WORK}"),
        (None, _) => MAKE_IT_WORK.into(),
    };
    let mut finding = Finding {
        confidence: if has_net_links { Confidence::Stated } else { Confidence::Inferred },
        title: "Traffic between hosts goes over TCP sockets, not a fast network".into(),
        detail: if reasons.is_empty() {
            "The log does not say why.".into()
        } else {
            format!("Why: {}.", reasons.join("; "))
        },
        advice: format!("If the hosts have InfiniBand or RoCE, {advice}"),
        ..case.about(KIND, evidence)
    };
    finding.evidence.extend((!case.job.communicators.is_empty()).then(|| link("Topology", View::Topology)));
    Ok(vec![Draft::new("", finding).in_role(Role::Cause(first.at))])
}

/// Each names its hosts, unless it holds on all.
fn reasons(job: &Job) -> Vec<String> {
    let mut hosts = IndexMap::<_, IndexSet<_>>::new();
    for (reason, entry) in job.entries.iter().filter_map(|entry| Some((reason(entry)?, entry))) {
        hosts.entry(reason).or_default().extend(job.host_of(entry.process));
    }
    let all = job.hosts().len();
    let placed = |(reason, own): (&str, IndexSet<_>)| match own.len() {
        some if (1..all).contains(&some) => format!("{reason}{ON}{}", units::shortened(&own.iter().join(", "), 80)),
        _ => reason.into(),
    };
    hosts.into_iter().map(placed).collect()
}

fn reason(entry: &Entry) -> Option<&'static str> {
    match &entry.fact {
        Fact::Setting { name, value } if (&**name, &**value) == ("NCCL_IB_DISABLE", "1") => {
            Some("`NCCL_IB_DISABLE=1` is set")
        }
        Fact::Setting { name, value } if &**name == "NCCL_NET" && value.eq_ignore_ascii_case("socket") => {
            Some("`NCCL_NET=Socket` is set")
        }
        Fact::NetworkNote(text) if text.contains("libibverbs") => Some("libibverbs could not be opened"),
        Fact::NetworkNote(text) if text.contains("No device") => Some("no RDMA device was found"),
        Fact::NetworkNote(text) if text.contains("NET plugin") => Some("a network plugin did not start"),
        Fact::Warning(warning) if warning.text.contains("ibv_open_device") => {
            Some("an RDMA device could not be opened")
        }
        Fact::System { topic: Topic::NetPlugin, .. } => Some("no network plugin was found"),
        _ => None,
    }
}
