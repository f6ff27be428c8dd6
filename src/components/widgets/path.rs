//! A file's path, shortened at a folder. Hovering and copying give all of it.

use yew::prelude::*;

/// The style sheet hides the start of a path up to one of these marks, by the room that there is.
const TIERS: [(&str, usize); 4] = [("beyond-wide", 76), ("beyond-usual", 40), ("beyond-narrow", 22), ("folders", 0)];
/// A longer name may break, where a table has no other way to fit.
const UNBROKEN_BYTES: usize = 26;

pub fn path(text: &str) -> Html {
    let in_package = text.rfind("-packages/").map_or(0, |at| at + "-packages/".len());
    let mut start = 0;
    let mut folders = Html::default();
    for (class, room) in TIERS {
        let end = cut(text, room).max(in_package);
        if end > 0 {
            folders = html! { <span {class}>{folders}{&text[start..end]}</span> };
        }
        start = end;
    }
    let class = classes!("path", (text.len() - start > UNBROKEN_BYTES).then_some("long-name"));
    html! { <span {class} title={text.to_owned()}>{folders}{&text[start..]}</span> }
}

/// Returns where the longest end that fits in `room` begins. The file's own name always stays.
fn cut(text: &str, room: usize) -> usize {
    let starts = || [0].into_iter().chain(text.match_indices(['/', '\\']).map(|(at, _)| at + 1));
    starts().find(|&start| text[start..].chars().count() <= room).or(starts().last()).unwrap_or(0)
}
