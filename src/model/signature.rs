//! What a function's documentation says of its arguments.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

/// As in `torch_func_signatures.json`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Signature {
    pub func_name: String,
    pub ret_type: Option<String>,
    pub signature: IndexMap<String, Argument>,
    /// `torch` or `Tensor`, or for what the JSON leaves out, `torch.nn.functional`.
    pub module: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Argument {
    pub description: String,
    /// The heading that it stands under, such as `Keyword args`.
    #[serde(rename = "type")]
    pub section: String,
}
