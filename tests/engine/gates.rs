//! A gate never passes on logs of which a part was not read.

#![cfg(unix)]

use std::{fs, os::unix::fs::symlink, path::Path};

use tempfile::TempDir;

use crate::{
    command::{Ran, tlview},
    logs::open,
    logs::{assert_shows, bzip2, gzip, tar, trace, xz, zip},
    outgoing::{ALL, Share},
};

/// On a folder with a healthy log, and what `make` puts at `rank_1`.
fn beside_a_healthy_log(make: impl FnOnce(&Path), args: &[&str]) -> Ran {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("rank_0.log"), trace("2.14/healthy")).unwrap();
    make(&folder.path().join("rank_1"));
    tlview(&[args, &[folder.path().to_str().unwrap()]].concat(), b"")
}

fn gate_beside(contents: &[u8], gate: &str) -> Ran {
    beside_a_healthy_log(|path| fs::write(path, contents).unwrap(), &["summary", "--fail-on", gate])
}

#[track_caller]
fn assert_blind(ran: &Ran, cause: &str) {
    assert_eq!(ran.status, 2, "{cause}");
    let (_, unread) = ran.stderr.split_once("cannot judge these logs, since not all of them were read:").unwrap();
    assert_shows(unread, "rank_1");
    assert_shows(unread, cause);
}

#[test]
fn what_was_not_read_is_named_and_the_rest_is_still_printed() {
    let log = trace("2.14/healthy");
    let first_half = |bytes: Vec<u8>| bytes[..bytes.len() / 2].to_vec();
    let cases = [
        (b"\x1f\x8b is no gzip stream".to_vec(), "it could not be read to its end"),
        (b"7z\xbc\xaf".to_vec(), "it is packed with 7z"),
        (first_half(xz(&log)), "the packed data is cut short"),
        (first_half(bzip2(&log)), "the packed data is cut short"),
        ((0..9).fold(log.clone(), |inner, _| gzip(&inner)), "it is packed more than 8 layers deep"),
        (first_half(gzip(&log)), "the packed data is cut short"),
        (first_half(tar(&[("a.log", &log)])), "the packed data is cut short"),
        (first_half(zip(&[("a.log", &log)], false)), "the zip has no directory"),
    ];
    for (contents, cause) in cases {
        let ran = gate_beside(&contents, "graph-break");
        assert_blind(&ran, cause);
        assert_shows(&ran.stdout, "# Overview");
    }
}

#[test]
fn a_file_that_cannot_be_opened_stops_only_a_gate() {
    let out = TempDir::new().unwrap();
    let out = out.path().join("report");
    let run = |args: &[&str]| beside_a_healthy_log(|path| symlink("gone", path).unwrap(), args);
    assert_blind(&run(&["summary", "--fail-on", "error"]), "it could not be opened");
    assert_blind(&run(&["--strict", "--no-browser", "-o", out.to_str().unwrap()]), "it could not be opened");
    assert!(!out.exists());
    assert_eq!(run(&["summary"]).status, 0);
}

#[test]
fn a_finding_does_not_hide_that_a_part_was_not_read() {
    let archive = tar(&[("rank_0.log", &trace("2.4/tour")), ("rank_1.7z", b"7z\xbc\xaf")]);
    let ran = tlview(&["summary", "-", "--fail-on", "graph-break"], &archive);
    assert_blind(&ran, "it is packed with 7z");
    assert_shows(&ran.stderr, "--fail-on graph-break: there is such a finding");
}

#[test]
fn a_part_of_a_run_that_was_shared_passes_no_gate() {
    let part = Share { compiles: "0", ..ALL }.file(&mut open(trace("2.4/tour")));
    let ran = tlview(&["summary", "-", "--fail-on", "error"], &part);
    assert_eq!(ran.status, 2);
    assert_shows(&ran.stderr, "only a part of its sender's logs");
}

#[test]
fn other_files_and_the_log_of_a_killed_job_are_no_gap() {
    let log = trace("2.14/healthy");
    for contents in [b"notes\n", &b""[..], &[1; 100], &log[..log.len() - 20]] {
        assert_eq!(gate_beside(contents, "graph-break").status, 0);
    }
}
