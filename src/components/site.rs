//! Where the app runs, and the files that it gets from there.

use gloo::{
    timers::callback::Timeout,
    utils::{document, window},
};
use js_sys::{Array, Promise, WebAssembly};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use web_sys::{Blob, Response};

use crate::{
    known_files::{SHARED_FILE_HEAD, SHARED_FILE_LOGS, SHARED_FILE_VERSION},
    workers::protocol::NamedFile,
};

const KEEP_AFTER_MS: u32 = 5000;

#[wasm_bindgen]
extern "C" {
    /// From `src/site/start.js`.
    #[wasm_bindgen(js_name = siteFile)]
    fn site_file(name: &str) -> Promise;
}

pub async fn file(name: &str) -> Option<Blob> {
    let response: Response = JsFuture::from(site_file(name)).await.ok()?.unchecked_into();
    Some(JsFuture::from(response.ok().then(|| response.blob().ok())??).await.ok()?.unchecked_into())
}

pub async fn bytes(name: &str) -> Option<js_sys::Uint8Array> {
    Some(js_sys::Uint8Array::new(&JsFuture::from(file(name).await?.array_buffer()).await.ok()?))
}

pub async fn module(name: &str) -> Option<WebAssembly::Module> {
    Some(JsFuture::from(WebAssembly::compile(&bytes(name).await?.into())).await.ok()?.unchecked_into())
}

/// The address that links start with. A shared file has none, and that of `tlview PATH` is a secret.
pub fn address() -> Option<String> {
    document().query_selector("link[rel=manifest]").ok()??;
    Some(window().location().origin().ok()? + &window().location().pathname().ok()?)
}

/// Has the browser keep the site for use offline, where it can. It keeps all that opening a log needs, or nothing.
pub fn keep() {
    let workers = window().navigator().service_worker();
    if address().is_some() && !workers.is_undefined() {
        let registering = JsFuture::from(workers.register("service-worker.js"));
        spawn_local(async { drop(registering.await) });
    }
}

/// Keeping the site fetches the readers, which must not slow the start.
pub fn keep_soon() {
    Timeout::new(KEEP_AFTER_MS, keep).forget();
}

/// If this page is a shared file: that file, without the viewer in it.
pub fn own_logs() -> Option<NamedFile> {
    let logs = js_sys::Reflect::get(&document().get_element_by_id("logs")?.into(), &"textContent".into()).ok()?;
    let head = format!("{SHARED_FILE_HEAD}{SHARED_FILE_VERSION} -->\n{SHARED_FILE_LOGS}");
    Some(NamedFile::new("this file", Blob::new_with_str_sequence(&Array::of2(&head.into(), &logs)).ok()?))
}
