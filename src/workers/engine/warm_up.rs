//! Reads a made-up log while the user is still choosing a real one.
//!
//! A browser optimises a function only once it has run for a while. Doing that during a load takes a third of its time.

use js_sys::Array;
use web_sys::Blob;

use crate::workers::protocol::NamedFile;

const HEADER: &str = "V0101 00:00:00.000000 1 a.py:1] ";
const CONTEXT: &str = r#""frame_id": 0, "frame_compile_id": 0, "attempt": 0"#;
const CALL: &str = "host:1:1 [0] NCCL INFO AllReduce: opCount 1 sendbuff 0x1 recvbuff 0x2 \
    count 8 datatype 7 op 0 root 0 comm 0x3 [nranks=2] stream 0x4\n";
const ROUNDS: usize = 2500;

pub fn file() -> Option<NamedFile> {
    let record = |kind: &str, payload: &str| {
        let checksum = if payload.is_empty() { String::new() } else { format!(r#", "has_payload": "{:032}""#, 0) };
        format!("{HEADER}{{{kind}, {CONTEXT}{checksum}}}\n{payload}")
    };
    let event = |phase: &str| {
        let payload = format!(
            "\t{{\n\t\"name\": \"a\",\n\t\"ts\": 1234567890123456.5,\n\
                \t\"args\": {{\"a\": [null, 1]}},\n\t\"ph\": \"{phase}\"\n\t}}\n"
        );
        record(r#""chromium_event": {}"#, &payload)
    };
    let records = [
        event("B"),
        record(r#""artifact": {"name": "a", "encoding": "{\"a\": \"\\\\\"}\n"}"#, "\ta\n\tb\n"),
        event("E"),
        record(r#""describe_tensor": {"id": 0, "size": [2, 3], "is_leaf": true}"#, ""),
    ];
    let text = records.concat().repeat(ROUNDS) + &CALL.repeat(4 * ROUNDS);
    Some(NamedFile::new(String::new(), Blob::new_with_str_sequence(&Array::of1(&text.into())).ok()?))
}
