//! Bug reports: how to reproduce a finding, and how two things that should agree do not.

use std::{collections::BTreeMap, ops::ControlFlow};

use itertools::Itertools;

use super::{markdown::Document, terminal};
use crate::{
    analysis::{
        compare::{
            Comparison,
            functions::{Change, GRAPH},
            settings::{Group, Settings},
        },
        diff::{self, Options},
        tensors,
    },
    api::{Answer, Finding, Privacy, Route, View, units},
    formats::torch::names,
    input::{clean_line, decode},
    logs::{Logs, Process, Run, Side},
    model::Compile,
};

const SCRIPT: &str = "fx_graph_runnable";
const EVIDENCE_LINES: u32 = 6;
const MOST_LISTED: usize = 30;

/// What a reproduction report is about.
pub struct Subject<'a> {
    pub logs: &'a Logs,
    pub run: &'a Run,
    pub finding: Option<&'a Finding>,
    pub compile: Option<(Process<'a>, &'a Compile)>,
}

impl Subject<'_> {
    /// The script that PyTorch logged for the compile's last graph.
    pub fn script(&self, privacy: Privacy) -> Answer<Option<String>> {
        self.compile
            .filter(|_| privacy.keeps_graphs)
            .map_or(Ok(None), |(process, compile)| payload(process, compile, SCRIPT))
    }

    pub fn report(&self, privacy: Privacy) -> Answer<Document> {
        let untitled =
            self.compile.map(|(_, compile)| format!("Compile {} of `{}`", compile.key(), compile.function_name()));
        let mut report =
            Document::new(self.finding.map(|finding| finding.title.clone()).or(untitled).unwrap_or_default());
        report.heading("What happened");
        match self.finding {
            Some(finding) => {
                report.prose(&finding.detail);
                report.prose(
                    finding.site.as_ref().map(|site| format!("At `{}:{}`.", site.file, site.line)).unwrap_or_default(),
                );
                report.prose(format!(
                    "{} ({}).",
                    units::capitalised(finding.severity.id()),
                    finding.figures().join(", ")
                ));
                report.fence("In the log's words", "text", finding.quote.clone().unwrap_or_default());
            }
            None => report.prose("The log shows nothing wrong with this compile."),
        }
        if let Some((process, compile)) = self.compile {
            self.add_reproduction(&mut report, process, compile, privacy)?;
            report.heading("Error");
            report.fence("The full stack", "text", error(process, compile)?);
            report.heading("Graph");
            report.fence(
                "As Dynamo traced it",
                "python",
                payload(process, compile, GRAPH)?.filter(|_| privacy.keeps_graphs).unwrap_or_default(),
            );
        }
        report.heading("Evidence");
        report.fence("Lines of the log", "text", self.cited_lines()?);
        report.heading("Versions and settings");
        report.fence(
            "As far as the log states them",
            "text",
            environment(self.run, self.compile.map(|(process, _)| process))?,
        );
        Ok(report)
    }

    fn add_reproduction(
        &self,
        report: &mut Document,
        process: Process,
        compile: &Compile,
        privacy: Privacy,
    ) -> Answer<()> {
        report.heading("How to reproduce it");
        if let Some(script) = self.script(privacy)? {
            let is_built_in = |namespace: &&str| {
                ["aten", "prims", "higher_order", "inductor"].contains(namespace) || namespace.contains("c10d")
            };
            let foreign = script
                .split("torch.ops.")
                .skip(1)
                .filter_map(|call| call.split('.').next())
                .filter(|namespace| !is_built_in(namespace));
            let foreign =
                foreign.unique().take(MOST_LISTED).map(|namespace| format!("`torch.ops.{namespace}`")).join(", ");
            report.prose("This script compiles the same graph with Inductor, on random inputs of the same shapes.");
            report.prose(if foreign.is_empty() {
                foreign
            } else {
                format!("It calls {foreign}, so import first what defines that, and any lowering for it.")
            });
            report.fence("The script", "python", script);
        }
        let path = self
            .finding
            .and_then(|finding| finding.call_paths.first().cloned().or_else(|| Some(vec![finding.site.clone()?])));
        let callers = compile.stack.iter().flat_map(|stack| process.stack(stack)).filter(|frame| !frame.is_library);
        let frames = callers.chain(path.unwrap_or_default()).dedup_by(|a, b| (&a.file, a.line) == (&b.file, b.line));
        let lines = frames.map(|frame| {
            let code =
                frame.code.filter(|_| privacy.keeps_source).map(|code| format!("\n    {code}")).unwrap_or_default();
            format!("File \"{}\", line {}, in {}{code}", frame.file, frame.line, frame.function)
        });
        report.fence("The program's lines that lead there, outermost first", "text", lines.format("\n").to_string());
        report.fence("Inputs", "text", inputs(process, compile)?);
        Ok(())
    }

    /// A few lines from each place in a raw log that the finding links to.
    fn cited_lines(&self) -> Answer<String> {
        let routes =
            self.finding.iter().flat_map(|finding| &finding.evidence).map(|link| Route::parse(link.target.href()));
        let cited = routes.filter_map(|route| {
            if let View::Raw(input) = route.view { Some((input, route.get::<u32>(Route::LINE)?)) } else { None }
        });
        let mut lines = BTreeMap::new();
        for (input, first) in cited {
            self.logs.scan(input, self.logs.checkpoint(input, first), |line| {
                lines.extend(
                    (line.number >= first)
                        .then(|| ((input, line.number), decode(&clean_line(line.bytes)).into_owned())),
                );
                if line.number.saturating_sub(first) + 1 < EVIDENCE_LINES {
                    ControlFlow::Continue(())
                } else {
                    ControlFlow::Break(())
                }
            })?;
        }
        Ok(lines.into_iter().map(|((_, number), text)| format!("{number:>6}  {text}")).join("\n"))
    }
}

fn payload(process: Process, compile: &Compile, title: &str) -> Answer<Option<String>> {
    process.last_record(compile, title).map(|record| Ok(process.read(record)?.payload)).transpose()
}

fn error(process: Process, compile: &Compile) -> Answer<String> {
    let stated =
        || compile.failures().map(|(_, failure)| format!("{}: {}", failure.exception, failure.reason)).join("\n");
    Ok(payload(process, compile, names::ERROR)?.unwrap_or_else(stated))
}

fn inputs(process: Process, compile: &Compile) -> Answer<String> {
    let line = |tensor: tensors::Tensor| {
        let grad = if tensor.requires_grad { ", requires_grad" } else { "" };
        format!(
            "{}: {}{} on {}, strides {}{grad}",
            tensor.source, tensor.dtype, tensor.shape, tensor.device, tensor.stride
        )
    };
    Ok(tensors::inputs(process, compile)?.into_iter().map(line).join("\n"))
}

fn environment(run: &Run, process: Option<Process>) -> Answer<String> {
    let settings = Settings::of(run, process)?;
    let shown = settings.iter().filter(|(group, name, _)| {
        *group != Group::Configuration && !name.starts_with("Ring ") && !name.starts_with("Tree ")
    });
    Ok(shown
        .map(
            |(group, name, value)| {
                if group == Group::Environment { format!("{name}='{value}'") } else { format!("{name}: {value}") }
            },
        )
        .join("\n"))
}

/// The earlier one is taken as expected.
pub fn mismatch_of_artifacts(sides: [Side; 2], privacy: Privacy) -> Answer<Document> {
    let [before, after] = sides.map(diff::describe);
    let mut report = Document::new(format!("`{after}` differs from `{before}`"));
    report.heading("What happened");
    add_artifacts(&mut report, sides, privacy)?;
    let run = sides[1].0.logs.runs.iter().find(|run| run.processes.contains(&sides[1].0.index));
    report.heading("Versions and settings");
    report.fence(
        "As far as the log states them",
        "text",
        run.map(|run| environment(run, Some(sides[1].0))).transpose()?.unwrap_or_default(),
    );
    Ok(report)
}

pub fn mismatch_of_runs(
    comparison: &Comparison,
    [gone, new]: &[Vec<&Finding>; 2],
    privacy: Privacy,
) -> Answer<Document> {
    let mut report = Document::new("Two runs differ");
    report.heading("What happened");
    let changed = || comparison.functions.iter().filter(|function| function.change != Change::Same);
    let counts = [
        (new.len(), "new finding"),
        (gone.len(), "vanished finding"),
        (changed().count(), "differing function"),
        (comparison.settings.len(), "differing setting"),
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
        changed().map(|function| format!("{}: {}", function.change.id(), function.latest().function_name())).join("\n"),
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
    let settings = comparison.settings.iter().flat_map(|setting| {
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
    report.prose(if changes.is_empty() {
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
