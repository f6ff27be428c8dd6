//! What leaves the viewer as text: JSON, CSV, reports and pages for a terminal.

#[cfg(feature = "cli")]
pub mod baseline;
pub mod bug_report;
pub mod ci;
pub mod comparison;
pub mod csv;
pub mod markdown;
pub mod memory;
pub mod perfetto;
pub mod profile;
pub mod rccl;
pub mod snapshot;
pub mod summary;
pub mod svg;
pub mod terminal;

/// What a command prints with `--json`.
fn json_text(value: &serde_json::Value) -> String {
    terminal::printable_json(&format!("{value:#}\n"))
}

/// A name from a log, made safe as one component of a path.
pub fn file_name(name: &str) -> String {
    let safe = name.chars().map(|c| if c.is_alphanumeric() || matches!(c, '-' | '_' | '.') { c } else { '_' });
    let mut safe: String = safe.collect();
    // File systems allow 255 bytes, and callers add a number and an extension.
    safe.truncate(safe.floor_char_boundary(200));
    match safe.trim_start_matches('.') {
        "" => "unnamed".into(),
        name => name.into(),
    }
}
