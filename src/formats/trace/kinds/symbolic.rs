//! Symbolic sizes that became constants. The other symbol records are read when their page is opened.

use super::Incoming;
use crate::{
    formats::torch::failed_guard,
    model::{Specialization, user_frame},
};

pub const KEYS: &[&str] = &["sources", "symbol", "value", "user_stack"];

pub fn specialization(record: &mut Incoming) {
    let metadata = &record.fields();
    let source = metadata.get("sources").items().first().and_then(|source| source.display());
    let source = source.or_else(|| metadata.get("symbol").display()).unwrap_or_default();
    let specialization = Specialization {
        record: record.id,
        subject: failed_guard::subject_of(&source, &mut record.process.names),
        value: record.process.name(&metadata.get("value").display().unwrap_or_default()),
        site: user_frame(&record.frames(metadata.get("user_stack"))).cloned(),
    };
    if let Some(compile) = record.compile() {
        compile.specializations.push(specialization);
    }
}
