//! How a communicator is wired: its rings, its trees, every link, and which GPU uses which adapter.

use itertools::Itertools;

use super::{chosen_communicator, pictures};
use crate::{
    analysis::network::topology::{Ring, Topology},
    api::{Answer, Block, Cell, Control, Link, Page, Route, Table, Tone, View, units},
    model::nccl::{Connection, Fact, Job, Medium},
    order::Ordered,
    views::{Offer, Scope, cells},
};

const CHANNEL: &str = "channel";
/// With more, a link is smaller than a pixel at any size of the picture.
const MOST_RANKS_IN_MATRIX: u32 = 2048;

pub fn offer(scope: Scope) -> Offer {
    Offer::of_job(scope, |job| Offer::when(!job.communicators.is_empty()))
}

pub fn page(scope: Scope) -> Answer<Page> {
    let job = scope.job()?;
    let (communicator, choose_communicator) = chosen_communicator(job, scope.route);
    if job.communicators.is_empty() {
        return Err("No line names a communicator. `NCCL_DEBUG=INFO` logs rings, trees and links.".to_owned().into());
    }
    let topology = Topology::of(job, communicator);
    let channels = topology.rings.keys().chain(topology.trees.keys()).copied().ordered().dedup().collect_vec();
    let chosen = channels.iter().position(|channel| scope.route.get(CHANNEL) == Some(*channel)).unwrap_or(0);
    let channel = channels.get(chosen).copied().unwrap_or(0);
    let options = channels
        .iter()
        .map(|channel| Link::new(channel.to_string(), scope.route.clone().with(CHANNEL, channel)))
        .collect();
    let choose_channel = (channels.len() > 1).then(|| Control::Select { label: "Channel".into(), options, chosen });

    let mut page = Page::new("Topology");
    page.add(Block::Controls(choose_communicator.into_iter().chain(choose_channel).collect()));
    let mut show = |heading: String, picture: Option<_>, absent: &str| {
        page.section(heading, picture.map_or_else(|| Block::Note(Tone::Muted, absent.into()), Block::Picture));
    };
    let ring = topology.rings.get(&channel);
    let heading = format!(
        "Ring of channel {channel}{}",
        ring.map(|ring| format!(" ({})", completeness(ring, topology.size))).unwrap_or_default()
    );
    show(
        heading,
        ring.map(|ring| pictures::ring(job, &topology, ring)),
        "No ring was logged. Rank 0 prints them; `NCCL_DEBUG_SUBSYS=INIT,GRAPH` makes every rank print its part.",
    );
    show(
        format!("Tree of channel {channel}"),
        topology.trees.get(&channel).map(|tree| pictures::tree(job, &topology, tree)),
        "No tree was logged.",
    );
    let (matrix, why_not) = match topology.size <= MOST_RANKS_IN_MATRIX {
        true => (pictures::matrix(job, &topology), "No connection was logged. Recent versions connect at first use."),
        false => (None, "This communicator has too many ranks to draw. The table of links between hosts is below."),
    };
    show("Links, from each rank (row) to each rank (column)".into(), matrix, why_not);
    show(
        "GPUs and network adapters".into(),
        pictures::affinity(job, &topology),
        "No link through a network adapter is logged for this communicator.",
    );
    page.section("Every channel's ring", rings(scope, &topology));
    page.section("Links between hosts", between_hosts(scope, job, &topology));
    Ok(page)
}

/// Tells the overview what carries the job's links, which says whether the fast network is in use.
pub fn media(job: &Job) -> Option<Block> {
    let mut over_network = Vec::new();
    let mut local = Vec::new();
    let mut chosen = Vec::new();
    for entry in job.entries.iter().filter(|entry| !entry.torn) {
        let (kinds, kind) = match &entry.fact {
            Fact::Connection(link) if link.net().is_some() => (&mut over_network, network_of(link)),
            Fact::Connection(link) => (&mut local, [link.medium().title(), ""]),
            Fact::Network(name) => (&mut chosen, [name, " was chosen, but no link over it is logged"]),
            _ => continue,
        };
        if !kinds.contains(&kind) {
            kinds.push(kind);
        }
    }
    let network = if over_network.is_empty() && job.hosts().len() > 1 { chosen } else { over_network };
    let fact = |(title, kinds): (&str, Vec<[&str; 2]>)| {
        let text = kinds.iter().map(|words| words.concat()).join(", ");
        let target = (!job.communicators.is_empty()).then(|| Route::from(View::Topology).into());
        (!kinds.is_empty()).then(|| (title.into(), Cell { target, ..Cell::text(text) }))
    };
    let facts = [("Network", network), ("Within a host", local)].into_iter().filter_map(fact).collect_vec();
    (!facts.is_empty()).then_some(Block::Facts(facts))
}

fn network_of(link: &Connection) -> [&str; 2] {
    match link.net() {
        Some(net) if link.medium() != Medium::Socket => {
            [net.network, if net.gdr { " with GPU Direct RDMA" } else { " without GPU Direct RDMA" }]
        }
        _ => [link.medium().title(), ""],
    }
}

fn completeness(ring: &Ring, size: u32) -> String {
    match (ring.listed, ring.order.len()) {
        (listed, _) if listed >= size as usize => "whole".into(),
        (0, known) => format!("{known} of {size} ranks, from their own lines"),
        (listed, known) if known >= size as usize => {
            format!("cut by the library after {listed} ranks, completed from their own lines")
        }
        (listed, known) => format!("cut by the library after {listed} ranks; {known} of {size} are known"),
    }
}

fn rings(scope: Scope, topology: &Topology) -> Table {
    let rows = topology.rings.iter().map(|(channel, ring)| {
        [
            Cell::index(*channel).to(scope.route.clone().with(CHANNEL, channel)),
            Cell::code(ring.order.iter().join(" ")),
            Cell::text(completeness(ring, topology.size)),
            cells::line(scope.logs, ring.at),
        ]
    });
    Table::new("rings", &["Channel", "Order", "State", "Line"], rows)
}

fn between_hosts(scope: Scope, job: &Job, topology: &Topology) -> Table {
    let host = |rank| topology.host(job, rank).unwrap_or("not in the log");
    let links = topology.links.iter().filter(|(_, (_, _, link))| link.net().is_some());
    let grouped =
        links.into_group_map_by(|((sender, receiver), (medium, ..))| (host(*sender), host(*receiver), *medium));
    let rows = grouped.into_iter().ordered_by_key(|(_, links)| links[0].0).map(|((from, to, medium), links)| {
        let senders = links.iter().map(|((sender, _), _)| *sender).dedup().collect_vec();
        [
            Cell::text(from),
            Cell::text(to),
            Cell::text(medium.title()),
            Cell::count(links.len()),
            Cell::text(units::ranges(&senders)),
            cells::line(scope.logs, links[0].1.1.at),
        ]
    });
    Table::new("host-links", &["From", "To", "Over", "Rank pairs", "Sending ranks", "Line"], rows)
}
