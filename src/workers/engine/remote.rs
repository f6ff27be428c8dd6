//! A log on the viewer's own server, of which only the ranges that are read are fetched.

use std::io;

use js_sys::Uint8Array;
use wasm_bindgen::JsValue;
use web_sys::{XmlHttpRequest, XmlHttpRequestResponseType};

use crate::input::Source;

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
