//! Reads the browser's files: as a stream for the first pass, and by range afterwards.

use std::{cell::Cell, io, rc::Rc};

use js_sys::{Date, Uint8Array};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, DomException, FileReaderSync, ReadableStreamByobReader, ReadableStreamReadResult};

use super::{
    post,
    protocol::{FromWorker, Progress},
};
use crate::input::Source;

pub const CHUNK: usize = 2 << 20;
const REPORT_EVERY_MS: f64 = 80.0;

/// Tells the page how far loading is.
pub struct Meter {
    total: u64,
    started: f64,
    finished_files: Cell<u64>,
    next_report: Cell<f64>,
}

impl Meter {
    pub fn new(total: u64) -> Self {
        Self { total, started: Date::now(), finished_files: Cell::new(0), next_report: Cell::new(0.0) }
    }

    pub fn finish_file(&self, size: u64) {
        self.finished_files.set(self.finished_files.get() + size);
    }

    fn reach(&self, offset: u64) {
        let now = Date::now();
        if now >= self.next_report.get() {
            self.next_report.set(now + REPORT_EVERY_MS);
            let (bytes, seconds) = (self.finished_files.get() + offset, (now - self.started) / 1e3);
            post(&FromWorker::Progress(Progress { bytes, total: self.total, seconds }));
        }
    }
}

pub struct BlobSource {
    blob: Blob,
    size: u64,
    /// Gone once loading has ended.
    meter: std::rc::Weak<Meter>,
}

impl BlobSource {
    pub fn new(blob: Blob, meter: &Rc<Meter>) -> Self {
        Self { size: blob.size() as u64, blob, meter: Rc::downgrade(meter) }
    }

    /// Reading into our own buffer is twice as fast as any other way, and makes no garbage. Safari cannot.
    pub fn byob_reader(&self) -> Option<ReadableStreamByobReader> {
        ReadableStreamByobReader::new(&self.blob.stream()).ok()
    }

    pub async fn stream(&self, reader: &ReadableStreamByobReader, mut push: impl FnMut(&[u8])) -> Result<(), String> {
        let (mut chunk, mut offset) = (vec![0; self.size.min(CHUNK as u64) as usize], 0);
        let read_into = |view: &Uint8Array| JsFuture::from(reader.read_with_array_buffer_view(view));
        let mut reading = read_into(&Uint8Array::new_with_length(chunk.len().max(1) as u32));
        loop {
            let result: ReadableStreamReadResult = reading.await.map_err(describe)?.unchecked_into();
            if result.get_done() == Some(true) {
                return Ok(());
            }
            let view: Uint8Array = result.get_value().unchecked_into();
            let chunk = &mut chunk[..view.length() as usize];
            view.copy_to(chunk);
            // The browser fills the buffer again while this chunk is parsed.
            reading = read_into(&Uint8Array::new(&view.buffer()));
            push(chunk);
            offset += chunk.len() as u64;
            self.report(offset);
        }
    }

    fn report(&self, offset: u64) {
        if let Some(meter) = self.meter.upgrade() {
            meter.reach(offset);
        }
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
        let bytes = Uint8Array::new(&read().map_err(|error| io::Error::other(describe(error)))?.into());
        if bytes.length() as usize != buffer.len() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        bytes.copy_to(buffer);
        self.report(end);
        Ok(())
    }
}

fn describe(error: JsValue) -> String {
    let name = error.dyn_ref::<DomException>().map_or_else(|| "a read error".into(), DomException::name);
    format!("the browser reports {name}, as it does when a file changes on disk while it is open")
}
