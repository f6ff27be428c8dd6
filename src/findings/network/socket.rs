//! Traffic between hosts silently falls back to TCP.

use indexmap::{IndexMap, IndexSet};
use itertools::Itertools;

use super::{Case, link};
use crate::{
    api::{Answer, Confidence, Finding, View, units},
    findings::{Draft, Role},
    model::{
        Name,
        nccl::{Entry, Fact, Job, Medium, Topic},
    },
};

pub const KIND: &str = "socket-fallback";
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
    let is_broken_on_some = reasons.iter().any(|reason| !reason.is_chosen && !reason.hosts.is_empty());
    let advice = match reasons.iter().any(|reason| reason.is_chosen) {
        true if is_broken_on_some => format!("remove that setting, and on the other hosts {MAKE_IT_WORK}"),
        true => "remove that setting.".into(),
        false => MAKE_IT_WORK.into(),
    };
    let mut finding = Finding {
        confidence: if has_net_links { Confidence::Stated } else { Confidence::Inferred },
        title: "Traffic between hosts goes over TCP sockets, not a fast network".into(),
        detail: if reasons.is_empty() {
            "The log does not say why.".into()
        } else {
            format!("Why: {}.", reasons.iter().map(Reason::told).join("; "))
        },
        advice: format!("If the hosts have InfiniBand or RoCE, {advice}"),
        ..case.about(KIND, evidence)
    };
    finding.evidence.extend((!case.job.communicators.is_empty()).then(|| link("Topology", View::Topology)));
    Ok(vec![Draft::new("", finding).in_role(Role::Cause(first.at))])
}

struct Reason<'a> {
    text: &'static str,
    /// It is a setting of the user's, and no fault.
    is_chosen: bool,
    /// It is empty if the reason holds on all of them.
    hosts: IndexSet<&'a Name>,
}

impl Reason<'_> {
    fn told(&self) -> String {
        match self.hosts.is_empty() {
            true => self.text.into(),
            false => format!("{} on {}", self.text, units::shortened(&self.hosts.iter().join(", "), 80)),
        }
    }
}

fn reasons(job: &Job) -> Vec<Reason<'_>> {
    let mut reasons = IndexMap::new();
    for (text, entry) in job.entries.iter().filter_map(|entry| Some((reason(entry)?, entry))) {
        let is_chosen = matches!(entry.fact, Fact::Setting { .. });
        let reason = reasons.entry(text).or_insert_with(|| Reason { text, is_chosen, hosts: IndexSet::new() });
        reason.hosts.extend(job.host_of(entry.process));
    }
    let all = job.hosts().len();
    reasons.values_mut().filter(|reason| reason.hosts.len() == all).for_each(|reason| reason.hosts.clear());
    reasons.into_values().collect()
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
