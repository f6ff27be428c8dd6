//! What stands in for the viewer while the worker reads, or after it has died.

use yew::prelude::*;

use crate::{api::units, components::hooks::use_session, workers::protocol::Progress};

#[derive(PartialEq, Properties)]
pub struct Props {
    pub progress: Progress,
}

#[component]
pub fn Loading(&Props { progress }: &Props) -> Html {
    let session = use_session();
    let Progress { bytes, total, seconds } = progress;
    let rate = (seconds > 0.05).then(|| format!(" · {}/s", units::size((bytes as f64 / seconds) as u64)));
    html! {
        <main class="centered" aria-busy="true">
            <h1>{"Reading"}</h1>
            <progress aria-label="Reading" max={total.max(1).to_string()} value={bytes.to_string()} />
            <p class="figures">{format!("{} of {}", units::size(bytes), units::size(total))}{rate}</p>
            <button type="button" onclick={move |_| session.cancel()}>{"Cancel"}</button>
        </main>
    }
}

#[component]
pub fn Crashed() -> Html {
    let session = use_session();
    html! {
        <main class="centered">
            <h1>{"The worker that reads the logs has stopped"}</h1>
            <p role="alert">{"The usual cause is that the tab ran out of memory. Opening fewer files, or unpacking them first, needs less."}</p>
            <button type="button" onclick={move |_| session.retry()}>{"Start it again"}</button>
        </main>
    }
}
