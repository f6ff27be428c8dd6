//! Colours for lines of code. They come after the plain text, from a worker that is loaded on first use.

use std::{cell::Cell, collections::HashMap, rc::Rc};

use yew::prelude::*;

use crate::{
    api::{Answer, Language, Token},
    components::worker_link::{Urgency, WorkerLink},
    workers::protocol::ToHighlighter,
};

const MOST_REMEMBERED: usize = 5000;

thread_local! {
    // If it fails to load, code stays plain.
    static HIGHLIGHTER: WorkerLink = WorkerLink::start("highlighter", 0, Callback::noop());
}

/// Tokens by the text of their line, for those of `lines` that have been coloured so far.
#[hook]
pub fn use_tokens(language: Language, lines: Vec<String>) -> Rc<std::cell::RefCell<HashMap<String, Vec<Token>>>> {
    let known = use_mut_ref(HashMap::new);
    let is_out = use_memo((), |()| Cell::new(false));
    let redraw = use_force_update();
    let remembered = known.clone();
    use_effect(move || {
        let lines: Vec<_> = lines.into_iter().filter(|line| !remembered.borrow().contains_key(line)).collect();
        if language == Language::Text || lines.is_empty() || is_out.replace(true) {
            return;
        }
        let message = ToHighlighter { language, lines: lines.clone() };
        let receive = move |tokens: Answer<Vec<Vec<Token>>>| {
            let Ok(tokens) = tokens else { return };
            if remembered.borrow().len() > MOST_REMEMBERED {
                remembered.take();
            }
            remembered.borrow_mut().extend(lines.into_iter().zip(tokens));
            is_out.set(false);
            redraw.force_update();
        };
        HIGHLIGHTER.with(|highlighter| highlighter.send(message, Urgency::Background, receive));
    });
    known
}
