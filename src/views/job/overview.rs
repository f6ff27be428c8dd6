//! The first screen: the figures of the run, and what is wrong with it.

use itertools::Itertools;

use super::{headline, processes};
use crate::{
    analysis::{
        compile::timing::{PHASES, PhaseTimes},
        job::{
            end::End,
            figures::Figures,
            outcome::{Checked, Outcome},
        },
    },
    api::{Answer, Bar, Block, Cell, Control, Export, Link, Page, Route, Severity, Tone, View, Window, units},
    findings::cards,
    logs::Run,
    model::{Origin, ProblemKind, Trace, nccl::Job},
    views::{EXPANDED, Scope, memory, network, onnx, outline, runtime},
};

pub fn page(scope: Scope) -> Answer<Page> {
    let mut page = Page::new("Overview");
    let figures = Figures::of(scope.logs, scope.run);
    let mut stats = headline::stats(scope, &figures);
    stats.extend(scope.run.job.as_ref().into_iter().flat_map(job_stats));
    stats.extend((scope.logs.reports.len() > 1).then(|| stat(scope.logs.reports.len(), "ONNX report")));
    page.add(Block::Stats(stats));
    page.blocks.extend(figures.slowest.map(|(_, times)| phase_split(times)));
    if let Some(caveat) = headline::caveat(&figures) {
        page.note(Tone::Muted, caveat);
    }
    page.blocks.extend(scope.run.job.as_ref().and_then(network::topology::media));
    notes(scope, &mut page);
    add_outcome(&mut page, Outcome::of(scope.logs, scope.run, scope.findings));
    add_findings_and_run_time(scope, &mut page)?;
    memory::allocations::add_to_overview(scope, &mut page);
    if let Some(memory) = End::of(scope.run).and_then(|end| end.death?.gpu_memory()) {
        page.section("GPU memory at the failure", super::end::memory_bars(&memory));
    }
    match &scope.logs.reports[..] {
        [] => {}
        [only] => onnx::add_alone(&mut page, only, scope.route),
        _ => page.section("Reports by error", onnx::table(scope.logs)),
    }
    // Each rank of a written folder has an overview, and the folder's own page lists them all.
    if scope.run.processes.len() > 1 && !scope.route.is_on(EXPANDED) {
        page.section("Processes", processes::table(scope));
    }
    let versions = outline::versions(scope);
    let versions = if versions.is_empty() { "not recorded in this log".into() } else { versions.join(", ") };
    if scope.process.is_some() || scope.run.job.is_some() {
        page.add(Block::Facts(vec![("Version".into(), Cell::text(versions))]));
    }
    let has_trace = scope.process.is_some_and(|process| process.trace.origin == Origin::Trace);
    let saves = [
        Some(("Download summary", Export::Summary, "summary.json")),
        has_trace.then_some(("Download as tlparse's folder", Export::Folder, "tl_out.zip")),
    ];
    let saves = saves.into_iter().flatten().map(|(label, export, name)| Control::Save {
        label: label.into(),
        export,
        file_name: name.into(),
    });
    page.add(Block::Controls(saves.collect()));
    Ok(page)
}

/// The slowest lines are what a profile was opened for, so they come first unless the job failed.
fn add_findings_and_run_time(scope: Scope, page: &mut Page) -> Answer<()> {
    let findings = Block::Findings(cards::fold(scope.findings), Window::default());
    if scope.run.profiles.is_empty() || scope.findings.first().is_none_or(|first| first.severity == Severity::Error) {
        page.add(findings);
        return runtime::add_to_overview(scope, page);
    }
    runtime::add_to_overview(scope, page).map(|()| page.section("Findings", findings))
}

pub fn phase_split(times: PhaseTimes) -> Block {
    let parts = PHASES.iter().zip(times.0).zip(0..).filter(|((_, seconds), _)| *seconds > 0.0);
    Block::Split(
        parts
            .map(|((phase, seconds), depth)| Bar { label: (*phase).into(), amount: Cell::seconds(seconds), depth })
            .collect(),
    )
}

pub fn stat(count: usize, noun: &str) -> (Cell, String) {
    let counted = units::plural(count, noun);
    (Cell::count(count), counted.split_once(' ').map_or(noun, |(_, noun)| noun).into())
}

fn job_stats(job: &Job) -> Vec<(Cell, String)> {
    let calls =
        job.members.iter().flat_map(|member| member.operations.totals.values()).map(|(calls, _)| *calls as usize).sum();
    let size = job.communicators.first().map_or(0, |largest| largest.size as usize);
    let counts = [
        (job.hosts().len(), "host"),
        (size, "NCCL rank"),
        (job.communicators.len(), "communicator"),
        (calls, "logged call"),
    ];
    counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| stat(count, noun)).collect()
}

/// Notes what limits the findings: damage to the logs, and what kind of log they are.
fn notes(scope: Scope, page: &mut Page) {
    let logs = scope.logs;
    let groups =
        || logs.inputs.iter().flat_map(|input| input.problems.groups().map(move |(kind, group)| (input, kind, group)));
    let is_incomplete = |kind| {
        matches!(kind, ProblemKind::Limit | ProblemKind::Unreadable) || kind == ProblemKind::Cut && !logs.is_live
    };
    for (input, _, group) in
        groups().filter(|(input, kind, _)| is_incomplete(*kind) && input.missing_node().is_none()).take(3)
    {
        page.note(Tone::Warning, format!("`{}`: {}.", input.name, group.listed[0].message));
    }
    let count = |kinds: &[ProblemKind]| {
        groups().filter(|(_, kind, _)| kinds.contains(kind)).map(|(.., group)| group.count).sum::<u64>()
    };
    match count(&[ProblemKind::DamagedRecord, ProblemKind::Checksum]) {
        0 => {}
        damaged => page.note(
            Tone::Warning,
            format!("Log health lists {}. All the rest was read.", units::plural(damaged, "damaged record")),
        ),
    }
    let mut skipped = groups().filter(|(input, kind, _)| *kind == ProblemKind::Skipped && !input.completes_a_digest());
    if let Some((first, _, group)) = skipped.next() {
        let rest = match skipped.count() {
            0 => String::new(),
            more => format!(", and {more} more that Log health lists"),
        };
        page.note(Tone::Muted, format!("Skipped `{}` ({}){rest}.", first.name, group.listed[0].message));
    }
    if let Some((name, rank)) = logs.misnamed_file() {
        let text = format!("`{name}` is named for another rank, but counts as rank {rank}, as its records say.");
        page.note(Tone::Warning, text);
    }
    if let Some(index) = logs.runs.iter().position(|run| std::ptr::eq(run, scope.run)).filter(|_| logs.runs.len() > 1) {
        let title = outline::run_title(logs, scope.run, index);
        let order = if logs.runs.iter().all(|run| run.group == scope.run.group) {
            "numbered from the newest"
        } else {
            "in the order in which they were opened"
        };
        page.note(Tone::Muted, format!("These logs hold {} runs, {order}. This is run {title}.", logs.runs.len()));
    }
    if scope.run.is_in_doubt {
        page.note(Tone::Warning, doubt(scope));
    }
    // A compiler's traceback alone is read as a compile too.
    let has_topics = |trace: &Trace| trace.compiles.iter().any(|compile| compile.real_failure().is_none());
    let is_printed = |trace: &Trace| trace.origin == Origin::Console;
    if scope.process.is_some_and(|process| has_topics(process.trace))
        && logs.processes(scope.run).all(|process| is_printed(process.trace))
    {
        let text = "PyTorch prints only its warnings and the topics in `TORCH_LOGS`, so it may have compiled more. \
            A trace (`TORCH_TRACE=/some/folder`) has every compile, with its name, times, cache results and input \
            shapes.";
        page.note(Tone::Muted, text);
    }
}

fn doubt(scope: Scope) -> String {
    let is_candidate = |run: &Run| run.is_in_doubt && run.group == scope.run.group && !std::ptr::eq(run, scope.run);
    let others = scope.logs.runs.iter().zip(1..).filter(|(run, _)| is_candidate(run)).map(|(_, number)| number);
    let others = units::shortened(&units::ranges(&others.collect_vec()), 60);
    format!("Nothing in the logs says whether run {others} is a part of this one, so their ranks were not compared.")
}

fn add_outcome(page: &mut Page, outcome: Outcome) {
    match outcome {
        Outcome::NoLog => {
            page.note(
                Tone::Muted,
                "These files document PyTorch's functions. Add a log, and each call in its graphs is explained by \
                them.",
            );
            page.add(Block::Links(vec![Link::new("Signatures", Route::from(View::Signatures))]));
        }
        Outcome::Healthy(checked) => {
            page.note(
                Tone::Good,
                format!("This log looks healthy: the job ended well, and shows {}.", good_news(checked)),
            );
        }
        Outcome::Unended(checked) => {
            let text = format!(
                "Nothing is wrong in what this log shows: {}. How the job ended is not in it.",
                good_news(checked)
            );
            page.note(Tone::Plain, text);
        }
        // The findings, or the notice of what was left out, speak for these.
        Outcome::Unhealthy | Outcome::Unknown => {}
    }
}

fn good_news(checked: Vec<Checked>) -> String {
    let words = checked.into_iter().map(|checked| match checked {
        Checked::Output => "no crash and no failure that a launcher reports",
        Checked::Dumps => "no rank that waits for another in a collective",
        Checked::Profile => "no large wait for data, launches or other ranks in the profile",
        Checked::Memory => "no failed allocation in the memory snapshot",
        Checked::Compiles => "no failed compile, no recompile storm and no graph break in your own code",
        Checked::LoggedTopics => "no problem in the topics that were logged",
        Checked::Export => "no exception while `torch.export` traced the model",
        Checked::Network => "no NCCL error or hang",
        Checked::NetworkPaths => "no slow path among the links that are logged",
        Checked::OnnxExport => "no step of an ONNX export that stopped it",
    });
    words.pad_using(1, |_| "it holds no `torch.compile` call").join("; ")
}
