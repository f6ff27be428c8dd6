//! `tlview share`: one HTML file with the viewer and the logs.

use std::path::PathBuf;

use clap::Args;

use super::{
    CommandResult, console, files,
    output::OutputFile,
    summary::overview_of_run,
    tell,
    viewer::{Site, SiteFiles},
};
use crate::{
    api::{Block, PrepareFile, Privacy, Selection, units},
    export::terminal,
    logs::Logs,
};

#[derive(Args)]
pub struct PrivacyArgs {
    /// Keep users, hosts, addresses, environment values and tokens
    #[arg(long)]
    no_redact: bool,
    /// Leave out the lines of your program that the log quotes
    #[arg(long)]
    no_source: bool,
    /// Leave out graphs and generated code
    #[arg(long)]
    no_graphs: bool,
}

impl PrivacyArgs {
    pub fn privacy(&self) -> Privacy {
        Privacy {
            redacts: !self.no_redact,
            keeps_source: !self.no_source,
            keeps_graphs: !self.no_graphs,
            keeps_last_lines: false,
        }
    }
}

#[derive(Args)]
pub struct ShareArgs {
    /// Logs, archives or folders; - for standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// The file to write
    #[arg(short, long, value_name = "FILE", default_value = "tlview-shared.html")]
    out: PathBuf,
    /// Replace FILE if it is an earlier shared file
    #[arg(long)]
    overwrite: bool,
    /// Only these compiles; 17 is every compile of that frame
    #[arg(long, value_name = "0/1,17", default_value = "", hide_default_value = true)]
    compiles: String,
    /// Only these ranks; ranges such as 0-3 work too
    #[arg(long, value_name = "0,1", default_value = "", hide_default_value = true)]
    ranks: String,
    /// Only this run; 1 is the newest. Otherwise the newest, and those of the files that are named one by one
    #[arg(long, value_name = "N")]
    run: Option<usize>,
    /// Also share the last lines that each rank printed, whatever they hold
    #[arg(long)]
    last_lines: bool,
    #[command(flatten)]
    privacy: PrivacyArgs,
}

/// Prints what the file holds and what was replaced.
pub fn run(args: ShareArgs, site: SiteFiles) -> CommandResult {
    let output = OutputFile::shared(&args.out, &args.paths, args.overwrite)?;
    let (site, out) = (Site::of(site)?, args.out.display());
    let mut engine = files::open(&args.paths)?;
    let route = overview_of_run(&engine, args.run.unwrap_or(1))?;
    let more_runs = if args.run.is_some() { Vec::new() } else { runs_of_files(engine.logs(), &args.paths) };
    let selection = Selection { compiles: args.compiles, ranks: args.ranks };
    let question = PrepareFile {
        route,
        more_runs,
        selection,
        privacy: Privacy { keeps_last_lines: args.last_lines, ..args.privacy.privacy() },
    };
    let mut preview = console::copying(|| engine.prepare_file(&question))?;
    let html = site.pack(&engine)?;
    output.write(&html)?;
    tell(&format!(
        "wrote {out}, {}. Redaction can miss a secret: open it, and read its raw log before you send it",
        units::size(html.len() as u64)
    ));
    preview
        .blocks
        .truncate(preview.blocks.iter().rposition(|block| matches!(block, Block::Heading(_))).unwrap_or_default());
    preview.title = out.to_string();
    Ok((terminal::page(&preview), false))
}

/// A folder or an archive gathers runs that its owner may never have looked at. A log that is named was chosen.
fn runs_of_files(logs: &Logs, paths: &[PathBuf]) -> Vec<usize> {
    let is_named = |input: usize| paths.iter().any(|path| path.to_string_lossy() == logs.inputs[input].name);
    (0..logs.runs.len()).filter(|&run| logs.runs[run].inputs.iter().copied().any(is_named)).collect()
}
