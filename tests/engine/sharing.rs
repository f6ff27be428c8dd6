//! What leaves in a link or a file. Secrets are planted in every kind of field, and looked for in what is decoded.

use std::io::Write;

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use flate2::{Compression, write::ZlibEncoder};
use serde_json::{Value, json};
use tlview::Viewer;

use crate::{
    crawl::crawl,
    logs::{
        TraceWriter, all_sections, assert_shows, column, fixture_path, json, open, open_all, problems, small_trace,
        trace,
    },
    nccl_job::Cluster,
};

/// Each is a text as a log would have it, and the part that must not leave.
const PLANTED: &[(&str, &str)] = &[
    ("/home/mirabel/project/a.py", "mirabel"),
    ("run by mirabel_nightly", "mirabel"),
    ("/Users/okonkwo/a.py", "okonkwo"),
    (r"C:\Users\Anneli Virta\a.py", "Virta"),
    ("/tmp/torchinductor_thaddeus/ab", "thaddeus"),
    ("on trainer7.lab.example.net", "trainer7"),
    ("hostname=gpubox", "gpubox"),
    ("https://bot:swordfish@git.example.com/repo", "swordfish"),
    ("s3://secret-bucket/weights", "secret-bucket"),
    ("mail ingrid@example.org", "ingrid"),
    ("peer 10.77.3.201<29500>", "10.77.3"),
    ("peer fd12:3456:789a::1", "3456:789a"),
    ("ether 0c:42:a1:5e:99:10", "a1:5e:99"),
    ("os.environ['PROJECT'] = 'moonshot'", "moonshot"),
    ("WANDB_ENTITY=skunkworks", "skunkworks"),
    ("{'SLURM_ACCOUNT': 'blacksite'}", "blacksite"),
    ("hf_abcdefghijklmnopQRSTUVWX", "abcdefghijklmnop"),
    ("Authorization: Bearer 1shortlived9", "shortlived"),
    ("password='correct horse'", "horse"),
    ("key 0123456789abcdef0123456789abcdef01234567", "0123456789abcdef"),
    ("wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY9z", "K7MDENG"),
    ("q8Zr2LmX0pVt7YbK4nWc9DsE", "Zr2LmX"),
];

/// `text` in a string table, a stack, metrics, JSON inside JSON, payloads, an event, console text and NCCL lines.
fn log_with(text: &str) -> String {
    let quoted = |text: &str| Value::from(text).to_string();
    let (once, nested) = (quoted(text), quoted(&json!({ "note": format!("a\n{text}") }).to_string()));
    let reason = format!(
        "Graph break in user code at /m.py:3\nGraph Break Reason: {text}\nUser code traceback:\n  File \"/m.py\", line 3, in f\n    {text}\n"
    );
    let records = TraceWriter::new(7, "10:00:00")
        .record("str", &format!("[{}, 0]", quoted(&format!("{text} "))))
        .record("str", r#"["/home/mirabel/b.py", 1]"#)
        .context(r#""frame_id": 0, "frame_compile_id": 0, "attempt": 0"#)
        .record("dynamo_start", &format!(r#"{{"stack": [{{"line": 3, "name": "f", "filename": 0, "loc": {once}}}]}}"#))
        .artifact("dynamo_graph_break_reason", &reason)
        .artifact("fx_graph_cache_bypass", &format!(r#"{{"cache_bypass_reason": {once}, "components": [{nested}]}}"#))
        .with_payload("dynamo_output_graph", "{}", &format!("# {text}"))
        .with_payload(
            "chromium_event",
            "{}",
            &format!(r#"{{"name": "a", "ph": "i", "ts": 1, "args": {{"a": {once}}}}}"#),
        )
        .record(
            "compilation_metrics",
            &format!(r#"{{"co_name": "f", "fail_type": "E", "fail_reason": {once}, "dynamo_config": {nested}}}"#),
        );
    let job = Cluster::new(2, 1).warn(0, "a.cc:1", text).text;
    format!("{}{job}W0105 10:00:00.000000 7 torch/_dynamo/a.py:1] [0/0] {text}\nprinted {text}\n", records.text)
}

fn privacy(keeps_source: bool, keeps_graphs: bool) -> Value {
    json!({ "redacts": true, "keeps_source": keeps_source, "keeps_graphs": keeps_graphs })
}

fn route(fragment: &str) -> Value {
    let (view, params) = match fragment {
        "" => (json!("Overview"), json!({})),
        raw if raw.starts_with("raw ") => (json!({ "Raw": 0 }), json!({ "line": raw[4..] })),
        name => (json!(name), json!({})),
    };
    json!({ "view": view, "params": params })
}

fn file(viewer: &mut Viewer, (compiles, ranks): (&str, &str), privacy: Value) -> Result<Vec<u8>, String> {
    viewer
        .ask(json!({ "PrepareFile": { "selection": { "compiles": compiles, "ranks": ranks }, "privacy": privacy } }))?;
    let names = [
        "standalone.html",
        "app_bg.wasm",
        "worker.js",
        "worker_bg.wasm",
        "worker_more.wasm",
        "reader.js",
        "reader_bg.wasm",
        "unpacker.js",
        "unpacker_bg.wasm",
    ];
    let html = viewer.ask(json!({ "PackFile": { "viewer": names.map(|name| (name, b"<p>\n")) } }))?;
    Ok(serde_json::from_value(html).unwrap())
}

/// The shared file, opened again.
fn shared(log: impl AsRef<[u8]>, privacy: Value) -> Viewer {
    open(file(&mut open(log), ("", ""), privacy).unwrap())
}

fn whole_text(viewer: &mut Viewer) -> String {
    let mut text = String::new();
    for first_row in (0..).step_by(1000) {
        let raw = json!({ "Raw": { "input": 0, "filter": { "hosts": [], "ranks": [] } } });
        let lines = viewer.ask(json!({ "ReadLines": { "text": raw, "first_row": first_row, "rows": 1000 } })).unwrap();
        match column(&lines["lines"], "text") {
            lines if lines.is_empty() => break,
            lines => text += &(lines.join("\n") + "\n"),
        }
    }
    text
}

fn link(viewer: &mut Viewer, view: &str, privacy: Value, room: usize) -> String {
    let ask = json!({ "LinkSnapshot": { "route": route(view), "privacy": privacy, "room": room } });
    viewer.ask(ask).unwrap()["fragment"].as_str().unwrap().into()
}

/// What a link shows someone who has another log open.
fn received(link: &str) -> String {
    open(small_trace().text).page(link)
}

#[test]
fn no_planted_secret_leaves() {
    let mut leaks = Vec::new();
    for (text, secret) in PLANTED {
        let log = log_with(text);
        let mut copy = shared(&log, privacy(true, true));
        assert_eq!(problems(&json(&mut copy)), [""; 0], "{text}");
        let snapshots = ["", "Breaks", "Failures", "Warnings", "raw 1-99"]
            .map(|view| received(&link(&mut open(&log), view, privacy(true, true), 8000)));
        let report = open(&log).page("#/report");
        for output in snapshots.iter().chain([&whole_text(&mut copy), &report]) {
            assert!(["m.py", "a.cc", "0/0", "`f` failed"].iter().any(|kept| output.contains(kept)), "{output}");
            if output.contains(secret) {
                leaks.push(format!("{secret} is in\n{output}"));
            }
        }
    }
    assert!(leaks.is_empty(), "{}", leaks.join("\n"));
}

#[test]
fn hosts_and_settings_of_a_job_leave_no_view() {
    let job = Cluster::new(2, 1)
        .all(|rank| format!("NCCL_SOCKET_IFNAME set by environment to uplink{rank}"))
        .connected("NET/Socket/0");
    let log = job.text.replace("node", "aurora");
    let mut outputs = ["", "Communicators", "Differences", "Tables"]
        .map(|view| received(&link(&mut open(&log), view, privacy(true, true), 8000)))
        .to_vec();
    outputs.extend(crawl(&mut shared(&log, privacy(true, true)), 2).into_values());
    assert!(
        outputs.iter().all(|output| ["aurora", "uplink", "192.0.2"].iter().all(|secret| !output.contains(secret))),
        "{outputs:#?}"
    );
    assert_eq!(json(&mut shared(&log, privacy(true, true)))["nccl"]["hosts"], json!(["host1", "host2"]));
}

#[test]
fn code_is_not_taken_for_secrets() {
    let code = "y = x[1::2] @ self.encoder.net(token).max(); z = x@self.weight; at::vec::Vectorized<float> XBLOCK=128, ACC_TYPE='tl.float32'\n\
        torch==2.14.0.1 NCCL_DEBUG=INFO 0000:5d:00.0 11:56:33 https://pytorch.org/docs triton_poi_fused_native_layer_norm_0 CppTemplateCaller/GuardOnDataDependentSymNode\n\
        {'torchinductor_worker_logpath': None}";
    let log = small_trace().record("str", r#"["/home/max/m.py", 1]"#).artifact("graph", code).text;
    assert_shows(&whole_text(&mut shared(log, privacy(true, true))), code);
}

#[test]
fn a_shared_file_has_the_same_findings_whatever_is_left_out() {
    for log in [
        trace("2.9/tour"),
        trace("2.14/backward_failure"),
        trace("2.14/diverging_rank_2"),
        trace("2.14/console_two_ranks"),
        all_sections(),
    ] {
        let essence =
            |viewer: &mut Viewer| ["kind", "line", "severity"].map(|key| column(&json(viewer)["findings"], key));
        for keeps in [true, false] {
            let mut copy = shared(&log, privacy(keeps, keeps));
            assert_eq!(essence(&mut copy), essence(&mut open(&log)));
            assert_eq!(problems(&json(&mut copy)), [""; 0]);
        }
    }
}

#[test]
fn source_text_can_be_left_out() {
    let logs = [
        ("2.14/tour", "tour"),
        ("2.6/tour", "tour"),
        ("2.14/console_shape_error", "shape_error"),
        ("2.14/draft_export", "draft_export"),
        ("2.14/fullgraph_failure", "fullgraph_failure"),
        ("2.14/backend_failure", "backend_failure"),
    ];
    for (log, program) in logs {
        let (log, source) =
            (trace(log), std::fs::read_to_string(fixture_path(&format!("programs/{program}.py"))).unwrap());
        let is_own = |line: &&str| {
            line.len() > 16
                && !line.contains("import ")
                && !line.starts_with("def ")
                && !line.ends_with("graph_break()")
        };
        let lines: Vec<_> = source.lines().map(str::trim).filter(is_own).collect();
        let mut outputs = ["", "Breaks", "Stacks", "Failures"]
            .map(|view| received(&link(&mut open(&log), view, privacy(false, true), 99_000)))
            .to_vec();
        outputs.extend([whole_text(&mut shared(&log, privacy(false, true))), open(&log).page("#/report?no-source=1")]);
        assert!(lines.iter().any(|line| String::from_utf8_lossy(&log).contains(line)));
        let leak = outputs
            .iter()
            .flat_map(|output| output.lines())
            .find_map(|text| Some((lines.iter().find(|line| text.contains(**line))?, text)));
        assert_eq!(leak, None, "{program}");
    }
}

#[test]
fn graphs_and_code_can_be_left_out() {
    let text = whole_text(&mut shared(trace("2.14/backward_failure"), privacy(true, false)));
    assert_eq!(["def forward(", "async_compile.cpp", "empty_strided_cpu"].map(|code| text.contains(code)), [false; 3]);
}

#[test]
fn compiles_and_ranks_can_be_chosen() {
    let logs = [0, 1, 2].map(|rank| trace(&format!("2.14/diverging_rank_{rank}")));
    let mut viewer = open_all(&[("a", &logs[0]), ("b", &logs[1]), ("c", &logs[2])]);
    let traces = &json(&mut open(file(&mut viewer, ("0", "1-2"), privacy(true, true)).unwrap()))["traces"];
    assert_eq!(
        (column(traces, "rank"), column(&traces[0]["compiles"], "id")),
        (vec!["1".to_owned(), "2".to_owned()], vec!["0/0".to_owned()])
    );
    assert_shows(&file(&mut viewer, ("9/9", ""), privacy(true, true)).unwrap_err(), "There is no compile `9/9`");
}

#[test]
fn a_link_keeps_to_its_room_and_says_what_it_dropped() {
    let link = link(&mut open(trace("2.9/tour")), "", privacy(true, true), 1500);
    assert!((1000..=1500).contains(&link.len()));
    assert_shows(&received(&link), "findings did not fit in the link, and were left out.");
}

#[test]
fn a_bad_link_says_what_is_wrong() {
    let of = |json: &[u8]| {
        let mut deflated = ZlibEncoder::new(Vec::new(), Compression::fast());
        deflated.write_all(json).unwrap();
        received(&format!("#/snapshot/1.{}", BASE64_URL_SAFE_NO_PAD.encode(deflated.finish().unwrap())))
    };
    let whole = link(&mut open(trace("2.14/killed")), "", privacy(true, true), 8000);
    for len in (11..whole.len()).step_by(7) {
        assert_shows(&received(&whole[..len]), "This snapshot link is damaged");
    }
    assert_shows(&received(&whole.replace("/1.", "/2.")), "made by a newer tlview");
    assert_shows(&of(&vec![b' '; 5 << 20]), "larger than any that tlview makes");
    let ragged = r#"{"title": "t", "notes": [], "total": 0, "content": {"table": {"columns": [["a", "Text"], ["b", "Text"]], "rows": [[0, []], [9, ["1", "2", "3"]]]}}}"#;
    assert_shows(&of(ragged.as_bytes()), "a b 1 2");
    assert_shows(
        &of(br#"{"title": "t", "notes": [], "total": 0, "content": {"table": {"columns": [], "rows": [[0, []]]}}}"#),
        "damaged",
    );
}

#[test]
fn a_bad_file_says_what_is_wrong() {
    let html = String::from_utf8(file(&mut open(trace("2.9/tour")), ("", ""), privacy(true, true)).unwrap()).unwrap();
    let refusal = |html: &str| Viewer::open(&[("a.html", html.as_bytes())], 4096).err().unwrap();
    assert_shows(&refusal(&html.replace("version 1", "version 2")), "a.html: it was shared by a newer tlview");
    assert_shows(&refusal(&html[..100]), "a.html: the shared file ends before its logs begin");
    let mut cut = open(&html[..html.len() / 2]);
    assert!(problems(&json(&mut cut)).iter().any(|problem| problem.starts_with("cut")));
    assert_shows(&cut.page("#/compiles"), "0/0");
}

#[test]
fn a_view_link_holds_no_text_and_notices_another_log() {
    let typed = json!({ "view": "Compiles", "params": { "compiles.filter": "secret", "compiles.sort": "-4" } });
    let link = open(small_trace().text).ask(json!({ "LinkView": { "route": typed } })).unwrap();
    let stored = std::fs::read_to_string(fixture_path("shared-v1/view-link.txt")).unwrap();
    assert_eq!(link, stored.trim());
    assert!(!open(small_trace().text).page(stored.trim()).contains("other logs"));
    assert_shows(
        &open(small_trace().text.replace("step", "stop")).page(stored.trim()),
        "This link was made from other logs",
    );
}

#[test]
fn links_and_files_of_version_1_still_open() {
    let links = std::fs::read_to_string(fixture_path("shared-v1/snapshot-links.txt")).unwrap();
    insta::assert_snapshot!(links.lines().map(received).collect::<Vec<_>>().join("\n"));
    let mut file = open(std::fs::read(fixture_path("shared-v1/file.html")).unwrap());
    assert_eq!(column(&json(&mut file)["findings"], "kind"), ["compile-failure"]);
}
