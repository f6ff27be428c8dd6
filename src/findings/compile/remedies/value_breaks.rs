//! Graph breaks where Python needs a tensor's values. What helps depends on what the line does with them.

use super::{Cue, PLAIN, Remedy, Setting, reason};

const BRANCH: &[&str] = &["data-dependent branch", "data-dependent jump", "dynamic control flow", "generic_jump"];
const SCALAR: &[&str] = &["tensor.item", "tensor.tolist", "_local_scalar_dense"];
const EQUALITY: &[&str] = &["aten.equal", "aten.allclose"];
const CONDITION: &[&str] = &["^if ", "^elif ", " if "];
const CHECK: &[&str] = &["isnan", "isinf", "isfinite", "^assert "];
const LOOP: &[&str] = &["^while ", " range("];
const READ: &str = "a tensor is read into a Python number";

const NUMBER: Remedy = Remedy {
    id: "scalar",
    cues: &[reason(SCALAR)],
    title: Some(READ),
    advice: "If the number goes into arithmetic, keep it as a tensor. If it is a size, work it out before the call of \
        the compiled function, and pass it in. If it is a result, return the tensor and read it outside.",
    setting: Some(Setting {
        name: "capture_scalar_outputs",
        since: (2, 4),
        advice: "set `torch._dynamo.config.capture_scalar_outputs = True`, which helps as long as no `if` or loop \
            depends on the number.",
    }),
    example: Some(["y = x / x.max().item()", "y = x / x.max()"]),
};

pub const ROWS: &[Remedy] = &[
    Remedy {
        id: "size-branch",
        cues: &[Cue { reason: &["jump with symnode"], line: &[".numel(", ".shape", ".size(", "len("] }],
        title: Some("a branch on a size that is known only at run time"),
        advice: "If the test only skips work on an empty tensor, delete it: operators take empty tensors. If it always \
            comes out one way, state that with `torch._check(...)` in its place.",
        example: Some([
            "if rows.numel() == 0:\n    continue\nout.index_add_(0, rows, y)",
            "out.index_add_(0, rows, y)",
        ]),
        ..PLAIN
    },
    Remedy {
        id: "value-check",
        cues: &[
            Cue { reason: BRANCH, line: CHECK },
            Cue { reason: SCALAR, line: CHECK },
            reason(&["data-dependent assertion", "assert with non-string"]),
        ],
        title: Some("a check of a tensor's values"),
        advice: "Make the check on the result, outside the compiled function, or keep it in the graph with \
            `torch._assert_async`. If it picks a fallback instead of raising, use `torch.where`.",
        example: Some([
            "if y.isnan().any():\n    raise ValueError(\"NaN\")",
            "torch._assert_async(~y.isnan().any(), \"NaN\")",
        ]),
        ..PLAIN
    },
    Remedy {
        id: "value-loop",
        cues: &[Cue { reason: BRANCH, line: &["^while "] }, Cue { reason: SCALAR, line: LOOP }],
        title: Some("a tensor's values decide how long a loop runs"),
        advice: "Leave the loop in plain Python, and compile only its body.",
        example: Some([
            "@torch.compile\ndef solve(x):\n    while x.norm() > 1:\n        x = step(x)",
            "step = torch.compile(step)\nwhile x.norm() > 1:\n    x = step(x)",
        ]),
        ..PLAIN
    },
    Remedy {
        id: "mask-branch",
        cues: &[Cue { reason: BRANCH, line: &[".any()", "torch.any("] }],
        title: Some("a branch on whether a mask selects anything"),
        advice: "Drop the test and always do the work, with the mask as a factor or in `torch.where`, not as an index. \
            If the test ends a loop, leave that loop outside and compile only its body.",
        example: Some(["if mask.any():\n    x[mask] += f(x[mask])", "x = x + f(x) * mask[:, None]"]),
        ..PLAIN
    },
    Remedy {
        id: "value-branch",
        cues: &[reason(BRANCH), Cue { reason: SCALAR, line: CONDITION }, Cue { reason: EQUALITY, line: CONDITION }],
        title: Some("a branch depends on a tensor's values"),
        advice: "If the branch only raises, write `torch._assert_async(what_must_hold)`; if it only reports, move it \
            out of the compiled function. If it ends a loop, leave that loop outside and compile only its body. \
            Otherwise keep the condition a tensor, compute both sides and pick with `torch.where`, or for a costly \
            side with `torch.cond`, whose sides must return new tensors and change nothing.",
        example: Some(["if y.sum() > 0:\n    y = y * 2", "y = torch.where(y.sum() > 0, y * 2, y)"]),
        ..PLAIN
    },
    Remedy {
        id: "equal",
        cues: &[reason(EQUALITY)],
        title: Some("a comparison of tensors gives a Python bool"),
        advice: "Keep the answer in a tensor, with `(a == b).all()` or `torch.isclose(a, b).all()`.",
        example: Some(["same = torch.equal(a, b)", "same = (a == b).all()"]),
        ..PLAIN
    },
    Remedy {
        id: "recorded-scalar",
        cues: &[Cue { reason: SCALAR, line: &[".append(", "^self.", "] = ", "] += ", "^return {", ".numpy("] }],
        title: Some(READ),
        advice: "Return the tensor, detached, and read and record it outside the compiled function. Move any NumPy \
            code that leads to the value out with it. A hook, which cannot return it, can store the detached tensor, \
            under a key that is there from the start.",
        example: Some([
            "history.append(loss.item())\nreturn out",
            "return out, loss.detach()\n# In the caller:\nhistory.append(loss.item())",
        ]),
        ..PLAIN
    },
    Remedy {
        id: "float-list",
        cues: &[reason(&["tolist() with non-integer", "tolist must be an integer"])],
        title: Some("`tolist()` on a tensor that holds no integers"),
        advice: "Keep the items as tensors, with `unbind()` or an index. No setting helps: only a list of integers can \
            be traced.",
        example: Some(["weights = w.tolist()", "weights = w.unbind()"]),
        ..PLAIN
    },
    Remedy {
        id: "counted-sizes",
        cues: &[Cue { reason: SCALAR, line: &["bincount("] }],
        title: Some("counts are read into Python, and their number depends on a tensor's values"),
        advice: "Do both: count with `F.one_hot(index, n).sum(0)`, whose size is fixed, and set \
            `torch._dynamo.config.capture_scalar_outputs = True`, which lets `split` take the list. No `if` may then \
            test a count.",
        example: Some([
            "counts = torch.bincount(index, minlength=n).tolist()",
            "counts = F.one_hot(index, n).sum(0).tolist()",
        ]),
        ..PLAIN
    },
    Remedy {
        id: "lookup",
        cues: &[Cue { reason: SCALAR, line: &["nonzero("] }],
        title: Some("a position is looked up and read into Python"),
        advice: "Both `nonzero` and the read break the graph. Find the first match with `argmax`, and keep it as a \
            tensor of one element, which can index others.",
        example: Some(["i = (steps == t).nonzero().item()", "i = (steps == t).int().argmax().view(1)"]),
        ..PLAIN
    },
    Remedy {
        id: "integer-list",
        cues: &[Cue { reason: SCALAR, line: &[".tolist("] }],
        title: Some("a tensor is read into a Python list"),
        advice: "End the compiled function before this line: return the tensor, and do what needs the list outside. If \
            the tensor is an input, make the list outside and pass it in.",
        setting: Some(Setting {
            name: "capture_scalar_outputs",
            since: (2, 4),
            advice: "set `torch._dynamo.config.capture_scalar_outputs = True`, which helps if the list only gives \
                sizes, as to `split`.",
        }),
        example: Some([
            "return [names[i] for i in y.argmax(1).tolist()]",
            "return y.argmax(1)  # The caller looks the names up.",
        ]),
    },
    // A line that reads a number itself may well have a slice too.
    Remedy { cues: &[Cue { reason: SCALAR, line: &[".item(", "int(", "float("] }], ..NUMBER },
    Remedy {
        id: "tensor-slice",
        cues: &[reason(&["dynamic slicing"]), Cue { reason: SCALAR, line: &["[:", ":]", ", :"] }],
        title: Some("a tensor gives an index, or the end of a slice"),
        advice: "If this is in a loop that runs until a tensor's values end it, as in NMS, compile only the part of \
            the model before that loop. For an index, use a tensor of one element, `i.view(1)`. For a slice, keep \
            the whole length and mask the rest, or pass the bound in as a Python int.",
        example: Some([
            "y = x[:length].sum(0)",
            "keep = torch.arange(len(x)) < length\ny = (x * keep[:, None]).sum(0)",
        ]),
        ..PLAIN
    },
    NUMBER,
    Remedy {
        id: "count",
        cues: &[reason(&["aten.bincount"])],
        title: Some("the size of `bincount`'s output depends on a tensor's values"),
        advice: "Count with `F.one_hot(index, n).sum(0)`, or for a large `n` with `scatter_add` into zeros. Both have \
            a fixed size.",
        example: Some(["counts = torch.bincount(index, minlength=n)", "counts = F.one_hot(index, n).sum(0)"]),
        ..PLAIN
    },
    Remedy {
        id: "dynamic-size",
        cues: &[reason(&["dynamic shape operator"])],
        title: Some("an output's size depends on a tensor's values"),
        advice: "Keep the size fixed, and mask the items instead of selecting them.",
        setting: Some(Setting {
            name: "capture_dynamic_output_shape_ops",
            since: (2, 4),
            advice: "set `torch._dynamo.config.capture_dynamic_output_shape_ops = True`, which helps as long as no \
                `if`, loop or `tolist()` depends on that size.",
        }),
        example: Some(["total = x[x > 0].sum()", "total = torch.where(x > 0, x, 0).sum()"]),
    },
    Remedy {
        id: "symbolic-bool",
        cues: &[reason(&["not symbool"])],
        title: Some("a test of a dynamic size is passed where only a real bool will do"),
        advice: "Turn the test into a real bool with `True if ... else False`. Each outcome then gets one compile.",
        example: Some(["attend(q, k, v, is_causal=n > 1)", "attend(q, k, v, is_causal=True if n > 1 else False)"]),
        ..PLAIN
    },
];
