//! The logs of a shared file. Its manifest comes before them, and says which run each belongs to.

use std::sync::Arc;

use super::Logs;
use crate::{
    api::Route,
    formats::FileSummary,
    known_files::SHARED_FILE_VERSION,
    model::{
        Group, Input,
        shared::{Manifest, SharedRun},
    },
};

pub struct Received {
    /// What the names of the file's members start with.
    folder: String,
    run: Arc<SharedRun>,
}

impl Logs {
    /// The view that the sender of a shared file had open, if that file was the first to be opened.
    pub fn opening_view(&self) -> Option<&Route> {
        self.opening_view.as_ref()
    }

    /// The next inputs beside the manifest of this name are those that it describes.
    pub fn expect(&mut self, name: &str, manifest: Manifest) {
        let folder = name.strip_suffix(Manifest::NAME).unwrap_or(name);
        if self.inputs.is_empty() && !manifest.view.is_empty() {
            self.opening_view = Some(Route::parse(&manifest.view));
        }
        self.received.extend(manifest.runs.into_iter().map(|run| Received { folder: folder.into(), run: run.into() }));
    }

    /// The manifests again, for a digest to start with.
    pub fn manifests(&self) -> Vec<FileSummary> {
        let view = self.opening_view.as_ref().map(Route::to_string).unwrap_or_default();
        let summary = |Received { folder, run }: &Received| FileSummary {
            input: Input { name: format!("{folder}{}", Manifest::NAME), ..Input::default() },
            manifest: Some(Manifest { version: SHARED_FILE_VERSION, view: view.clone(), runs: vec![(**run).clone()] }),
            ..FileSummary::default()
        };
        self.received.iter().map(summary).collect()
    }

    pub(super) fn shared_run(&self, group: Group) -> Option<&Arc<SharedRun>> {
        Some(&self.received[group.received?].run)
    }

    /// Which of the received runs an input belongs to.
    pub(super) fn received_run(&self, name: &str) -> Option<usize> {
        self.received.iter().rposition(|Received { folder, run }| {
            let member = name.strip_prefix(&**folder);
            member.is_some_and(|member| run.logs.is_empty() || run.logs.iter().any(|log| log.name == member))
        })
    }

    /// A copy that ends in a whole record does not show that its original was cut.
    pub(super) fn add_problems_of_original(&self, input: &mut Input) {
        let Some(Received { folder, run }) = input.group.received.map(|index| &self.received[index]) else { return };
        let own = run.logs.iter().find(|log| input.name.strip_prefix(&**folder) == Some(&log.name));
        for (kind, line, message) in own.into_iter().flat_map(|log| &log.problems) {
            if !input.problems.has(*kind) {
                input.problems.add(*kind, *line, message);
            }
        }
    }
}
