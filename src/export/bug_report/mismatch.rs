//! How two things that should agree do not.

use itertools::Itertools;

use super::{environment, error, inputs};
use crate::{
    analysis::logs::{
        compare::Comparison,
        diff::{self, Options},
    },
    api::{Answer, Finding, Privacy, units},
    export::{markdown::Document, terminal},
    formats::share::is_left_out,
    logs::Side,
};

/// The earlier one is taken as expected.
pub fn of_artifacts(sides: [Side; 2], privacy: Privacy) -> Answer<Document> {
    let [before, after] = sides.map(diff::describe);
    let mut report = Document::new(format!("`{after}` differs from `{before}`"));
    report.heading("What happened");
    add_artifacts(&mut report, sides, privacy)?;
    report.heading("Versions and settings");
    report.fence("As far as the log states them", "text", environment(sides[1].0.run(), Some(sides[1].0))?);
    Ok(report)
}

pub fn of_runs(comparison: &Comparison, [gone, new]: &[Vec<&Finding>; 2], privacy: Privacy) -> Answer<Document> {
    let mut report = Document::new("Two runs differ");
    report.heading("What happened");
    let changed = || comparison.functions.iter().filter(|function| function.change.is_difference());
    let counts = [
        (new.len(), "new finding"),
        (gone.len(), "vanished finding"),
        (changed().count(), "differing function"),
        (comparison.settings.changed.len(), "differing setting"),
    ];
    report.prose(format!(
        "Against the earlier run, the later one has {}.",
        counts.map(|(count, noun)| units::plural(count, noun)).join(", ")
    ));
    let findings = [(new, '+'), (gone, '-')].into_iter().flat_map(|(findings, sign)| {
        findings.iter().map(move |finding| format!("{sign} {}: {}", finding.severity.id(), finding.title))
    });
    report.fence("Findings that are new or gone", "diff", findings.format("\n").to_string());
    report.fence(
        "Functions",
        "text",
        changed().map(|function| format!("{}: {}", function.change, function.latest().function_name())).join("\n"),
    );
    report.fence(
        "Cache misses",
        "text",
        comparison
            .misses
            .iter()
            .map(|miss| format!("{}: {}", miss.compile.function_name(), miss.explanation()))
            .join("\n"),
    );
    let settings = comparison.settings.changed.iter().flat_map(|setting| {
        setting
            .values
            .iter()
            .zip(['-', '+'])
            .filter_map(|(value, sign)| Some(format!("{sign} {}='{}'", setting.name, value.as_ref()?)))
    });
    report.fence("Versions and settings", "diff", settings.format("\n").to_string());
    if let (Some([old, new]), [Some(before), Some(after)]) =
        (comparison.functions.iter().find_map(|function| function.graphs), comparison.processes)
    {
        add_artifacts(&mut report, [(before, old), (after, new)], privacy)?;
    } else if let Some((process, compile)) = comparison.processes[1].and_then(|process| {
        Some((process, process.trace.compiles.iter().find(|compile| compile.real_failure().is_some())?))
    }) {
        report.heading("Error");
        report.fence("The later run's first", "text", error(process, compile)?);
    }
    Ok(report)
}

fn add_artifacts(report: &mut Document, sides: [Side; 2], privacy: Privacy) -> Answer<()> {
    let (texts, names) = ([diff::text_of(sides[0])?, diff::text_of(sides[1])?], sides.map(diff::describe));
    let compiles = sides.map(|(process, record)| process.trace.compile_of(record).map(|compile| (process, compile)));
    let changes =
        terminal::unified(&diff::rows(&texts[0], &texts[1], Options { ignore_noise: true, keep_unchanged: false }));
    let function = compiles[1].map(|(_, compile)| format!(", in `{}`", compile.function_name())).unwrap_or_default();
    report.prose(format!("Expected is `{}`, and actual is `{}`{function}.", names[0], names[1]));
    report.prose(if texts.iter().any(|text| is_left_out(text)) {
        "Their texts were left out."
    } else if changes.is_empty() {
        "They are the same, apart from addresses, temporary paths, hashes and numbering."
    } else {
        ""
    });
    let labelled =
        || compiles.iter().zip(["Expected", "Actual"]).filter_map(|(compile, label)| Some((label, (*compile)?)));
    report.heading("Inputs");
    labelled().try_for_each(|(label, (process, compile))| {
        inputs(process, compile).map(|inputs| report.fence(label, "text", inputs))
    })?;
    // Any artifact may be a graph or a source file.
    if privacy.keeps_graphs && privacy.keeps_source {
        report.heading("The difference");
        report.fence(
            "From expected to actual",
            "diff",
            if changes.is_empty() { changes } else { format!("--- expected\n+++ actual\n{changes}") },
        );
        report.heading("Both texts");
        texts.into_iter().zip(["Expected", "Actual"]).for_each(|(text, label)| report.fence(label, "python", text));
    }
    report.heading("Error");
    labelled().try_for_each(|(label, (process, compile))| {
        error(process, compile).map(|error| report.fence(label, "text", error))
    })
}
