//! The shortcuts that work everywhere, and the two dialogs that they open.

use web_sys::Element;
use yew::prelude::*;

use crate::{
    api::{Route, View},
    components::{
        browser,
        hooks::{use_navigation, use_window_event},
        widgets::{Dialog, JumpDialog},
    },
};

const SHORTCUTS: &[(&str, &str)] = &[
    ("/", "Search all logs"),
    ("Ctrl-K or ⌘K", "Jump to a view, function, compile or artifact"),
    ("[ and ]", "The previous or next view"),
    ("Alt-← or ⌘[", "Back"),
    ("?", "This list"),
    ("Esc", "Close a dialog, or the explanation of a word"),
    ("Tab", "In a graph: the next node or call, with its shape or signature"),
    ("Enter, Shift-Enter", "In a Find field: the next or previous match"),
    ("Shift-click", "On a line number: mark a range of lines"),
    ("N, P, Enter, Backspace", "In a drawing: the next or previous box, unfold, fold"),
    ("W, S, ←, →, 0", "On the timeline: zoom, pan, reset"),
];

#[derive(Clone, Copy, PartialEq)]
enum Shown {
    Jump,
    Help,
}

pub fn is_typing(event: &Event) -> bool {
    event
        .target_dyn_into::<Element>()
        .is_some_and(|target| target.matches("input[type=search], input[type=text], textarea") == Ok(true))
}

/// The top bar's buttons for search and jump, with their keys.
#[component]
pub fn Keys() -> Html {
    let (shown, navigation) = (use_state_eq(|| None), use_navigation());
    let route = navigation.route.clone();
    let search = Route::from(View::Search).with(Route::PROCESS, route.text(Route::PROCESS)).to_string();
    let (set, href, is_searching) = (shown.setter(), search.clone(), route.view == View::Search);
    use_window_event("keydown", move |event: &KeyboardEvent| {
        let has_modifier = event.ctrl_key() || event.meta_key();
        match event.key().as_str() {
            "k" if has_modifier => set.set(Some(Shown::Jump)),
            _ if has_modifier || is_typing(event) || browser::shows("dialog[open]") => return,
            // The search's own field is still on its way.
            key if key.chars().count() == 1 && browser::route().view == View::Search && !browser::shows(".search") => {
                navigation.adjust(|route| route.clone().with("q", [route.text("q"), key].concat()));
            }
            "/" if is_searching => browser::focus(".search input"),
            "/" => browser::go_to(&href),
            key @ ("[" | "]") => browser::step_through_views(key == "]"),
            "?" => set.set(Some(Shown::Help)),
            _ => return,
        }
        event.prevent_default();
    });
    let (set, on_close) = (shown.setter(), use_callback(shown.setter(), |(), set| set.set(None)));
    let shortcut = |&(keys, effect): &(&str, &str)| html! { <><dt><kbd>{keys}</kbd></dt><dd>{effect}</dd></> };
    html! {
        <>
            <a class="button quiet" href={search}>{"Search "}<kbd>{"/"}</kbd></a>
            <button type="button" class="roomy quiet" onclick={move |_| set.set(Some(Shown::Jump))}>
                {"Jump "}<kbd>{"Ctrl-K"}</kbd>
            </button>
            if *shown == Some(Shown::Jump) {
                <JumpDialog {on_close} />
            } else if *shown == Some(Shown::Help) {
                <Dialog title="Shortcuts" {on_close}>
                    <dl class="shortcuts">{for SHORTCUTS.iter().map(shortcut)}</dl>
                </Dialog>
            }
        </>
    }
}
