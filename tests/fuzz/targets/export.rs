//! The records of `torch.export` and `draft_export`.

#![no_main]

mod exercise;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mark = b"@{\"str\": [\"/env/torch/export/_trace.py\", 1]}\n";
    exercise::exercise(&exercise::framed(&[mark, bytes].concat(), exercise::TRACE));
});
