//! What every target does with its bytes: read them, and open one page of each view.

#![allow(dead_code, reason = "each target uses a part")]

#[path = "../../engine/crawl.rs"]
mod crawl;

use tlview::Viewer;

pub const TRACE: &[u8] = b"V0105 10:00:00.000000 7 a.py:1] ";
const CHUNK_BYTES: usize = 1021;

pub fn open(bytes: &[u8]) -> Result<Viewer, String> {
    Viewer::open(&[("fuzz_0", bytes)], CHUNK_BYTES)
}

pub fn exercise(bytes: &[u8]) {
    all_of(&[("fuzz_0", bytes)]);
}

pub fn all_of(files: &[(&str, &[u8])]) {
    if let Ok(mut viewer) = Viewer::open(files, CHUNK_BYTES) {
        assert!(viewer.summary().starts_with('{'));
        crawl::try_crawl(&mut viewer, 1);
    }
}

/// Frames each line that starts with `@`, so that mutations land in what the frame holds.
pub fn framed(bytes: &[u8], frame: &[u8]) -> Vec<u8> {
    let lines = bytes.split_inclusive(|&byte| byte == b'\n');
    lines
        .flat_map(|line| line.strip_prefix(b"@").map_or([&[][..], line], |rest| [frame, rest]))
        .flatten()
        .copied()
        .collect()
}
