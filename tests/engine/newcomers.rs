//! What people really type and open.

use serde_json::json;
use tlview::Viewer;

use crate::{
    command::tlview,
    logs::{assert_shows, fixture_path, json, trace},
};

fn opened(name: &str) -> Viewer {
    Viewer::open(&[(name, &std::fs::read(fixture_path(name)).unwrap())], usize::MAX).unwrap()
}

#[test]
fn hosts_and_ranks_are_understood_as_typed_or_the_fault_is_named() {
    let mut viewer = opened("nccl/hang.log");
    let summary: serde_json::Value = serde_json::from_str(&viewer.summary()).unwrap();
    let host = summary["nccl"]["hosts"][0].as_str().unwrap();
    let mut tables = |query: &str| viewer.page(&format!("#/tables?verbose=1&{query}"));
    assert_eq!(tables("ranks=0;1"), tables("ranks=0,1"));
    assert_eq!(tables("ranks=0+-+1"), tables("ranks=0,1"));
    assert_ne!(tables("ranks=0,1"), tables(""));
    assert_eq!(tables("ranks=all&hosts=all"), tables(""));
    assert_eq!(tables(&format!("hosts={}", host.to_uppercase())), tables(&format!("hosts={host}")));
    assert_shows(&tables("ranks=5-"), "`5-`: expected ranks such as");
    assert_shows(&tables("ranks=3-1"), "`3-1`: expected ranks such as");
    assert_shows(&tables("hosts=elsewhere"), &format!("`elsewhere` is none of the hosts: {host}"));
}

#[test]
fn a_cut_onnx_report_is_called_that() {
    for name in ["onnx/reproduction.md", "onnx/mismatch.md"] {
        let whole = std::fs::read_to_string(fixture_path(name)).unwrap();
        let start = &whole[..whole.find("```python").unwrap() + 30];
        let refusal = Viewer::open(&[("report.md", start.as_bytes())], usize::MAX).err().unwrap();
        assert_shows(&refusal, "the ONNX report that starts here is cut before its result");
    }
}

#[test]
fn a_mistyped_command_gets_a_suggestion_whatever_follows_it() {
    assert_shows(&tlview(&["sumary", "job.log", "--json"], b"").stderr, "Did you mean `tlview summary`?");
    assert_shows(&tlview(&["log"], b"").stderr, "log: No such file");
}

#[test]
fn json_cannot_drive_a_terminal_and_keeps_the_text() {
    let log = "Traceback (most recent call last):\n  File \"a.py\", line 1, in f\nKeyError: a\u{9b}b\u{202e}c\n";
    let printed = tlview(&["summary", "-", "--json"], log.as_bytes()).stdout;
    assert!(!printed.contains(['\u{9b}', '\u{202e}']));
    let summary: serde_json::Value = serde_json::from_str(&printed).unwrap();
    assert!(summary["findings"][0]["title"].as_str().unwrap().ends_with("a\u{9b}b\u{202e}c"));
}

#[test]
fn a_line_inside_a_long_string_is_known_as_that_but_a_kernel_is_code() {
    let code = ["'''Two", "lines'''  # \"\"\"", "k = async_compile.cpp('''", "int a;", "''')", "done = 1"];
    let log = format!(
        "V0105 10:00:00.000000 7 a.py:1] {{\"inductor_output_code\": {{}}, \"has_payload\": \"{:032}\"}}\n\t{}\n",
        0,
        code.join("\n\t")
    );
    let mut viewer = Viewer::open(&[("a.log", log.as_bytes())], usize::MAX).unwrap();
    let text = json!({ "Payload": { "process": 0, "record": 0, "pretty": false } });
    let read = viewer.ask(json!({ "ReadLines": { "text": text, "first_row": 1, "rows": 9 } })).unwrap();
    let quotes = Vec::from_iter(read["lines"].as_array().unwrap().iter().map(|line| &line["open_quotes"]));
    assert_eq!(quotes, ["'''", "", "", "'''", ""]);
}

#[test]
fn a_span_has_the_colour_of_its_phase() {
    let mut viewer = Viewer::open(&[("a.log", &trace("2.14/tour"))], usize::MAX).unwrap();
    let spans =
        json!({ "tracks": { "Processes": [0] }, "start": 0.0, "end": 1e8, "width": 10_000_000, "highlight": "" });
    let drawn = viewer.ask(json!({ "Spans": spans })).unwrap();
    let bars = drawn["bars"].as_array().unwrap();
    let colour = |label: &str| {
        let named = bars.iter().filter(|bar| bar["label"] == label);
        named.min_by_key(|bar| bar["start"].as_f64().unwrap() as u64).unwrap()["series"].as_u64().unwrap()
    };
    let labels = ["bytecode_tracing", "aot_collect_metadata", "GraphLowering.run", "Scheduler.codegen"];
    assert_eq!(labels.map(colour), [0, 1, 2, 3]);
}

#[test]
fn a_ranks_page_in_a_written_folder_does_not_list_the_other_ranks() {
    let folder = tempfile::tempdir().unwrap();
    let [logs, out] = ["logs", "out"].map(|name| folder.path().join(name));
    std::fs::create_dir(&logs).unwrap();
    for rank in 0..3 {
        let name = format!("dedicated_log_torch_trace_rank_{rank}_a.log");
        std::fs::write(logs.join(name), trace(&format!("2.14/diverging_rank_{rank}"))).unwrap();
    }
    tlview(&[logs.to_str().unwrap(), "--all-ranks-html", "--no-browser", "-o", out.to_str().unwrap()], b"");
    let page = std::fs::read_to_string(out.join("rank_0/index.html")).unwrap();
    assert_eq!([0, 1, 2].map(|rank| page.contains(&format!("rank_{rank}_a.log"))), [true, false, false]);
}

#[test]
fn an_old_pytorch_that_made_no_graph_is_not_said_to_have_no_break() {
    let fields = r#""co_name": "f", "co_filename": "/a.py", "co_firstlineno": 2, "graph_op_count": null"#;
    let record = format!(r#"{{"compilation_metrics": {{{fields}}}, "frame_id": 0, "frame_compile_id": 0}}"#);
    let printed = tlview(&["summary", "-"], format!("V0105 10:00:00.000000 7 a.py:1] {record}\n").as_bytes()).stdout;
    assert_shows(&printed, "warning[nothing-compiled]: Nothing was compiled: `f` ran eagerly");
    assert_shows(&printed, "does not log a break inside a loop");
}

#[test]
fn a_branch_on_a_size_is_not_promised_one_compile() {
    assert_eq!(json(&mut opened("newcomers/size_branch.log.gz"))["findings"][0]["remedy"], "size-condition");
}

#[test]
fn ranks_that_ctrl_c_stopped_are_no_first_cause() {
    let page = opened("newcomers/interrupted.log.gz").page("#/job");
    assert_shows(&page, "(stopped from outside)");
    assert!(!page.contains("(first cause)"), "{page}");
}

#[test]
fn kernels_asks_for_no_variable_that_was_set_and_says_what_sharing_left_out() {
    assert_shows(&opened("newcomers/cache_miss.log.gz").page("#/kernels"), "PyTorch logs no mapping for some graphs");
    let why = opened("shared-v2/file.html").try_page("#/kernels").unwrap_err();
    assert_shows(&why, "The generated code was left out when this log was shared.");
}

#[test]
fn a_cache_hit_does_not_lend_the_environment_of_an_earlier_run() {
    let states_it = |name| opened(name).page("#/report?compile=0/0").contains("COMPILE_THREADS='1'");
    assert_eq!(["newcomers/cache_hit.log.gz", "newcomers/cache_miss.log.gz"].map(states_it), [false, true]);
}
