//! The `tlview` command.

mod compare;
mod cores;
mod directory;
mod files;
mod folder;
mod loopback;
mod report;
mod share;
mod viewer;

pub use viewer::SiteFiles;

use std::{
    io::{self, Write},
    path::PathBuf,
    process::ExitCode,
};

use clap::{Args, Parser, Subcommand, builder::PossibleValuesParser};

use crate::{
    analysis::nccl::report::{self as tables},
    api::{Export, Route, Severity, TORCH_FILES, View, units},
    engine::Engine,
    export::{self, terminal},
    findings,
};

/// Says what is wrong in PyTorch compile traces and RCCL/NCCL debug logs.
#[derive(Parser)]
#[command(
    version,
    args_conflicts_with_subcommands = true,
    subcommand_negates_reqs = true,
    arg_required_else_help = true,
    after_help = "Exit status: 0 done, 1 a gate (--fail-on, --strict) failed, 2 unusable input or arguments."
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    open: OpenArgs,
    #[command(flatten)]
    folder: folder::FolderArgs,
}

#[derive(Args)]
struct OpenArgs {
    /// Logs, archives or folders to open in the viewer; - for standard input
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// Take only the newest run; for tlparse's folder, the most recently modified file
    #[arg(long)]
    latest: bool,
    /// The port on 127.0.0.1; otherwise the first free one from 8000
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Do not open a browser
    #[arg(long)]
    no_browser: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Print the overview: the figures of the run, and its findings
    Summary(SummaryArgs),
    /// Print the nine tables of the RCCL report
    Rccl(RcclArgs),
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
    /// Write one HTML file that holds the viewer and the logs, redacted
    Share(share::ShareArgs),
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

#[derive(Args)]
struct SummaryArgs {
    #[command(flatten)]
    inputs: Inputs,
    /// Exit with 1 if there is a finding of this kind, or of this severity or a graver one
    #[arg(long, value_name = "KIND_OR_SEVERITY", value_delimiter = ',', value_parser = gates())]
    fail_on: Vec<String>,
    /// Which run to show where the logs hold several; 1 is the newest
    #[arg(long, value_name = "N", default_value_t = 1)]
    run: usize,
}

#[derive(Args)]
struct RcclArgs {
    #[command(flatten)]
    inputs: Inputs,
    /// List connections, and keep each rank's rows apart
    #[arg(short, long)]
    verbose: bool,
    /// Only these hosts
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    hosts: Vec<String>,
    /// Only these ranks; ranges such as 0-3 work too
    #[arg(long, value_name = "0,1", default_value = "", hide_default_value = true)]
    ranks: String,
}

fn gates() -> PossibleValuesParser {
    PossibleValuesParser::new(Severity::ALL.map(Severity::id).into_iter().chain(findings::KINDS.iter().copied()))
}

/// What to print, and whether a gate failed.
type Outcome = Result<(String, bool), String>;

/// Runs the command named by the process's arguments. `site` finds nothing in a build without the viewer.
pub fn run(site: SiteFiles) -> ExitCode {
    let cli = Cli::parse();
    let outcome = match cli.command {
        Some(Command::Summary(args)) => summary(&args),
        Some(Command::Rccl(args)) => rccl(args),
        Some(Command::Diff(args)) => compare::diff(args),
        Some(Command::Report(args)) => report::run(args),
        Some(Command::Signatures { paths }) => signatures(&paths),
        Some(Command::Share(args)) => share::run(args, site),
        None => match cli.folder.out() {
            Some(out) => folder::run(&cli.open, &cli.folder, out),
            None => viewer::run(&cli.open, site),
        },
    };
    let printed = outcome.and_then(|(text, gate_failed)| match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(format!("cannot write the result: {error}")),
        _ => Ok(gate_failed),
    });
    printed.map(|gate_failed| ExitCode::from(u8::from(gate_failed))).unwrap_or_else(|message| {
        tell(&message);
        ExitCode::from(2)
    })
}

fn tell(message: &str) {
    // There is nowhere left to report a closed stderr.
    let _ = writeln!(io::stderr(), "tlview: {}", terminal::printable(message));
}

fn summary(args: &SummaryArgs) -> Outcome {
    let mut engine = files::open(&args.inputs.paths)?;
    let route = overview_of_run(&engine, args.run)?;
    let text = match args.inputs.json {
        true => engine.extract(&route, &Export::Summary),
        false => engine.whole_page(&route).map(terminal::page),
    };
    let trips = |gate: &&String| {
        let severity = Severity::ALL.into_iter().find(|severity| severity.id() == *gate);
        engine.scope(&route).findings.iter().any(|finding| finding.kind == **gate || Some(finding.severity) <= severity)
    };
    let tripped =
        args.fail_on.iter().find(trips).inspect(|gate| tell(&format!("--fail-on {gate}: there is such a finding")));
    Ok((text?, tripped.is_some()))
}

fn overview_of_run(engine: &Engine, number: usize) -> Result<Route, String> {
    let logs = engine.logs();
    let run = logs
        .runs
        .get(number.wrapping_sub(1))
        .ok_or_else(|| format!("--run {number}: the logs hold {}", units::plural(logs.runs.len(), "run")))?;
    if logs.runs.len() > 1 {
        tell(&format!("showing run {number} of {}, counted from the newest; --run N shows another", logs.runs.len()));
    }
    Ok(logs.processes(run).next().map_or(View::Overview.into(), |process| process.route(View::Overview)))
}

fn rccl(args: RcclArgs) -> Outcome {
    let ranks = units::parse_ranges(&args.ranks)
        .ok_or_else(|| format!("--ranks {}: expected ranks such as 0,1 or 0-3", args.ranks))?;
    let is_filtered = !ranks.is_empty() || !args.hosts.is_empty();
    let engine = files::open(&args.inputs.paths)?;
    let logs = engine.logs();
    let job = logs.runs[0].job.as_ref().ok_or_else(|| {
        let names: Vec<_> = args.inputs.paths.iter().map(|path| path.to_string_lossy()).collect();
        format!("{}: no line is from NCCL or RCCL. Run the job with NCCL_DEBUG=INFO.", names.join(", "))
    })?;
    let sections = tables::sections(job, &tables::Options { verbose: args.verbose, hosts: args.hosts, ranks });
    if is_filtered && sections.iter().all(|section| section.rows.is_empty()) {
        tell("no row matches --hosts and --ranks; without them, the report shows which there are");
    }
    Ok((
        if args.inputs.json { export::rccl::json(&sections, &logs.inputs) } else { export::rccl::text(&sections) },
        false,
    ))
}

fn signatures(paths: &[PathBuf]) -> Outcome {
    let logs = files::read(paths)?;
    let signatures = logs.signatures()?;
    signatures.failures.iter().for_each(|failure| tell(failure));
    if signatures.documented.is_empty() {
        let names: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
        return Err(format!(
            "{}: no function is documented there. Expected a torch folder, or its {}.",
            names.join(", "),
            TORCH_FILES.join(", ")
        ));
    }
    Ok((signatures.json(), false))
}
