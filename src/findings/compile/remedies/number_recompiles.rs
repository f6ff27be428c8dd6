//! Recompiles for a Python value. A tensor in its place helps only where the value goes into arithmetic.

use super::{PLAIN, Remedy, Setting};

pub const INDEX: Remedy = Remedy {
    id: "index",
    advice: "`{}` picks an item of a Python container, so each value needs its own compile, and neither a tensor nor a \
        setting helps. Pick the item outside the compiled function, and pass it in.",
    example: Some(["block(x, caches)  # It reads caches[self.index].", "block(x, caches[index])"]),
    ..PLAIN
};

pub const POSITION: Remedy = Remedy {
    id: "position",
    advice: "Storing at an index pins `{}`, and a slice does not. Do both: keep and update it outside the compiled \
        function and pass it in as an argument, and store to a slice of length one.",
    example: Some(["cache[:, self.at] = row", "cache[:, at : at + 1] = row[:, None]  # The caller passes `at`."]),
    ..PLAIN
};

pub const LOOP_BOUND: Remedy = Remedy {
    id: "loop-bound",
    advice: "`{}` says how often a loop runs, and each count is unrolled into its own graph. Leave the loop outside, \
        and compile only its body.",
    example: Some([
        "@torch.compile\ndef refine(x, steps):\n    for _ in range(steps):\n        x = step(x)",
        "step = torch.compile(step)\nfor _ in range(steps):\n    x = step(x)",
    ]),
    ..PLAIN
};

pub const BRANCH: Remedy = Remedy {
    id: "number-branch",
    advice: "`{}` decides a branch, so a tensor in its place would break the graph. Make the test outside the compiled \
        function and pass in the bool, which needs two compiles at most. If the branch only rebuilds a cache, build \
        that once, outside, for the largest size.",
    example: Some(["if self.step < warmup:", "if is_warming_up:  # Passed in by the caller."]),
    ..PLAIN
};

pub const GLOBAL_INTEGER: Remedy = Remedy {
    id: "module-integer",
    advice: "Dynamo takes an integer on a module or in a global for a constant. Keep and update `{}` outside the \
        compiled function, and pass it in: an argument becomes dynamic after one recompile, as long as it indexes no \
        list and bounds no loop.",
    example: Some(["self.calls += 1\nreturn x * self.calls", "return x * calls  # Counted and passed by the caller."]),
    ..PLAIN
};

pub const MODULE_INTEGER: Remedy = Remedy {
    setting: Some(Setting {
        name: "allow_unspec_int_on_nn_module",
        since: (2, 9),
        advice: "set `torch._dynamo.config.allow_unspec_int_on_nn_module = True`, which lets a module's integers \
            become dynamic.",
    }),
    ..GLOBAL_INTEGER
};

pub const FLOAT: Remedy = Remedy {
    id: "float",
    advice: "Hold `{}` in a tensor, whose value is not guarded, and change it outside the compiled function. Use \
        `torch` functions on it, not those of `math`.",
    example: Some(["step(x, 0.9)", "step(x, torch.tensor(0.9))"]),
    ..PLAIN
};

pub const LEARNING_RATE: Remedy = Remedy {
    id: "learning-rate",
    advice: "Give the optimizer its learning rate as a tensor. A scheduler then changes it in place. If you set it \
        yourself, write `group[\"lr\"].fill_(rate)`, since `=` puts a number back.",
    example: Some(["Adam(model.parameters(), lr=0.01)", "Adam(model.parameters(), lr=torch.tensor(0.01))"]),
    ..PLAIN
};

pub const CONSTANT: Remedy = Remedy {
    id: "constant",
    advice: "An operator needs `{}` as a Python constant, so a tensor in its place does not help by itself. Write \
        that step as plain arithmetic and pass a tensor, or round the number to a few values.",
    example: Some(["y.add_(x, alpha=weight)", "y.add_(x * weight)  # The caller passes torch.tensor(weight)."]),
    ..PLAIN
};

pub const SECOND_NUMBER: Remedy = Remedy {
    id: "second-number",
    advice: "Nothing, unless it recompiles again: a number that changes once becomes dynamic, and later values reuse \
        the new code.",
    ..PLAIN
};

pub const LABEL: Remedy = Remedy {
    id: "label",
    advice: "Each value of `{}` gets its own compile. Decide outside the compiled function, and pass in only what the \
        computation needs: a bool, a tensor, or the submodule that the value picks.",
    example: Some(["step(x, name)  # It tests name.startswith(\"train\").", "step(x, name.startswith(\"train\"))"]),
    ..PLAIN
};

pub const FLAG: Remedy = Remedy {
    id: "flag",
    advice: "Each state of `{}` gets its own compile, which is fine while there are few. Otherwise always pass the \
        same kind of value, such as a mask of ones in place of `None`.",
    ..PLAIN
};

pub const CARRIED: Remedy = Remedy {
    id: "carried-value",
    advice: "The value was still being computed at a graph break, and so became an input of the code after it. Remove \
        that break.",
    ..PLAIN
};

pub const IN_LIBRARY: Remedy = Remedy {
    id: "library-value",
    advice: "If the value differs from block to block, compile the model that holds the blocks in place of each one. \
        If it follows an argument of yours, keep that argument the same from call to call.",
    example: Some(["for block in model.layers:\n    block.compile()", "model.compile()"]),
    ..PLAIN
};
