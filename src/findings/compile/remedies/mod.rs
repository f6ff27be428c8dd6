//! What to do about each problem, as rows of data. `make remedies` tries the rows on a real PyTorch, by their ids.

pub mod bypasses;
pub mod cuda_graphs;
pub mod input_recompiles;
pub mod module_breaks;
pub mod number_recompiles;
pub mod python_breaks;
pub mod value_breaks;

use crate::{
    api::{Example, Finding},
    formats::pattern::leading_number,
    model::Trace,
};

pub struct Remedy {
    /// It is in the JSON, so it must not change.
    pub id: &'static str,
    /// The row applies if any of these fits. A rule that chooses by other means leaves them out.
    pub cues: &'static [Cue],
    /// This replaces PyTorch's title where that is vague.
    pub title: Option<&'static str>,
    /// `{}` stands for the variable, where there is one.
    pub advice: &'static str,
    pub setting: Option<Setting>,
    /// The code before and after.
    pub example: Option<[&'static str; 2]>,
}

const PLAIN: Remedy = Remedy { id: "", cues: &[], title: None, advice: "", setting: None, example: None };

/// One of each list's phrases must occur, unless the list is empty. They are in lower case.
pub struct Cue {
    reason: &'static [&'static str],
    /// `^` marks the start of the source line.
    line: &'static [&'static str],
}

const fn reason(reason: &'static [&'static str]) -> Cue {
    Cue { reason, line: &[] }
}

const fn line(line: &'static [&'static str]) -> Cue {
    Cue { reason: &[], line }
}

/// A way out that needs no change to the code, and so also works on a library's.
pub struct Setting {
    name: &'static str,
    /// The oldest release that is known to have it.
    since: (u32, u32),
    /// It completes "Or ..." and "From outside, ...".
    advice: &'static str,
}

const OLDEST_SUPPORTED: (u32, u32) = (2, 4);

impl Setting {
    /// Many logs state no version, and then only PyTorch's own mention shows that a newer setting is there.
    fn exists_in(&self, trace: &Trace, hints: &[String]) -> bool {
        let version = trace.torch_version.as_deref().and_then(|version| {
            let (major, rest) = version.split_once('.')?;
            leading_number(major).zip(leading_number(rest))
        });
        self.since <= version.unwrap_or(OLDEST_SUPPORTED) || hints.iter().any(|hint| hint.contains(self.name))
    }
}

/// Returns the first row that fits PyTorch's reason and the source line.
pub fn first_fitting(
    rows: impl IntoIterator<Item = &'static Remedy>,
    reason: &str,
    line: &str,
) -> Option<&'static Remedy> {
    let [reason, line] = [reason, &format!("^{}", line.trim())].map(Searched::new);
    let has = |text: &Searched, phrases: &[&str]| phrases.is_empty() || phrases.iter().any(|own| text.contains(own));
    rows.into_iter().find(|row| row.cues.iter().any(|cue| has(&reason, cue.reason) && has(&line, cue.line)))
}

/// A text in lower case. Each break of each rank is searched for hundreds of phrases, and has hardly any of them.
struct Searched {
    text: String,
    /// It has a bit for the hash of each pair of bytes.
    pairs: [u64; 64],
}

impl Searched {
    fn new(text: &str) -> Self {
        let mut own = Self { text: text.to_ascii_lowercase(), pairs: [0; _] };
        for &[first, second] in own.text.as_bytes().array_windows() {
            own.pairs[usize::from(first % 64)] |= 1 << (second % 64);
        }
        own
    }

    fn contains(&self, phrase: &str) -> bool {
        let has_pair = |&[first, second]: &[u8; 2]| self.pairs[usize::from(first % 64)] >> (second % 64) & 1 == 1;
        phrase.as_bytes().array_windows().all(has_pair) && self.text.contains(phrase)
    }
}

impl Remedy {
    /// Writes the advice into the finding, which must have its hints already.
    pub fn advise(&self, finding: &mut Finding, trace: &Trace, variable: &str) {
        finding.remedy = Some(self.id.into());
        finding.advice = self.advice.replace("{}", variable);
        if let Some(setting) = self.usable_setting(finding, trace) {
            finding.advice += &format!(" Or {}", setting.advice);
        }
        finding.example = self.example.map(|[before, after]| Example { before: before.into(), after: after.into() });
    }

    /// Advises on code that the user cannot edit: with this row's setting if it has one, and else with `otherwise`.
    pub fn advise_from_outside(&self, finding: &mut Finding, trace: &Trace, otherwise: &Self) {
        match self.usable_setting(finding, trace) {
            Some(setting) => {
                finding.remedy = Some(self.id.into());
                finding.advice = format!("From outside, {}", setting.advice);
            }
            None => otherwise.advise(finding, trace, ""),
        }
    }

    fn usable_setting(&self, finding: &Finding, trace: &Trace) -> Option<&Setting> {
        self.setting.as_ref().filter(|setting| setting.exists_in(trace, &finding.hints))
    }
}
