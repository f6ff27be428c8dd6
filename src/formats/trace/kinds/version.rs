//! PyTorch's version, which has its own record only from 2.14.

use super::Incoming;
use crate::formats::{json, pattern::captures};

pub fn from_artifact(record: &mut Incoming) {
    let version = json::with_object(record.text, |fields| fields.get("pytorch_version").display().map(Into::into));
    if let Ok(Some(version)) = version {
        record.process.trace.torch_version = Some(version);
    }
}

pub fn from_script(record: &mut Incoming) {
    let version = &mut record.process.trace.torch_version;
    if version.is_none() {
        *version = captures(record.text, "# torch version: {}\n").map(|[version]| version.trim().into());
    }
}
