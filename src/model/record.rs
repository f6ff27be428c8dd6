//! The index's row for one record of a trace. These rows are most of the memory that a large trace takes.

use std::{ops::Deref, sync::Arc};

use serde::{Deserialize, Serialize};

use super::{Name, Span, Stack};

/// Where a record is and what it is called. Its contents are read again when asked for.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub struct Record {
    pub span: Span,
    pub compile: Option<u32>,
    pub attempt: u32,
    pub payload_len: Option<u64>,
    pub label: Arc<Label>,
}

/// What many records share.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Label {
    pub kind: Name,
    /// The name that artifacts, dumps and links give themselves.
    pub name: Option<Name>,
    pub subgraph: Option<Name>,
    /// Stands in for a compile id, on records logged outside a compile.
    pub stack: Option<Stack>,
}

impl Label {
    pub fn title(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.kind)
    }
}

impl Deref for Record {
    type Target = Label;

    fn deref(&self) -> &Label {
        &self.label
    }
}

#[derive(Serialize, Deserialize)]
struct Stored {
    span: Span,
    kind: Name,
    name: Option<Name>,
    subgraph: Option<Name>,
    compile: Option<u32>,
    attempt: u32,
    payload_len: Option<u64>,
    stack: Option<Stack>,
}

impl From<Stored> for Record {
    fn from(Stored { span, kind, name, subgraph, compile, attempt, payload_len, stack }: Stored) -> Self {
        Self { span, compile, attempt, payload_len, label: Arc::new(Label { kind, name, subgraph, stack }) }
    }
}

impl From<Record> for Stored {
    fn from(Record { span, compile, attempt, payload_len, label }: Record) -> Self {
        let Label { kind, name, subgraph, stack } = Arc::unwrap_or_clone(label);
        Self { span, kind, name, subgraph, compile, attempt, payload_len, stack }
    }
}
