//! Draws a page to HTML with no browser and no worker, for the files of tlparse's folder.

use futures_util::FutureExt;
use yew::{LocalServerRenderer, prelude::*};

use super::{
    hooks::{Navigation, use_navigation_at},
    session::Session,
    widgets::PageView,
};
use crate::api::{Page, Route, View};

pub const STYLE_SHEET: &str = concat!(
    include_str!("../../styles/tokens.css"),
    include_str!("../../styles/page.css"),
    include_str!("../../styles/table.css"),
    include_str!("../../styles/code.css"),
    include_str!("../../styles/finding.css"),
    include_str!("../../styles/static.css"),
);

#[derive(PartialEq, Properties)]
struct Props {
    page: Page,
}

#[component]
fn Still(Props { page }: &Props) -> Html {
    let navigation = use_navigation_at(|| View::Overview.into());
    html! {
        <ContextProvider<Session> context={Session::idle(Callback::noop())}>
            <ContextProvider<Navigation> context={navigation}>
                <main><PageView page={page.clone()} route={Route::from(View::Overview)} /></main>
            </ContextProvider<Navigation>>
        </ContextProvider<Session>>
    }
}

pub fn render(page: &Page) -> String {
    // No component waits for anything, so one poll is enough.
    let rendering = LocalServerRenderer::<Still>::with_props(Props { page: page.clone() }).hydratable(false).render();
    rendering.now_or_never().unwrap_or_default()
}
