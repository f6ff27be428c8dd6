//! The metrics record that ends each pass of a compile.

use super::Incoming;
use crate::{
    formats::json::Fields,
    model::{Failure, Frame, Interner, Metrics, Pass, Times},
};

/// A record has some 200 keys, and its configurations alone take 40 KB.
pub const KEYS: &[&str] = &[
    "pytorch_version",
    "co_filename",
    "co_firstlineno",
    "co_name",
    "restart_reasons",
    "graph_op_count",
    "guard_count",
    "guard_latency_us",
    "compile_time_autotune_time_us",
    "runtime_triton_autotune_time_us",
    "cudagraph_skip_reason",
    "fail_type",
    "fail_reason",
    "fail_user_frame_filename",
    "fail_user_frame_lineno",
    "config_suppress_errors",
    "entire_frame_compile_time_s",
    "duration_us",
    "elapsed_time",
    "backend_compile_time_s",
    "aot_autograd_cumulative_compile_time_us",
    "inductor_compile_time_s",
    "inductor_cumulative_compile_time_us",
    "code_gen_time_s",
    "inductor_code_gen_cumulative_compile_time_us",
    "dynamo_time_before_restart_s",
    "dynamo_compile_time_before_restart_us",
];

pub fn read(record: &mut Incoming) {
    let (Some(pass), Some(index)) = (Pass::of_kind(record.title), record.compile) else { return };
    let fields = &record.fields();
    let (trace, names) = (&mut record.process.trace, &mut record.process.names);
    let failure = failure(fields, names);
    // PyTorch 2.6 files a refusal at the recompile limit as a backward compile.
    let pass = if failure.as_ref().is_some_and(Failure::is_recompile_limit) { Pass::Forward } else { pass };
    if trace.torch_version.is_none() {
        trace.torch_version = fields.get("pytorch_version").text().map(|version| names.get(&version));
    }
    let is_first_forward = pass == Pass::Forward && trace.compiles[index].forward().is_none();
    if is_first_forward {
        let finished_meanwhile = trace.compiles[index + 1..].iter_mut().filter(|later| later.forward().is_some());
        finished_meanwhile.for_each(|inner| inner.nested = true);
    }
    let compile = &mut trace.compiles[index];
    if is_first_forward {
        compile.function = frame(fields, ["co_filename", "co_firstlineno", "co_name"], names);
    }
    let restart_reasons = fields.get("restart_reasons").items();
    // Most compiles have one pass, and a vector would make room for four.
    compile.metrics.reserve_exact(1);
    compile.metrics.push(Metrics {
        pass,
        record: record.id,
        times: times(fields),
        failure: failure.map(Box::new),
        restart_reasons: restart_reasons.iter().filter_map(|reason| Some(names.get(&reason.display()?))).collect(),
        graph_ops: fields.get("graph_op_count").number(),
        guards: fields.get("guard_count").number(),
        autotuning_seconds: autotuning(fields),
        guard_latency_us: fields.get("guard_latency_us").finite(),
        cudagraph_skip_reason: fields.get("cudagraph_skip_reason").display().map(|reason| names.get(&reason)),
    });
}

fn frame(fields: &Fields, [file, line, function]: [&str; 3], names: &mut Interner<str>) -> Option<Frame> {
    let (file, function) = (fields.get(file).display(), fields.get(function).display());
    (file.is_some() || function.is_some()).then(|| Frame {
        file: names.get(&file.unwrap_or_default()),
        line: fields.get(line).number().unwrap_or_default(),
        function: names.get(&function.unwrap_or_default()),
        code: None,
    })
}

fn failure(fields: &Fields, names: &mut Interner<str>) -> Option<Failure> {
    let (exception, reason) = (fields.get("fail_type").display(), fields.get("fail_reason").display());
    if exception.is_none() && reason.is_none() {
        return None;
    }
    // PyTorch 2.4 writes the class's repr: `<class 'torch._dynamo.exc.Unsupported'>`.
    let exception = exception.as_deref().unwrap_or("Error").trim_end_matches("'>").rsplit(['.', '\'']).next()?;
    Some(Failure {
        exception: names.get(exception),
        reason: names.get(&reason.unwrap_or_default()),
        site: frame(fields, ["fail_user_frame_filename", "fail_user_frame_lineno", ""], names),
        suppressed: fields.get("config_suppress_errors").is_true(),
    })
}

fn times(fields: &Fields) -> Times {
    let seconds = |key: &str, in_microseconds: &str| {
        let value = fields.get(key).finite().or_else(|| Some(fields.get(in_microseconds).finite()? / 1e6));
        value.filter(|seconds| *seconds >= 0.0)
    };
    let inductor = seconds("inductor_compile_time_s", "inductor_cumulative_compile_time_us");
    Times {
        total: seconds("entire_frame_compile_time_s", "duration_us")
            .or(fields.get("elapsed_time").finite())
            .or(inductor),
        backend: seconds("backend_compile_time_s", "aot_autograd_cumulative_compile_time_us"),
        inductor,
        code_gen: seconds("code_gen_time_s", "inductor_code_gen_cumulative_compile_time_us"),
        before_restart: seconds("dynamo_time_before_restart_s", "dynamo_compile_time_before_restart_us"),
    }
}

fn autotuning(fields: &Fields) -> Option<f64> {
    let keys = ["compile_time_autotune_time_us", "runtime_triton_autotune_time_us"];
    let microseconds: f64 = keys.iter().filter_map(|key| fields.get(key).finite()).sum();
    (microseconds > 0.0).then_some(microseconds / 1e6)
}
