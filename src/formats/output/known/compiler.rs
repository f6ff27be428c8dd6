//! What `torch.compile` needs of its machine, and fails without. None of these is a bug in the compiler.

use super::{Cause, Fault, Known, Standing};

pub const DOUBLE_BACKWARD: &str = "For `create_graph=True`, as in a gradient penalty, call the uncompiled model for \
    that term: keep it beside what `torch.compile` returns. For `retain_graph=True` alone, set \
    `torch._functorch.config.donated_buffer = False`.";

pub const ROWS: &[Known] = &[
    Known {
        phrases: &["out of resource: "],
        cause: Cause::Exception,
        fault: None,
        standing: Standing::Cause,
        title: "a Triton kernel needs more shared memory or registers than this GPU has",
        advice: "The GPU's main memory is not short. Give the kernel smaller blocks or fewer stages: for \
            `flex_attention`, through `kernel_options`, such as `BLOCK_M` and `BLOCK_N` of 32; for one of your own, in \
            its configs.",
        source: "Triton, through Inductor",
        versions: "PyTorch 2.13, and seen in public reports",
    },
    Known {
        phrases: &["Failed to find C compiler"],
        cause: Cause::Exception,
        fault: Some(Fault::Install),
        standing: Standing::Cause,
        title: "Triton found no C compiler",
        advice: "Install `gcc` or `clang` where the job runs (`build-essential` on Debian), or name one in `CC`. Slim \
            and runtime images have none.",
        source: "Triton, when it builds its launcher",
        versions: "seen in public reports",
    },
    Known {
        phrases: &["InvalidCxxCompiler", "No working C++ compiler", "Compiler: cl is not found"],
        cause: Cause::Exception,
        fault: Some(Fault::Install),
        standing: Standing::Cause,
        title: "Inductor found no C++ compiler",
        advice: "Install a C++ compiler, or name one in the `CXX` environment variable.",
        source: "Inductor's C++ builder",
        versions: "PyTorch 2.13",
    },
    Known {
        phrases: &["Python.h: No such file", "'Python.h' file not found"],
        cause: Cause::Exception,
        fault: Some(Fault::Install),
        standing: Standing::CauseAlone,
        title: "the C compiler did not find `Python.h`",
        advice: "Install the development headers of the Python that runs the job: `python3.X-dev` on Debian, \
            `python3.X-devel` on RHEL.",
        source: "gcc and clang",
        versions: "seen in public reports",
    },
    Known {
        phrases: &["cannot find -lcuda", "libcuda.so cannot found"],
        cause: Cause::Exception,
        fault: Some(Fault::Install),
        standing: Standing::CauseAlone,
        title: "the linker did not find the driver's `libcuda.so`",
        advice: "Add the folder of `libcuda.so` to `LIBRARY_PATH` and `TRITON_LIBCUDA_PATH`. Some containers have only \
            `libcuda.so.1`, and need a link to it.",
        source: "ld, and Triton's NVIDIA driver",
        versions: "seen in public reports",
    },
    Known {
        phrases: &["/cuda_utils.cpython", "/__triton_launcher.cpython"],
        cause: Cause::Exception,
        fault: Some(Fault::Install),
        standing: Standing::Cause,
        title: "the C compiler failed on Triton's launcher",
        advice: "The compiler's own error is in the job's output. Most often `Python.h` is missing: install Python's \
            development headers (`python3.X-dev`).",
        source: "Triton, when it builds its launcher",
        versions: "seen in public reports",
    },
    Known {
        phrases: &["is not defined for option 'gpu-name'", "Unsupported .version", "does not support .target"],
        cause: Cause::Exception,
        fault: Some(Fault::Install),
        standing: Standing::Cause,
        title: "`ptxas` is too old for this GPU or this Triton",
        advice: "Set `TRITON_PTXAS_PATH` to the `ptxas` of a newer CUDA toolkit, or upgrade PyTorch to a build for \
            this GPU.",
        source: "ptxas",
        versions: "seen in public reports",
    },
    Known {
        phrases: &["TritonMissing", "working triton installation"],
        cause: Cause::Exception,
        fault: Some(Fault::Install),
        standing: Standing::Cause,
        title: "Triton is missing, or does not work",
        advice: "Install the Triton that matches this PyTorch.",
        source: "Inductor",
        versions: "PyTorch 2.13",
    },
    Known {
        phrases: &["compile worker sidecar (pid", "A compilation subprocess exited unexpectedly"],
        cause: Cause::Exception,
        fault: None,
        standing: Standing::Cause,
        title: "one of Inductor's compile workers died",
        advice: "If its code is -9, host memory most likely ran out: each rank starts up to 32 workers. Lower \
            `TORCHINDUCTOR_COMPILE_THREADS`; with 1, a crash shows in the main process.",
        source: "Inductor's worker pool",
        versions: "PyTorch 2.13 and 2.16",
    },
    Known {
        phrases: &["does not currently support double backward", "compiled with non-empty donated buffers"],
        cause: Cause::Exception,
        fault: Some(Fault::Code),
        standing: Standing::Cause,
        title: "a compiled function's backward pass was differentiated, or run twice",
        advice: DOUBLE_BACKWARD,
        source: "AOTAutograd",
        versions: "PyTorch 2.13",
    },
    Known {
        phrases: &["output of CUDAGraphs that has been overwritten"],
        cause: Cause::Exception,
        fault: Some(Fault::Code),
        standing: Standing::Cause,
        title: "a CUDA graph's output was used after a later call overwrote it",
        advice: "Call `.clone()` on the output, outside the compiled function, before you call that function again.",
        source: "Inductor's CUDA graphs",
        versions: "PyTorch 2.13",
    },
];
