//! The algorithm and protocol chosen for a message: TUNING lines, and the transfer lines of Hygon's fork.

use super::Names;
use crate::{
    formats::pattern::{captures, number_after, word_after},
    model::{
        Name,
        nccl::{Fact, PeerTransfer, Transfer},
    },
};

/// In the order of the numbers that older versions print.
const ALGORITHMS: &[&str] = &["Tree", "Ring", "CollNetDirect", "CollNetChain", "NVLS", "NVLSTree", "PAT"];
const PROTOCOLS: &[&str] = &["LL", "LL128", "Simple"];

/// One spelling for `2`, `SIMPLE` and `Simple`.
fn spelled(word: Option<&str>, known: &[&str], names: &mut Names) -> Option<Name> {
    let word = word?;
    let by_name = || known.iter().find(|name| name.eq_ignore_ascii_case(&word.replace('_', "")));
    Some(names.get(word.parse().ok().and_then(|number: usize| known.get(number)).or_else(by_name).unwrap_or(&word)))
}

pub fn collective(text: &str, names: &mut Names) -> Option<Fact> {
    if let Some((before, choice)) = text.split_once(" Bytes -> ") {
        let (operation, bytes) =
            before.rsplit_once(": ").map_or((None, before), |(operation, bytes)| (operation.split(' ').next(), bytes));
        let range = captures(choice, "channel{Lo..Hi}={{}..{}}")
            .and_then(|[low, high]| high.parse::<u64>().ok()?.checked_sub(low.parse().ok()?)?.checked_add(1));
        return Some(Fact::Transfer(Transfer {
            operation: operation.map(|operation| names.get(operation)),
            bytes: bytes.parse().ok()?,
            protocol: spelled(word_after(choice, "proto"), PROTOCOLS, names),
            algorithm: spelled(word_after(choice, "Algo").or_else(|| word_after(choice, "Kernel")), ALGORITHMS, names),
            channels: range,
            ..Transfer::default()
        }));
    }
    Some(Fact::Transfer(Transfer {
        operation: None,
        bytes: number_after(text, "nbytes")?,
        protocol: Some(spelled(word_after(text, "protocol"), PROTOCOLS, names)?),
        algorithm: spelled(word_after(text, "algorithm"), ALGORITHMS, names),
        channels: number_after(text, "nchannels"),
        slice_steps: number_after(text, "slicesteps"),
        loops: number_after(text, "nloops"),
        steps: number_after(text, "nsteps"),
        chunk_size: number_after(text, "chunksize"),
    }))
}

pub fn peer(text: &str, names: &mut Names) -> Option<Fact> {
    (text.contains("p2p :") && text.contains("send rank")).then(|| {
        Fact::PeerTransfer(PeerTransfer {
            protocol: spelled(word_after(text, "protocol"), PROTOCOLS, names),
            local: number_after(text, "p2p : rank"),
            send: number_after(text, "send rank"),
            receive: number_after(text, "recv rank"),
            channels_per_peer: number_after(text, "p2pnChannelsPerPeer"),
            channels: number_after(text, "p2pnChannels"),
            most_channels: number_after(text, "nChannelsMax"),
        })
    })
}
