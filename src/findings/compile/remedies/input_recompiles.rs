//! Recompiles for a tensor's form, a container or an object.

use super::{PLAIN, Remedy};

pub const SECOND_SIZE: Remedy =
    Remedy { id: "second-size", advice: "Nothing: this is harmless, and later sizes reuse the new code.", ..PLAIN };

pub const SIZES: Remedy = Remedy {
    id: "sizes",
    advice: "Compile with `dynamic=True`, so that sizes are symbols from the first call. A size of 0 or 1 still gets a \
        compile of its own. If that does not end it, the code pins the size: then pad inputs to a few fixed sizes.",
    example: Some(["torch.compile(model)", "torch.compile(model, dynamic=True)"]),
    ..PLAIN
};

pub const PINNED_SIZE: Remedy = Remedy {
    id: "pinned-size",
    advice: "{} pins this size, so marking it dynamic cannot help. Write that line without a Python loop over the size \
        or an `int()` of it, or pad inputs to a few fixed sizes.",
    example: Some(["for row in range(len(x)):\n    total = total + x[row]", "total = x.sum(0)"]),
    ..PLAIN
};

pub const SIZE_CONDITION: Remedy = Remedy {
    id: "size-condition",
    advice: "The code takes another path for this size, or the size is 0 or 1, which always get their own code. That \
        is fine for a few paths. Otherwise pad inputs to one side of the condition, or remove it.",
    ..PLAIN
};

pub const PARAMETER_SIZE: Remedy = Remedy {
    id: "parameter-size",
    advice: "`{}` is a parameter, whose sizes Dynamo keeps fixed. Set \
        `torch._dynamo.config.force_parameter_static_shapes = False`. With that set, one recompile for a new size is \
        harmless.",
    ..PLAIN
};

pub const STRIDE: Remedy = Remedy {
    id: "stride",
    advice: "Pass a fresh copy of `{}`, so that its layout is always the same. `contiguous()` is not enough, since it \
        keeps the stride of a dimension of size 1.",
    example: Some(["step(ids[:, -1:])", "step(ids[:, -1:].clone(memory_format=torch.contiguous_format))"]),
    ..PLAIN
};

pub const NDIM: Remedy =
    Remedy { id: "one-form", advice: "Reshape `{}` to one number of dimensions before the call.", ..PLAIN };
pub const DTYPE: Remedy = Remedy { advice: "Cast `{}` to one dtype before the call.", ..NDIM };
pub const DEVICE: Remedy = Remedy { advice: "Move `{}` to one device before the call.", ..NDIM };
pub const TYPE: Remedy = Remedy { advice: "Convert `{}` to one type before the call.", ..NDIM };

pub const GLOBAL_STATE: Remedy = Remedy {
    id: "mode",
    advice: "Each setting of `{}` gets its own compile. That is expected for training and evaluation; otherwise keep \
        it fixed around the call.",
    ..PLAIN
};

pub const AUTOGRAD_STATE: Remedy = Remedy {
    advice: "Expect one compile for training and one for inference. Beyond that, create `{}` the same way for every \
        call.",
    ..GLOBAL_STATE
};

pub const GROWING_LIST: Remedy = Remedy {
    id: "growing-list",
    advice: "`{}` grows from call to call, and each length gets its own compile. Return the new item, and keep the \
        list outside the compiled function. Do the same with every other list that it appends to, or the next \
        one takes this one's place. If the function needs the earlier items, pass in one tensor made of them.",
    example: Some(["losses.append(loss)\nreturn out", "return out, loss\n# In the caller:\nlosses.append(loss)"]),
    ..PLAIN
};

pub const LENGTH: Remedy = Remedy {
    id: "length",
    advice: "Each length of `{}` gets its own compile. If it holds numbers, pass them as one tensor. If not, compile \
        the work on one item and loop outside, or always pass the same number of items.",
    example: Some(["torch.compile(encode_all)(parts)", "encode = torch.compile(encode)\n[encode(p) for p in parts]"]),
    ..PLAIN
};

pub const KEYS: Remedy = Remedy {
    id: "keys",
    advice: "Give `{}` the same keys on every call: leave out those that the computation does not need, and fill the \
        others with neutral values.",
    example: Some(["step(x)\nstep(x, bias=b)", "step(x, bias=torch.zeros_like(b))\nstep(x, bias=b)"]),
    ..PLAIN
};

pub const FILLED: Remedy = Remedy {
    id: "filled-on-use",
    advice: "`{}` is filled on first use, and each state of it gets its own compile. Fill it before the first compiled \
        call: give every entry its starting value, or for a cache, run the uncompiled code once for each key. If new \
        keys keep coming, look the entry up outside the compiled function, and pass it in.",
    example: Some([
        "if name not in self.tables:\n    self.tables[name] = build(name)",
        "self.tables = {name: build(name) for name in names}  # In __init__.",
    ]),
    ..PLAIN
};

pub const ATTRIBUTE: Remedy = Remedy {
    id: "attribute",
    advice: "Set `{}` before the first call, to a neutral value where there is none, so that it is always there.",
    ..PLAIN
};

pub const IDENTITY: Remedy = Remedy {
    id: "identity",
    advice: "Create `{}` once, keep it alive and reuse it: each new object gets its own compile.",
    example: Some([
        "for x in data:\n    step(x, make_policy())",
        "policy = make_policy()\nfor x in data:\n    step(x, policy)",
    ]),
    ..PLAIN
};

pub const SHARED_WRAPPER: Remedy = Remedy {
    id: "shared-wrapper",
    advice: "Several of PyTorch's own layers were compiled one by one. They share one cache, in which each counts as \
        a recompile of the last. Compile a function or a module of your own that calls them.",
    example: Some([
        "conv, norm = torch.compile(conv), torch.compile(norm)",
        "both = torch.compile(lambda x: norm(conv(x)))",
    ]),
    ..PLAIN
};

pub const BACKEND: Remedy = Remedy {
    id: "backend",
    advice: "No input changed: the function was compiled with another backend object or other options. Call \
        `torch.compile` once, outside any loop, and reuse what it returns.",
    example: Some([
        "for x in data:\n    torch.compile(f, backend=make_backend())(x)",
        "compiled = torch.compile(f, backend=make_backend())\nfor x in data:\n    compiled(x)",
    ]),
    ..PLAIN
};

pub const ALIASING: Remedy = Remedy {
    id: "aliasing",
    advice: "One tensor was passed for two inputs that were distinct before. That costs one compile for each such \
        pattern; a `clone()` for one of the two avoids it.",
    ..PLAIN
};
