//! Each recorded problem gets the remedy that `make remedies` has shown to work, and one fix is one card.

use std::{collections::BTreeMap, fs, io::Read, path::Path, sync::LazyLock};

use itertools::Itertools;
use serde_json::Value;

use crate::{
    command::tlview,
    logs::{assert_shows, column, fixture_path, open, open_all, small_trace, summary, trace},
};

/// The traces by `remedy/program`.
static PROBLEMS: LazyLock<BTreeMap<String, String>> = LazyLock::new(|| {
    let packed = fs::File::open(fixture_path("remedies/problems.tar.xz")).unwrap();
    let mut archive = tar::Archive::new(lzma_rust2::XzReader::new(packed, false));
    let members = archive.entries().unwrap().map(|member| {
        let mut member = member.unwrap();
        let mut text = String::new();
        member.read_to_string(&mut text).unwrap();
        (member.path().unwrap().to_string_lossy().into(), text)
    });
    members.collect()
});

fn findings(log: &str) -> Vec<Value> {
    let all = summary(log)["findings"].as_array().unwrap().clone();
    all.into_iter()
        .filter(|finding| !["cache-miss", "slow-compile"].contains(&finding["kind"].as_str().unwrap()))
        .collect()
}

/// The overview, without the line breaks of its wrapping.
fn overview(log: impl AsRef<[u8]>) -> String {
    open(log).page("#/").split_whitespace().join(" ")
}

fn warning(label: &str, lines: &[&str]) -> String {
    lines.iter().map(|line| format!("W0105 10:00:00.000000 7 torch/_dynamo/a.py:1] {label} {line}\n")).collect()
}

#[test]
fn each_problem_gets_its_remedy_in_the_users_words() {
    for (name, log) in PROBLEMS.iter() {
        assert_eq!(findings(log)[0]["remedy"], name.split('/').next().unwrap(), "{name}");
        let page = overview(log);
        assert!(!["___", "torch_dynamo_resume", "Variable("].iter().any(|word| page.contains(word)), "{page}");
    }
}

#[test]
fn every_remedy_has_a_program_or_needs_a_gpu() {
    for file in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("src/findings/compile/remedies")).unwrap() {
        let source = fs::read_to_string(file.unwrap().path()).unwrap();
        let ids = source.split("id: \"").skip(1).filter_map(|rest| rest.split('"').next());
        for id in ids.filter(|id| !id.is_empty() && !id.starts_with("cudagraph-")) {
            assert!(PROBLEMS.keys().any(|name| name.starts_with(&format!("{id}/"))), "{id}");
        }
    }
}

#[test]
fn one_fix_is_one_card_and_the_json_keeps_each_finding() {
    for name in ["training-step/whole_step", "label/over_the_limit", "pinned-size/pinned", "carried-value/carried"] {
        let log = &PROBLEMS[name];
        let page = overview(log);
        assert_eq!(page.matches("warning[").count() + page.matches("error[").count(), 1, "{page}");
        assert!(findings(log).len() > 1, "{name}");
    }
    assert_shows(&overview(&PROBLEMS["training-step/whole_step"]), "Also: Graph break: the clock is read");
}

#[test]
fn pytorchs_context_and_hints_are_on_the_card() {
    assert_shows(&overview(&PROBLEMS["symbolic-bool/causal"]), "'is_causal' must be bool, not SymBool");
    assert_shows(&overview(&PROBLEMS["module-integer/counter"]), "PyTorch's hint: torch.compile considers integer");
}

#[test]
fn a_break_in_pytorch_is_the_calling_lines_and_one_in_a_package_names_the_way_in() {
    let own = &findings(&PROBLEMS["checkpoint-side-effect/stored_in_checkpoint"])[0];
    assert_eq!([&own["severity"], &own["source"]], ["warning", "self.balance = y.abs().mean()"]);
    let page = overview(&PROBLEMS["scalar/library_item"]);
    for text in ["Graph break in `zoo`", "from `module_breaks.py:", "the model `tiny`", "From outside, set"] {
        assert_shows(&page, text);
    }
}

#[test]
fn no_setting_is_named_that_the_version_lacks() {
    let advice = |version: &str| {
        let log =
            small_trace().context("").artifact("torch_version", &format!(r#"{{"pytorch_version": "{version}"}}"#));
        let log = (log.context(r#""frame_id": 0, "frame_compile_id": 1"#))
            .artifact("recompile_reasons", "0/0: self.n == 2  # return x * self.n  # /m.py:4 in step")
            .record("compilation_metrics", "{}");
        overview(log.text)
    };
    assert!(advice("2.14.1").contains("allow_unspec_int_on_nn_module"));
    assert!(!advice("2.6.0").contains("allow_unspec_int_on_nn_module"));
    assert_shows(&overview(trace("2.6/tour")), "raise `torch._dynamo.config.cache_size_limit`.");
}

#[test]
fn the_limits_warning_alone_says_why_and_which_limit() {
    let lines = [
        "torch._dynamo hit config.accumulated_recompile_limit (256)",
        "   function: 'route' (/m.py:3)",
        "   last reason: 0/255: name == 'a'  # return x + len(name)  # /m.py:4 in route",
    ];
    let old = lines.map(|line| format!("[2024-02-12 09:41:07,512] torch._dynamo.convert_frame: [WARNING] {line}\n"));
    for log in [warning("[0/256]", &lines), old.concat()] {
        assert_eq!(column(&summary(&log)["findings"], "kind"), ["recompile-limit"]);
        for text in ["now runs eagerly", "After 256", "`name` changed", "config.accumulated_recompile_limit`."] {
            assert_shows(&overview(&log), text);
        }
    }
    let crash = "Traceback (most recent call last):\n  File \"/m.py\", line 9, in <module>\n    route(x)\n\
        torch._dynamo.exc.FailOnRecompileLimitHit: Hard failure due to fullgraph=True\n";
    let crashed = warning("[0/256]", &lines) + crash;
    assert_eq!(
        column(&summary(&crashed)["findings"], "title"),
        ["`route` hit the recompile limit and raised an exception"]
    );
    assert_shows(&overview(&PROBLEMS["label/over_the_limit_in_one_graph"]), "raised an exception");
}

#[test]
fn a_cuda_graph_skip_is_read_with_or_without_a_header_or_a_compile() {
    let lines = [
        "skipping cudagraphs due to mutated inputs (2 instances). Found from : ",
        "   File \"/m.py\", line 27, in decode",
        "    cache.add_(keys)",
    ];
    let bare = format!("loading\n{}\n\n41 tokens/s\n", lines.join("\n"));
    for log in [warning("[__cudagraphs]", &lines), warning("[0/0] [__cudagraphs]", &lines), bare] {
        let [found] = &findings(&log)[..] else { panic!("{log}") };
        assert_eq!([&found["remedy"], &found["source"]], ["cudagraph-mutation", "cache.add_(keys)"]);
        assert_eq!(found["function"], "decode");
    }
    let prose = "We keep skipping cudagraphs due to a bug.\n".to_owned() + &warning("[0/0]", &["all is well"]);
    assert_eq!(findings(&prose), [Value::Null; 0]);
}

fn died(frames: &[(&str, &str)], exception: &str) -> String {
    let frames = frames.iter().map(|(file, code)| format!("  File \"{file}\", line 14, in f\n    {code}\n"));
    format!("Traceback (most recent call last):\n{}{exception}\n", frames.format(""))
}

fn beside(trace: &[u8], output: &str) -> String {
    open_all(&[("trace.log", trace), ("out.txt", output.as_bytes())]).page("#/").split_whitespace().join(" ")
}

#[test]
fn a_second_gradient_is_blamed_on_compilation_only_where_something_was_compiled() {
    let output = died(
        &[("/work/pinn.py", "return torch.autograd.grad(y, x, create_graph=True)[0]")],
        "RuntimeError: The differentiated Tensor at index 0 appears to not have been used in the graph.",
    );
    assert_shows(&beside(&trace("2.14/healthy"), &output), "call the uncompiled model for that term");
    assert!(!overview(&output).contains("uncompiled"));
}

#[test]
fn an_exports_exception_and_its_trace_are_one_card_with_the_traces_advice() {
    let frames = [("/env/site-packages/torch/export/_trace.py", "run()"), ("/work/model.py", "n = int(lengths.max())")];
    let page = beside(PROBLEMS["export-value/trimmed"].as_bytes(), &died(&frames, "GuardOnDataDependentSymNode: u0"));
    assert_eq!(page.matches("error[").count(), 1, "{page}");
    assert_shows(&page, "`torch.export` raised GuardOnDataDependentSymNode");
    assert_shows(&page, "Keep it a tensor");
}

#[test]
fn violated_constraints_are_of_the_process_that_was_traced_and_get_an_exports_advice() {
    let exception = "torch._dynamo.exc.UserError: Constraints violated (rows)!\n  - rows is a constant (4).\n\
        Suggested fixes:\n  rows = 4\n  width = 4*_width";
    let page =
        beside(PROBLEMS["export-pin/pinned_by_len"].as_bytes(), &died(&[("/work/a.py", "export(m)")], exception));
    ["1 failure", "write `x.shape[0]` for `len(x)`", "hint: `width = 4*_width`", "Also: Export pinned dimension 0"]
        .iter()
        .for_each(|text| assert_shows(&page, text));
    assert!(!["mark_dynamic", "The ranks differ", "Processes"].iter().any(|text| page.contains(text)), "{page}");
}

#[test]
fn a_missing_trace_folder_means_that_nothing_was_compiled() {
    assert_shows(&tlview(&["summary", "no-such-trace"], b"").stderr, "nothing was compiled");
    assert!(!tlview(&["summary", "trace.log"], b"").stderr.contains("compiled"));
}
