//! One HTML file with the viewer and the logs. It can be saved only as it was previewed.

use futures_util::future::join_all;
use wasm_bindgen_futures::spawn_local;
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::links::Props;
use crate::{
    api::{Answer, PackFile, Page, PrepareFile, Selection, VIEWER_FILES},
    components::{browser, hooks::use_session, shell::TroubleNote, site, widgets::Preview},
};

#[component]
pub fn SharedFile(&Props { privacy }: &Props) -> Html {
    let (session, selection, is_busy) = (use_session(), use_state_eq(Selection::default), use_state_eq(|| false));
    let prepared = use_state(|| None::<(PrepareFile, Answer<Page>)>);
    let question = PrepareFile { selection: (*selection).clone(), privacy };
    let preview = prepared.as_ref().filter(|(asked, _)| *asked == question).map(|(_, preview)| preview.clone());

    let field = |label: &str, placeholder: &'static str, field: fn(&mut Selection) -> &mut String| {
        let (selection, value) = (selection.clone(), field(&mut question.selection.clone()).clone());
        let oninput = move |event: InputEvent| {
            let mut changed = (*selection).clone();
            *field(&mut changed) = event.target_unchecked_into::<HtmlInputElement>().value();
            selection.set(changed);
        };
        html! { <label>{label}<input type="search" {placeholder} {value} {oninput} /></label> }
    };
    let finish = {
        let (question, is_busy, prepared) = (question.clone(), is_busy.clone(), prepared.clone());
        Callback::from(move |preview: Option<Answer<Page>>| {
            is_busy.set(false);
            preview.into_iter().for_each(|preview| prepared.set(Some((question.clone(), preview))));
        })
    };
    let prepare = {
        let (session, question, is_busy, finish) = (session.clone(), question.clone(), is_busy.clone(), finish.clone());
        move |_| {
            let finish = finish.clone();
            is_busy.set(true);
            session.ask(question.clone(), move |preview| finish.emit(Some(preview)));
        }
    };
    let set_busy = is_busy.setter();
    let save = move |_| {
        let (session, finish) = (session.clone(), finish.clone());
        set_busy.set(true);
        spawn_local(async move {
            let fetched = join_all(VIEWER_FILES.map(site::bytes)).await.into_iter().zip(VIEWER_FILES);
            let viewer = fetched.filter_map(|(bytes, name)| Some((name.into(), bytes?.to_vec().into()))).collect();
            session.ask(PackFile { viewer }, move |html| {
                finish.emit(html.map(|html| browser::save("tlview-shared.html", html.as_slice())).err().map(Err));
            });
        });
    };
    html! {
        <>
            <div class="controls">
                {field("Compiles", "all, or 0/1, 17", |selection| &mut selection.compiles)}
                {field("Ranks", "all, or 0-3, 7", |selection| &mut selection.ranks)}
                if matches!(preview, Some(Ok(_))) {
                    <button type="button" class="primary" disabled={*is_busy} onclick={save}>{"Save the file"}</button>
                } else {
                    <button type="button" class="primary" disabled={*is_busy} onclick={prepare}>{"Preview"}</button>
                }
                <span class="figures" role="status">{is_busy.then_some("Working…")}</span>
            </div>
            {preview.map(|preview| match preview {
                Ok(page) => html! { <Preview title="What the file will hold, beside the viewer" {page} /> },
                Err(trouble) => html! { <TroubleNote {trouble} /> },
            })}
        </>
    }
}
