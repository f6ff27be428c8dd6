//! A log on the viewer's own server, of which only the ranges that are read are fetched.

use std::io;

use js_sys::Uint8Array;
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{Response, XmlHttpRequest, XmlHttpRequestResponseType};

use super::sleep;
use crate::{
    formats::digest::slim,
    input::Source,
    model::Problems,
    workers::{protocol::NOT_YET, scope},
};

const ASK_AGAIN_MS: i32 = 200;

pub struct Remote {
    pub url: String,
    pub size: u64,
}

impl Remote {
    /// A worker may wait for a request, so nothing that reads a log needs to be `async`.
    fn fetch(&self, offset: u64, len: u64) -> Result<Option<Uint8Array>, JsValue> {
        let request = XmlHttpRequest::new()?;
        request.open_with_async("GET", &self.url, false)?;
        request.set_response_type(XmlHttpRequestResponseType::Arraybuffer);
        request.set_request_header("range", &format!("bytes={offset}-{}", offset + len - 1))?;
        request.send()?;
        let (is_range, bytes) = (request.status()? == 206, Uint8Array::new(&request.response()?));
        Ok((is_range && u64::from(bytes.length()) == len).then_some(bytes))
    }
}

impl Source for Remote {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_exact_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let bytes = self.fetch(offset, buffer.len() as u64).ok().flatten();
        bytes.ok_or_else(|| io::Error::other("its server has stopped, or the file has changed there"))?.copy_to(buffer);
        Ok(())
    }
}

/// Has the command verify the logs under `url` that have checksums. Returns what it found in each that it could read.
pub async fn check(url: &str) -> Option<Vec<Option<Problems>>> {
    loop {
        let response = JsFuture::from(scope().fetch_with_str(&format!("{url}checksums"))).await;
        let response: Response = response.ok()?.unchecked_into();
        if response.status() != NOT_YET {
            let body = JsFuture::from(response.array_buffer().ok()?).await.ok()?;
            return slim::decode(&mut &Uint8Array::new(&body).to_vec()[..]).ok();
        }
        sleep(ASK_AGAIN_MS).await;
    }
}
