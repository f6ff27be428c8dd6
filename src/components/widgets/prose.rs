//! Sentences in which backticks mark code. Every part is a text node.

use yew::prelude::*;

pub fn prose(text: &str) -> Html {
    // An odd backtick came from the log, and is only a character.
    if !text.matches('`').count().is_multiple_of(2) {
        return text.into();
    }
    let part = |(index, part): (usize, &str)| {
        if index.is_multiple_of(2) {
            part.into()
        } else {
            html! { <code>{part}</code> }
        }
    };
    text.split('`').enumerate().map(part).collect()
}
