//! A bug report, exactly as it will be copied or saved.

use super::{compare, diff::side};
use crate::{
    api::{Answer, Block, Control, Export, Finding, Page, Privacy, Route, Tone, units},
    export::{
        bug_report::{Subject, mismatch},
        file_name,
    },
    model::shared::FindingMark,
    share::redact::sets_a_stand_in,
    views::Scope,
};

/// The route's keys for what [`Privacy`] holds, each on for the opposite of the default.
pub const SWITCHES: [(&str, &str); 3] = [
    ("unredacted", "Keep users, hosts, addresses, environment values and tokens"),
    ("no-source", "Leave out source text"),
    ("no-graphs", "Leave out graphs and code"),
];

pub fn privacy(route: &Route) -> Privacy {
    let [redacts, keeps_source, keeps_graphs] = SWITCHES.map(|(key, _)| !route.is_on(key));
    Privacy { redacts, keeps_source, keeps_graphs, keeps_last_lines: false }
}

/// Finds the finding or compile that the route names, or else the gravest finding.
fn subject(scope: Scope) -> Answer<Subject> {
    let logs = scope.logs;
    let run = scope.run;
    if let Some(key) = scope.route.get::<String>("compile") {
        let finding = scope.findings.iter().find(|finding| finding.compiles.contains(&key));
        return Ok(Subject { logs, run, finding, compile: Some(scope.compile(&key)?) });
    }
    let number = scope.route.get(Route::FINDING).unwrap_or(1_usize);
    let finding = scope.findings.get(number.wrapping_sub(1)).ok_or_else(|| match scope.findings.len() {
        0 => "These logs have no finding to report. A report can still be written of any compile.".to_owned(),
        count => format!("There is no finding {number}: these logs have {}.", units::plural(count, "finding")),
    })?;
    // Its first link leads into the process that it was found in.
    let linked =
        finding.evidence.first().and_then(|link| logs.process(Route::parse(link.target.href()).get(Route::PROCESS)?));
    let compile = linked
        .or(scope.process)
        .and_then(|process| Some((process, process.trace.compile_by_key(finding.compiles.last()?)?)));
    Ok(Subject { logs, run, finding: Some(finding), compile })
}

/// Returns the finding that the route names, with how many like it come before it.
pub fn finding_mark(scope: Scope) -> Option<(FindingMark, usize)> {
    let is_of_finding = !is_mismatch(scope.route) && scope.route.text("compile").is_empty();
    let index = scope.route.get(Route::FINDING).unwrap_or(1_usize).checked_sub(1).filter(|_| is_of_finding)?;
    let mark = FindingMark::of(scope.findings.get(index)?);
    let earlier = scope.findings[..index].iter().filter(|other| FindingMark::of(other) == mark).count();
    Some((mark, earlier))
}

/// Says where a copy of the logs has that finding, counted from 1.
pub fn finding_number(findings: &[Finding], (mark, earlier): &(FindingMark, usize)) -> Answer<usize> {
    let alike = findings.iter().zip(1..).filter(|(finding, _)| FindingMark::of(finding) == *mark);
    let number = alike.take(earlier + 1).last().map(|(_, number)| number);
    Ok(number.ok_or("This finding rests on what those switches leave out.")?)
}

fn is_mismatch(route: &Route) -> bool {
    !route.text("a").is_empty() || !route.text(Route::BEFORE).is_empty()
}

pub fn markdown(scope: Scope) -> Answer<String> {
    let privacy = privacy(scope.route);
    let document = if !is_mismatch(scope.route) {
        subject(scope)?.report(privacy)?
    } else if scope.route.text("a").is_empty() {
        let (comparison, findings) = compare::of_route(scope)?;
        mismatch::of_runs(&comparison, &findings, privacy)?
    } else {
        mismatch::of_artifacts([side(scope, "a")?, side(scope, "b")?], privacy)?
    };
    Ok(document.render(runnable))
}

pub fn script(scope: Scope) -> Answer<String> {
    let privacy = privacy(scope.route);
    let missing = || "PyTorch logged no script for this. It does once a graph reaches Inductor.".to_owned();
    Ok(runnable(&subject(scope)?.script(privacy)?.ok_or_else(missing)?))
}

/// A script must not set a variable to what is only a stand-in.
fn runnable(script: &str) -> String {
    script.split_inclusive('\n').flat_map(|line| [if sets_a_stand_in(line) { "# " } else { "" }, line]).collect()
}

/// The engine calls [`page`] on a redacted copy. The logs themselves never become a report.
pub fn refuse_original(_: Scope) -> Answer<Page> {
    Err("A report is made only from the copy of the logs that may leave.".into())
}

pub fn page(scope: Scope) -> Answer<Page> {
    let text = markdown(scope)?;
    let subject = (!is_mismatch(scope.route)).then(|| subject(scope)).transpose()?;
    let mut page = Page::new(if subject.is_some() { "Bug report" } else { "Mismatch report" });
    page.add(Block::Controls(
        SWITCHES.map(|(key, label)| Control::Switch { label: label.into(), key: key.into() }).into(),
    ));
    let name = |Finding { kind, function, .. }: &Finding| {
        file_name(&format!("{kind}-{}", function.as_deref().unwrap_or("report")))
    };
    let name = subject.as_ref().and_then(|subject| subject.finding).map_or("report".into(), name);
    let mut controls = vec![
        Control::Copy { label: "Copy".into(), export: Export::Report },
        Control::Save { label: "Save".into(), export: Export::Report, file_name: format!("{name}.md") },
    ];
    let script = subject.map(|subject| subject.script(privacy(scope.route))).transpose()?.flatten();
    controls.extend(script.map(|_| Control::Save {
        label: "Save the script alone".into(),
        export: Export::Script,
        file_name: "reproduce.py".into(),
    }));
    page.add(Block::Controls(controls));
    let size = units::plural(text.chars().count(), "character");
    page.note(
        Tone::Muted,
        format!(
            "{size} of Markdown, as they will be copied. Redaction goes by patterns and can miss a secret, so read \
            them first."
        ),
    );
    page.add(Block::Document(text));
    Ok(page)
}
