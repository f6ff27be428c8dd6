//! NCCL and RCCL lines, and the watchdog.

#![no_main]

mod exercise;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    exercise::exercise(&exercise::framed(bytes, b"h:1:1 [0] NCCL INFO "));
});
