//! Flight recorders' dumps: real ones, simulated ones with injected faults, and damaged ones.

use std::fs;

use itertools::Itertools;
use proptest::{
    prelude::*,
    sample::{Index, select},
};
use serde_json::{Value, json};
use tlview::Viewer;

use crate::{
    flight_job::{Fault, Job, TENSOR_LINE},
    job_logs::{raises, verdict, watchdog},
    logs::{TraceWriter, assert_shows, column, fixture_path, gzip, json, open_all, problems},
    outgoing::{ALL, text_in},
    properties::seeded,
};

type Files = Vec<(String, Vec<u8>)>;

fn opened(files: &Files) -> Viewer {
    open_all(&files.iter().map(|(name, bytes)| (name.as_str(), &bytes[..])).collect_vec())
}

fn recorded(job: &str) -> Files {
    let paths = fs::read_dir(fixture_path("flight").join(job)).unwrap().map(|entry| entry.unwrap().path());
    let dumps = paths.filter(|path| !path.ends_with("truth.json")).sorted();
    dumps.map(|path| (path.file_name().unwrap().to_str().unwrap().into(), fs::read(&path).unwrap())).collect()
}

fn simulated(faults: &[(usize, Fault)]) -> Files {
    Job::run([2, 2, 3], faults).dumps(1, 99)
}

#[test]
fn each_recorded_hang_gets_its_cause_rank_and_line_also_packed_and_shared() {
    for job in fs::read_dir(fixture_path("flight")).unwrap().map(|entry| entry.unwrap()) {
        let truth: Value = serde_json::from_slice(&fs::read(job.path().join("truth.json")).unwrap()).unwrap();
        let files = recorded(job.file_name().to_str().unwrap());
        let mut viewer = opened(&files);
        let flight = &json(&mut viewer)["flight"];
        assert_eq!(flight["cause"].as_str().unwrap_or("healthy"), truth["cause"], "{job:?}");
        assert_eq!(
            ["culprits", "file", "line"].map(|key| &flight[key]),
            ["ranks", "file", "line"].map(|key| &truth[key])
        );
        let packed = files.iter().map(|(name, bytes)| (format!("{name}.gz"), gzip(bytes))).rev().collect();
        assert_eq!(json(&mut opened(&packed))["flight"], *flight);
        let shared = &json(&mut ALL.received(&mut viewer))["flight"];
        assert_eq!(
            ["cause", "culprits", "line"].map(|key| &shared[key]),
            ["cause", "culprits", "line"].map(|key| &flight[key])
        );
    }
}

#[test]
fn the_view_shows_the_waits_and_where_the_stacks_part() {
    let mut viewer = opened(&recorded("mesh-subgroup"));
    insta::assert_snapshot!(viewer.page("#/") + &viewer.page("#/flight"));
    assert_shows(&viewer.page("#/dump/3"), "group 0 (default_pg) 3 all_reduce of [1] Float completed");
}

#[test]
fn a_culprit_that_stopped_between_two_calls_of_one_line_is_not_set_beside_itself() {
    let mut dumps = simulated(&[(4, Fault::Absent)]);
    for (_, dump) in &mut dumps {
        let text = String::from_utf8_lossy(dump).replace(r#""line":10"#, r#""line":20"#);
        *dump = text.replace(r#""line":30"#, r#""line":20"#).into();
    }
    assert_shows(&opened(&dumps).page("#/flight"), "The last call of rank 4 came from the line at which the others");
}

#[test]
fn a_dump_of_no_known_rank_is_no_good_news() {
    let (_, waiting) = &recorded("mesh-subgroup")[0];
    let page = open_all(&[("lone.dump", waiting)]).page("#/");
    assert_shows(&page, "a dump does not hold its rank");
    assert!(!page.contains("Nothing is wrong"), "{page}");
}

#[test]
fn a_dump_that_names_rank_four_billion_is_shared_without_listing_them_all() {
    let (name, dump) = &simulated(&[])[0];
    let mut dump: Value = serde_json::from_slice(dump).unwrap();
    dump["pg_config"][""] = json!({ "ranks": "[4000000000]" });
    let mut viewer = open_all(&[(name, dump.to_string().as_bytes())]);
    assert_eq!(json(&mut ALL.received(&mut viewer))["inputs"].as_array().unwrap().len(), 1);
}

#[test]
fn each_kind_of_fault_is_told_from_the_others() {
    let cause = |fault| json(&mut opened(&simulated(&[(4, fault)])))["flight"].take();
    let kinds = [Fault::Absent, Fault::Stalled, Fault::OtherSize, Fault::NoDump].map(cause);
    assert_eq!(column(&json!(kinds), "cause"), ["absent", "stalled", "different-size", "no-dump"]);
    assert_eq!(kinds[0]["line"], TENSOR_LINE);
    assert_eq!(json(&mut opened(&simulated(&[])))["findings"], json!([]));
    let mut crossed = opened(&simulated(&[(4, Fault::Swapped), (11, Fault::Swapped)]));
    assert_eq!(json(&mut crossed)["flight"]["culprits"], json!([4, 11]));
    assert_shows(
        &crossed.page("#/"),
        "Deadlock: ranks 3, 5 first called `all_reduce of [8] Float`, number 3 of group tp0-1",
    );
}

#[test]
fn ranks_that_all_agree_are_not_blamed() {
    let open = |(name, dump): (String, Vec<u8>)| {
        (name, String::from_utf8(dump).unwrap().replace("completed", "scheduled").into())
    };
    let summary = json(&mut opened(&Job::run([1, 1, 3], &[]).dumps(0, 2).into_iter().map(open).collect()));
    assert_eq!((&summary["flight"]["cause"], &summary["flight"]["culprits"]), (&Value::Null, &json!([])));
    assert_eq!(column(&summary["findings"], "severity"), ["warning"]);
    assert_shows(summary["findings"][0]["advice"].as_str().unwrap(), "look at the network");
}

#[test]
fn dumps_confirm_or_correct_the_other_logs_in_one_finding() {
    let with = |name: &str, log: String| {
        let mut files = simulated(&[(4, Fault::Absent)]);
        files.push((name.into(), log.into()));
        opened(&files)
    };
    let mut timed_out = with("job.log", [0, 2, 3].map(watchdog).concat());
    assert_eq!(verdict(&json(&mut timed_out)), "collective-timeout - [4] - 20");
    assert_eq!(column(&json(&mut timed_out)["findings"], "kind"), ["collective-timeout"]);
    let mut raised = with("job.log", raises(4, 7, "KeyError: 'a'") + &watchdog(3));
    assert_eq!(column(&json(&mut raised)["findings"], "kind"), ["exception"]);
    assert_shows(&raised.page("#/"), "The dumps confirm it: Rank 4 never reached");
    let trace = TraceWriter::new(7, "10:00:00").context(r#""rank": 4, "frame_id": 0, "frame_compile_id": 1"#);
    let mut compiling = with("trace.log", trace.record("dynamo_start", "{}").text);
    assert_shows(&compiling.page("#/"), "The trace of rank 4 ends while it was recompiling");
    let alone = open_all(&[("job.log", watchdog(0).as_bytes())]).page("#/");
    assert_shows(&alone, "TORCH_NCCL_DUMP_ON_TIMEOUT=1");
    assert!(!timed_out.page("#/").contains("DUMP_ON_TIMEOUT"));
}

#[test]
fn a_straggler_is_found_whatever_the_clocks_say() {
    let files = |late: u64| {
        let dump = |rank: u64| {
            let clock = 1_000_000_000_000 * (3 - rank);
            let entry = |sequence: u64| {
                let end = clock + sequence * 1_000_000_000;
                json!({
                    "collective_seq_id": sequence,
                    "pg_id": 0,
                    "profiling_name": "nccl:all_reduce",
                    "state": "completed",
                    "time_created_ns": end - 300_000_000 + if rank == 1 { late } else { 0 },
                    "time_discovered_completed_ns": end,
                })
            };
            (format!("dump_{rank}"), json!({ "entries": (1..=20).map(entry).collect::<Value>() }).to_string().into())
        };
        column(&json(&mut opened(&(0..3).map(dump).collect()))["findings"], "title")
    };
    assert_eq!(files(200_000_000), ["Rank 1 came last to 20 of 20 collectives, by 200 ms on average"]);
    assert_eq!(files(1_000_000), [""; 0]);
}

#[test]
fn only_what_was_understood_of_a_dump_is_shared_and_search_finds_its_frames() {
    let mut viewer = opened(&simulated(&[(4, Fault::Absent)]));
    let shared = text_in(&ALL.file(&mut viewer));
    assert!(shared.contains("/home/person1/train.py") && !shared.contains("mirabel") && !shared.contains("PLANTED"));
    assert_shows(&viewer.page("#/report"), "At `/home/person1/train.py:20`");
    let from = json!({ "input": 2, "offset": 0, "lines_before": 0 });
    let hits = viewer.ask(json!({ "Search": { "text": "train.py:30", "is_regex": false, "from": from } })).unwrap();
    assert_eq!(hits["hits"][0]["link"]["target"], "#/dump/2");
    assert_eq!(hits["next"]["input"], 3);
}

#[test]
fn a_pickle_that_calls_or_multiplies_or_is_cut_is_refused_by_its_cause() {
    let refusal = |bytes: &[u8]| Viewer::open(&[("dump_0", bytes)], 4096).err().unwrap();
    let key = |name: &str| [b"X", &(name.len() as u32).to_le_bytes()[..], name.as_bytes()].concat();
    let opening = [&b"\x80\x02}("[..], &key("pg_config"), b"}", &key("entries")].concat();
    let calls = [&opening[..], b"cos\nsystem\n"].concat();
    assert_shows(&refusal(&calls), "dump_0, bytes 31 to 42: the pickle has the opcode 0x63");
    let large = [&b"](}q\0("[..], &b"NN".repeat(5000), b"u", &b"h\0".repeat(5000), b"eu."].concat();
    assert_shows(&refusal(&[opening.clone(), large].concat()), "its memo expands to over 8 values for each byte");
    assert_shows(&refusal(&opening), "the pickle ends early");
    let deep = [opening, b"]".repeat(200_000), b"a".repeat(199_999), b"u.".into()].concat();
    assert_eq!(json(&mut opened(&vec![("dump_0".into(), deep)]))["flight"]["ranks"], json!([0]));
    let nameless = vec![("dump".into(), recorded("no-dump").remove(0).1)];
    assert_eq!(problems(&json(&mut opened(&nameless))), ["unreadable@null"]);
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn exactly_the_injected_ranks_are_named(
        shape in (2..4_usize, 1..4_usize, 3..5_usize),
        faults in prop::collection::vec(
            (any::<Index>(), select(&[Fault::Absent, Fault::Stalled, Fault::OtherSize, Fault::NoDump][..])),
            1..3,
        ),
        ahead in 0..4_usize,
        kept in 8..20_usize,
    ) {
        let (data, stages, tensor) = shape;
        // Faults of one stage are all reached, and those of different tensor groups hide none of each other.
        let stage = faults[0].0.index(stages);
        let rank = |replica: usize, index: &Index| (replica * stages + stage) * tensor + index.index(tensor);
        let faults = faults.iter().enumerate().map(|(replica, (index, fault))| (rank(replica, index), *fault));
        let job = Job::run([data, stages, tensor], &faults.collect_vec());
        let summary = json(&mut opened(&job.dumps(ahead, kept)));
        prop_assert!(!job.culprits().is_empty());
        prop_assert_eq!(&summary["flight"]["culprits"], &json!(job.culprits()), "{}", summary["findings"]);
    }

    #[test]
    fn no_edit_of_a_pickle_panics(edits in prop::collection::vec((any::<Index>(), any::<u8>()), 1..4)) {
        let mut files = recorded("mesh-subgroup");
        for (at, byte) in edits {
            *at.get_mut(&mut files[2].1) = byte;
        }
        let mut viewer = opened(&files);
        prop_assert!(viewer.page("#/").starts_with("# Overview"));
        prop_assert!(viewer.page("#/flight").starts_with("# Flight recorder"));
    }
}
