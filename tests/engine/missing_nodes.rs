//! A node from which no digest came is named, and never blamed.

use itertools::Itertools;

use crate::{
    command::tlview,
    digests::{SAMPLES, by_node, digest, merged, open, open_logs, results},
    flight_job::{Fault, Job},
    logs::{assert_shows, column, json, tar, trace},
};

#[test]
fn a_node_without_a_digest_is_named_and_not_blamed() {
    let digests = by_node(&["flight/no-dump"]);
    assert_eq!(json(&mut open(&digests))["flight"]["culprits"], serde_json::json!([3]));

    let lacking = merged(&digests.iter().collect_vec(), &["--expect", "node0,node1\nnode2 node3"]);
    let summary = json(&mut open(std::slice::from_ref(&lacking)));
    assert_eq!(summary["flight"]["culprits"], serde_json::json!([]));
    assert!(column(&summary["findings"], "title").contains(&"No digest came from 1 node: node3".into()));
    assert!(summary["findings"].as_array().unwrap().iter().all(|own| !own["ranks"].to_string().contains('3')));
    assert_eq!(tlview(&["summary", "-", "--fail-on", "graph-break"], &lacking).status, 2);
}

#[test]
fn a_rank_on_a_missing_node_is_not_taken_to_be_in_the_call() {
    let dumps = Job::run([2, 2, 3], &[(4, Fault::Absent)]).dumps(1, 99);
    let others = dumps.iter().enumerate().filter(|(rank, _)| *rank != 4).map(|(_, (name, dump))| (&**name, &dump[..]));
    let mut viewer = open(&[digest(&["-"], &["--expect", "gone"], &tar(&others.collect_vec()))]);
    let page = viewer.page("#/");
    assert_shows(&page, "and what rank 4 did is unknown");
    assert!(!page.contains("look at the network"), "{page}");
    assert_eq!(json(&mut viewer)["flight"]["culprits"], serde_json::json!([]));

    let of_gloo = merged(&by_node(&["flight/no-dump"]).iter().collect_vec(), &["--expect", "node3"]);
    assert_shows(&open(&[of_gloo]).page("#/"), "Ranks wait in `all_reduce");
}

#[test]
fn a_node_is_known_with_its_domain_and_without() {
    let missing = |host: &str, expected: &str| {
        let own = digest(&["-"], &["--host", host], &trace("2.14/healthy"));
        column(&json(&mut open(&[merged(&[&own], &["--expect", expected])]))["findings"], "title")
    };
    assert!(missing("n0", "n0.cluster.local").is_empty() && missing("n0.cluster.local", "n0").is_empty());
    assert_eq!(missing("10.0.0.1", "10.0.0.2"), ["No digest came from 1 node: 10.0.0.2"]);
}

#[test]
fn a_missing_node_is_found_in_a_later_digest() {
    let [a, b, c] = &by_node(SAMPLES[0])[..] else { panic!() };
    let lacking = merged(&[a, b], &["--expect", "node2"]);
    assert_eq!(results(&mut open(&[lacking.clone(), c.clone()])), results(&mut open_logs(SAMPLES[0])));
    assert_eq!(merged(&[c, &lacking], &[]), merged(&[a, b, c], &[]));
}

#[test]
fn a_node_whose_logs_are_all_copies_has_still_answered() {
    let [a, b] = ["a", "b"].map(|host| digest(&["-"], &["--host", host], &trace("2.14/healthy")));
    let summary = json(&mut open(&[merged(&[&merged(&[&a, &b], &[])], &["--expect", "a,b"])]));
    assert_eq!((column(&summary["findings"], "kind"), summary["traces"].as_array().unwrap().len()), (vec![], 1));
}
