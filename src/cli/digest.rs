//! `tlview digest`: the summaries of the logs at hand, as one small file that opens like them.

use std::{collections::BTreeSet, env, path::PathBuf};

use clap::Args;
use rustc_hash::FxHashSet;

use super::{CommandResult, console, files, output::OutputFile, tell};
use crate::{
    api::units,
    digest::{self, Digest, Purpose},
    engine::Engine,
    logs::{Loaded, Logs},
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
    let (logs, kept) = (engine.logs(), worth_storing(engine.logs()));
    let left_out = logs.inputs.iter().enumerate().filter(|(index, _)| !kept.contains(index));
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
    let hosts = logs.inputs.iter().filter(|input| input.is_log()).map(|input| match &input.digested {
        Some(digested) => digested.host.to_string(),
        None => own.into(),
    });
    let mut known: FxHashSet<_> = hosts.collect();
    for node in nodes.filter(|node| known.insert((*node).into())) {
        logs.add(Loaded::missing_node(node));
    }
}

pub fn stored(engine: Engine, host: &str) -> Result<Digest, String> {
    let kept = worth_storing(engine.logs());
    digest::make(engine, &kept, host, Purpose::Stored).map_err(|error| format!("no digest could be made: {error}"))
}

/// The logs, and whatever says that one was lost.
fn worth_storing(logs: &Logs) -> BTreeSet<usize> {
    (0..logs.inputs.len()).filter(|&input| logs.inputs[input].is_log() || logs.has_gap(input)).collect()
}
