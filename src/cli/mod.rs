//! The `tlview` command.

mod checksums;
mod compare;
mod console;
mod digest;
mod files;
mod folder;
mod followed;
mod gate;
mod interrupt;
mod library;
mod memory;
mod output;
mod profile;
mod rccl;
mod report;
mod run;
mod served;
mod server;
mod share;
mod signatures;
mod summary;
mod tail;
mod viewer;

pub use library::{LibraryError, OpenRun, diff, digest_of, save_digest};
pub use viewer::SiteFiles;

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use clap::{Args, CommandFactory, Parser, Subcommand};
use clap_complete::Shell;

use console::tell;

const AFTER_HELP: &str = "\
Examples:
  tlview run -- torchrun train.py                   Record a job, and say what went wrong in it
  tlview /tmp/trace                                 Open the viewer
  tlview summary /tmp/trace --fail-on graph-break   Print the findings, as a gate for CI
  tlview diff good/ bad/                            Say what changed, and why the cache missed
  kubectl logs pod | tlview summary -               Read standard input

Record a log with TORCH_TRACE=/tmp/trace or NCCL_DEBUG=INFO. NO_COLOR turns colour off.
Exit status: 0 done, 1 a gate (--fail-on, --strict) failed, 2 unusable input or arguments,
or a gate on logs of which a part could not be read.";

/// Says what went wrong in a PyTorch job, from its output, compile traces, NCCL logs, dumps and profiles.
#[derive(Parser)]
#[command(
    version,
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    arg_required_else_help = true,
    after_help = AFTER_HELP
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    open: OpenArgs,
    #[command(flatten)]
    folder: folder::FolderArgs,
}

#[derive(Args, Default)]
struct OpenArgs {
    /// Logs, archives or folders to open in the viewer; - for standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Take only the newest run; for tlparse's folder, the most recently modified file
    #[arg(long)]
    latest: bool,
    /// Keep reading what a running job appends, and its new files
    #[arg(long, conflicts_with_all = ["latest", "out"])]
    follow: bool,
    /// The port on 127.0.0.1; otherwise the first free one from 8000
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Do not open a browser
    #[arg(long)]
    no_browser: bool,
    /// The viewer follows a job, whose exit status is still to be returned.
    #[arg(skip)]
    is_after_job: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Run a job with its logs switched on, and print the findings when it ends
    Run(run::RunArgs),
    /// Print the overview: the figures of the run, and its findings
    Summary(summary::SummaryArgs),
    /// Print where the run time goes, from profiles and any traces beside them
    Profile(profile::ProfileArgs),
    /// Print what takes the memory, from training compiles and CUDA memory snapshots
    Memory(memory::MemoryArgs),
    /// Print the nine tables of the RCCL report
    Rccl(rccl::RcclArgs),
    /// Print what changed from one run to another
    Diff(compare::DiffArgs),
    /// Print a redacted Markdown bug report of the gravest finding, or of another
    Report(report::ReportArgs),
    /// Print the arguments that PyTorch documents, as JSON
    Signatures {
        /// A torch folder, or some of its files
        #[arg(value_name = "PATH", required = true)]
        paths: Vec<PathBuf>,
    },
    /// Write a small summary of a node's logs, which opens like them; or merge such digests
    Digest(digest::DigestArgs),
    /// Write one HTML file that holds the viewer and the logs, redacted
    Share(share::ShareArgs),
    /// Print the script that makes a shell complete tlview's commands and flags
    #[command(after_help = "For example, in ~/.bashrc: source <(tlview completions bash)")]
    Completions { shell: Shell },
}

#[derive(Args)]
struct Inputs {
    /// Logs, archives or folders; - for standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Print JSON instead of text
    #[arg(long)]
    json: bool,
}

/// What to print, and whether a gate failed.
type CommandResult = Result<(String, bool), String>;

/// Runs the command, and returns its exit status. `site` finds nothing in a build without the viewer.
pub fn run(arguments: Vec<OsString>, site: SiteFiles) -> u8 {
    let first = arguments.get(1).map(PathBuf::from).unwrap_or_default();
    point_out_hidden(&first);
    check_spelling(&first).and_then(|()| execute(Cli::parse_from(arguments), site)).unwrap_or_else(|message| {
        tell(&message);
        2
    })
}

fn execute(cli: Cli, site: SiteFiles) -> Result<u8, String> {
    let (text, gate_failed) = match cli.command {
        Some(Command::Run(args)) => return run::run(args, site),
        Some(Command::Summary(args)) => summary::run(&args),
        Some(Command::Profile(args)) => profile::run(&args),
        Some(Command::Memory(args)) => memory::run(&args),
        Some(Command::Rccl(args)) => rccl::run(args),
        Some(Command::Diff(args)) => compare::diff(args),
        Some(Command::Report(args)) => report::run(args),
        Some(Command::Signatures { paths }) => signatures::run(&paths),
        Some(Command::Digest(args)) => digest::run(args),
        Some(Command::Share(args)) => share::run(args, site),
        Some(Command::Completions { shell }) => Ok((completions(shell), false)),
        None => match cli.folder.out() {
            Some(out) => folder::run(&cli.open, &cli.folder, out),
            None => viewer::run(&cli.open, site),
        },
    }?;
    console::print(&text).map(|()| gate_failed.into())
}

/// A command hides a folder of the same name.
fn point_out_hidden(first: &Path) {
    if first.is_dir() && Cli::command().find_subcommand(first).is_some() {
        tell(&format!("`{0}` is a command; to open the folder of that name, write `tlview ./{0}`", first.display()));
    }
}

/// `tlview sumary job.log` would otherwise be two paths, of which one is missing.
fn check_spelling(first: &Path) -> Result<(), String> {
    let (typed, commands) = (first.to_string_lossy(), Cli::command());
    if typed.starts_with('-') || first.exists() || commands.find_subcommand(first).is_some() {
        return Ok(());
    }
    let is_near = |name: &str| strsim::osa_distance(name, &typed) <= (name.len() / 2).min(2);
    match commands.get_subcommands().find(|command| is_near(command.get_name())) {
        Some(meant) => Err(format!("{typed}: there is no such file or command. Did you mean `tlview {meant}`?")),
        None => Ok(()),
    }
}

fn completions(shell: Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "tlview", &mut script);
    String::from_utf8_lossy(&script).into()
}
