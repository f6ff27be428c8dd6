//! One line holds most of what a compiled step saves for backward, or saves it in more bits than the model has.

use itertools::Itertools;

use super::percent;
use crate::{
    analysis::memory::{
        Training,
        saved::{Saved, Tensor, bytes_of},
    },
    api::{Answer, Confidence, Example, Finding, Link, Severity, units},
    findings::Draft,
    formats::{
        artifacts::{TensorMeta, fx::Graph},
        pattern::contains_any,
    },
    logs::{Logs, Run},
    model::{Frame, memory::total},
};

pub const KINDS: &[&str] = &[HOTSPOT, FLOAT32];
const HOTSPOT: &str = "activation-hotspot";
const FLOAT32: &str = "float32-copy";

const SOFTMAXES: &[&str] = &["amax", "_softmax", "_safe_softmax"];

const MIB: u64 = 1 << 20;
/// Every small model has a largest line. Attention grows with the square of the length, so it counts sooner.
const LEAST_OF_LINE: u64 = 32 * MIB;
const LEAST_OF_ATTENTION: u64 = MIB / 4;
const LEAST_OF_COPIES: u64 = MIB;
const LEAST_FOR_WARNING: u64 = 1024 * MIB;
/// Ranks and recompiles repeat the model, and each graph costs a parse.
const MOST_GRAPHS: usize = 3;

/// Each has the advice, and code before and after it.
const IN_LAYERS: [&str; 3] = [
    "If memory is short, checkpoint each layer that runs this line. Backward then computes these tensors again, one \
    layer at a time.",
    "x = layer(x)",
    "x = torch.utils.checkpoint.checkpoint(layer, x, use_reentrant=False)",
];
const ONLY_ONCE: [&str; 3] = [
    "If memory is short, checkpoint this part on one chunk of rows at a time: four chunks keep a quarter. Keep the \
    loop outside `torch.compile`. A compiled loop, or a checkpoint without chunks, leaves the peak as it is.",
    "loss = compiled_head(x, labels)",
    "chunks = zip(x.chunk(4), labels.chunk(4))\n\
    loss = sum(checkpoint(compiled_head, *chunk, use_reentrant=False) for chunk in chunks) / 4",
];

pub fn check(logs: &Logs, run: &Run) -> Answer<Vec<Draft>> {
    let trainings = logs.processes(run).map(Training::largest).find(|trainings| !trainings.is_empty());
    let mut drafts = Vec::new();
    for training in trainings.into_iter().flatten().take(MOST_GRAPHS) {
        if !may_have_finding(training)? {
            continue;
        }
        let texts = training.read_for_saved()?;
        let saved = Saved::of(&texts);
        let case = Case { training, saved: &saved, whole: bytes_of(saved.activations()) };
        drafts.extend(case.attention().or_else(|| case.float32_copies()).or_else(|| case.one_line()));
    }
    Ok(drafts)
}

/// No more is saved than the forward graph returns. That graph alone is far quicker to read than all of them.
fn may_have_finding(training: Training) -> Answer<bool> {
    let (text, symbols) = (training.process.read(training.forward)?.payload, training.symbols()?);
    let graph = Graph::parse(&text);
    let returned = graph.outputs().iter().filter_map(|own| graph.nodes[own.node?].tensor()).collect_vec();
    let bytes = |counts: &dyn Fn(&TensorMeta) -> bool| {
        total(returned.iter().filter(|own| counts(own)).filter_map(|own| own.bytes(&symbols)))
    };
    let is_square = |own: &TensorMeta| side_of_squares(&own.shape).is_some();
    Ok(bytes(&|_| true) >= LEAST_OF_LINE
        || bytes(&|own| own.dtype == "f32") >= LEAST_OF_COPIES && contains_any(&text, &["f16["])
        || bytes(&is_square) >= LEAST_OF_ATTENTION && contains_any(&text, SOFTMAXES))
}

struct Case<'a> {
    training: Training<'a>,
    saved: &'a Saved<'a>,
    whole: u64,
}

impl Case<'_> {
    /// Its weights are what a softmax makes of a batch of squares.
    fn attention(&self) -> Option<Draft> {
        let graph = &self.saved.forward;
        let softmaxes =
            graph.main().iter().filter(|node| node.operator_name().is_some_and(|own| SOFTMAXES.contains(&own)));
        let lengths = softmaxes
            .filter_map(|node| side_of_squares(&graph.nodes[*node.inputs.first()?].tensor()?.shape))
            .collect_vec();
        let is_square = |own: &&Tensor| side_of_squares(&own.meta.shape).is_some_and(|side| lengths.contains(&side));
        let squares = self.saved.activations().filter(is_square).collect_vec();
        let bytes = bytes_of(squares.iter().copied());
        // Where the length equals a width, every activation is square.
        if bytes < LEAST_OF_ATTENTION || bytes <= self.whole / 2 || squares.len() == self.saved.activations().count() {
            return None;
        }
        let is_fallback = graph.main().iter().any(|node| node.operator_name() == Some("_safe_softmax"))
            || squares[0].source.is_some_and(|source| source.code.contains("scaled_dot_product_attention"));
        let size = units::size(bytes);
        let finding = Finding {
            title: format!("Attention weights are {} of the saved activations", percent(bytes, self.whole)),
            detail: format!(
                "They take {size}, in tensors such as `{}`, and grow with the square of the length.",
                squares[0].meta
            ),
            advice: match is_fallback {
                true => "This call fell back to its unfused kernel. Run it once inside \
                    `torch.nn.attention.sdpa_kernel(SDPBackend.FLASH_ATTENTION)`, which warns of what is in the way."
                    .into(),
                false => format!(
                    "Call `F.scaled_dot_product_attention`, which keeps no weights and so saves about {size}. If the \
                    scores need more than a mask or a bias, put these lines in a function and checkpoint it."
                ),
            },
            example: (!is_fallback).then(|| Example {
                before: "y = torch.softmax(q @ k.mT / scale, -1) @ v".into(),
                after: "y = F.scaled_dot_product_attention(q, k, v)".into(),
            }),
            ..Finding::default()
        };
        Some(self.draft(HOTSPOT, &squares, finding))
    }

    fn float32_copies(&self) -> Option<Draft> {
        let is_copy = |tensor: &&Tensor| {
            let maker = self.saved.maker(tensor);
            let original = maker.inputs.first().and_then(|&input| self.saved.forward.nodes[input].tensor());
            let is_cast = matches!(tensor.operator, Some("convert_element_type" | "_to_copy"));
            is_cast && tensor.meta.dtype == "f32" && original.is_some_and(|own| matches!(own.dtype, "bf16" | "f16"))
        };
        let copies = self.saved.activations().filter(is_copy).collect_vec();
        let bytes =
            Some(bytes_of(copies.iter().copied())).filter(|&bytes| bytes >= LEAST_OF_COPIES.max(self.whole / 10))?;
        let finding = Finding {
            title: format!(
                "Float32 copies of half-precision tensors are {} of the saved activations",
                percent(bytes, self.whole)
            ),
            detail: format!(
                "They take {}, and hold no more than the tensors that they were made from.",
                units::size(bytes)
            ),
            advice: format!(
                "If what follows is precise enough in half precision, cast its result instead, which saves {}. If not, \
                checkpoint the cast together with what follows it.",
                units::size(bytes / 2)
            ),
            example: Some(Example { before: "y = x.float() @ w.float()".into(), after: "y = (x @ w).float()".into() }),
            ..Finding::default()
        };
        Some(self.draft(FLOAT32, &copies, finding))
    }

    fn one_line(&self) -> Option<Draft> {
        let tensors = self.saved.by_line().into_iter().next().filter(|tensors| tensors[0].source.is_some())?;
        let bytes = Some(bytes_of(tensors.iter().copied()))
            .filter(|&bytes| bytes >= LEAST_OF_LINE && bytes > self.whole / 2)?;
        // A line that calls a whole model also holds the most, and so may the usual MLP of four times the width.
        let is_other = |own: &&Tensor| !own.is_weight && tensors.iter().all(|of_line| of_line.node != own.node);
        if tensors[0].bytes <= self.saved.tensors.iter().find(is_other)?.bytes.map(|bytes| bytes.saturating_mul(4)) {
            return None;
        }
        let size = units::size(bytes);
        let alike = tensors.iter().filter(|own| (&own.meta, own.operator) == (&tensors[0].meta, tensors[0].operator));
        let [advice, before, after] = if alike.count() > 2 { IN_LAYERS } else { ONLY_ONCE };
        let finding = Finding {
            title: format!("One line holds {} of the saved activations", percent(bytes, self.whole)),
            detail: format!(
                "It saves {size} in {}, with `{}` as the largest.",
                units::plural(tensors.len(), "tensor"),
                tensors[0].meta
            ),
            advice: advice.into(),
            example: Some(Example { before: before.into(), after: after.into() }),
            ..Finding::default()
        };
        Some(self.draft(HOTSPOT, &tensors, finding))
    }

    /// The largest of the `tensors` comes first.
    fn draft(&self, kind: &str, tensors: &[&Tensor], mut finding: Finding) -> Draft {
        let Training { process, compile, .. } = self.training;
        if self.saved.is_symbolic() {
            finding.detail += " The sizes are those of the example values in the log.";
        }
        let is_large = bytes_of(tensors.iter().copied()) >= LEAST_FOR_WARNING;
        let finding = Finding {
            kind: kind.into(),
            severity: if is_large { Severity::Warning } else { Severity::Note },
            confidence: Confidence::Inferred,
            site: tensors[0].source.map(|source| process.frame(&Frame::from(source))),
            function: Some(compile.function_name().into()),
            count: 1,
            evidence: vec![Link::new("What is saved", self.training.route())],
            compiles: vec![compile.key()],
            ..finding
        };
        Draft::new(self.training.line(), finding)
    }
}

fn side_of_squares<'a>(shape: &[&'a str]) -> Option<&'a str> {
    if let [_, .., rows, columns] = shape { (rows == columns).then_some(*rows) } else { None }
}
