//! A digest gives what its logs give, is small, merges in any order, and says what it lacks.

use std::{
    fs,
    io::Read,
    path::{Path, PathBuf},
};

use flate2::read::GzDecoder;
use itertools::Itertools;
use proptest::{prelude::*, sample::Index};
use serde_json::Value;
use tempfile::TempDir;
use tlview::Viewer;
use walkdir::WalkDir;

use crate::{
    command::tlview,
    crawl::try_crawl,
    logs::{TraceWriter, assert_shows, column, fixture_path, gzip, json, open_all, problems, tar, trace},
    nccl_job::Cluster,
    properties::seeded,
};

/// Between them they hold every part of the model.
pub const SAMPLES: [&[&str]; 9] = [
    &["torch-2.14/diverging_rank_0.log.gz", "torch-2.14/diverging_rank_1.log.gz", "torch-2.14/diverging_rank_2.log.gz"],
    &["torch-2.14/backend_failure.log.gz"],
    &["torch-2.14/console_changing_state.log.gz"],
    &["jobs/two-nodes"],
    &["flight/different-size"],
    &["nccl/all-sections.log", "nccl/hang.log"],
    &["profile/hot_kernel/profile.json.gz"],
    &["memory/fragmented.pickle.gz"],
    &["onnx/mismatch.md"],
];

fn files_of(fixtures: &[&str]) -> Vec<PathBuf> {
    let entries = fixtures.iter().flat_map(|name| WalkDir::new(fixture_path(name)).sort_by_file_name());
    let files = entries.map(|entry| entry.unwrap().into_path());
    files.filter(|path| path.is_file() && !path.ends_with("truth.json")).collect()
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

pub fn digest(paths: &[&str], flags: &[&str], stdin: &[u8]) -> Vec<u8> {
    let folder = TempDir::new().unwrap();
    let out = folder.path().join("out.tlview");
    let ran = tlview(&[&["digest", "-o", text(&out)], paths, flags].concat(), stdin);
    assert_eq!(ran.status, 0, "{}", ran.stderr);
    fs::read(out).unwrap()
}

/// Each file is digested alone, on a host of its own.
pub fn by_node(fixtures: &[&str]) -> Vec<Vec<u8>> {
    let on_node = |(node, file): (usize, &PathBuf)| digest(&[text(file)], &["--host", &format!("node{node}")], b"");
    files_of(fixtures).iter().enumerate().map(on_node).collect()
}

pub fn merged(digests: &[&Vec<u8>], flags: &[&str]) -> Vec<u8> {
    let names = (0..digests.len()).map(|index| format!("{index}.tlview")).collect_vec();
    digest(&["-"], flags, &tar(&names.iter().zip(digests).map(|(name, own)| (&**name, &own[..])).collect_vec()))
}

pub fn open(digests: &[Vec<u8>]) -> Viewer {
    open_all(&digests.iter().map(|digest| ("a.tlview", &digest[..])).collect_vec())
}

pub fn open_logs(fixtures: &[&str]) -> Viewer {
    let files = files_of(fixtures).into_iter().map(|path| (fs::read(&path).unwrap(), path)).collect_vec();
    open_all(&files.iter().map(|(bytes, path)| (text(path), &bytes[..])).collect_vec())
}

/// All of the summary but the files' names, and the kernels, whose code a digest holds only if there is room.
pub fn results(viewer: &mut Viewer) -> Value {
    let mut summary = json(viewer);
    summary["traces"].as_array_mut().unwrap().iter_mut().for_each(|trace| trace["kernels"] = Value::Null);
    ["inputs", "runs"].iter().for_each(|key| summary[key] = Value::Null);
    summary
}

#[test]
fn digests_give_the_findings_of_their_logs_in_a_twentieth_of_the_room() {
    let others: [&[&str]; 4] = [
        &["torch-2.14/tour.log.gz"],
        &["torch-2.14/export_raised.log.gz"],
        &["memory/upcast.log.gz"],
        &["profile/hot_kernel"],
    ];
    for fixtures in SAMPLES.iter().chain(&others) {
        let digests = by_node(fixtures);
        assert_eq!(results(&mut open(&digests)), results(&mut open_logs(fixtures)), "{fixtures:?}");
        for digest in &digests {
            let head = String::from_utf8_lossy(digest.split(|byte| *byte == b'\n').next().unwrap());
            let log_bytes: usize = head.rsplit(' ').next().unwrap().parse().unwrap();
            assert!(digest.len() <= (log_bytes / 20).max(32 << 10), "{fixtures:?}: {}", digest.len());
        }
    }
}

#[test]
fn digests_merge_in_any_order_and_a_second_copy_counts_once() {
    let [a, b, c] = &by_node(SAMPLES[0])[..] else { panic!() };
    let whole = merged(&[a, b, c], &[]);
    assert_eq!(merged(&[&merged(&[c, a], &[]), &merged(&[b, a], &[])], &[]), whole);
    assert_eq!(results(&mut open(&[gzip(&whole), b.clone()])), results(&mut open_logs(SAMPLES[0])));
}

#[test]
fn a_later_digest_of_a_growing_log_replaces_the_earlier() {
    let (folder, whole) = (TempDir::new().unwrap(), trace("2.14/changing_state"));
    let log = folder.path().join("a.log");
    let of_first = |bytes: usize| fs::write(&log, &whole[..bytes]).map(|()| digest(&[text(&log)], &[], b"")).unwrap();
    let (early, late) = (of_first(whole.len() / 2), of_first(whole.len()));
    assert_eq!(results(&mut open(&[early, late.clone()])), results(&mut open(&[late])));
}

#[test]
fn what_a_finding_cites_opens_and_any_other_view_says_where_the_file_is() {
    let mut digests = by_node(&["torch-2.14/tour.log.gz"]);
    let (mut viewer, mut of_log) = (open(&digests), open_logs(&["torch-2.14/tour.log.gz"]));
    let cited = viewer.links("#/").into_iter().filter(|link| link.starts_with("#/artifact/")).collect_vec();
    assert!(cited.len() > 3);
    cited.iter().for_each(|link| assert_eq!(viewer.page(link), of_log.page(link)));

    let refused = try_crawl(&mut viewer, 20).into_iter().filter_map(|(link, page)| Some((link, page.err()?)));
    let refused = refused.collect_vec();
    assert!(!refused.is_empty());
    refused.iter().for_each(|(_, why)| assert_shows(why, "tour.log.gz on node0: add it here"));
    digests.push(trace("2.14/tour"));
    let mut completed = open(&digests);
    refused.iter().for_each(|(link, _)| assert!(completed.try_page(link).is_ok(), "{link}"));
    assert_eq!(results(&mut completed), results(&mut of_log));
}

#[test]
fn the_raw_log_has_the_lines_that_came_along_under_their_own_numbers() {
    let log = Cluster::new(2, 2).calls(0..4, "AllReduce", 8).text.repeat(3)
        + &(0..100_000_u64).map(|step| format!("loss {}\n", step.pow(3) % 1_000_003)).join("")
        + "Traceback (most recent call last):\n  File \"/work/train.py\", line 9, in <module>\nKeyError: 7\n";
    let mut viewer = open(&[digest(&["-"], &["--host", "node7"], log.as_bytes())]);
    assert_shows(&viewer.page("#/raw/0"), &format!("\n{} KeyError: 7", log.lines().count()));
    let page = viewer.page("#/raw/0").split_whitespace().join(" ");
    assert_shows(&page, "The digest holds only these 44 lines");
    assert_shows(&page, "on node7");
}

#[test]
fn a_profile_that_was_digested_apart_from_its_trace_still_has_its_overview() {
    let mut viewer = open(&by_node(&["profile/training"]));
    assert_shows(&viewer.page("#/"), "464 ms");
    assert_shows(&viewer.page("#/profile"), "The trace's digest lacks the code that leads to your lines.");
}

#[test]
fn a_cut_damaged_or_newer_digest_says_so_and_keeps_the_rest() {
    let whole = merged(&by_node(SAMPLES[0]).iter().collect_vec(), &[]);
    let mut flipped = whole.clone();
    flipped[100] ^= 1;
    let cases = [
        (whole[..whole.len() - 1].to_vec(), 2, "the digest is cut short"),
        (flipped, 2, "part 1 of the digest is damaged"),
        (whole.repeat(2), 3, "to join digests, use `tlview digest`"),
    ];
    for (bytes, traces, message) in cases {
        let summary = json(&mut open(&[bytes]));
        assert_eq!(summary["traces"].as_array().unwrap().len(), traces);
        assert_shows(&summary["inputs"].to_string(), message);
        assert_eq!(problems(&summary).len(), 1);
    }
    let newer = tlview(&["summary", "-"], b"tlview digest, version 2: anything\n");
    assert_eq!(newer.status, 2);
    assert_shows(&newer.stderr, "a digest of version 2, which a newer tlview wrote");
    assert_shows(&tlview(&["summary", "-"], &whole[..30]).stderr, "the digest is cut short");
}

#[test]
fn an_empty_digest_is_a_cut_one_and_no_rank_is_blamed_for_it() {
    let digests = by_node(&["flight/no-dump"]);
    for stub in ["", "tlview dig"] {
        let summary = json(&mut open(&[&digests[..], &[stub.into()]].concat()));
        assert_shows(&summary["inputs"].to_string(), "the digest is cut short");
        assert_eq!(summary["flight"]["culprits"], serde_json::json!([]));
    }
}

#[test]
fn digests_are_compared_and_show_what_is_saved_for_backward() {
    let folder = TempDir::new().unwrap();
    let saved = |name: &str| {
        let path = folder.path().join(name.replace('/', "-"));
        fs::write(&path, &by_node(&[name])[0]).map(|()| path).unwrap()
    };
    let names = ["torch-2.14/cache_cold.log.gz", "torch-2.14/cache_changed.log.gz"];
    let [of_digests, of_logs] = [names.map(saved), names.map(fixture_path)].map(|[before, after]| {
        let printed = tlview(&["diff", "--json", text(&before), text(&after)], b"").stdout;
        column(&serde_json::from_str::<Value>(&printed).unwrap()["functions"], "change")
    });
    assert_eq!(of_digests, of_logs);
    let memory = |path: &Path| tlview(&["memory", "--json", text(path)], b"").stdout;
    assert_eq!(memory(&saved("memory/fused.log.gz")), memory(&fixture_path("memory/fused.log.gz")));

    let partial = saved("memory/nested.log.gz");
    let printed = tlview(&["diff", text(&partial), text(&partial)], b"").stdout;
    assert_shows(&printed, "This was not compared, since a digest lacks the graphs.");
    assert_shows(&printed, "0 new findings");
}

#[test]
fn a_digest_replaces_only_a_digest_and_only_when_told_to() {
    let (folder, log) = (TempDir::new().unwrap(), fixture_path("nccl/hang.log"));
    let out = folder.path().join("out");
    let write = |flags: &[&str]| tlview(&[&["digest", text(&log), "-o", text(&out)], flags].concat(), b"").status;
    assert_eq!([write(&[]), write(&[]), write(&["--overwrite"])], [0, 2, 0]);
    fs::write(&out, "notes").unwrap();
    assert_eq!((write(&["--overwrite"]), fs::read(&out).unwrap()), (2, b"notes".into()));
}

fn stored_sample(number: usize) -> Vec<u8> {
    fs::read(fixture_path(&format!("digest-v1/{number}.tlview"))).unwrap()
}

/// If this fails after a change to the model, see the head of `src/model/mod.rs`. Never write the samples anew.
#[test]
fn digests_of_version_1_open() {
    for (number, fixtures) in SAMPLES.iter().enumerate() {
        let mut viewer = open(&[stored_sample(number)]);
        let [own, of_logs] = [json(&mut viewer), json(&mut open_logs(fixtures))];
        for key in ["kind", "severity", "line", "ranks"] {
            assert_eq!(column(&own["findings"], key), column(&of_logs["findings"], key), "{fixtures:?}");
        }
        assert_eq!((&own["figures"], &own["outcome"]), (&of_logs["figures"], &of_logs["outcome"]));
        let refusals = try_crawl(&mut viewer, 1).into_values().filter_map(Result::err);
        refusals.for_each(|why| assert_shows(&why, "than its digest holds"));
    }
}

/// The digest with only its first part, in which some bytes are changed behind the checksum's back.
fn altered(digest: &[u8], changes: &[(Index, u8)]) -> Vec<u8> {
    let start = digest.iter().position(|byte| *byte == b'\n').unwrap() + 5;
    let mut part = Vec::new();
    GzDecoder::new(&digest[start..]).read_to_end(&mut part).unwrap();
    changes.iter().for_each(|(at, byte)| *at.get_mut(&mut part) = *byte);
    let part = gzip(&part);
    [b"tlview digest, version 1: parts 1, log bytes 1\n", &(part.len() as u32).to_le_bytes()[..], &part].concat()
}

#[test]
fn a_forged_digest_whose_steps_go_back_in_time_opens() {
    let forged = fs::read(fixture_path("fuzzed/steps-out-of-order.tlview")).unwrap();
    assert_shows(&open(&[forged]).page("#/memory"), "From step to step");
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn no_forged_digest_panics(
        sample in 0..SAMPLES.len(),
        changes in prop::collection::vec((any::<Index>(), 0..128u8), 1..4),
    ) {
        match Viewer::open(&[("x.tlview", &altered(&stored_sample(sample), &changes))], usize::MAX) {
            Ok(mut viewer) => prop_assert!(try_crawl(&mut viewer, 1).contains_key("#/")),
            Err(refusal) => prop_assert!(!refusal.is_empty()),
        }
    }
}

#[test]
fn of_many_ranks_those_that_did_the_same_share_a_row() {
    let log = |rank| {
        let mut writer = TraceWriter::new(7, "10:00:00").compiling(Some(rank), "/work/train.py", "step");
        if rank == 9 {
            let another = r#""rank": 9, "frame_id": 1, "frame_compile_id": 0"#;
            writer = writer.context(another).record("compilation_metrics", "{}");
        }
        (format!("rank_{rank}.log"), writer)
    };
    let logs = (0..40).map(log).collect_vec();
    let mut viewer = open_all(&logs.iter().map(|(name, log)| (&**name, log.text.as_bytes())).collect_vec());
    let page = viewer.page("#/");
    let rows = page.split("## Processes").nth(1).unwrap().lines().filter(|line| line.starts_with("rank"));
    assert_eq!(rows.map(|row| row.split("  ").next().unwrap()).collect_vec(), ["ranks 0-8, 10-39", "rank 9"]);
    let found =
        viewer.ask(serde_json::json!({"Jump": {"route": Viewer::route("#/"), "text": "3", "only_ranks": true}}));
    assert_eq!(column(&found.unwrap(), "label")[..3], ["rank 3", "rank 30", "rank 31"]);
}

#[test]
fn a_comparison_says_what_a_digest_lacks_and_does_not_call_it_changed() {
    let folder = TempDir::new().unwrap();
    let log = |name: &str, padding: &str| {
        let metrics = format!(r#"{{"graph_op_count": 1, "python_version": "3.12", "notes": "{padding}"}}"#);
        let writer = TraceWriter::new(7, "10:00:00").record("artifact", r#"{"name": "a"}"#);
        let writer = writer.context(r#""frame_id": 0, "frame_compile_id": 0"#).record("compilation_metrics", &metrics);
        let path = folder.path().join(name);
        fs::write(&path, digest(&["-"], &[], writer.text.as_bytes())).map(|()| path).unwrap()
    };
    let too_long = (0..40_000_u64).map(|step| step.pow(3) % 1_000_003).join("");
    let printed = tlview(&["diff", text(&log("before", "")), text(&log("after", &too_long))], b"").stdout;
    assert_shows(
        &printed.split_whitespace().join(" "),
        "A digest lacks these settings, so they may differ too: version",
    );
    assert!(!printed.contains("python_version"), "{printed}");
}
