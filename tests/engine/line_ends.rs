//! Lines that a container runtime split, that end in CR, or that a progress bar shares.

use serde_json::json;

use crate::{
    command::tlview,
    logs::{assert_shows, column, essence, gzip, open, problems, small_trace, summary, trace},
    nccl_job::healthy,
};

const TIME: &str = "2026-01-05T10:00:00.123456789Z";
pub const BAR: &str = "\rEpoch 1:  10%|█         | 1/10 [00:01<00:09,  1.00it/s, shape=[2, 3]]";

/// Writes one entry of a stream. The flag says that it ends its line.
pub type Runtime = fn(&str, &[u8], bool) -> Vec<u8>;

pub fn cri(stream: &str, part: &[u8], is_last: bool) -> Vec<u8> {
    [format!("{TIME} {stream} {} ", if is_last { 'F' } else { 'P' }).as_bytes(), part, b"\n"].concat()
}

pub fn docker(stream: &str, part: &[u8], is_last: bool) -> Vec<u8> {
    let escaped = part.iter().chain(is_last.then_some(&b'\n')).flat_map(|&byte| match byte {
        ..b' ' | b'"' | b'\\' => format!("\\u{byte:04x}").into_bytes(),
        _ => vec![byte],
    });
    let end = format!("\",\"stream\":\"{stream}\",\"time\":\"{TIME}\"}}\n");
    b"{\"log\":\"".iter().copied().chain(escaped).chain(end.into_bytes()).collect()
}

/// The log on stderr in parts of `len` bytes, with a blank line of stdout after each part that ends no line.
pub fn split(log: &[u8], len: usize, runtime: Runtime) -> Vec<u8> {
    let mut entries = Vec::new();
    for mut line in log.strip_suffix(b"\n").unwrap_or(log).split(|&byte| byte == b'\n') {
        while line.len() > len {
            entries.extend([runtime("stderr", &line[..len], false), runtime("stdout", b"", true)]);
            line = &line[len..];
        }
        entries.push(runtime("stderr", line, true));
    }
    entries.concat()
}

#[test]
fn parts_may_end_inside_a_character_or_after_a_cr() {
    let log = small_trace().artifact("note", "模型\r\n\x1b[1m 5%|█| 1/20 [00:01<00:19]\rend").text;
    for runtime in [cri, docker] {
        let joined = summary(split(log.as_bytes(), 1, runtime));
        assert_eq!(essence(&joined), essence(&summary(&log)));
        assert_eq!(problems(&joined), [""; 0]);
    }
}

#[test]
fn a_first_entry_may_be_longer_than_the_head_of_its_file() {
    let log = [&[b'x'; 40_000][..], b"\n", &trace("2.14/backend_failure")].concat();
    for runtime in [cri, docker] {
        let entries = split(&log, 16 << 10, runtime);
        assert_eq!(essence(&summary(&entries)), essence(&summary(&log)));
        assert_shows(&open(entries).page("#/raw/0"), &format!("\n3 {}", "x".repeat(20_000)));
    }
}

#[test]
fn a_line_whose_last_part_is_missing_is_kept_and_called_cut() {
    for runtime in [cri, docker] {
        let log = [split(small_trace().text.as_bytes(), 50, runtime), runtime("stdout", b"half a li", false)].concat();
        assert!(problems(&summary(&log)).iter().any(|problem| problem.starts_with("cut")));
        assert_shows(&open(&log).page("#/raw/0"), "half a li");
    }
}

#[test]
fn what_a_container_printed_is_not_unpacked_again() {
    let log = json!({"log": "a", "level": 1}).to_string() + "\n{\"log\": \"broken\n" + &small_trace().text;
    assert_eq!(essence(&summary(log)), essence(&summary(small_trace().text)));
}

#[test]
fn a_bar_hides_no_record_and_leaves_payloads_alone() {
    let log = String::from_utf8(trace("2.14/unicode_markup")).unwrap();
    for start in [BAR.repeat(1000), String::new()] {
        let changed = summary(start + &log.replace("\nV", &format!("\n{}V", BAR.repeat(30))));
        assert_eq!(essence(&changed), essence(&summary(&log)));
        assert_eq!(problems(&changed), [""; 0]);
    }
}

#[test]
fn only_overwritten_progress_leaves_the_raw_log() {
    let others = format!("3: {BAR}{BAR}  Traceback (most recent call last):\n\rstep 1\rstep 2\nfirst\rsecond\n{BAR}\n");
    let page = open(small_trace().text + &others).page("#/raw/0");
    for kept in ["8 3: Traceback (most recent call last):\n", "9 step 2\n", "first", "second", "11 Epoch 1:  10%|"] {
        assert_shows(&page, kept);
    }
}

#[test]
fn a_bar_may_be_longer_than_the_limit_of_a_line() {
    let state = format!("{BAR}{}", " ".repeat(4000));
    let log = format!("start\n{}{}", state.repeat((65 << 20) / state.len()), small_trace().text);
    let read = summary(log);
    assert_eq!(column(&read["traces"][0]["compiles"], "id"), ["0/0"]);
    assert_eq!(problems(&read), ["stray-line@1"]);
}

#[test]
fn a_line_feed_ends_the_lines_that_end_in_cr() {
    let log = [&b"waiting for the others\r".repeat(1000), &b"\n"[..], &trace("2.14/unicode_markup")].concat();
    assert_eq!(problems(&summary(gzip(&log))), ["stray-line@1"]);
}

#[test]
fn a_paste_that_lost_its_last_line_feed_is_whole_and_a_cut_in_its_last_word_is_not() {
    let log = healthy().calls([0, 1, 3], "AllReduce", 8).text;
    let pasted = summary(log.trim_end());
    assert_eq!((essence(&pasted), problems(&pasted)), (essence(&summary(&log)), vec![]));
    assert_eq!(pasted["findings"][0]["ranks"], json!([2]));
    assert!(problems(&summary(&log[..log.len() - 2])).iter().any(|problem| problem.starts_with("cut")));
}

#[test]
fn json_behind_a_banner_is_refused_for_that_reason() {
    let ran = tlview(&["summary", "-"], b"```json\n{\"traceEvents\": []}\n```\n");
    assert_shows(&ran.stderr, "other text stands before its JSON");
}
