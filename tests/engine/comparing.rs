//! Two runs side by side, and the diff of two artifacts.

use serde_json::Value;
use tlview::Viewer;

use crate::{
    command::tlview,
    logs::{TraceWriter, assert_shows, column, fixture_path, open, small_trace, trace},
    nccl_job::Cluster,
};

fn compared(before: impl AsRef<[u8]>, after: impl AsRef<[u8]>) -> Viewer {
    open(before).beside(&[("b.log", after.as_ref())]).unwrap()
}

const PAGE: &str = "#/compare?before=1&after=2";

/// Each is a frame id, a function, its line and its graph.
fn program(folder: &str, functions: &[(u32, &str, u32, &str)]) -> String {
    let compile = |writer: TraceWriter, (frame, name, line, graph): &(u32, &str, u32, &str)| {
        writer
            .context(&format!(r#""frame_id": {frame}, "frame_compile_id": 0, "attempt": 0"#))
            .with_payload(
                "dynamo_output_graph",
                "{}",
                &format!("# File: {folder}/m.py:{line} in {name}\n{graph} at 0x7f00{frame}000"),
            )
            .record(
                "compilation_metrics",
                &format!(r#"{{"co_name": "{name}", "co_filename": "{folder}/m.py", "co_firstlineno": {line}}}"#),
            )
    };
    functions.iter().fold(TraceWriter::new(7, "10:00:00"), compile).text
}

#[test]
fn functions_pair_though_ids_folders_and_lines_shift() {
    let before = program(
        "/old",
        &[
            (0, "forward", 10, "relu(x_1)"),
            (1, "forward", 30, "add(x_1, x_2)"),
            (2, "torch_dynamo_resume_in_f_at_5", 5, "neg"),
            (3, "gone", 50, ""),
        ],
    );
    let after = program(
        "/new",
        &[
            (0, "forward", 4, "new"),
            (4, "torch_dynamo_resume_in_f_at_9", 9, "neg"),
            (2, "forward", 14, "relu(x_1)"),
            (3, "forward", 34, "add(x_1, x_1)"),
        ],
    );
    let page = compared(before, after).page(PAGE);
    for row in [
        "m.py:4 added",
        "m.py:14 same",
        "m.py:34 changed",
        "after the break on line 9 /new/m.py:9 same",
        "gone /old/m.py:50 removed",
    ] {
        assert_shows(&page, row);
    }
}

#[test]
fn a_cache_miss_is_explained_by_the_component_that_changed() {
    let mut viewer = compared(trace("2.14/cache_cold"), trace("2.14/cache_changed"));
    let key = viewer.links(PAGE).into_iter().find(|link| link.starts_with("#/key")).unwrap();
    insta::assert_snapshot!(viewer.page(PAGE) + &viewer.page(&key));
}

#[test]
fn a_hit_is_no_change_and_an_empty_cache_is_named() {
    let page = compared(trace("2.14/cache_warm"), trace("2.14/cache_cold")).page(PAGE);
    assert_shows(&page, "0 differing functions · 0 differing settings");
    assert_shows(&page, "The key is the same, so the cache was empty");
}

#[test]
fn findings_come_and_go() {
    let page = compared(trace("2.14/shape_error"), trace("2.14/break_in_loop")).page(PAGE);
    assert_shows(&page, "## New findings warning[nothing-compiled]");
    assert_shows(&page, "## Findings that are gone Severity Finding Source error head failed");
    assert_shows(&compared(trace("2.9/tour"), trace("2.14/tour")).page(PAGE), "0 new findings · 0 vanished findings");
}

#[test]
fn two_jobs_stay_apart() {
    let job = |network: &str, buffer: u32| {
        Cluster::new(2, 2).all(|_| format!("NCCL_BUFFSIZE set by environment to {buffer}")).connected(network).text
    };
    let page = compared(job("NET/IB/0/GDRDMA", 1024), job("NET/Socket/0", 2048)).page(PAGE);
    for line in ["[socket-fallback]", "NCCL_BUFFSIZE 1024 2048", "Links P2P, network with GDR P2P, TCP socket"] {
        assert_shows(&page, line);
    }
    assert!(!page.contains("ranks-disagree") && !page.contains("Ring 00"), "{page}");
}

#[test]
fn noise_is_ignored_unless_asked_for() {
    let graph = |node: u32, operator: &str| {
        format!(
            "add_{node} = {operator}(buf{node}, 0x7f{node}00000)  # /tmp/{node}/a.py m.py:{node}\nconv2_{node} = {}",
            7
        )
    };
    let log =
        small_trace().artifact("a", &graph(1, "f")).artifact("b", &graph(2, "f")).artifact("c", &graph(2, "g")).text;
    assert_shows(&open(&log).page("#/diff?a=0-8&b=0-11"), "They are the same, apart from any noise.");
    assert_shows(&open(&log).page("#/diff?a=0-8&b=0-11&exact=1"), "Changed: 2 lines");
    assert_shows(&open(&log).page("#/diff?a=0-8&b=0-14"), "Changed: 1 line @@ -1,2 +1,2 @@ -add_1 = f(");
}

#[test]
fn the_command_prints_json_and_names_a_side_that_is_no_log() {
    let path = |name: &str| fixture_path(&format!("torch-2.14/{name}.log.gz")).to_string_lossy().into_owned();
    let json: Value =
        serde_json::from_str(&tlview(&["diff", "--json", &path("cache_cold"), &path("cache_changed")], b"").stdout)
            .unwrap();
    assert_eq!(
        [column(&json["functions"], "function"), column(&json["functions"], "change")],
        [["predict", "encode"], ["changed", "same"]]
    );
    assert_eq!(column(&json["cache_misses"], "components"), [r#"["gm"]"#]);
    let refused = tlview(&["diff", &path("healthy"), "-"], b"hello\n");
    assert_eq!((refused.status, refused.stderr.contains("standard input: none of its lines")), (2, true));
}

#[test]
fn a_renamed_script_brings_no_new_finding() {
    let before = trace("2.14/tour");
    let after = String::from_utf8(before.clone()).unwrap().replace("tour.py", "next.py");
    assert_shows(&compared(before, after).page("#/compare"), "0 new findings");
}

#[test]
fn a_setting_that_one_log_would_not_have_stated_is_no_difference() {
    let nccl = Cluster::new(1, 2).all(|_| "NCCL_BUFFSIZE set by environment to 1024".into()).text;
    let run = |environment: Option<&str>| {
        let script = environment.map(|line| format!("os.environ['TORCH_TRACE'] = '/tmp/a'\n{line}"));
        script.iter().fold(small_trace(), |trace, script| trace.artifact("fx_graph_runnable", script)).text + &nccl
    };
    let with_a_variable = run(Some("os.environ['TORCHINDUCTOR_FREEZING'] = '1'"));
    assert_shows(&compared(run(None), &with_a_variable).page(PAGE), "0 differing settings");
    assert_shows(&compared(run(Some("")), &with_a_variable).page(PAGE), "TORCHINDUCTOR_FREEZING not logged 1");
}
