//! `tlview PATH -o DIR`, with tlparse's flags.

use std::{
    fs,
    path::{Path, PathBuf},
    time::SystemTime,
};

use clap::Args;
use itertools::Itertools;

use super::{
    CommandResult, OpenArgs, files, gate,
    output::{OutputFolder, Report},
    server::{Content, Resource, Server},
    tell,
};
use crate::{
    analysis::job::ranks::ranks,
    engine::Engine,
    logs::{Logs, Process},
    model::{Origin, ProblemKind},
    tlparse::{self, Options},
};

#[derive(Args)]
#[command(next_help_heading = "Writing tlparse's folder")]
pub struct FolderArgs {
    /// The folder to write; tl_out if only other flags of this group are given
    #[arg(short, long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replace the earlier report in DIR; other files in DIR stay
    #[arg(long)]
    overwrite: bool,
    /// Write a report for each rank, and compare them
    #[arg(long, conflicts_with_all = ["export", "latest"])]
    all_ranks_html: bool,
    /// Write the report of a torch.export instead
    #[arg(short, long)]
    export: bool,
    /// Write generated code as .txt instead of .html
    #[arg(short, long)]
    plain_text: bool,
    /// Add a page for each compile that links its graphs and generated code
    #[arg(short, long)]
    inductor_provenance: bool,
    /// Exit with 1, writing nothing, if a line is damaged
    #[arg(long)]
    strict: bool,
    /// Exit with 1, writing nothing, if a record belongs to no compile
    #[arg(long)]
    strict_compile_id: bool,
    /// Markup for the top of each index page
    #[arg(long, value_name = "HTML", default_value = "", hide_default_value = true)]
    custom_header_html: String,
    /// List the kinds of record in the log
    #[arg(short, long)]
    verbose: bool,
    /// Afterwards serve the report on 127.0.0.1, at a secret address
    #[arg(long)]
    serve: bool,
}

impl FolderArgs {
    /// `None` if no flag asks for the folder.
    pub fn out(&self) -> Option<&Path> {
        let modes = [self.overwrite, self.all_ranks_html, self.export, self.plain_text, self.inductor_provenance];
        let is_asked_for = modes.contains(&true)
            || self.strict
            || self.strict_compile_id
            || self.verbose
            || self.serve
            || !self.custom_header_html.is_empty();
        self.out.as_deref().or(is_asked_for.then_some(Path::new("tl_out")))
    }
}

pub fn run(open: &OpenArgs, args: &FolderArgs, out: &Path) -> CommandResult {
    let [path] = &open.paths[..] else {
        return Err("tlparse's folder is written from one PATH, which may be a folder".into());
    };
    let path = if open.latest { latest_file(path)? } else { path.clone() };
    let inputs = std::slice::from_ref(&path);
    let output = OutputFolder::claim(out, inputs, args.overwrite)?;
    let mut logs = files::read(inputs)?;
    if args.all_ranks_html {
        logs.prefer_ranks_in_names();
    }
    let engine = files::conclude(logs)?;
    let logs = engine.logs();
    let processes = logs.processes(&logs.runs[0]).filter(|process| process.trace.origin == Origin::Trace).collect_vec();
    let first = *processes.first().ok_or_else(|| {
        format!("{}: no line is a TORCH_TRACE record; `tlview summary` reads other logs", path.display())
    })?;
    if let Some(objection) = objection(args, logs, &processes) {
        tell(&objection);
        return Ok((String::new(), true));
    }
    if args.strict || args.strict_compile_id {
        gate::require_all_read(if args.strict { "--strict" } else { "--strict-compile-id" }, logs)?;
    }
    if args.verbose {
        tell(&format!(
            "kinds of record: {}",
            processes.iter().flat_map(|process| &process.trace.records).map(|record| &record.kind).unique().join(", ")
        ));
    }
    let report = write(args, output, &engine, first)?;
    let index = out.join("index.html");
    tell(&format!("wrote {}", index.display()));
    if args.serve {
        serve(report, open.port)?;
    } else if !open.no_browser && open::that_detached(&index).is_err() {
        tell("found no browser to open it in");
    }
    Ok((String::new(), false))
}

fn write(args: &FolderArgs, output: OutputFolder, engine: &Engine, first: Process) -> Result<Report, String> {
    let logs = engine.logs();
    let ranks = ranks(logs, &logs.runs[0]);
    let by_rank = args.all_ranks_html || !args.export && !ranks.iter().map(|process| process.trace.input).all_equal();
    if by_rank && ranks.is_empty() {
        return Err(format!("{}: no record or file name gives a rank", logs.inputs[first.trace.input].name));
    }
    if logs.runs.len() > 1 {
        tell(&format!("the logs hold {} runs; writing the newest", logs.runs.len()));
    }
    let options = Options {
        plain_text: args.plain_text,
        export: args.export,
        provenance: args.inductor_provenance,
        header_html: &args.custom_header_html,
        year: tlparse::year_of(SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64()),
    };
    let written = output.write(|writers| {
        let mut pages = match by_rank {
            true => tlparse::write_ranks(engine, &ranks, &options, writers)?,
            false => tlparse::write_one(engine, first, &options, writers)?,
        };
        std::iter::from_fn(|| pages.next(engine)).try_for_each(|sheet| writers.draw(sheet?))
    });
    Ok(written?)
}

fn serve(report: Report, port: Option<u16>) -> Result<(), String> {
    let server = Server::bind(port)?;
    tell(&format!("serving {} until interrupted", server.url("")));
    Ok(server.serve(
        None,
        || false,
        move |path| {
            let name = if path.is_empty() || path.ends_with('/') { format!("{path}index.html") } else { path.into() };
            Some(Resource::new(&name, Content::File(report.file(&name)?)))
        },
    )?)
}

fn latest_file(folder: &Path) -> Result<PathBuf, String> {
    let entries =
        fs::read_dir(folder).map_err(|error| format!("{}: --latest needs a folder: {error}", folder.display()))?;
    let files = entries.flatten().map(|entry| entry.path()).filter(|path| path.is_file());
    files
        .max_by_key(|path| path.metadata().and_then(|metadata| metadata.modified()).ok())
        .ok_or_else(|| format!("{}: the folder holds no files", folder.display()))
}

/// What `--strict` or `--strict-compile-id` objects to.
fn objection(args: &FolderArgs, logs: &Logs, processes: &[Process]) -> Option<String> {
    let damage = processes.iter().map(|process| &logs.inputs[process.trace.input]).find_map(|input| {
        let (_, group) = input.problems.groups().find(|(kind, _)| *kind != ProblemKind::InvalidUtf8)?;
        Some(format!("--strict: {}", group.listed[0].describe(&input.name)))
    });
    let loose =
        processes.iter().flat_map(|process| process.trace.loose_records.iter().map(|&id| &process.trace.records[id]));
    // PyTorch writes these two with no context by design.
    let loose =
        loose.filter(|record| !matches!(record.title(), "torch_version" | "compile_worker_status")).map(|record| {
            format!(
                "--strict-compile-id: {}:{}: {} has no compile id",
                logs.inputs[record.span.start.input].name,
                record.span.start.line,
                record.title()
            )
        });
    damage.filter(|_| args.strict).or_else(|| loose.take(usize::from(args.strict_compile_id)).next())
}
