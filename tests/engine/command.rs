//! The command's arguments, streams and exit statuses.

use std::{
    io::Write,
    process::{Command, Stdio},
};

use crate::logs::{all_sections, assert_shows, fixture_path, gzip, small_trace, trace};

pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

pub fn tlview(args: &[&str], stdin: &[u8]) -> Ran {
    let mut child = Command::new(env!("CARGO_BIN_EXE_tlview"))
        .args(args)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    // A command that refuses its arguments closes the pipe unread.
    let _ = child.stdin.take().unwrap().write_all(stdin);
    let output = child.wait_with_output().unwrap();
    let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Ran { status: output.status.code().unwrap(), stdout, stderr }
}

#[test]
fn gates_fail_on_a_kind_or_on_a_severity_and_graver() {
    let status = |gate: &str, name: &str| tlview(&["summary", "-", "--fail-on", gate], &trace(name)).status;
    assert_eq!(
        [status("graph-break", "2.4/tour"), status("error", "2.4/tour"), status("warning", "2.14/killed")],
        [1, 0, 1]
    );
    assert_eq!([status("graph-break,note", "2.14/healthy"), status("graph-brake", "2.14/healthy")], [0, 2]);
}

#[test]
fn packed_standard_input_is_read() {
    assert_shows(
        &tlview(&["summary", "-"], &gzip(&trace("2.14/shape_error"))).stdout,
        "shape_error.py:7 in project return x @ weight",
    );
}

#[test]
fn unusable_input_exits_with_2_and_names_the_file() {
    let no_nccl = fixture_path("torch-2.4/tour.log.gz");
    for (args, message) in [
        (["summary", "missing.log"], "missing.log: No such file"),
        (["summary", "-"], "standard input: it is empty"),
        (["rccl", no_nccl.to_str().unwrap()], "tour.log.gz: no line is from NCCL"),
    ] {
        let ran = tlview(&args, b"");
        assert_eq!((ran.status, ran.stdout.as_str()), (2, ""));
        assert_shows(&ran.stderr, message);
    }
}

#[test]
fn a_damaged_log_is_done_with_a_message() {
    let ran = tlview(&["summary", "-"], small_trace().record("x", "{").artifact("after", "").text.as_bytes());
    assert_eq!(ran.status, 0);
    assert_shows(&ran.stderr, "standard input:8: the record is not valid JSON");
}

#[test]
fn log_text_cannot_drive_the_terminal() {
    let log =
        small_trace().record("bwd_compilation_metrics", r#"{"fail_type": "E", "fail_reason": "\u001b]0;owned\u0007"}"#);
    let printed = tlview(&["summary", "-"], log.text.as_bytes()).stdout;
    assert_shows(&printed, r"\u{1b}]0;owned\u{7}");
    assert!(!printed.contains('\x1b'));
}

#[test]
fn a_closed_pipe_is_no_error() {
    let mut child = Command::new(env!("CARGO_BIN_EXE_tlview"))
        .args(["rccl", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    drop(child.stdout.take());
    child.stdin.take().unwrap().write_all(&all_sections()).unwrap();
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_filter_that_matches_nothing_says_so() {
    let told = |ranks| tlview(&["rccl", "-", "--ranks", ranks], &all_sections()).stderr;
    assert_shows(&told("99"), "no row matches");
    assert_eq!(told("0"), "");
}
