//! Graph breaks on Python that Dynamo does not trace.

use super::{Cue, PLAIN, Remedy, Setting, line, reason};

const SKIPPED: &[&str] = &["marked as skipped", "unsupported builtin", "skip function", "in skipfiles", "c/c++"];
const RANDOM: &[&str] = &["random.random", "numpy.random", "randomstate."];

/// These come first, since whatever else breaks on such a line only feeds the message.
pub const MESSAGES: &[Remedy] = &[
    Remedy {
        id: "print",
        cues: &[reason(&["operator `print`", "builtin: print", "builtinvariable(print)"]), line(&["^print("])],
        title: Some("a call to `print`"),
        advice: "Print outside the compiled function, from what it returns. If the message is only for debugging, \
            skip it in compiled runs.",
        example: Some(["print(y.mean().item())", "if not torch.compiler.is_compiling():\n    print(y.mean().item())"]),
        ..PLAIN
    },
    Remedy {
        id: "logger",
        cues: &[
            reason(&["logging.logger", "logger not supported"]),
            line(&["^logger.", "^logging.", "^log.info(", "^log.debug(", "^log.warning("]),
        ],
        title: Some("a call to a logger"),
        advice: "Log outside the compiled function, or skip the call in compiled runs.",
        setting: Some(Setting {
            name: "ignore_logging_functions",
            since: (2, 13),
            advice: "add the method that the line calls to `torch._dynamo.config.ignore_logging_functions`, as in \
                `.add(logging.Logger.warning)`. Compiled code then drops those messages.",
        }),
        example: Some(["log.info(\"halfway\")", "if not torch.compiler.is_compiling():\n    log.info(\"halfway\")"]),
    },
    Remedy {
        id: "warning",
        cues: &[reason(&["_warnings.warn`"]), line(&["^warnings.warn("])],
        title: Some("a call to `warnings.warn`"),
        advice: "Warn once outside the compiled function, or skip the call in compiled runs.",
        example: Some(["warnings.warn(text)", "if not torch.compiler.is_compiling():\n    warnings.warn(text)"]),
        ..PLAIN
    },
];

/// These come before the rows for branches, since a random number is often drawn in a condition.
pub const RANDOMNESS: &[Remedy] = &[
    Remedy {
        id: "generator",
        cues: &[reason(&["manual_seed", "(generator)", "torch.generator", "_c.generator"])],
        title: Some("a seed or a `torch.Generator`"),
        advice: "Seed outside the compiled function. If the numbers must come from a generator of your own, draw them \
            outside too, and pass them in.",
        example: Some(["y = x + torch.randn(3, generator=g)", "y = x + noise  # Drawn by the caller."]),
        ..PLAIN
    },
    Remedy {
        id: "random-branch",
        cues: &[
            Cue { reason: RANDOM, line: &["^if ", "^elif ", " if "] },
            Cue { reason: &["data-dependent", "generic_jump"], line: &["random.", "torch.rand("] },
        ],
        title: Some("a random number decides a branch"),
        advice: "Draw it with `torch.rand(())`, compute both sides and pick with `torch.where`. Only if a call makes \
            one such draw, and not one for each layer, can the caller draw it and pass in a bool: each combination \
            of bools gets its own compile.",
        example: Some(["if random.random() < p:\n    y = f(y)", "y = torch.where(torch.rand(()) < p, f(y), y)"]),
        ..PLAIN
    },
    Remedy {
        id: "python-random",
        cues: &[reason(RANDOM)],
        title: Some("a random number that Python needs"),
        advice: "Draw it outside the compiled function, and pass it in as a tensor.",
        example: Some(["y = x * np.random.beta(1, 1)", "y = x * share  # The caller passes torch.tensor(share)."]),
        ..PLAIN
    },
];

pub const ROWS: &[Remedy] = &[
    Remedy {
        id: "wrong-call",
        cues: &[reason(&["typeerror when making fake tensor call"])],
        title: Some("an operator refuses its arguments"),
        advice: "Run this once without `torch.compile`. If it raises there too, the call itself is wrong, and \
            PyTorch's context says how. If not, pass that argument as a plain Python value.",
        ..PLAIN
    },
    Remedy {
        id: "explicit",
        cues: &[reason(&["_dynamo.graph_break", "skip function graph_break"])],
        title: Some("a call to `torch._dynamo.graph_break()`"),
        advice: "The code asks for this break. Remove the call if it is no longer needed.",
        ..PLAIN
    },
    Remedy {
        id: "disabled",
        cues: &[reason(&["compiler.disable", "_dynamo.disable"])],
        title: Some("a call to a function with compilation disabled"),
        advice: "The code asks for this break. Remove `torch.compiler.disable` if it is no longer needed. If the \
            function works on tensors, `torch.library.custom_op` keeps it opaque without a break.",
        ..PLAIN
    },
    Remedy {
        id: "clock",
        cues: &[reason(&["time.time", "time.perf_counter", "time.monotonic", "time.process_time", "datetime.now"])],
        title: Some("the clock is read"),
        advice: "Take the time around the call of the compiled function, not inside it.",
        example: Some(["def step(x):\n    start = time.time()\n    ...", "start = time.time()\nstep(x)"]),
        ..PLAIN
    },
    Remedy {
        id: "numpy",
        cues: &[reason(&["numpy function", "ndarray", "tensor.numpy"])],
        title: Some("a part of NumPy that Dynamo cannot translate"),
        advice: "Write this with PyTorch's operators, or end the compiled function before it and run NumPy on the \
            result.",
        example: Some(["return np.unwrap(y.numpy())", "return y\n# In the caller:\nnp.unwrap(y.numpy())"]),
        ..PLAIN
    },
    Remedy {
        id: "deepcopy",
        cues: &[reason(&["copy.deepcopy"])],
        title: Some("a call to `copy.deepcopy`"),
        advice: "Copy a tensor with `detach().clone()`, and anything else outside the compiled function.",
        example: Some(["kept = copy.deepcopy(y)", "kept = y.detach().clone()"]),
        ..PLAIN
    },
    Remedy {
        id: "context-manager",
        cues: &[reason(&["unsupported context manager"])],
        title: Some("a `with` block that Dynamo cannot enter"),
        advice: "Put the `with` around the call of the compiled function.",
        example: Some(["def step(x):\n    with lock:\n        ...", "with lock:\n    step(x)"]),
        ..PLAIN
    },
    Remedy {
        id: "opaque-call",
        cues: &[reason(SKIPPED)],
        title: Some("a call to a function that Dynamo cannot look into"),
        advice: "Call it outside the compiled function and pass the result in. If it must run in the middle and maps \
            tensors to tensors, make it a `torch.library.custom_op`, with `register_fake`, and with \
            `register_autograd` if gradients pass through it.",
        example: Some(["def step(x):\n    return x + lookup(key)", "step(x, lookup(key))"]),
        ..PLAIN
    },
];

pub const OTHERWISE: Remedy = Remedy {
    id: "other-break",
    advice: "Do this outside the compiled function and pass the result in, or write it with tensor operations.",
    ..PLAIN
};

pub const AROUND_LAYERS: Remedy = Remedy {
    advice: "Compile the model's repeated blocks in place of the whole, which leaves out every line around them. Do \
        not if they index a KV cache by their number: each would then get its own compile.",
    ..IN_LIBRARY
};

pub const IN_LIBRARY: Remedy = Remedy {
    id: "library-break",
    advice: "A break at a model's start or end costs little, and can stay. If the model is slow, compile its repeated \
        blocks in place of the whole, which leaves out every line around them. Do not if they index a KV cache by \
        their number: each would then get its own compile.",
    // `torch.compile(block)` renames its weights in a checkpoint, and `block.compile()` skips PyTorch's own layers.
    example: Some([
        "model = torch.compile(model)",
        "for block in model.layers:\n    block.forward = torch.compile(block.forward)",
    ]),
    ..PLAIN
};
