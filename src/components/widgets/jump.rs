//! A dialog that finds places as one types, and goes to one.

use web_sys::{HtmlElement, HtmlInputElement};
use yew::prelude::*;

use super::Dialog;
use crate::{
    api::{Jump, Link},
    components::{
        browser,
        hooks::{use_answer, use_navigation},
    },
};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub on_close: Callback<()>,
    #[prop_or_default]
    pub only_ranks: bool,
}

#[component]
pub fn JumpDialog(Props { on_close, only_ranks }: &Props) -> Html {
    let (text, picked, current) = (use_state(String::new), use_state(|| 0), use_node_ref());
    let route = use_navigation().route;
    let answered = use_answer(Jump { route: route.content(), text: (*text).clone(), only_ranks: *only_ranks });
    let places: Vec<Link> = answered.and_then(|answered| answered.1.clone().ok()).unwrap_or_default();
    let node = current.clone();
    use_effect_with(*picked, move |_| {
        node.cast::<HtmlElement>().into_iter().for_each(|link| link.scroll_into_view_with_bool(false))
    });
    let (set_text, set_picked) = (text.setter(), picked.setter());
    let oninput = move |event: InputEvent| {
        set_text.set(event.target_unchecked_into::<HtmlInputElement>().value());
        set_picked.set(0);
    };
    let onkeydown = {
        let (picked, places, on_close) = (picked.clone(), places.clone(), on_close.clone());
        move |event: KeyboardEvent| {
            match (event.key().as_str(), places.get(*picked)) {
                ("ArrowDown", Some(_)) => picked.set((*picked + 1) % places.len()),
                ("ArrowUp", Some(_)) => picked.set((*picked + places.len() - 1) % places.len()),
                ("Enter", Some(place)) => {
                    browser::go_to(place.target.href());
                    on_close.emit(());
                }
                _ => return,
            }
            event.prevent_default();
        }
    };
    let place = |(index, place): (usize, &Link)| {
        let (is_picked, onclick) = (index == *picked, on_close.reform(|_| ()));
        let node = if is_picked { current.clone() } else { NodeRef::default() };
        html! {
            <a ref={node} href={place.target.href().to_owned()} aria-current={is_picked.then_some("true")} {onclick}>
                {&place.label}
            </a>
        }
    };
    let (title, placeholder) = match only_ranks {
        true => ("Find a rank", "A rank's number, or a host"),
        false => ("Jump to", "A view, function, compile id or artifact"),
    };
    html! {
        <Dialog {title} {on_close}>
            <input type="text" autofocus=true aria-label={title} {placeholder}
                value={(*text).clone()} {oninput} {onkeydown} />
            <nav class="places" aria-label="Matches">{for places.iter().enumerate().map(place)}</nav>
        </Dialog>
    }
}
