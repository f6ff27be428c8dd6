//! Where the time goes when the program runs: the Profile view, and its parts of other views.

pub mod changes;
pub mod heat;
pub mod step;
mod steps;
mod tables;

use itertools::Itertools;

use super::{Offer, Scope, job::overview::stat};
use crate::{
    analysis::runtime::{
        Computing, costs,
        join::Joined,
        pairing::{self, Unjoined},
        seconds, share, split_of_all_steps, step_seconds,
    },
    api::{Answer, Bar, Block, Cell, Control, Link, Page, Route, Tone, View, units},
    logs::Logs,
    model::{
        base_name,
        profile::{Profile, Role},
    },
};

const LINES_IN_OVERVIEW: usize = 5;
const HOW_TO_JOIN: &str = "A trace of the same run would lead each kernel to its source lines: set \
    `TORCH_TRACE=/some/folder INDUCTOR_PROVENANCE=1`, and open both files.";

pub fn offer(scope: Scope) -> Offer {
    Offer::when(!scope.run.profiles.is_empty())
}

/// The one that the route names, or else that of the rank that is shown.
fn chosen<'a>(scope: Scope<'a>) -> Answer<&'a Profile> {
    let named = scope
        .route
        .get(Route::PROFILE)
        .filter(|input| scope.run.profiles.contains(input))
        .and_then(|input| scope.logs.profile_of(input));
    let rank = scope.process.and_then(|process| process.trace.rank);
    let missing =
        "These logs hold no profile. `torch.profiler.profile` records one, and `export_chrome_trace` saves it.";
    named.or_else(|| scope.logs.profiles_of(scope.run).min_by_key(|own| own.rank != rank)).ok_or_else(|| missing.into())
}

pub fn route(profile: &Profile, view: View) -> Route {
    Route::from(view).with(Route::PROFILE, profile.input)
}

fn title(logs: &Logs, profile: &Profile) -> String {
    let name = base_name(&logs.inputs[profile.input].name);
    profile.rank.map_or_else(|| name.into(), |rank| format!("rank {rank}, {name}"))
}

fn switcher(scope: Scope, shown: &Profile, view: View) -> Option<Control> {
    let profiles = scope.logs.profiles_of(scope.run).collect_vec();
    let options = profiles.iter().map(|profile| Link::new(title(scope.logs, profile), route(profile, view.clone())));
    let chosen = profiles.iter().position(|profile| profile.input == shown.input).filter(|_| profiles.len() > 1)?;
    Some(Control::Select { label: "Profile".into(), options: options.collect(), chosen })
}

pub fn page(scope: Scope) -> Answer<Page> {
    let profile = chosen(scope)?;
    let joined = Joined::of(scope.logs, profile)?;
    let mut page = Page::new("Profile");
    page.blocks.extend(switcher(scope, profile, View::Profile).map(|select| Block::Controls(vec![select])));
    page.add(Block::Stats(stats(profile)));
    page.add(split(profile, split_of_all_steps(profile)));
    add_caveats(&mut page, &joined);
    if let Ok(process) = joined.process {
        page.section("Source lines", tables::lines(process, &joined, usize::MAX));
        let costs = costs::of(process, profile);
        if !costs.is_empty() {
            page.section("What graph breaks and recompiles cost at run time", tables::costs(process, &costs));
        }
    }
    page.section("Steps", Block::Picture(steps::picture(scope, profile)));
    page.add(steps::table(profile));
    let kernels = joined.kernels();
    if !kernels.is_empty() {
        page.section("Kernels", tables::kernels(&joined, &kernels));
    }
    if !profile.regions.is_empty() {
        page.section("Compiled regions", tables::regions(&joined));
    }
    page.section("Operators", tables::operators(profile));
    Ok(page)
}

/// The slowest lines or, where none are known, the slowest kernels.
pub fn add_to_overview(scope: Scope, page: &mut Page) -> Answer<()> {
    let Ok(profile) = chosen(scope) else {
        let others = scope.logs.runs.iter().filter(|other| other.group == scope.run.group && scope.process.is_some());
        let mut others = others.flat_map(|other| scope.logs.profiles_of(other));
        if let Some(Err(Unjoined::OtherRun(why))) = others.next().map(|other| pairing::process_of(scope.logs, other)) {
            page.note(Tone::Warning, why);
        }
        return Ok(());
    };
    let joined = Joined::of(scope.logs, profile)?;
    page.section("Run time", Block::Stats(stats(profile)));
    page.add(split(profile, split_of_all_steps(profile)));
    add_caveats(page, &joined);
    match (&joined.process, joined.kernels()) {
        (Ok(process), _) if !joined.lines().is_empty() => page.add(tables::lines(*process, &joined, LINES_IN_OVERVIEW)),
        (_, kernels) if !kernels.is_empty() => {
            page.add(tables::kernels(&joined, &kernels[..kernels.len().min(LINES_IN_OVERVIEW)]));
        }
        _ => {}
    }
    page.add(Block::Links(vec![Link::new("All steps, kernels and operators", route(profile, View::Profile))]));
    Ok(())
}

fn percent(part: f64, whole: f64) -> Cell {
    let share = share(part, whole) * 100.0;
    Cell::number(share, format!("{share:.*}%", usize::from(share < 9.95)))
}

fn time(nanoseconds: i64) -> Cell {
    Cell::maybe((nanoseconds > 0).then(|| seconds(nanoseconds)), Cell::seconds)
}

fn stats(profile: &Profile) -> Vec<(Cell, String)> {
    let (computing, [.., idle]) = (Computing::of(profile), split_of_all_steps(profile));
    let whole: f64 = split_of_all_steps(profile).iter().sum();
    let guard_checks: f64 = profile.regions.iter().map(|region| seconds(region.guard_checks)).sum();
    let step = Cell::seconds(step_seconds(profile)).to(route(profile, View::Step(profile.steps.len() / 2)));
    let stats = [
        profile.marks_steps().then(|| stat(profile.steps.len(), "step")),
        Some((step, if profile.marks_steps() { "a step" } else { "profiled" }.into())),
        profile.gpu.map(|_| (percent(whole - idle, whole), "GPU busy".into())),
        (computing.compiled > 0.0)
            .then(|| (percent(computing.compiled, computing.total()), "of computing compiled".into())),
        (guard_checks > 0.0).then(|| (Cell::seconds(guard_checks), "in guard checks".into())),
    ];
    stats.into_iter().flatten().collect()
}

fn split(profile: &Profile, seconds: [f64; 4]) -> Block {
    let parts = steps::parts(profile).into_iter().zip(seconds).filter(|(_, seconds)| *seconds > 0.0);
    let bar = |((label, series), seconds): ((&str, u8), f64)| Bar {
        label: label.into(),
        amount: Cell::seconds(seconds),
        depth: series.into(),
    };
    Block::Split(parts.map(bar).collect())
}

fn add_caveats(page: &mut Page, joined: &Joined) {
    let profile = joined.profile;
    let computing = Computing::of(profile);
    if profile.steps.len() > 1 {
        page.note(
            Tone::Muted,
            format!("The bar and the tables add up all {}.", units::plural(profile.steps.len(), "step")),
        );
    }
    match &joined.process {
        Err(Unjoined::OtherRun(why)) => page.note(Tone::Warning, why),
        Err(Unjoined::NotHeld(place)) => {
            page.note(Tone::Warning, format!("The trace's digest lacks the code that leads to your lines. {place}"));
        }
        Err(Unjoined::NoTrace) if computing.compiled > 0.0 => page.note(Tone::Muted, HOW_TO_JOIN),
        Ok(process) if !joined.is_exact => {
            page.note(Tone::Muted, format!("Source lines {}", super::compile::provenance::approximate(*process)));
        }
        _ => {}
    }
    let in_graph_calls = profile.work.iter().filter(|work| profile.label(work.label).role == Role::GraphCall);
    let unnamed: f64 = in_graph_calls.map(|work| seconds(work.tally.total)).sum();
    let names_kernels = profile.labels.iter().any(|label| label.is_generated());
    if !names_kernels && unnamed > computing.compiled / 20.0 {
        let text = format!(
            "{} ran in C++ kernels that this profile does not name. `TORCHINDUCTOR_CPP_ENABLE_KERNEL_PROFILE=1` names \
            them.",
            units::duration(unnamed)
        );
        page.note(Tone::Warning, text);
    }
}
