//! tlparse's folder, written from any trace.

#![no_main]

mod exercise;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(viewer) = exercise::open(&exercise::framed(bytes, exercise::TRACE)) {
        assert!(viewer.folder().map_or_else(|why| !why.is_empty(), |zip| zip.starts_with(b"PK")));
    }
});
