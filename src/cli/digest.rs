//! `tlview digest`: the summaries of the logs at hand, as one small file that opens like them.

use std::{collections::BTreeSet, env, path::PathBuf};

use clap::Args;
use rustc_hash::FxHashSet;

use super::{CommandResult, console, files, output::OutputFile, tell};
use crate::{
    api::units,
    digest::{self, Digest, Purpose},
    engine::Engine,
    logs::{Loaded, Logs, Nodes},
    model::Input,
};

#[derive(Args)]
pub struct DigestArgs {
    /// Logs, archives, folders or other digests; - for standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// The file to write, by custom NAME.tlview
    #[arg(short, long, value_name = "FILE")]
    out: PathBuf,
    /// Replace FILE if it is an earlier digest
    #[arg(long)]
    overwrite: bool,
    /// What to call this node; otherwise Slurm's name for it, or the host's
    #[arg(long, value_name = "NAME")]
    host: Option<String>,
    /// The nodes that the job ran on, between commas or white space. Those without a digest are named as missing
    #[arg(long, value_name = "A,B", default_value = "", hide_default_value = true)]
    expect: String,
}

pub fn run(args: DigestArgs) -> CommandResult {
    let output = OutputFile::digest(&args.out, &args.paths, args.overwrite)?;
    if args.expect.contains('[') {
        return Err("--expect takes each name in full; `scontrol show hostnames LIST` spells out Slurm's".into());
    }
    let expected = args.expect.split([',', ' ', '\t', '\n']).filter(|name| !name.is_empty());
    let (mut logs, host) = (files::read(&args.paths)?, args.host.unwrap_or_else(own_host));
    expect(&mut logs, expected, &host);
    let engine = files::conclude(logs)?;
    let (logs, kept) = (engine.logs(), worth_storing(engine.logs(), &host));
    let left_out =
        logs.inputs.iter().enumerate().filter(|(index, input)| !kept.contains(index) && input.digested.is_none());
    let left_out = Vec::from_iter(left_out.filter_map(|(_, input)| files::why_no_log(input)));
    if !left_out.is_empty() {
        tell(&format!("only logs are digested, so these files are not:{}", console::list(&left_out)));
    }
    let count = units::plural(logs.inputs.iter().filter(|input| input.is_log()).count(), "log");
    let Digest { bytes, head, .. } = stored(engine, &host)?;
    output.write(&bytes)?;
    let [size, whole] = [bytes.len() as u64, head.log_bytes].map(units::size);
    tell(&format!("wrote {}, {size} for {count} of {whole}. It is not redacted", args.out.display()));
    Ok((String::new(), false))
}

pub fn own_host() -> String {
    env::var("SLURMD_NODENAME").unwrap_or_else(|_| gethostname::gethostname().to_string_lossy().into())
}

/// Adds a mark for each of the nodes of which the logs have nothing.
pub fn expect<'a>(logs: &mut Logs, nodes: impl Iterator<Item = &'a str>, own: &str) {
    let mut known = Nodes::default();
    for host in logs.inputs.iter().filter_map(|input| host_of(input, own)) {
        known.insert(host);
    }
    for node in nodes.filter(|node| known.insert(node)) {
        logs.add(Loaded::missing_node(node));
    }
}

/// The node that an input shows to have answered.
fn host_of<'a>(input: &'a Input, own: &'a str) -> Option<&'a str> {
    match &input.digested {
        Some(digested) => digested.path.as_ref().map(|_| &*digested.host),
        None => input.is_log().then_some(own),
    }
}

pub fn stored(engine: Engine, host: &str) -> Result<Digest, String> {
    let kept = worth_storing(engine.logs(), host);
    digest::make(engine, &kept, host, Purpose::Stored).map_err(|error| format!("no digest could be made: {error}"))
}

/// The logs, and whatever says that one was lost. Of a node that had only copies, as from a shared folder, one of those
/// stays to show that it answered.
fn worth_storing(logs: &Logs, own: &str) -> BTreeSet<usize> {
    let (mut kept, others): (BTreeSet<_>, BTreeSet<_>) =
        (0..logs.inputs.len()).partition(|&input| logs.inputs[input].is_log() || logs.has_gap(input));
    let host = |input: &usize| host_of(&logs.inputs[*input], own);
    let mut hosts: FxHashSet<_> = kept.iter().filter_map(host).collect();
    kept.extend(others.into_iter().filter(|input| host(input).is_some_and(|host| hosts.insert(host))));
    kept
}
