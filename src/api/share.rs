//! What the user decides about anything that leaves the page.

use serde::{Deserialize, Serialize};

use super::Page;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Privacy {
    /// Replaces users, hosts, addresses, environment values and tokens.
    pub redacts: bool,
    pub keeps_source: bool,
    pub keeps_graphs: bool,
    /// The last few lines that each rank printed, whatever they hold.
    pub keeps_last_lines: bool,
}

impl Default for Privacy {
    fn default() -> Self {
        Self { redacts: true, keeps_source: true, keeps_graphs: true, keeps_last_lines: false }
    }
}

/// Which parts of the logs go into a file. An empty field allows all.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Selection {
    /// Such as `0/1, 17`, where `17` is every compile of that frame.
    pub compiles: String,
    /// Such as `0-3, 7`.
    pub ranks: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SnapshotLink {
    pub fragment: String,
    /// What the view has that a snapshot could hold, and which of those this one does.
    pub parts: Vec<String>,
    pub chosen: usize,
    /// What the link opens as.
    pub preview: Page,
}
