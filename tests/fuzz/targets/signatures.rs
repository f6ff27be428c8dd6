//! The Python source in which PyTorch documents its functions.

#![no_main]

mod exercise;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    exercise::all_of(&[("torch/_torch_docs.py", bytes)]);
});
