//! The few things that the page asks of the browser outside its own tree.
//!
//! Where one is refused, as storage is in some private windows, the page works on without it.

use std::cell::RefCell;

use futures_channel::oneshot;
use gloo::{
    file::{Blob, ObjectUrl},
    timers::callback::Timeout,
    utils::{body, document, document_element, window},
};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::HtmlAnchorElement;

use crate::api::Route;

/// The version is in the key, so that a later format can be stored beside this one and migrate it.
const THEME_KEY: &str = "tlview.v1.theme";

const RETRY_MS: u32 = 1000;

thread_local! {
    /// Safari refuses over 100 changes of the address in 10 s. This is the route that it still lacks, with the
    /// fragment that it has instead.
    static REFUSED: RefCell<Option<(Route, String)>> = RefCell::default();
}

fn fragment() -> String {
    window().location().hash().unwrap_or_default()
}

pub fn route() -> Route {
    let refused = REFUSED.with_borrow(Clone::clone).filter(|(_, instead)| *instead == fragment());
    refused.map_or_else(|| Route::parse(&fragment()), |(route, _)| route)
}

/// Adds a step to the history.
pub fn go_to(href: &str) {
    let _ = window().location().set_hash(href);
}

pub fn replace_route(new: &Route) {
    let history = window().history();
    let replaced = history.and_then(|own| own.replace_state_with_url(&JsValue::NULL, "", Some(&new.to_string())));
    let earlier = REFUSED.replace(replaced.is_err().then(|| (new.clone(), fragment())));
    if replaced.is_err() && earlier.is_none() {
        Timeout::new(RETRY_MS, || {
            let latest = route();
            REFUSED.take();
            replace_route(&latest);
        })
        .forget();
    }
}

pub fn set_state(state: &str) {
    let _ = body().set_attribute("data-state", state);
}

pub fn set_busy(is_busy: bool) {
    if let Ok(Some(main)) = document().query_selector("main") {
        let _ = main.set_attribute("aria-busy", &is_busy.to_string());
    }
}

pub fn shows(selector: &str) -> bool {
    document().query_selector(selector).is_ok_and(|found| found.is_some())
}

pub fn focus(selector: &str) {
    if let Ok(Some(element)) = document().query_selector(selector) {
        let _ = element.unchecked_into::<web_sys::HtmlElement>().focus();
    }
}

/// Follows the link before or after the current one in the navigation.
pub fn step_through_views(is_forward: bool) {
    let selector = if is_forward { ".sidebar [aria-current] + a" } else { ".sidebar a:has(+ [aria-current])" };
    if let Some(href) = document().query_selector(selector).ok().flatten().and_then(|link| link.get_attribute("href")) {
        go_to(&href);
    }
}

/// Whether the focus is nowhere, or still on the link that led to this view.
pub fn is_focus_idle() -> bool {
    document().active_element().is_none_or(|focused| focused.matches("body, .sidebar a, .top-bar a") == Ok(true))
}

pub fn restore_theme() {
    let stored = window().local_storage().ok().flatten().and_then(|storage| storage.get_item(THEME_KEY).ok().flatten());
    if let Some(theme) = stored {
        let _ = document_element().set_attribute("data-theme", &theme);
    }
}

pub fn toggle_theme() {
    let system_is_dark =
        || window().match_media("(prefers-color-scheme: dark)").ok().flatten().is_some_and(|query| query.matches());
    let is_dark = document_element().get_attribute("data-theme").map_or_else(system_is_dark, |theme| theme == "dark");
    let theme = if is_dark { "light" } else { "dark" };
    let _ = document_element().set_attribute("data-theme", theme);
    if let Ok(Some(storage)) = window().local_storage() {
        let _ = storage.set_item(THEME_KEY, theme);
    }
}

/// Whether the browser took it.
pub async fn copy(text: &str) -> bool {
    let clipboard = window().navigator().clipboard();
    !clipboard.is_undefined() && JsFuture::from(clipboard.write_text(text)).await.is_ok()
}

pub fn save(file_name: &str, contents: impl gloo::file::BlobContents) {
    /// Long enough for the browser to have started the download.
    const KEEP_MS: u32 = 60_000;
    let url = ObjectUrl::from(Blob::new(contents));
    if let Ok(anchor) = document().create_element("a").map(JsCast::unchecked_into::<HtmlAnchorElement>) {
        anchor.set_href(&url);
        anchor.set_download(file_name);
        anchor.click();
    }
    Timeout::new(KEEP_MS, move || drop(url)).forget();
}

pub async fn sleep(milliseconds: f64) {
    let (wake, woken) = oneshot::channel();
    let _timer = Timeout::new(milliseconds as u32, || wake.send(()).unwrap_or_default());
    let _ = woken.await;
}
