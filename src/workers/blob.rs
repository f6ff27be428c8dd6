//! Reads any range of one of the browser's files, without waiting for the event loop.

use std::{cell::Cell, io};

use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;
use web_sys::{Blob, DomException, FileReaderSync};

use crate::input::Source;

pub struct BlobSource {
    blob: Blob,
    size: u64,
    /// Where the last read ended.
    pub position: Cell<u64>,
}

impl BlobSource {
    pub fn new(blob: Blob) -> Self {
        Self { size: blob.size() as u64, blob, position: Cell::new(0) }
    }
}

impl Source for BlobSource {
    fn size(&self) -> u64 {
        self.size
    }

    fn read_exact_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
        let end = offset + buffer.len() as u64;
        let read = || {
            FileReaderSync::new()?.read_as_array_buffer(&self.blob.slice_with_f64_and_f64(offset as f64, end as f64)?)
        };
        let bytes = Uint8Array::new(&read().map_err(describe)?.into());
        if bytes.length() as usize != buffer.len() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        bytes.copy_to(buffer);
        self.position.set(end);
        Ok(())
    }
}

pub fn describe(error: JsValue) -> io::Error {
    let name = error.dyn_ref::<DomException>().map_or_else(|| "a read error".into(), DomException::name);
    io::Error::other(format!("the browser reports {name}, as it does when a file changes on disk while it is open"))
}
