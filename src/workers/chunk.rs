//! What passes between the engine's worker and its helpers: the unpackers and the readers.

use js_sys::{Array, Reflect, Uint8Array};
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;
use web_sys::{Blob, MessagePort};

use super::{
    listener,
    protocol::{NamedFile, Numbered},
};
use crate::{
    formats::{Reading, Work},
    input::ReadError,
};

/// A few megabytes of a text.
#[derive(Clone, Serialize, Deserialize)]
pub enum Chunk {
    Plain(#[serde(with = "serde_wasm_bindgen::preserve")] Blob),
    /// A `Uint8Array` for each of its blocks.
    Packed(#[serde(with = "serde_wasm_bindgen::preserve")] Array),
}

#[derive(Serialize, Deserialize)]
pub enum HelperReply {
    Scanned(#[serde(with = "serde_wasm_bindgen::preserve")] Uint8Array),
    Unreadable(String),
    /// Unpacking takes any number of these two, and then says that it is done.
    Step(Step),
    Inflated(Inflated),
    Unpacked,
}

/// Some parts of a digest, end to end.
#[derive(Serialize, Deserialize)]
pub struct Inflated {
    #[serde(with = "serde_wasm_bindgen::preserve")]
    pub bytes: Uint8Array,
    /// The length of each, or why it is lost.
    pub parts: Vec<Result<usize, ReadError>>,
}

/// A reader answers the first two with bytes: of a scan, or of a file's summary.
#[derive(Serialize, Deserialize)]
pub enum ReaderJob {
    Scan(Chunk, Work),
    Summarise(NamedFile),
    Unpack(NamedFile),
    InflateDigest(#[serde(with = "serde_wasm_bindgen::preserve")] Blob),
}

/// A file as the engine takes it in: one text or many, each in chunks.
#[derive(Serialize, Deserialize)]
pub enum Step {
    /// A format takes this plain file whole.
    Whole(NamedFile),
    Begin(String, Reading),
    /// `len` is of the text, and `share` of the file that it came from.
    Chunk {
        chunk: Chunk,
        len: u64,
        share: u64,
    },
    End(Option<ReadError>),
    Skip(String, ReadError),
}

/// The ends of the channels that the page laid between this worker and the others.
pub fn ports() -> Vec<MessagePort> {
    let ports = Reflect::get(&js_sys::global(), &"ports".into()).unwrap_or_default();
    Array::from(&ports).iter().map(JsCast::unchecked_into).collect()
}

pub fn send(port: &MessagePort, message: &impl Serialize) {
    hand_over(port, message, &Array::new());
}

/// The buffers in `moved` are not copied, and cannot be used here afterwards.
fn hand_over(port: &MessagePort, message: &impl Serialize, moved: &Array) {
    let message = serde_wasm_bindgen::to_value(message).map_err(JsValue::from);
    let posted = message.and_then(|message| port.post_message_with_transferable(&message, moved));
    posted.expect_throw("every message of the protocol can be cloned");
}

/// For a helper. `handle` gets each job, and a way to tell the engine its replies.
pub fn take_jobs(handle: fn(ReaderJob, Box<dyn Fn(HelperReply)>)) {
    for port in ports() {
        let engine = port.clone();
        port.set_onmessage(Some(&listener(move |Numbered { id, message }| {
            let engine = engine.clone();
            let tell = move |message| {
                let moved = match &message {
                    HelperReply::Scanned(bytes) | HelperReply::Inflated(Inflated { bytes, .. }) => {
                        Array::of1(&bytes.buffer())
                    }
                    _ => Array::new(),
                };
                hand_over(&engine, &Numbered { id, message }, &moved);
            };
            handle(message, Box::new(tell));
        })));
    }
}
