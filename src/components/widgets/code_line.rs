//! The text of one line of code, with its colours and the matches of a search.

use std::ops::Range;

use yew::prelude::*;

use crate::api::Token;

/// Where `needle` occurs, in any case of its ASCII letters.
pub fn matches(text: &str, needle: &str) -> Vec<Range<usize>> {
    if needle.is_empty() {
        return Vec::new();
    }
    text.to_ascii_lowercase()
        .match_indices(&needle.to_ascii_lowercase())
        .map(|(at, found)| at..at + found.len())
        .collect()
}

/// Both lists are ordered, and within each nothing overlaps.
pub fn code_text(text: &str, tokens: &[Token], marks: &[Range<usize>]) -> Html {
    let ranges = tokens.iter().map(|token| &token.range).chain(marks);
    let mut cuts: Vec<usize> = ranges.flat_map(|range| [range.start, range.end]).chain([0, text.len()]).collect();
    cuts.sort_unstable();
    cuts.dedup();
    let piece = |cut: &[usize]| {
        let (start, piece) = (cut[0], text.get(cut[0]..cut[1]).unwrap_or_default());
        let class = tokens
            .get(tokens.partition_point(|token| token.range.end <= start))
            .filter(|token| token.range.contains(&start));
        let is_marked =
            marks.get(marks.partition_point(|mark| mark.end <= start)).is_some_and(|mark| mark.contains(&start));
        match class {
            _ if is_marked => html! { <mark>{piece}</mark> },
            Some(token) => html! { <span class={format!("token-{}", token.class)}>{piece}</span> },
            None => piece.into(),
        }
    };
    cuts.windows(2).map(piece).collect()
}

/// All lines at once, each with an anchor such as `#L4`.
pub fn listing(text: &str) -> Html {
    let line = |(line, number): (&str, u32)| {
        html! {
            <div class="line" id={format!("L{number}")}><a href={format!("#L{number}")} data-line={number.to_string()} aria-label={format!("Line {number}")} /><code>{line}</code></div>
        }
    };
    html! { <div class="listing">{for text.split('\n').zip(1..).map(line)}</div> }
}
