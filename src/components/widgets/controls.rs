//! Selects, switches and fields that are kept in the route.

use web_sys::{HtmlInputElement, HtmlSelectElement};
use yew::prelude::*;

use super::{JumpDialog, export::ExportButton};
use crate::{
    api::{Control, Link},
    components::{
        browser,
        hooks::{Navigation, use_navigation},
        shell::{Intent, Picker},
    },
};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub controls: Vec<Control>,
}

#[component]
pub fn Controls(Props { controls }: &Props) -> Html {
    let navigation = use_navigation();
    html! { <div class="controls">{for controls.iter().map(|each| control(each, &navigation))}</div> }
}

fn control(control: &Control, navigation: &Navigation) -> Html {
    let keep = |key: &str, value: fn(HtmlInputElement) -> String| {
        let (navigation, key) = (navigation.clone(), key.to_owned());
        move |event: InputEvent| navigation.adjust(|route| route.with(&key, value(event.target_unchecked_into())))
    };
    match control.clone() {
        Control::Select { label, options, chosen } => html! { <Select {label} {options} {chosen} /> },
        Control::Switch { label, key } => {
            let oninput = keep(&key, |input| if input.checked() { "1" } else { "" }.into());
            html! { <label><input type="checkbox" checked={navigation.route.is_on(&key)} {oninput} />{label}</label> }
        }
        Control::Field { label, key, placeholder } => html! {
            <label>
                {label}
                <input type="search" {placeholder} value={navigation.route.text(&key).to_owned()}
                    oninput={keep(&key, |input| input.value())} />
            </label>
        },
        Control::OpenRun => html! {
            <>
                <Picker label="Compare with files" intent={Intent::Compare} />
                <Picker label="Compare with a folder" intent={Intent::Compare} folder=true />
            </>
        },
        Control::Copy { label, export } => html! { <ExportButton {label} {export} /> },
        Control::Save { label, export, file_name } => html! { <ExportButton {label} {export} {file_name} /> },
        Control::FindRank(shown) => html! { <RankFinder {shown} /> },
    }
}

#[derive(PartialEq, Properties)]
struct RankFinderProps {
    shown: String,
}

#[component]
fn RankFinder(RankFinderProps { shown }: &RankFinderProps) -> Html {
    let is_open = use_state_eq(|| false);
    let (open, close) = (is_open.setter(), is_open.setter());
    html! {
        <>
            <button type="button" title="Find a rank" aria-haspopup="dialog" onclick={move |_| open.set(true)}>
                {shown}<span aria-hidden="true">{" ▾"}</span>
            </button>
            if *is_open {
                <JumpDialog only_ranks=true on_close={move |()| close.set(false)} />
            }
        </>
    }
}

#[derive(PartialEq, Properties)]
struct SelectProps {
    label: String,
    options: Vec<Link>,
    chosen: usize,
}

#[component]
fn Select(SelectProps { label, options, chosen }: &SelectProps) -> Html {
    let node = use_node_ref();
    // Once the user has touched a select it ignores the `selected` attribute, which Back relies on.
    let (select, index) = (node.clone(), *chosen as i32);
    use_effect(move || {
        select.cast::<HtmlSelectElement>().into_iter().for_each(|select| select.set_selected_index(index))
    });
    let onchange = |event: Event| browser::go_to(&event.target_unchecked_into::<HtmlSelectElement>().value());
    let option = |option: &Link| html! { <option value={option.target.href().to_owned()}>{&option.label}</option> };
    html! {
        <label>
            {label}
            <select ref={node} aria-label={label.clone()} {onchange}>{for options.iter().map(option)}</select>
        </label>
    }
}
