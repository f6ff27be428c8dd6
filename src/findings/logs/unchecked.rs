//! A check could not read what it needs, so its findings are unknown.

use itertools::Itertools;

use crate::{
    api::{AnswerError, Finding, Severity},
    findings::Draft,
};

pub const KIND: &str = "unchecked";

pub fn draft(kinds: &[&str], why: &AnswerError) -> Draft {
    let kinds = kinds.iter().map(|kind| format!("`{kind}`")).join(", ");
    let finding = Finding {
        kind: KIND.into(),
        severity: Severity::Warning,
        title: "A part of the log could not be checked".into(),
        detail: format!("{why} Findings of these kinds may be missing: {kinds}."),
        count: 1,
        advice: "Add the file if it is elsewhere, and otherwise open the logs again.".into(),
        ..Finding::default()
    };
    Draft::new(why, finding)
}

#[cfg(test)]
mod tests {
    use std::{
        io,
        sync::{
            Arc,
            atomic::{AtomicBool, Ordering},
        },
    };

    use super::*;
    use crate::{
        analysis::job::outcome::Outcome,
        findings,
        formats::{Scan, Work},
        input::Source,
        logs::{Loaded, Logs},
    };

    /// This file can be read until it is removed.
    struct Removable {
        bytes: Vec<u8>,
        is_removed: AtomicBool,
    }

    impl Source for Removable {
        fn size(&self) -> u64 {
            self.bytes.size()
        }

        fn read_exact_at(&self, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
            if self.is_removed.load(Ordering::Relaxed) {
                return Err(io::ErrorKind::NotFound.into());
            }
            self.bytes.read_exact_at(offset, buffer)
        }
    }

    /// Opens a trace of `records`, and removes its file before any finding is made.
    fn removed_after_loading(records: &[&str]) -> Logs {
        let line = |record| format!("V1225 11:57:56.566000 986 torch/_logging/_internal.py:1377] {record}\n");
        let file = Arc::new(Removable { bytes: records.iter().map(line).join("").into(), is_removed: false.into() });
        let mut logs = Logs::default();
        let loaded = Loaded::from_source("a.log", file.clone(), Work::Index, |take| {
            take(Scan::of(&file.bytes, Work::Index));
            Ok(())
        });
        for loaded in loaded {
            logs.add(loaded);
        }
        logs.conclude().expect("the file is a trace");
        file.is_removed.store(true, Ordering::Relaxed);
        logs
    }

    #[test]
    fn a_check_that_cannot_read_says_so_and_the_run_is_not_healthy() {
        let logs = removed_after_loading(&[r#"{"missing_fake_kernel": {"op": "demo.gate.default"}}"#]);
        let findings = findings::of_run(&logs, &logs.runs[0]);
        let [finding] = &findings[..] else { panic!("{findings:?}") };
        assert_eq!(finding.kind, KIND);
        assert!(finding.detail.starts_with("a.log has changed on disk"), "{finding:?}");
        assert!(finding.detail.contains("`export-missing-fake-kernel`"), "{finding:?}");
        assert_eq!(Outcome::of(&logs, &logs.runs[0], &findings), Outcome::Unhealthy);
    }

    #[test]
    fn a_failure_whose_traceback_is_gone_is_still_found_and_says_so() {
        let logs = removed_after_loading(&[
            r#"{"artifact": {"name": "dynamo_error"}, "frame_id": 0, "frame_compile_id": 0}"#,
            r#"{"compilation_metrics": {"fail_type": "OSError"}, "frame_id": 0, "frame_compile_id": 0}"#,
        ]);
        let findings = findings::of_run(&logs, &logs.runs[0]);
        assert_eq!(findings[0].kind, "compile-failure");
        assert!(findings[0].detail.contains("could not be read: a.log has changed on disk"), "{findings:?}");
    }
}
