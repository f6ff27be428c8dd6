//! A bug report, exactly as it will be copied or saved.

use super::{Scope, compare, diff::side};
use crate::{
    api::{Answer, Block, Control, Export, Finding, Page, Privacy, Route, Tone, units},
    export::{
        bug_report::{Subject, mismatch},
        file_name,
        redact::Redactor,
    },
};

/// The route's keys for what [`Privacy`] holds, each on for the opposite of the default.
pub const SWITCHES: [(&str, &str); 3] = [
    ("unredacted", "Keep names, addresses, environment values and tokens"),
    ("no-source", "Leave out source text"),
    ("no-graphs", "Leave out graphs and code"),
];

fn privacy(route: &Route) -> Privacy {
    let [redacts, keeps_source, keeps_graphs] = SWITCHES.map(|(key, _)| !route.is_on(key));
    Privacy { redacts, keeps_source, keeps_graphs }
}

/// The finding or compile that the route names, or else the gravest finding.
fn subject(scope: Scope) -> Answer<Subject> {
    let (logs, run) = (scope.logs, scope.run);
    if let Some(key) = scope.route.get::<String>("compile") {
        let finding = scope.findings.iter().find(|finding| finding.compiles.contains(&key));
        return Ok(Subject { logs, run, finding, compile: Some(scope.compile(&key)?) });
    }
    let number = scope.route.get("finding").unwrap_or(1_usize);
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

fn is_mismatch(route: &Route) -> bool {
    !route.text("a").is_empty() || !route.text(compare::SIDES[0]).is_empty()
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
    Ok(document.render(&mut Redactor::new(scope.logs, privacy)))
}

pub fn script(scope: Scope) -> Answer<String> {
    let privacy = privacy(scope.route);
    let missing = || "PyTorch logged no script for this. It does once a graph reaches Inductor.".to_owned();
    let (script, mut redactor) =
        (subject(scope)?.script(privacy)?.ok_or_else(missing)?, Redactor::new(scope.logs, privacy));
    redactor.learn(&script);
    Ok(redactor.code(&script))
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
    page.note(Tone::Muted, format!("{size} of Markdown, as they will be copied. Redaction goes by patterns and can miss a secret, so read them first."));
    page.add(Block::Document(text));
    Ok(page)
}
