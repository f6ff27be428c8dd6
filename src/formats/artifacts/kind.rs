//! The artifacts that tlview looks for, under the names that PyTorch gives them.

use strum::{EnumMessage, EnumString, IntoStaticStr};

use crate::model::Record;

/// An artifact of any other name is still listed and shown. `serialize` adds a name that other versions use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumMessage, EnumString, IntoStaticStr)]
pub enum ArtifactKind {
    #[strum(to_string = "dynamo_graph_break_reason")]
    GraphBreak,
    #[strum(to_string = "recompile_reasons")]
    RecompileReasons,
    #[strum(to_string = "dynamo_cpp_guards_str")]
    GuardTree,
    #[strum(to_string = "dynamo_guards")]
    GuardList,
    #[strum(to_string = "dynamo_error")]
    Error,
    #[strum(to_string = "dynamo_side_effects")]
    SideEffects,
    #[strum(to_string = "dump_file")]
    DumpedFile,

    #[strum(to_string = "dynamo_output_graph")]
    DynamoGraph,
    #[strum(to_string = "optimize_ddp_split_graph")]
    DdpSplitGraph,
    #[strum(to_string = "compiled_autograd_graph")]
    CompiledAutogradGraph,
    #[strum(to_string = "inductor_pre_grad_graph", serialize = "before_pre_grad_graph")]
    PreGradGraph,
    #[strum(to_string = "aot_joint_graph")]
    JointGraph,
    #[strum(to_string = "aot_forward_graph")]
    ForwardGraph,
    #[strum(to_string = "aot_backward_graph")]
    BackwardGraph,
    #[strum(to_string = "aot_inference_graph")]
    InferenceGraph,
    #[strum(to_string = "inductor_post_grad_graph", serialize = "after_post_grad_graph")]
    PostGradGraph,
    #[strum(to_string = "exported_program")]
    ExportedProgram,

    #[strum(to_string = "fx_graph_runnable")]
    ReproScript,
    #[strum(to_string = "inductor_output_code")]
    OutputCode,
    #[strum(to_string = "inductor_aot_wrapper_code")]
    AotWrapperCode,
    #[strum(to_string = "inductor_provenance_tracking_node_mappings")]
    NodeMappings,
    #[strum(to_string = "inductor_provenance_tracking_kernel_stack_traces")]
    KernelStackTraces,

    #[strum(to_string = "inductor_collective_schedule")]
    CollectiveSchedule,
    #[strum(to_string = "inductor_runtime_and_tensor_meta")]
    RuntimeEstimates,
    #[strum(to_string = "inductor_spmd_graph_mismatch")]
    GraphMismatch,
    #[strum(to_string = "graph_execution")]
    ExecutionOrder,
    #[strum(to_string = "torch_version")]
    TorchVersion,

    #[strum(to_string = "vllm_compilation_config")]
    VllmConfig,
    #[strum(to_string = "vllm_piecewise_split_graph")]
    VllmSplitGraph,
    #[strum(to_string = "vllm_piecewise_compile_start")]
    VllmSubgraphStart,
}

impl ArtifactKind {
    pub fn named(name: &str) -> Option<Self> {
        name.parse().ok()
    }

    pub fn of(record: &Record) -> Option<Self> {
        Self::named(record.title())
    }

    pub fn name(self) -> &'static str {
        self.into()
    }

    pub fn matches(self, record: &Record) -> bool {
        self.get_serializations().contains(&record.title())
    }

    pub fn is_generated_code(self) -> bool {
        matches!(self, Self::OutputCode | Self::AotWrapperCode)
    }
}
