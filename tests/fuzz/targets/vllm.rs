//! The records that vLLM adds to a trace.

#![no_main]

mod exercise;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mark = b"@{\"artifact\": {\"name\": \"vllm_compilation_config\"}}\n";
    exercise::exercise(&exercise::framed(&[mark, bytes].concat(), exercise::TRACE));
});
