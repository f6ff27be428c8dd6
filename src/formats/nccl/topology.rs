//! Graphs, rings, trees, connections and GPU Direct RDMA.

use super::Names;
use crate::{
    formats::pattern::{captures, leading_number, number_after, word_after},
    model::nccl::{Connection, Fact, GpuGdr, Graph, HcaGdr},
};

pub fn gdr(text: &str, names: &mut Names) -> Option<Fact> {
    let [state, target] = captures(text, "GPU Direct RDMA {} for {}")?;
    let enabled = state == "Enabled";
    if let Some([index, name]) = target.strip_prefix("HCA ").and_then(|rest| captures(rest, "{}'{}'")) {
        let [network] = captures(text, "NET/{}:")?;
        return Some(Fact::HcaGdr(HcaGdr {
            network: names.get(network.trim()),
            index: index.trim().parse().ok()?,
            name: names.get(name),
            enabled,
        }));
    }
    let [gpu, hca, distance, rest] = captures(target, "GPU {}/{}(distance {}){}")?;
    let (distance, limit) = distance
        .split_once("<=")
        .or_else(|| distance.split_once('>'))
        .map_or((distance, None), |(distance, limit)| (distance, Some(limit)));
    Some(Fact::GpuGdr(GpuGdr {
        gpu: names.get(gpu.trim()),
        hca: names.get(hca.trim().strip_prefix("HCA")?.trim()),
        distance: names.get(distance.trim()),
        max_distance: limit.map(|limit| names.get(limit.trim())),
        read: number_after(rest, "read").map(|read: u32| read == 1),
        enabled,
    }))
}

pub fn graph(text: &str, names: &mut Names) -> Option<Fact> {
    text.contains("crossNic").then_some(())?;
    Some(Fact::Graph(Graph {
        pattern: number_after(text, "Pattern")?,
        cross_nic: number_after(text, "crossNic"),
        channels: number_after(text, "nChannels"),
        bandwidth: word_after(text, "bw").or_else(|| word_after(text, "speed")).map(|word| names.get(word)),
        path_types: word_after(text, "type").map(|word| names.get(word)),
        same_channels: number_after(text, "sameChannels"),
    }))
}

/// NCCL 2.4 and 2.5 call a channel a ring.
fn channel_line(text: &str) -> Option<(&str, &str)> {
    let rest = ["Channel ", "Ring "].iter().find_map(|word| text.strip_prefix(word))?;
    rest.split_once(':').map(|(channel, rest)| (channel.trim(), rest.trim()))
}

pub fn connection(text: &str, names: &mut Names) -> Option<Fact> {
    let (channel, rest) = channel_line(text)?;
    let [sender, receiver, transport] = captures(rest, "{}->{} via {}")?;
    let direction = captures(receiver, " [{}]").map(|[direction]| names.get(direction));
    Some(Fact::Connection(Connection {
        channel: names.get(channel),
        sender: leading_number(sender)?,
        receiver: leading_number(receiver)?,
        direction,
        transport: names.get(transport.split(" comm 0x").next()?.trim()),
    }))
}

pub fn ring(text: &str, _: &mut Names) -> Option<Fact> {
    let (channel, rest) = channel_line(text).filter(|(_, rest)| !rest.contains('['))?;
    let channel = leading_number(channel)?;
    if let Some([previous, rank, next]) = captures(rest, "{}->{}->{}") {
        return Some(Fact::RingNeighbours {
            channel,
            previous: leading_number(previous)?,
            rank: leading_number(rank)?,
            next: leading_number(next)?,
        });
    }
    // A line that the library cut ends in `...`, perhaps in the middle of a number, which then does not parse.
    let ranks: Vec<u32> = rest.split_whitespace().map_while(|word| word.parse().ok()).collect();
    (!ranks.is_empty() && !rest.contains("->")).then_some(Fact::RingOrder { channel, ranks })
}

/// `Trees [0] 1/4/-1->0->-1 [1] ...` lists children first; `Tree 0 : -1 -> 0 -> 1/4/-1` lists the parent first.
pub fn trees(text: &str) -> Vec<Fact> {
    let node = |channel: &str, children: &str, rank: &str, parent: &str| {
        Some(Fact::TreeNode {
            channel: leading_number(channel)?,
            rank: leading_number(rank)?,
            parent: leading_number::<i64>(parent)?.try_into().ok(),
            children: children.split('/').filter_map(leading_number).collect(),
        })
    };
    if let Some(entries) = text.strip_prefix("Trees [") {
        let read = |entry| {
            captures(entry, "{}] {}->{}->{}")
                .and_then(|[channel, children, rank, parent]| node(channel, children, rank, parent))
        };
        return entries.split('[').filter_map(read).collect();
    }
    let single = text.strip_prefix("Tree ").and_then(|rest| captures(rest, "{}:{}->{}->{}"));
    single.and_then(|[channel, parent, rank, children]| node(channel, children, rank, parent)).into_iter().collect()
}
