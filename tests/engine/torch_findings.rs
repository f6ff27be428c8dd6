//! Each rule fires on a real program that has its problem, and stays quiet on one that does not.

use insta::assert_snapshot;

use crate::logs::{assert_shows, column, json, open, open_all, small_trace, summary, trace};

/// `kind file:line` for each finding that is not about a cold cache.
fn findings(name: &str) -> Vec<String> {
    let findings = &summary(trace(name))["findings"];
    let places = column(findings, "file").into_iter().zip(column(findings, "line"));
    let lines = column(findings, "kind")
        .into_iter()
        .zip(places)
        .map(|(kind, (file, line))| format!("{kind} {}:{line}", file.rsplit('/').next().unwrap()));
    lines.filter(|line| !line.starts_with("cache-miss")).collect()
}

fn causes(name: &str) -> Vec<String> {
    let summary = summary(trace(name));
    let causes = summary["traces"][0]["compiles"]
        .as_array()
        .unwrap()
        .iter()
        .map(|compile| &compile["recompile"])
        .filter(|cause| !cause.is_null());
    causes
        .map(|cause| format!("{} {}", cause["variable"].as_str().unwrap(), cause["property"].as_str().unwrap()))
        .collect()
}

#[test]
fn overviews() {
    let names = [
        "2.14/tour",
        "2.4/tour",
        "2.14/backend_failure",
        "2.14/backward_failure",
        "2.14/shape_error",
        "2.14/fullgraph_failure",
        "2.14/suppressed_failure",
        "2.14/killed",
        "2.14/pinned_dimension",
        "2.14/uncacheable",
        "2.14/skipped_cudagraphs",
        "2.14/many_guards",
        "2.14/break_in_loop",
        "2.14/changing_state",
        "2.14/compiled_autograd",
    ];
    for name in names {
        assert_snapshot!(name.replace(['/', '.'], "_"), open(trace(name)).page("#/"));
    }
}

#[test]
fn every_rule_is_quiet_on_a_healthy_log() {
    for name in ["2.14/healthy", "2.14/cache_warm", "2.14/reset_between"] {
        assert_eq!(column(&summary(trace(name))["findings"], "kind"), [""; 0], "{name}");
        assert_shows(&open(trace(name)).page("#/"), "Nothing is wrong in what this log shows");
    }
}

#[test]
fn every_version_gives_the_same_six_breaks() {
    for version in ["2.4", "2.6", "2.9", "2.14"] {
        let mut breaks = findings(&format!("{version}/tour"));
        breaks.retain(|finding| finding.starts_with("graph-break"));
        breaks.sort();
        assert_eq!(breaks, [17, 22, 27, 34, 40, 46].map(|line| format!("graph-break tour.py:{line}")), "{version}");
    }
}

#[test]
fn the_limit_is_recognised_in_each_spelling_and_is_no_failure() {
    for version in ["2.6", "2.9", "2.14"] {
        let summary = summary(trace(&format!("{version}/tour")));
        let kinds = column(&summary["findings"], "kind");
        assert_eq!(kinds[..2], ["recompile-limit", "recompile"], "{version}");
        assert_eq!(column(&summary["traces"][0]["compiles"], "status").last().unwrap(), "refused");
        assert_eq!(column(&summary["traces"][0]["compiles"], "function").last().unwrap(), "activate");
    }
}

#[test]
fn a_value_seen_before_is_not_the_cause() {
    for version in ["2.6", "2.9", "2.14"] {
        let expected =
            ["x size", "gain value", "mode value", "x dtype", "x ndim", "mode value", "mode value", "mode value"];
        assert_eq!(causes(&format!("{version}/tour")), expected, "{version}");
    }
}

#[test]
fn variables_are_spelled_as_the_user_would() {
    let mut expected = [
        "parts length",
        "DEBUG value",
        "TEMPERATURE value",
        "grad_mode global-state",
        "mask value",
        "x stride",
        "x requires_grad",
        "self.scale value",
        "self.drop.training value",
    ];
    assert_eq!(causes("2.14/changing_state"), expected);
    assert_eq!(causes("2.14/console_changing_state"), expected);
    expected[4] = "mask identity";
    assert_eq!(causes("2.6/changing_state"), expected);
}

#[test]
fn a_condition_on_a_dynamic_size_is_not_called_a_switch_to_dynamic() {
    let args = serde_json::json!({ "name": "L['x']", "dim_changed": 0, "reason": "size change", "new": "20" });
    let event = serde_json::json!({ "name": "automatic_dynamic", "ts": 1, "ph": "i", "args": args });
    let log = (small_trace().context(r#""frame_id": 0, "frame_compile_id": 1"#))
        .artifact("recompile_reasons", "0/0: 2 <= x.size()[0] <= 16  # if len(x) > 16:  # /m.py:4 in step")
        .with_payload("chromium_event", "{}", &event.to_string())
        .record("compilation_metrics", "{}");
    assert_shows(
        &open(log.text).page("#/"),
        "Dimension 0 of `x` changed, so that `2 <= x.size()[0] <= 16` no longer holds.",
    );
}

#[test]
fn a_break_that_skips_its_frame_is_a_break_and_not_a_failure() {
    for version in ["2.6", "2.9", "2.14"] {
        let mut found = findings(&format!("{version}/break_in_loop"));
        found.sort();
        let breaks = ["graph-break break_in_loop.py:10", "graph-break break_in_loop.py:17"];
        assert_eq!(found, [&breaks[..], &["nothing-compiled break_in_loop.py:10"]].concat(), "{version}");
    }
}

#[test]
fn a_failure_names_the_users_line() {
    for name in ["2.6/shape_error", "2.14/shape_error", "2.14/console_shape_error"] {
        assert_eq!(findings(name), ["compile-failure shape_error.py:7"], "{name}");
        assert_shows(&open(trace(name)).page("#/"), "RuntimeError: a and b must have same reduction dim");
    }
}

#[test]
fn a_cut_file_is_not_called_a_killed_run() {
    let log = trace("2.14/killed");
    assert_eq!(column(&summary(&log)["findings"], "severity"), ["error"]);
    assert_eq!(column(&summary(&log[..log.len() - 20])["findings"], "severity"), ["warning"]);
}

#[test]
fn console_text_of_two_ranks_gives_each_finding_once() {
    let summary = summary(trace("2.14/console_two_ranks"));
    assert_eq!(column(&summary["traces"], "rank"), ["0", "1"]);
    assert_eq!(
        column(&summary["findings"], "kind").join(" "),
        format!("recompile-limit {}recompile", "graph-break ".repeat(6)).replacen(" ", " recompile ", 1)
    );
    assert!(column(&summary["findings"], "ranks").iter().all(|ranks| ranks == "[0,1]"));
    assert_shows(&open(trace("2.14/console_two_ranks")).page("#/"), "A trace (`TORCH_TRACE=/some/folder`) has every");
}

#[test]
fn a_trace_is_preferred_to_the_console_text_of_the_same_run() {
    let summary =
        json(&mut open_all(&[("console", &trace("2.14/console_shape_error")), ("trace", &trace("2.14/shape_error"))]));
    assert_eq!(column(&summary["findings"], "function"), ["head"]);
}

#[test]
fn a_slow_compile_names_its_phase_and_a_nested_one_counts_once() {
    let metrics = |name: &str, total: u32| {
        format!(r#"{{"co_name": "{name}", "entire_frame_compile_time_s": {total}, "backend_compile_time_s": 10}}"#)
    };
    let [outer, inner] = [1, 2].map(|frame| format!(r#""frame_id": {frame}, "frame_compile_id": 0"#));
    let log = small_trace()
        .context(&outer)
        .record("dynamo_start", "{}")
        .context(&inner)
        .record("compilation_metrics", &metrics("inner", 30));
    let page = open(log.context(&outer).record("compilation_metrics", &metrics("outer", 100)).text).page("#/");
    assert_shows(&page, "note[slow-compile]: Compiling took 100.0 s, of which 90% went to the phase Dynamo tracing");
}

#[test]
fn console_text_is_called_healthy_only_in_the_topics_that_it_logged() {
    let text = String::from_utf8(trace("2.14/console_changing_state")).unwrap();
    let first_recompile: String =
        text.split_inclusive('\n').filter(|line| line.contains("[__recompiles]")).take(3).collect();
    let mut viewer = open(first_recompile);
    let (page, figures) = (viewer.page("#/"), json(&mut viewer)["figures"].take());
    assert_eq!((figures["recompiles"].as_u64(), figures["graph_breaks"].as_u64()), (Some(1), None));
    assert_shows(&page, "no problem in the topics that were logged");
    assert!(page.contains("1 recompile") && !page.contains("0 graph breaks"), "{page}");
}
