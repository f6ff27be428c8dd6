//! The code that Inductor generates, as a Python wrapper or as AOTInductor's C++: kernels, calls and buffers.

mod buffer;
mod call;
mod definition;
mod flow;
mod statement;

pub use buffer::Buffer;
pub use call::Call;
pub use definition::Definition;
pub use flow::Flow;
pub use statement::Statement;

use indexmap::IndexMap;
use memchr::memmem;

use crate::formats::pattern::{captures, cut, is_word_char};

const DEFINITION: &str = " = async_compile.";
const CPP_ENTRY: &str = "::run_impl(";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum KernelKind {
    Triton,
    Cpp,
    /// A template of CUTLASS, CuTe or Composable Kernel.
    Template,
    /// The kernel is a library's, such as `extern_kernels.mm`.
    Extern,
}

pub struct GeneratedCode<'a> {
    /// The code defines these kernels itself.
    pub kernels: IndexMap<&'a str, Definition<'a>>,
    pub calls: Vec<Call<'a>>,
    pub buffers: Vec<Buffer<'a>>,
    /// These lines, each with its number, run from where the wrapper starts to call.
    wrapper: Vec<(&'a str, u32)>,
}

impl<'a> GeneratedCode<'a> {
    pub fn parse(text: &'a str) -> Self {
        let lines = without_bodies(text);
        let kernels = definition::definitions(text).into_iter().collect();
        let wrapper = lines[lines.iter().position(|(line, _)| is_entry(line)).unwrap_or(0)..].to_vec();
        let calls = call::calls(&wrapper, &kernels, &choosers(text));
        Self { kernels, calls, buffers: buffer::buffers(&wrapper), wrapper }
    }

    /// C++ defines its kernels in another file, so there the name decides.
    pub fn kind_of(&self, kernel: &str) -> KernelKind {
        match self.kernels.get(kernel) {
            Some(definition) => definition.kind,
            None if kernel.contains("triton_") => KernelKind::Triton,
            None if kernel.starts_with("cpp_") => KernelKind::Cpp,
            None => KernelKind::Extern,
        }
    }

    /// Finds the lines that call `kernel`. A `handle`, such as `extern_kernels.mm:2`, picks the call under its comment.
    pub fn lines_calling(&self, kernel: &str, handle: Option<&str>) -> Vec<u32> {
        let comment = handle.and_then(|handle| self.wrapper.iter().position(|(line, _)| mentions(line, handle)));
        let from = |start: usize| {
            self.wrapper[start..].iter().filter(|(line, _)| mentions(line, kernel)).map(|&(_, number)| number)
        };
        comment.and_then(|comment| from(comment + 1).next()).map_or_else(|| from(0).collect(), |line| vec![line])
    }
}

/// It is quicker than [`GeneratedCode::parse`].
pub fn defined_kernels(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.match_indices(DEFINITION).map(|(at, _)| &text[text[..at].rfind('\n').map_or(0, |end| end + 1)..]);
    lines.filter_map(definition::opening).map(|(name, _)| name)
}

/// Returns `forward`, `backward` or `inference`, which the code states in its first lines.
pub fn pass_of(head: &str) -> Option<&str> {
    captures(head, "# AOT ID: ['{}_{}'").map(|[_, pass]| pass)
}

/// Returns the number that the code of a forward graph shares with that of its backward graph.
pub fn number_of(head: &str) -> Option<&str> {
    captures(head, "# AOT ID: ['{}_").map(|[number]| number)
}

/// The numbered lines, without the source of the kernels, which Python holds in strings between its functions.
fn without_bodies(text: &str) -> Vec<(&str, u32)> {
    let mut is_in_body = false;
    let is_outside = |(line, _): &(&str, u32)| {
        let was_in_body = is_in_body;
        let has_quotes = cut(line, "'''").is_some_and(|(_, rest)| rest.matches("'''").count() % 2 == 0);
        is_in_body = if was_in_body { !has_quotes } else { has_quotes && line.contains(DEFINITION) };
        !was_in_body
    };
    text.split('\n').zip(1..).filter(is_outside).collect()
}

/// Calls stand in `call`, and in the partitions and nested regions before it.
fn is_entry(line: &str) -> bool {
    let takes_arguments = line.starts_with("def ") && line.ends_with("(args):");
    takes_arguments || line.trim_start().starts_with("def call(") || line.contains(CPP_ENTRY)
}

/// A multi-kernel is no kernel, but picks one of those in its list at run time.
fn choosers(text: &str) -> IndexMap<&str, Vec<&str>> {
    let chooser = |at: usize| {
        let (head, rest) = text.split_at(at);
        let (name, _) = head.rsplit('\n').next()?.split_once(DEFINITION)?;
        let (list, _) = rest.split_once('[')?.1.split_once(']')?;
        Some((name.trim_start(), list.split(|c| !is_word_char(c)).filter(|word| !word.is_empty()).collect()))
    };
    memmem::find_iter(text.as_bytes(), "multi_kernel(").filter_map(chooser).collect()
}

/// C++ launches a Triton kernel through `call_` and its name.
fn mentions(line: &str, name: &str) -> bool {
    line.match_indices(name).any(|(at, _)| {
        let before = line[..at].trim_end_matches("call_");
        !before.ends_with(is_word_char) && !line[at + name.len()..].starts_with(is_word_char)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::formats::artifacts::TensorMeta;

    const CODE: &str = "cpp_fused_relu_0 = async_compile.cpp_pybinding(['float*'], r'''
''')
scale_0 = async_compile.triton('scale', '''
''')
def call(args):
    buf0 = empty_strided_cuda((8, s0), (s0, 1), torch.float16)
    # Topologically Sorted Source Nodes: [linear, y], Original ATen: [aten.t, aten.mm]
    # [Provenance debug handles] extern_kernels.mm:2
    extern_kernels.mm(arg0_1, arg1_1, out=buf0)
    buf1 = reinterpret_tensor(buf0, (8*s0, ), (1, ), 0); del buf0  # reuse
    cpp_fused_relu_0(buf1)
    scale_0.run(buf1, stream=stream0)
    buf2 = empty_strided((), (), device='cpu', dtype=torch.int64)
    extern_kernels.mm(buf1, buf1, out=buf2)
    del arg0_1, buf1";

    #[test]
    fn calls_have_their_kernels_and_their_comments() {
        let code = GeneratedCode::parse(CODE);
        let calls: Vec<_> = code.calls.iter().map(|call| (call.line, call.kernel, code.kind_of(call.kernel))).collect();
        let expected = [
            (9, "extern_kernels.mm", KernelKind::Extern),
            (11, "cpp_fused_relu_0", KernelKind::Cpp),
            (12, "scale_0", KernelKind::Triton),
            (14, "extern_kernels.mm", KernelKind::Extern),
        ];
        assert_eq!(calls, expected);
        assert_eq!(code.calls[0].source_nodes, ["linear", "y"]);
        assert_eq!(code.calls[0].operators, ["aten.t", "aten.mm"]);
        assert!(code.calls[1].source_nodes.is_empty());
        assert_eq!(code.lines_calling("extern_kernels.mm", Some("extern_kernels.mm:2")), [9]);
    }

    #[test]
    fn buffers_are_allocated_reused_and_freed() {
        let buffers = GeneratedCode::parse(CODE).buffers;
        let lives: Vec<_> = buffers.iter().map(|buffer| (buffer.name, buffer.reuses, buffer.freed_on)).collect();
        assert_eq!(lives, [("buf0", None, Some(10)), ("buf1", Some("buf0"), Some(15)), ("buf2", None, None)]);
        let reused = TensorMeta { dtype: "float16", shape: vec!["8*s0"], strides: vec!["1"], device: "cuda" };
        assert_eq!(buffers[1].tensor, reused);
        assert_eq!(buffers[2].tensor, TensorMeta { dtype: "int64", shape: vec![], strides: vec![], device: "cpu" });
    }
}
