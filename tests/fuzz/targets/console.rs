//! TORCH_LOGS text.

#![no_main]

mod exercise;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    exercise::exercise(&exercise::framed(bytes, b"[rank0]:W0105 10:00:00.000000 7 torch/_dynamo/a.py:1] "));
});
