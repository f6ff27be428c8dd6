//! The dialog for sharing. Whichever way is chosen, it shows what will leave before anything does.

mod file;
mod links;

use web_sys::HtmlInputElement;
use yew::prelude::*;

use crate::{api::Privacy, components::widgets::Dialog};
use file::SharedFile;
use links::{SnapshotLink, ViewLink};

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Snapshot,
    View,
    File,
}

const WAYS: [(Way, &str, &str); 3] = [
    (
        Way::Snapshot,
        "Snapshot link",
        "Holds a part of this view, and opens with no file. Browsers never send that part of a link to a server.",
    ),
    (
        Way::View,
        "View link",
        "Leads to this very spot for someone who has the same files. It holds nothing of them but a fingerprint.",
    ),
    (
        Way::File,
        "HTML file",
        "Holds the viewer and the logs. It opens from disk and offline, and can be dropped on any tlview.",
    ),
];

/// The top bar's button, with its dialog.
#[component]
pub fn Share() -> Html {
    let is_open = use_state_eq(|| false);
    let (set, on_close) = (is_open.setter(), use_callback(is_open.setter(), |(), set| set.set(false)));
    html! {
        <>
            <button type="button" data-testid="share" onclick={move |_| set.set(true)}>{"Share"}</button>
            if *is_open {
                <Dialog title="Share" {on_close}><Ways /></Dialog>
            }
        </>
    }
}

#[component]
fn Ways() -> Html {
    let (way, privacy) = (use_state_eq(|| Way::Snapshot), use_state_eq(Privacy::default));
    let tab = |(own, label, _): (Way, &str, &str)| {
        let set = way.setter();
        html! {
            <button type="button" aria-pressed={(own == *way).to_string()} onclick={move |_| set.set(own)}>
                {label}
            </button>
        }
    };
    let privacy_now = *privacy;
    html! {
        <div class="share">
            <div class="controls">{for WAYS.map(tab)}</div>
            <p>{WAYS.iter().find(|(own, ..)| *own == *way).map(|(.., purpose)| *purpose)}</p>
            if *way != Way::View {
                <PrivacySwitches privacy={privacy.clone()} />
            }
            {match *way {
                Way::Snapshot => html! { <SnapshotLink privacy={privacy_now} /> },
                Way::View => html! { <ViewLink /> },
                Way::File => html! { <SharedFile privacy={privacy_now} /> },
            }}
        </div>
    }
}

#[derive(PartialEq, Properties)]
struct PrivacyProps {
    privacy: UseStateHandle<Privacy>,
}

#[component]
fn PrivacySwitches(PrivacyProps { privacy }: &PrivacyProps) -> Html {
    let switch = |label: &str, field: fn(&mut Privacy) -> &mut bool| {
        let (privacy, mut now) = (privacy.clone(), **privacy);
        checkbox(label, *field(&mut now), move |is_on| {
            let mut changed = now;
            *field(&mut changed) = is_on;
            privacy.set(changed);
        })
    };
    html! {
        <>
            <div class="controls">
                {switch("Replace users, hosts, addresses, environment values and tokens", |own| &mut own.redacts)}
                {switch("Source text", |privacy| &mut privacy.keeps_source)}
                {switch("Graphs and code", |privacy| &mut privacy.keeps_graphs)}
                {switch("The last lines that each rank printed", |privacy| &mut privacy.keeps_last_lines)}
            </div>
            <p class="muted">{"Only what tlview can read leaves, from the runs that this view shows. The names of \
                files, functions and variables, tensor shapes and error messages always stay. Redaction can miss a \
                secret that nothing in the logs marks as one, so read the preview."}</p>
        </>
    }
}

fn checkbox(label: &str, checked: bool, set: impl Fn(bool) + 'static) -> Html {
    let oninput = move |event: InputEvent| set(event.target_unchecked_into::<HtmlInputElement>().checked());
    html! { <label><input type="checkbox" {checked} {oninput} />{label}</label> }
}
