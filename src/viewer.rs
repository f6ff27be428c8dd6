//! The engine as text in, text out, for tests and fuzzing.
//!
//! A view that is refused panics, unless the test asked for the refusal. Otherwise an assertion that some text is
//! absent would pass on the page of an error.

use std::sync::Arc;

use serde_json::{Value, json};

use crate::{
    api::{Block, Export, FolderStep, Request, Route, Screen, patiently},
    engine::Engine,
    export::terminal,
    formats::{Scan, Work},
    logs::{Loaded, Logs},
    tlparse::Zipped,
};

/// Logs that were read from memory.
pub struct Viewer(Engine);

impl Viewer {
    /// Reads named files, feeding the parser `chunk` bytes at a time. The error says why none of them is a log.
    pub fn open(files: &[(&str, &[u8])], chunk: usize) -> Result<Self, String> {
        Self::read(Logs::default(), files, chunk)
    }

    fn read(mut logs: Logs, files: &[(&str, &[u8])], chunk: usize) -> Result<Self, String> {
        for (name, bytes) in files {
            let loaded = Loaded::from_source(name, Arc::new(bytes.to_vec()), Work::IndexAndCheck, |take| {
                bytes.chunks(chunk.max(1)).for_each(|chunk| take(Scan::of(chunk, Work::IndexAndCheck)));
                Ok(())
            });
            for file in loaded {
                logs.add(file);
            }
        }
        logs.conclude().map_err(|error| error.to_string())?;
        Ok(Self(Engine::new(logs)))
    }

    /// Adds files that are another run, as the page's Compare does.
    pub fn beside(self, files: &[(&str, &[u8])]) -> Result<Self, String> {
        let mut logs = self.0.into_logs();
        logs.enter_set(1);
        Self::read(logs, files, usize::MAX)
    }

    /// What `tlview summary --json` prints.
    #[track_caller]
    pub fn summary(&mut self) -> String {
        self.0.extract(&Route::parse(""), &Export::Summary).expect("there is a summary of any logs that open")
    }

    /// The view at a URL fragment such as `#/compiles`, as plain text, followed by the start of its code.
    #[track_caller]
    pub fn page(&mut self, fragment: &str) -> String {
        shown(fragment, self.try_page(fragment))
    }

    /// Why there is no view at `fragment`.
    #[track_caller]
    pub fn refusal(&mut self, fragment: &str) -> String {
        self.try_page(fragment).expect_err("the view should be refused")
    }

    /// As [`Viewer::page`], for a test that allows both outcomes.
    pub fn try_page(&mut self, fragment: &str) -> Result<String, String> {
        let page = self.screen(fragment)?.page;
        let mut text = terminal::page(&page);
        for block in &page.blocks {
            if let Block::Code(code) = block {
                let lines = self.0.lines(&code.text, 0, u32::MAX)?.lines;
                text.extend(lines.iter().map(|line| format!("\n{} {}", line.number, line.text)));
            }
        }
        Ok(text)
    }

    fn screen(&mut self, fragment: &str) -> Result<Screen, String> {
        let route = Route::parse(fragment);
        let screen = patiently(|| self.0.show(&route), drop)?;
        if screen.page.is_refusal() { Err(terminal::page(&screen.page)) } else { Ok(screen) }
    }

    /// tlparse's folder as the page zips it, with empty pages.
    pub fn folder(&self) -> Result<Vec<u8>, String> {
        let mut zipped = Zipped::begin(&self.0, &Route::parse(""), 2026)?;
        loop {
            zipped = match zipped.step(&self.0, "")? {
                (FolderStep::Done(zip), _) => return Ok(zip.into_vec()),
                (FolderStep::Draw(_), rest) => rest.ok_or("a page was asked for after the end")?,
            }
        }
    }

    /// Any of the page's questions. Its form is the page's own, and changes with it.
    pub fn ask(&mut self, question: Value) -> Result<Value, String> {
        let request: Request = serde_json::from_value(question).map_err(|error| error.to_string())?;
        let reply = patiently(|| self.0.answer(request.clone()), drop)?;
        serde_json::to_value(reply).map_err(|error| error.to_string())
    }

    /// A URL fragment as [`Viewer::ask`] takes it.
    pub fn route(fragment: &str) -> Value {
        json!(Route::parse(fragment))
    }

    /// The URL fragments that the view at `fragment` links to.
    #[track_caller]
    pub fn links(&mut self, fragment: &str) -> Vec<String> {
        let mut targets = self.targets(fragment);
        targets.retain(|target| target.starts_with('#'));
        targets
    }

    /// All that the view at `fragment` links to, in the viewer or outside it.
    #[track_caller]
    pub fn targets(&mut self, fragment: &str) -> Vec<String> {
        let mut pending = vec![json!(shown(fragment, self.screen(fragment)))];
        let mut targets = Vec::new();
        while let Some(value) = pending.pop() {
            targets.extend(value["target"].as_str().map(Into::into));
            match value {
                Value::Array(items) => pending.extend(items),
                Value::Object(fields) => pending.extend(fields.into_values()),
                _ => {}
            }
        }
        targets
    }
}

#[track_caller]
fn shown<T>(fragment: &str, view: Result<T, String>) -> T {
    match view {
        Ok(view) => view,
        Err(why) => panic!("the view at {fragment} was refused:\n{why}"),
    }
}
