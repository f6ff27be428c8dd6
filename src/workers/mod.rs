//! The two Web Workers, and the messages that pass between them and the page.

#[cfg(feature = "worker")]
mod blob;
#[cfg(feature = "worker")]
pub mod engine;
#[cfg(feature = "highlighter")]
pub mod highlighter;
pub mod protocol;

use serde::de::DeserializeOwned;
use wasm_bindgen::prelude::*;
use web_sys::{DedicatedWorkerGlobalScope, MessageEvent};

use protocol::FromWorker;

fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}

fn post(message: &FromWorker) {
    let posted =
        serde_wasm_bindgen::to_value(message).map_err(JsValue::from).and_then(|value| scope().post_message(&value));
    posted.expect_throw("every message of the protocol can be cloned");
}

/// Handles messages for the rest of the worker's life, and tells the page that it may send them now.
fn serve<Message: DeserializeOwned>(mut handle: impl FnMut(Message) + 'static) {
    let listener = Closure::<dyn FnMut(_)>::new(move |event: MessageEvent| {
        handle(serde_wasm_bindgen::from_value(event.data()).expect_throw("the page and the worker are of one build"));
    });
    scope().set_onmessage(Some(listener.into_js_value().unchecked_ref()));
    post(&FromWorker::Started);
}

fn reply(id: u32, answer: &crate::api::Answer<impl serde::Serialize>) {
    post(&FromWorker::Answer {
        id,
        answer: serde_wasm_bindgen::to_value(answer).expect_throw("answers are plain data"),
    });
}
