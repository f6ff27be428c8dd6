//! Where the graphs of two compiles first differ.

use itertools::{EitherOrBoth, Itertools};

use crate::{
    analysis::logs::noise::without_accidents,
    api::{Answer, units},
    formats::{artifacts::ArtifactKind, pattern::is_word_char, share::is_left_out},
    logs::{Process, Side},
    model::Compile,
};

const EXCERPT_CHARS: usize = 150;

pub struct FirstDifference<'a> {
    pub graphs: [Side<'a>; 2],
    /// This counts in the later graph.
    pub line: usize,
    /// Before and after. A long line is cut to where it differs, and one that a graph lacks is empty.
    pub texts: [String; 2],
}

impl<'a> FirstDifference<'a> {
    /// Returns `None` if the graphs are the same, or if one is not in its log.
    pub fn of(compiles: [(Process<'a>, &Compile); 2]) -> Answer<Option<Self>> {
        let graphs = compiles.map(|(process, compile)| {
            process.last_record(compile, ArtifactKind::DynamoGraph).map(|record| (process, record))
        });
        let [Some(before), Some(after)] = graphs else { return Ok(None) };
        let (Some(old), Some(new)) = (before.0.read_if_held(before.1)?, after.0.read_if_held(after.1)?) else {
            return Ok(None);
        };
        let [old, new] = [old, new].map(|text| without_accidents(&text.payload));
        if is_left_out(&old) || is_left_out(&new) {
            return Ok(None);
        }
        let difference = statements(&old).zip_longest(statements(&new)).find_map(|pair| match pair {
            EitherOrBoth::Both((old, _), (new, line)) => (old != new).then(|| (line, excerpts([old, new]))),
            EitherOrBoth::Left((old, _)) => Some((new.lines().count(), excerpts([old, ""]))),
            EitherOrBoth::Right((new, line)) => Some((line, excerpts(["", new]))),
        });
        Ok(difference.map(|(line, texts)| Self { graphs: [before, after], line, texts }))
    }
}

/// Comments are left out, since they hold paths and line numbers.
fn statements(graph: &str) -> impl Iterator<Item = (&str, usize)> {
    graph.lines().map(str::trim).zip(1..).filter(|(text, _)| !text.is_empty() && !text.starts_with('#'))
}

fn excerpts(lines: [&str; 2]) -> [String; 2] {
    let common = lines[0].chars().zip(lines[1].chars()).take_while(|(old, new)| old == new);
    let common: usize = common.map(|(character, _)| character.len_utf8()).sum();
    let word = lines[0][..common].trim_end_matches(is_word_char).len();
    let is_long = lines.iter().any(|line| line.len() > EXCERPT_CHARS);
    let start = if is_long && common > EXCERPT_CHARS / 3 { word } else { 0 };
    lines.map(|line| format!("{}{}", if start > 0 { "…" } else { "" }, units::shortened(&line[start..], EXCERPT_CHARS)))
}
