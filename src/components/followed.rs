//! The logs of a running job, which `tlview --follow` lists at the address in `?follow=`.

use std::collections::HashMap;

use super::hosted;
use crate::workers::protocol::NamedFile;

/// A copy of the logs, of which only what is new is fetched.
pub struct Mirror {
    list: String,
    /// Each has its address, which stays the same for as long as the log only grows.
    logs: Vec<(String, NamedFile)>,
}

impl Mirror {
    pub fn of_address() -> Option<Self> {
        let (_, list) = hosted::query().find(|(key, _)| key == "follow")?;
        Some(Self { list: hosted::own_url(&list, None).ok()?, logs: Vec::new() })
    }

    /// Returns all the files, if any has changed.
    pub async fn update(&mut self) -> Result<Option<Vec<NamedFile>>, String> {
        let (mut logs, mut has_changed) = (Vec::new(), false);
        let earlier: HashMap<_, _> = self.logs.iter().map(|(url, file)| (url, &file.blob)).collect();
        for line in hosted::text("the list of logs", &self.list).await?.lines() {
            let [path, size, name] = line.splitn(3, '\t').collect::<Vec<_>>()[..] else { continue };
            let (url, size) = (hosted::own_url(path, Some(&self.list))?, size.parse().ok());
            let held = earlier.get(&url).copied();
            has_changed |= held.map(|blob| blob.size() as u64) != size;
            let blob = hosted::completed(name, &url, held, size, |_, _| true).await?;
            logs.push((url, NamedFile::new(name, blob)));
        }
        has_changed |= logs.len() != self.logs.len();
        self.logs = logs;
        Ok(has_changed.then(|| self.logs.iter().map(|(_, file)| file.clone()).collect()))
    }
}
