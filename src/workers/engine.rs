//! The worker that holds the logs. To cancel a load, the page ends it and starts another.

use std::{cell::RefCell, rc::Rc};

use super::{
    blob::{self, BlobSource, Meter},
    protocol::{NamedFile, Numbered, ToEngine},
    reply, serve,
};
use crate::{
    api::{Answer, Export, Extract, Reply, Request, Trouble},
    components::still,
    engine::Engine,
    folder,
    input::Source,
    logs::Logs,
};

/// Starts answering the page's messages.
pub fn run() {
    let engine = Rc::new(RefCell::new(None::<Engine>));
    serve(move |Numbered { id, message }| match message {
        ToEngine::Ask(request) => {
            let nothing_open = || Err(Trouble::Other("No log is open.".into()));
            reply(id, &engine.borrow_mut().as_mut().map_or_else(nothing_open, |engine| answer(engine, request)));
        }
        ToEngine::Open(files) => {
            let engine = engine.clone();
            wasm_bindgen_futures::spawn_local(async move {
                let mut logs = engine.take().map_or_else(Logs::checking_later, Engine::into_logs);
                read(&mut logs, files).await;
                let concluded = logs.conclude().map_err(Trouble::Other);
                engine.replace(Some(Engine::new(logs)));
                reply(id, &concluded);
            });
        }
    });
}

/// The folder needs the components to draw its pages, and they are above the engine.
fn answer(engine: &mut Engine, request: Request) -> Answer<Reply> {
    let Request::Extract(Extract { route, export: Export::Folder }) = &request else { return engine.answer(request) };
    let options = folder::Options {
        plain_text: false,
        export: false,
        provenance: false,
        header_html: "",
        year: folder::year_of(js_sys::Date::now() / 1e3),
        render: still::render,
        style_sheet: still::STYLE_SHEET,
    };
    folder::zipped(engine, route, options).map(|zip| Reply::Extract(zip.into()))
}

async fn read(logs: &mut Logs, files: Vec<NamedFile>) {
    let meter = Rc::new(Meter::new(files.iter().map(|file| file.blob.size() as u64).sum()));
    for NamedFile { name, blob } in files {
        let source = Rc::new(BlobSource::new(blob, &meter));
        match source.byob_reader() {
            Some(reader) => {
                if let Some(mut feed) = logs.open(&name, source.clone()) {
                    let streamed = source.stream(&reader, |chunk| logs.push(&mut feed, chunk)).await;
                    logs.close(feed, streamed.err());
                }
            }
            None => logs.read_source(&name, source.clone(), blob::CHUNK),
        }
        meter.finish_file(source.size());
    }
}
