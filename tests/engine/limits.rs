//! Input past a limit is refused in words, and input below one is read in proportion. Both run under caps on memory and
//! processor time, which a runaway would hit; they are no measure of speed.

#![cfg(target_os = "linux")]

use std::{fs, process::Command};

use crate::logs::{assert_shows, gzip, small_trace, tar};

fn under_caps(log: &[u8]) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, log).unwrap();
    let script = "ulimit -v 1000000 -t 120; exec \"$0\" summary \"$1\" 2>&1";
    let output =
        Command::new("bash").args(["-c", script, env!("CARGO_BIN_EXE_tlview")]).arg(file.path()).output().unwrap();
    assert!(matches!(output.status.code(), Some(0 | 2)), "{:?}", output.status);
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn a_line_past_the_limit_is_skipped_and_the_rest_is_read() {
    let log = [&vec![b'x'; 65 << 20][..], b"\n", small_trace().text.as_bytes()].concat();
    let output = under_caps(&log);
    assert_shows(&output, ":1: the line is longer than 64 MiB and was skipped");
    assert_shows(&output, "1 compile");
}

#[test]
fn a_bomb_is_refused() {
    let eight_gib = gzip(&gzip(&vec![b'x'; 16 << 20]).repeat(512));
    assert_shows(&under_caps(&eight_gib), "it inflates to more than 500 times its size");
}

#[test]
fn packing_past_the_limit_is_refused() {
    let nested = (0..9).fold(small_trace().text.into_bytes(), |inner, _| gzip(&inner));
    assert_shows(&under_caps(&nested), "it is packed more than 8 layers deep");
}

#[test]
fn members_past_the_limit_are_not_read() {
    let empty_member = &tar(&[("empty", b"")])[..512];
    let first = tar(&[("a.log", small_trace().text.as_bytes())]);
    let archive = [&first[..first.len() - 1024], &empty_member.repeat(100_001)].concat();
    assert_shows(&under_caps(&archive), "it has more than 100000 members");
}

#[test]
fn deep_json_deep_stacks_and_long_expressions_are_read() {
    let frames = (0..100_000)
        .map(|line| format!(r#"{{"line": {line}, "name": "f", "filename": 0}}"#))
        .collect::<Vec<_>>()
        .join(",");
    let log = (small_trace().record("nested", &format!("{}{}", "[".repeat(1_000_000), "]".repeat(1_000_000))))
        .context(r#""frame_id": 0, "frame_compile_id": 1"#)
        .artifact("recompile_reasons", &format!("0/0: {} > 1", vec!["L['x'].size()[0]"; 100_000].join(" + ")))
        .record("dynamo_start", &format!(r#"{{"stack": [{frames}]}}"#))
        .record("compilation_metrics", "{}");
    assert_shows(&under_caps(log.text.as_bytes()), "recompiled once, because dimension 0 of `x` changed");
    assert_shows(&crate::logs::open(log.text).page("#/stacks"), "(100 of 100,001 rows)");
}
