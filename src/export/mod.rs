//! What leaves the viewer as text: JSON, CSV, reports and pages for a terminal.

pub mod csv;
pub mod perfetto;
pub mod rccl;
pub mod summary;
pub mod terminal;

/// A name from a log, made safe as one component of a path.
pub fn file_name(name: &str) -> String {
    let safe = name.chars().map(|c| if c.is_alphanumeric() || matches!(c, '-' | '_' | '.') { c } else { '_' });
    let safe: String = safe.take(120).collect();
    match safe.trim_matches(['.', '_']) {
        "" => "unnamed".into(),
        name => name.into(),
    }
}
