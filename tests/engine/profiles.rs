//! Profiles: read alone, joined to traces, compared, shared and damaged.

use std::fs;

use itertools::Itertools;
use proptest::{prelude::*, sample::Index};
use serde_json::{Value, json};
use tlview::Viewer;

use crate::{
    command::tlview,
    crawl::{crawl, try_crawl},
    logs::{TraceWriter, assert_shows, column, fixture_path, json, open, open_all, problems, summary, unpacked},
    outgoing::{ALL, text_in},
    profile_job::{Gpu, PID},
    properties::seeded,
};

fn file(case: &str, name: &str) -> Vec<u8> {
    unpacked(&fixture_path("profile").join(case).join(name))
}

pub fn recorded(case: &str) -> Viewer {
    let paths = fs::read_dir(fixture_path("profile").join(case)).unwrap().map(|entry| entry.unwrap().file_name());
    let names = paths.map(|name| name.into_string().unwrap()).filter(|name| name.ends_with(".gz")).sorted();
    let files = names.map(|name| (file(case, &name), name)).collect_vec();
    open_all(&files.iter().map(|(bytes, name)| (&**name, &bytes[..])).collect_vec())
}

fn printed(profile: &[u8]) -> Value {
    serde_json::from_str::<Value>(&tlview(&["profile", "--json", "-"], profile).stdout).unwrap()["profiles"][0].take()
}

#[test]
fn recorded_kernels_have_the_profilers_own_totals_and_inductors_own_lines() {
    for case in ["graph_break", "hot_kernel", "training"] {
        let truth: Value = serde_json::from_slice(&file(case, "truth.json")).unwrap();
        let folder = fixture_path("profile").join(case);
        let all: Value =
            serde_json::from_str(&tlview(&["profile", "--json", folder.to_str().unwrap()], b"").stdout).unwrap();
        let named = |list: &str, name: &Value| {
            all["profiles"][0][list].as_array().unwrap().iter().find(|own| own["name"] == *name).unwrap()
        };
        for kernel in truth["kernels"].as_array().unwrap() {
            let own = named("kernels", &kernel["name"]);
            assert_eq!(
                ["calls", "total_us", "compile"].map(|key| &own[key]),
                ["calls", "total_us", "compile"].map(|key| &kernel[key])
            );
            let lines = own["sources"].as_array().unwrap().iter().map(|source| &source["line"]).collect_vec();
            assert_eq!(json!(lines), kernel["lines"], "{case} {}", kernel["name"]);
        }
        let operator = &truth["operators"][0];
        assert_eq!(named("operators", &operator["name"])["calls"], operator["calls"]);
    }
}

#[test]
fn the_overview_has_the_slowest_line_and_no_link_is_a_dead_end() {
    let mut viewer = recorded("graph_break");
    insta::assert_snapshot!(viewer.page("#/profile"));
    assert_shows(&viewer.page("#/"), "graph_break.py:15 457 ms 31% ranked = torch.tanh(ranked) * 3");
    assert_shows(&viewer.page("#/kernels"), "cpp_fused_mul_tanh_0 37 ms 5 C++");
    assert!(crawl(&mut viewer, 2).keys().any(|link| link.starts_with("#/step/0")));
}

#[test]
fn a_fused_kernel_is_one_row_for_all_its_lines() {
    assert_shows(&recorded("hot_kernel").page("#/"), "hot_kernel.py:7-9 938 ms 100% shared by 3 fused lines");
}

#[test]
fn a_trace_of_another_run_is_not_joined() {
    let trace = file("hot_kernel", "trace.log.gz");
    let profile = String::from_utf8(file("graph_break", "profile.json.gz")).unwrap();
    let mut apart = open_all(&[("a.log", &trace), ("b.json", profile.as_bytes())]);
    assert_shows(&apart.page("#/"), "`b.json` and `a.log` are not of one run: they are of the processes 15560 and");
    let pid = String::from_utf8_lossy(&trace).split(' ').nth(2).unwrap().to_owned();
    let in_container = profile.replace("15560", &pid).replace("1790857026000000000", "1890857026000000000");
    let page = open_all(&[("a.log", &trace), ("b.json", in_container.as_bytes())]).page("#/profile");
    assert_shows(&page, "are not of one run: the trace's code has no `cpp_fused_mul_tanh_0` where it ran");
    assert!(!page.contains("hot_kernel.py"));
}

/// Each call is a kernel, the operator that it computes, and its line.
fn with_graph(trace: TraceWriter, pass: &str, calls: &[(&str, &str, u32)]) -> TraceWriter {
    let node = |(index, (_, operator, line)): (usize, &(&str, &str, u32))| {
        format!(
            "    # File: /m.py:{line} in step, code: line_{line}()\n    n{index} = \
            torch.ops.aten.{operator}.default(x)\n"
        )
    };
    let call = |(index, (kernel, ..)): (usize, &(&str, &str, u32))| {
        let method = if kernel.starts_with("triton_") { ".run" } else { "" };
        format!("    # [Provenance debug handles] {kernel}:{index}\n    {kernel}{method}(buf0)\n")
    };
    let mapping =
        calls.iter().enumerate().map(|(index, (kernel, ..))| (format!("{kernel}:{index}"), [format!("n{index}")]));
    let [graph, code] = [calls.iter().enumerate().map(node).join(""), calls.iter().enumerate().map(call).join("")];
    trace
        .with_payload("inductor_post_grad_graph", "{}", &format!("def forward(self, x):\n{graph}"))
        .with_payload("inductor_output_code", "{}", &format!("# AOT ID: ['0_{pass}']\ndef call(args):\n{code}"))
        .artifact(
            "inductor_provenance_tracking_node_mappings",
            &json!({ "cppCodeToPost": mapping.collect::<Value>() }).to_string(),
        )
}

const ADD: &str = "triton_poi_fused_add_0";

fn on_gpu(step: impl Fn(&mut Gpu, u64)) -> Viewer {
    let trace = TraceWriter::new(PID, "10:00:00").compiling(None, "/m.py", "step");
    let forward = [("extern_kernels.mm", "mm", 4), (ADD, "add", 5), ("extern_kernels.mm", "mm", 6)];
    let trace = with_graph(with_graph(trace, "forward", &forward), "backward", &[(ADD, "add", 7)]);
    open_all(&[("a.log", trace.text.as_bytes()), ("b.json", &Gpu::steps(2, step).json(None))])
}

fn training(second_product: u64) -> impl Fn(&mut Gpu, u64) {
    move |gpu, _| {
        let forward = |gpu: &mut Gpu| {
            gpu.kernel("aten::mm", "gemm", 1000);
            gpu.kernel(ADD, ADD, 2000);
            gpu.kernel("aten::mm", "gemm", second_product);
        };
        gpu.compiled("0/0", forward, |_| {});
        gpu.backward(|gpu| gpu.kernel(ADD, ADD, 3000));
        gpu.synchronise();
    }
}

#[test]
fn kernels_of_one_name_are_told_apart_by_their_pass_and_their_turn() {
    let page = on_gpu(training(4000)).page("#/profile");
    let rows =
        ["m.py:6 8.0 ms 40% line_6() aten::mm", "m.py:7 6.0 ms 6.0 ms 30% line_7()", "m.py:4 2.0 ms 10% line_4()"];
    rows.into_iter().for_each(|row| assert_shows(&page, row));
    assert_shows(&page, "gemm 10 ms 50% 4 aten::mm 0/0 m.py:4, 6");
}

#[test]
fn a_cuda_graph_leads_its_generated_kernels_to_their_lines_and_guesses_no_other() {
    let replay = |gpu: &mut Gpu| gpu.launch("cudaGraphLaunch", &[("gemm", 1000), (ADD, 2000), ("gemm", 1000)]);
    let page = on_gpu(|gpu, _| gpu.compiled("0/0", replay, Gpu::synchronise)).page("#/profile");
    assert_shows(&page, "m.py:5 4.0 ms 50% line_5()");
    assert!(!page.contains("m.py:4"));
}

#[test]
fn overlapping_streams_count_once() {
    let mut gpu = Gpu::default();
    let on_stream = |(category, name, stream, start, end): (&str, &str, u32, u32, u32)| {
        let duration = end - start;
        json!({ "ph": "X", "cat": category, "name": name, "pid": 0, "tid": stream, "ts": start, "dur": duration })
    };
    let events = [
        ("kernel", "gemm", 1, 10, 30),
        ("kernel", "add", 2, 20, 40),
        ("kernel", "ncclKernel", 3, 35, 60),
        ("gpu_memcpy", "Memcpy", 4, 80, 110),
        ("gpu_user_annotation", "step", 1, 0, 500),
    ];
    gpu.events.extend(events.map(on_stream));
    let expected = json!({ "span_us": 100.0, "busy_us": 80.0, "compute_us": 30.0, "exposed_communication_us": 20.0 });
    assert_eq!(printed(&gpu.json(None))["gpu"], expected);
}

#[test]
fn the_timeline_has_threads_and_streams_and_names_each_kernels_launch() {
    let tracks = json!({ "Step": { "input": 1, "step": 1 } });
    let mut viewer = on_gpu(training(4000));
    let spans = json!({ "tracks": tracks, "start": 0.0, "end": 11_000.0, "width": 1000, "highlight": "GEMM" });
    let drawing = viewer.ask(json!({ "Spans": spans })).unwrap();
    assert_eq!(
        drawing["tracks"].as_array().unwrap().iter().map(|track| &track[0]).collect_vec(),
        ["main thread", "GPU 0 stream 7"]
    );
    let found = drawing["bars"].as_array().unwrap().iter().filter(|bar| bar["is_match"] == true).collect_vec();
    assert_eq!(column(&json!(found), "about"), ["launched by aten::mm"; 2]);
    let next = viewer.ask(json!({ "FindSpan": { "tracks": tracks, "needle": "gemm", "after": found[0]["start"] } }));
    assert_eq!(next.unwrap()[0], found[1]["start"]);
}

#[test]
fn a_comparison_matches_kernels_whose_numbers_shifted() {
    let profile = |name: &'static str, time| {
        let step = |gpu: &mut Gpu, _| gpu.compiled("0/0", |gpu| gpu.kernel(name, name, time), Gpu::synchronise);
        Gpu::steps(3, step).json(None)
    };
    let before = open(profile("triton_poi_fused_add_3", 2000));
    let page = before.beside(&[("b.json", &profile("triton_poi_fused_add_11", 5000))]).unwrap().page("#/compare");
    assert_shows(&page, "A step is 2.48 times as long");
    assert_shows(&page, "triton_poi_fused_add 2.0 ms 5.0 ms +3.0 ms");
}

#[test]
fn a_shared_profile_tells_the_same_without_arguments_or_names_of_people() {
    for case in ["training", "slow_rank"] {
        let mut viewer = recorded(case);
        assert_eq!(
            ALL.received(&mut viewer).page("#/profile").split_once("## Steps").unwrap().1,
            viewer.page("#/profile").split_once("## Steps").unwrap().1
        );
    }
    let step = |gpu: &mut Gpu, _| gpu.range("python_function", "/home/mirabel/train.py(8): step", Gpu::synchronise);
    let text = text_in(&ALL.file(&mut open_all(&[("gpu17_7.1.pt.trace.json", &Gpu::steps(2, step).json(None))])));
    assert!(text.contains("train.py(8): step"));
    assert!(["mirabel", "PLANTED", "gpu17"].iter().all(|secret| !text.contains(secret)), "{text}");
}

#[test]
fn damage_costs_only_the_events_that_it_touches() {
    let whole = String::from_utf8(Gpu::steps(2, training(4000)).json(None)).unwrap();
    let calls = |text: &str| column(&printed(text.as_bytes())["kernels"], "calls");
    let unescaped = whole.replacen("\"gemm\"", "\"ge\"mm\"", 1);
    assert_eq!(
        (calls(&whole), calls(&unescaped)),
        (vec!["4".into(), "2".into(), "2".into()], vec!["3".into(), "2".into(), "2".into()])
    );
    assert_eq!(problems(&summary(&unescaped)), ["damaged-record@null"]);
    let cut = &whole[..whole.find("ProfilerStep#0").unwrap() + 200];
    assert_eq!(
        (problems(&summary(cut)), calls(cut)),
        (vec!["cut@null".into()], vec!["2".into(), "1".into(), "1".into()])
    );
    let saved = format!("\u{feff}\r\n{}", whole.replace(",\"", ",\r\n\""));
    assert_eq!(printed(saved.as_bytes()), printed(whole.as_bytes()));
    let refusal = Viewer::open(&[("chrome.json", br#"{"traceEvents": [{"ph": "X", "cat": "v8"}]}"#)], 99).err();
    assert_shows(&refusal.unwrap(), "chrome.json: it is a Chrome trace with no event of PyTorch's");
}

#[test]
fn values_that_straddle_the_buffer_are_read_whole() {
    let many = Gpu::steps(400, training(4000)).json(None);
    assert!(many.len() > 1 << 20);
    assert_eq!(column(&printed(&many)["kernels"], "calls"), ["800", "400", "400"]);
    assert_eq!(json(&mut open(&many))["inputs"][0]["problems"], json!([]));
}

proptest! {
    #![proptest_config(seeded(48))]

    #[test]
    fn the_order_of_events_changes_nothing(events in Just(Gpu::steps(2, training(4000)).events).prop_shuffle()) {
        let mut gpu = Gpu::steps(2, training(4000));
        let expected = open(gpu.json(None)).page("#/profile");
        gpu.events = events;
        let page = open(gpu.json(None)).page("#/profile");
        prop_assert_eq!(page.lines().sorted().collect_vec(), expected.lines().sorted().collect_vec());
    }

    #[test]
    fn no_edit_panics(edits in prop::collection::vec((any::<Index>(), "[-0-9e\"{},.]{0,19}"), 1..12)) {
        let mut text = String::from_utf8(Gpu::steps(2, training(4000)).json(Some(0))).unwrap();
        edits.iter().for_each(|(at, new)| text.insert_str(at.index(text.len()), new));
        if let Ok(mut viewer) = Viewer::open(&[("x.json", text.as_bytes())], 4096) {
            prop_assert!(try_crawl(&mut viewer, 1)["#/"].is_ok());
        }
    }
}
