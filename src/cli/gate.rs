//! Gates: `--fail-on`, `--baseline`, and the rule that none passes on logs of which a part was not read.

use std::{
    fs,
    path::{Path, PathBuf},
};

use clap::{Args, builder::PossibleValuesParser};

use super::console::{list, tell};
use crate::{
    api::{Finding, Severity},
    engine::Engine,
    export::baseline::Baseline,
    findings,
    logs::Logs,
};

/// A baseline alone gates on these. The other notes, such as a slow compile, come and go by themselves.
const UNLESS_TOLD: [&str; 3] = ["warning", "graph-break", "recompile"];

#[derive(Args)]
pub struct GateArgs {
    /// Exit with 1 if there is a finding of this kind, or of this severity or a graver one; with 2 if a part of the
    /// logs could not be read
    #[arg(long, value_name = "KIND_OR_SEVERITY", value_delimiter = ',', value_parser = conditions())]
    fail_on: Vec<String>,
    /// Gate only on what is not in this earlier output of `summary --json`. Without --fail-on, on any new error,
    /// warning, graph break or recompile
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
}

fn conditions() -> PossibleValuesParser {
    PossibleValuesParser::new(Severity::ALL.map(Severity::id).into_iter().chain(findings::kinds()))
}

impl GateArgs {
    pub fn read(&self) -> Result<Gate, String> {
        let baseline = self.baseline.as_deref().map(read_baseline).transpose()?;
        Ok(match self.fail_on.is_empty() && baseline.is_some() {
            true => Gate { flag: "--baseline", conditions: UNLESS_TOLD.map(String::from).into(), baseline },
            false => Gate { flag: "--fail-on", conditions: self.fail_on.clone(), baseline },
        })
    }
}

pub fn read_baseline(path: &Path) -> Result<Baseline, String> {
    let named = |cause: &dyn std::fmt::Display| format!("{}: {cause}", path.display());
    let file = fs::File::open(path).map_err(|error| named(&error))?;
    Baseline::read(file).map_err(|error| named(&error))
}

pub struct Gate {
    flag: &'static str,
    conditions: Vec<String>,
    pub baseline: Option<Baseline>,
}

impl Gate {
    pub fn is_set(&self) -> bool {
        !self.conditions.is_empty()
    }

    /// Returns whether it fails on any of these runs, and says why.
    pub fn judge(&self, engine: &Engine, runs: impl IntoIterator<Item = usize>) -> Result<bool, String> {
        if !self.is_set() {
            return Ok(false);
        }
        let mut judged = runs.into_iter().flat_map(|run| match &self.baseline {
            Some(baseline) => baseline.new_among(engine.findings_of(run)),
            None => engine.findings_of(run).iter().collect(),
        });
        let failure =
            judged.find_map(|finding| Some((self.conditions.iter().find(|own| meets(finding, own))?, finding)));
        match failure {
            Some((_, new)) if self.baseline.is_some() => {
                tell(&format!("the first finding that the baseline lacks: {}", new.title))
            }
            Some((condition, _)) => tell(&format!("--fail-on {condition}: there is such a finding")),
            None => {}
        }
        require_all_read(self.flag, engine.logs())?;
        Ok(failure.is_some())
    }
}

fn meets(finding: &Finding, condition: &str) -> bool {
    let severity = Severity::ALL.into_iter().find(|severity| severity.id() == condition);
    finding.kind == condition || Some(finding.severity) <= severity
}

#[derive(Debug, thiserror::Error)]
#[error("{flag} cannot judge these logs, since not all of them were read:{}", list(.unread))]
pub struct BlindGate {
    flag: &'static str,
    unread: Vec<String>,
}

impl From<BlindGate> for String {
    fn from(error: BlindGate) -> Self {
        error.to_string()
    }
}

pub fn require_all_read(flag: &'static str, logs: &Logs) -> Result<(), BlindGate> {
    let unread = logs.unread();
    if unread.is_empty() { Ok(()) } else { Err(BlindGate { flag, unread }) }
}
