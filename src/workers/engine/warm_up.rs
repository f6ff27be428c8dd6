//! Reads a made-up log while the user is still choosing a real one.
//!
//! A browser optimises a function only once it has run for a while. Doing that during a load takes a third of its time.

use js_sys::Array;
use web_sys::Blob;

use super::{load, pool::Pool};
use crate::{api::View, engine::Engine, logs::Logs, workers::protocol::NamedFile};

const HEADER: &str = "V0101 00:00:00.000000 1 a.py:1] ";
const CONTEXT: &str = r#""frame_id": 0, "frame_compile_id": 0, "attempt": 0"#;
const INIT: &str = "host:1:1 [0] NCCL INFO comm 0x3 rank 0 nranks 2 cudaDev 0 busId 1 commId 0x5 - Init COMPLETE\n";
const CALL: &str = "host:1:1 [0] NCCL INFO AllReduce: opCount 1 sendbuff 0x1 recvbuff 0x2 \
    count 8 datatype 7 op 0 root 0 comm 0x3 [nranks=2] stream 0x4\n";
const ROUNDS: usize = 2500;

pub async fn run(pool: &Pool) {
    let mut logs = Logs::checking_later();
    load::read(&mut logs, pool, file().into_iter().collect(), |_, _, _| ()).await;
    if logs.conclude().is_ok() {
        let _ = Engine::new(logs).show(&View::Overview.into());
    }
}

fn file() -> Option<NamedFile> {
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
    let start = record(r#""dynamo_start": {"stack": [{"line": 1, "name": "a", "filename": 0, "loc": "a"}]}"#, "");
    let end = record(r#""compilation_metrics": {"co_name": "a", "graph_op_count": 1, "duration_us": 1}"#, "");
    let text = [start, records.concat().repeat(ROUNDS), end, INIT.into(), CALL.repeat(4 * ROUNDS)].concat();
    Some(NamedFile::new(String::new(), Blob::new_with_str_sequence(&Array::of1(&text.into())).ok()?))
}
