//! Selects, switches and fields that are kept in the route, and buttons that copy or save.

use gloo::timers::callback::Timeout;
use serde_bytes::ByteBuf;
use web_sys::{HtmlInputElement, HtmlSelectElement};
use yew::prelude::*;

use crate::{
    api::{Answer, Control, Export, Extract, Link},
    components::{
        browser,
        hooks::{Navigation, use_navigation, use_session},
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
            <label>{label}<input type="search" {placeholder} value={navigation.route.text(&key).to_owned()} oninput={keep(&key, |input| input.value())} /></label>
        },
        Control::OpenRun => html! {
            <>
                <Picker label="Compare with files" intent={Intent::Compare} />
                <Picker label="Compare with a folder" intent={Intent::Compare} folder=true />
            </>
        },
        Control::Copy { label, export } => html! { <ExportButton {label} {export} /> },
        Control::Save { label, export, file_name } => html! { <ExportButton {label} {export} {file_name} /> },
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
    html! { <label>{label}<select ref={node} aria-label={label.clone()} {onchange}>{for options.iter().map(option)}</select></label> }
}

#[derive(PartialEq, Properties)]
pub struct ExportProps {
    pub label: AttrValue,
    pub export: Export,
    /// Saves under this name. Without one, it copies.
    #[prop_or_default]
    pub file_name: Option<AttrValue>,
}

/// What a button says for a moment instead of its label.
#[hook]
fn use_outcome() -> UseStateHandle<Option<String>> {
    const OUTCOME_MS: u32 = 2000;
    let outcome = use_state(|| None::<String>);
    use_effect_with(outcome.clone(), |outcome| {
        let set = outcome.setter();
        let reset = outcome.is_some().then(|| Timeout::new(OUTCOME_MS, move || set.set(None)));
        move || drop(reset)
    });
    outcome
}

fn copy(text: String, set_outcome: UseStateSetter<Option<String>>) {
    wasm_bindgen_futures::spawn_local(async move {
        set_outcome.set(Some(browser::copy(&text).await.err().unwrap_or("Copied".into())))
    });
}

#[component]
pub fn ExportButton(ExportProps { label, export, file_name }: &ExportProps) -> Html {
    let (session, outcome) = (use_session(), use_outcome());
    let test_id = (*export == Export::Summary).then_some("download-summary");
    let (export, file_name, set_outcome) = (export.clone(), file_name.clone(), outcome.setter());
    let onclick = move |_| {
        let (file_name, set_outcome) = (file_name.clone(), set_outcome.clone());
        let deliver = move |text: Answer<ByteBuf>| match (text, file_name) {
            (Ok(text), Some(file_name)) => browser::save(&file_name, text.as_slice()),
            (Ok(text), None) => copy(String::from_utf8_lossy(&text).into(), set_outcome),
            (Err(trouble), _) => set_outcome.set(Some(trouble.to_string())),
        };
        match export.clone() {
            Export::Folder => session.zip(browser::route(), None, Box::new(deliver)),
            export => session.ask(Extract { route: browser::route(), export }, deliver),
        }
    };
    html! { <button type="button" data-testid={test_id} aria-live="polite" {onclick}>{outcome.as_deref().unwrap_or(label)}</button> }
}

#[derive(PartialEq, Properties)]
pub struct CopyProps {
    pub label: AttrValue,
    pub text: String,
}

#[component]
pub fn CopyButton(CopyProps { label, text }: &CopyProps) -> Html {
    let outcome = use_outcome();
    let (text, set_outcome, disabled) = (text.clone(), outcome.setter(), text.is_empty());
    let onclick = move |_| copy(text.clone(), set_outcome.clone());
    html! { <button type="button" class="primary" aria-live="polite" {disabled} {onclick}>{outcome.as_deref().unwrap_or(label)}</button> }
}
