//! TORCH_TRACE records.

#![no_main]

mod exercise;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    exercise::exercise(&exercise::framed(bytes, b"V0105 10:00:00.000000 7 a.py:1] "));
});
