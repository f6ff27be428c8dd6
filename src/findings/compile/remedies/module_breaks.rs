//! Graph breaks in modules, autograd and the training step.

use super::{Cue, PLAIN, Remedy, Setting, reason};

pub const TRAINING_STEP: Remedy = Remedy {
    id: "training-step",
    cues: &[reason(&["tensor.backward", "backward() with"])],
    title: Some("a call to `backward()`"),
    advice: "Compile only the forward pass and the loss. Leave `backward()`, the optimizer, checks, counters and \
        logging outside: the backward graph is still compiled.",
    setting: None,
    example: Some([
        "@torch.compile\ndef step(x, y):\n    loss = criterion(model(x), y)\n    loss.backward()\n    opt.step()",
        "@torch.compile\ndef loss_of(x, y):\n    return criterion(model(x), y)\n\nloss_of(x, y).backward()\nopt.step()",
    ]),
};

pub const OPTIMIZER: Remedy = Remedy {
    id: "optimizer",
    cues: &[
        reason(&["torch/optim/", "torch\\optim\\", "optimizer.zero_grad"]),
        Cue { reason: &["skip"], line: &[".zero_grad("] },
    ],
    title: Some("a call into PyTorch's optimizer"),
    advice: "PyTorch breaks here on purpose, and still compiles the update in `step()`, so it costs little. To be rid \
        of it, call the optimizer and its scheduler outside the compiled function.",
    ..PLAIN
};

pub const ROWS: &[Remedy] = &[
    TRAINING_STEP,
    OPTIMIZER,
    Remedy {
        id: "checkpoint-side-effect",
        cues: &[reason(&["unsafe side effect", "not in the current scope", "mutation in higherorderop"])],
        title: Some("a side effect inside `checkpoint` or `cond`"),
        advice: "Return the value from the function that `checkpoint` or `cond` runs, and store it outside.",
        setting: Some(Setting {
            name: "skip_fwd_side_effects_in_bwd_under_checkpoint",
            since: (2, 13),
            advice: "set `torch._dynamo.config.skip_fwd_side_effects_in_bwd_under_checkpoint = True`, if this is under \
                `checkpoint` and the backward pass need not repeat the effect.",
        }),
        example: Some(["self.aux_loss = h.abs().mean()\nreturn h", "return h, h.abs().mean()"]),
    },
    Remedy {
        id: "inner-gradient",
        cues: &[reason(&["torch.autograd.grad", "autograd.grad with"])],
        title: Some("a call to `torch.autograd.grad`"),
        advice: "Take the gradient with `torch.func.grad`, which is traced, and can be differentiated again.",
        example: Some([
            "(slope,) = torch.autograd.grad(f(x).sum(), x, create_graph=True)",
            "slope = torch.func.grad(lambda x: f(x).sum())(x)",
        ]),
        ..PLAIN
    },
    Remedy {
        id: "requires-grad",
        cues: &[reason(&["with requires_grad=true", "requires_grad_()", "tensor.requires_grad"])],
        title: Some("a tensor is made to require gradients"),
        advice: "Make that tensor outside the compiled function, and pass it in.",
        example: Some(["def step(x):\n    x.requires_grad_()\n    ...", "step(x.requires_grad_())"]),
        ..PLAIN
    },
    Remedy {
        id: "new-parameter",
        cues: &[reason(&["torch.nn.parameter"])],
        title: Some("a parameter is created"),
        advice: "Create it once, in `__init__` or before the first compiled call.",
        example: Some([
            "def forward(self, x):\n    self.gain = nn.Parameter(torch.ones(3))",
            "def __init__(self):\n    self.gain = nn.Parameter(torch.ones(3))",
        ]),
        ..PLAIN
    },
    Remedy {
        id: "recurrent",
        cues: &[reason(&["rnn, gru", "pack_padded_sequence", "pad_packed_sequence", "pack_sequence"])],
        title: Some("an RNN, GRU or LSTM"),
        advice: "The layer has a fused kernel of its own, and gains little from compiling. Leave it outside, with any \
            packing and unpacking: move the code before it into one method and the code after it into another, and \
            compile those two in place of the model.",
        example: Some([
            "model = torch.compile(model)",
            "model.before_rnn = torch.compile(model.before_rnn)\nmodel.after_rnn = torch.compile(model.after_rnn)",
        ]),
        ..PLAIN
    },
    Remedy {
        id: "sparse",
        cues: &[reason(&["sparse tensor"])],
        title: Some("a sparse tensor"),
        advice: "Pass `indices().clone()` and `values().clone()` in its place, and gather and `index_add` with them. \
            Without the copies they are views of the sparse tensor, on which Dynamo fails.",
        example: Some([
            "y = torch.sparse.mm(links, x)",
            "y = torch.zeros_like(x).index_add(0, rows, x[columns] * values[:, None])",
        ]),
        ..PLAIN
    },
    Remedy {
        id: "backward-hook",
        cues: &[reason(&["backwards hooks"])],
        title: Some("a module has a backward hook"),
        advice: "Remove the hook for compiled runs. The gradients of parameters can be read after `backward()`.",
        example: Some(["layer.register_full_backward_hook(watch)", "loss.backward()\nwatch(layer.weight.grad)"]),
        ..PLAIN
    },
    Remedy {
        id: "script-module",
        cues: &[reason(&["torch.jit.script", "scriptmodule"])],
        title: Some("a TorchScript module"),
        advice: "Use the module as it was before `torch.jit.script` or `torch.jit.trace`.",
        example: Some(["self.block = torch.jit.script(Block())", "self.block = Block()"]),
        ..PLAIN
    },
];
