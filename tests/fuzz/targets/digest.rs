//! One part of a digest, behind a checksum that is right.

#![no_main]

mod exercise;

use std::io::Write;

use flate2::{Compression, write::GzEncoder};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::none());
    let part = encoder.write_all(bytes).and_then(|()| encoder.finish()).expect("a vector takes any bytes");
    let head = b"tlview digest, version 1: parts 1, log bytes 1\n";
    exercise::exercise(&[head, &(part.len() as u32).to_le_bytes()[..], &part].concat());
});
