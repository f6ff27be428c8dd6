//! Python stack frames, and whose code they are.

use std::{borrow::Cow, sync::Arc};

use serde::{Deserialize, Serialize};

use super::Name;
use crate::api::FrameView;

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Frame {
    pub file: Name,
    pub line: u32,
    pub function: Name,
    /// The source text of the line, where the log quotes it.
    pub code: Option<Name>,
}

/// Frames, outermost first.
pub type Stack = Arc<[Frame]>;

const RESUME_PREFIX: &str = "torch_dynamo_resume_in_";

/// The folders of PyTorch itself. A bare `torch/` would also claim a user's project of that name.
const TORCH_FOLDERS: &[&str] = &[
    "_",
    "nn/",
    "fx/",
    "utils/",
    "autograd/",
    "distributed/",
    "export/",
    "compiler/",
    "optim/",
    "amp/",
    "testing/",
    "library.py",
    "overrides.py",
    "functional.py",
];

/// Whether this is code of PyTorch, an installed package or Python itself, rather than the user's.
pub fn is_library(file: &str) -> bool {
    let file: Cow<str> = if file.contains('\\') { file.replace('\\', "/").into() } else { file.into() };
    let is_at = |slash: usize| {
        let (folder, inside) = (&file[..slash], &file[slash + 1..]);
        let is_torch = folder.strip_suffix("torch").is_some_and(|above| above.is_empty() || above.ends_with('/'));
        is_torch && TORCH_FOLDERS.iter().any(|own| inside.starts_with(own))
            || folder.ends_with("site-packages")
            || folder.ends_with("dist-packages")
            || inside.starts_with("lib/python3")
    };
    file.starts_with("<frozen ") || file.bytes().enumerate().any(|(at, byte)| byte == b'/' && is_at(at))
}

/// What follows the last folder.
pub fn base_name(path: &str) -> &str {
    memchr::memrchr2(b'/', b'\\', path.as_bytes()).map_or(path, |at| &path[at + 1..])
}

/// What comes before the [`base_name`].
pub fn folder_of(path: &str) -> &str {
    &path[..path.len() - base_name(path).len()]
}

impl Frame {
    pub fn is_library(&self) -> bool {
        is_library(&self.file)
    }

    /// It is in no library, and neither generated nor a launcher's.
    pub fn is_users(&self) -> bool {
        let is_generated = self.file.starts_with('<') || self.file.contains("/torchinductor_");
        let is_compiled_in = self.file.ends_with(".pyx") || self.file.ends_with(".pxi");
        !(self.is_library() || self.is_entry_script() || is_generated || is_compiled_in)
    }

    /// The script that `pip` writes for a command such as `torchrun`.
    pub fn is_entry_script(&self) -> bool {
        folder_of(&self.file).ends_with("/bin/") && !self.file_name().contains('.')
    }

    pub fn is_dynamo(&self) -> bool {
        self.file.contains("torch/_dynamo/")
    }

    /// Its name is one that decorators give to what they put around a function, and so tells the user nothing.
    pub fn is_decorator(&self) -> bool {
        let name = self.source_function().trim_start_matches('_');
        let is_stock = name.starts_with("decorate_") || ["inner", "new_forward", "call_impl"].contains(&name);
        name.starts_with("wrapper") || name.starts_with("wrapped") || is_stock && self.is_library()
    }

    pub fn file_name(&self) -> &str {
        base_name(&self.file)
    }

    /// A guard's comment gives only the end of a path. If `other` is in the same file, its whole path is taken.
    pub fn with_path_of(&self, other: Option<&Self>) -> Self {
        let whole = other.map(|other| &other.file).filter(|whole| whole.ends_with(&*self.file));
        Self { file: whole.unwrap_or(&self.file).clone(), ..self.clone() }
    }

    /// For the continuation that Dynamo makes after a graph break: the function it continues, and the break's line.
    pub fn resumes(&self) -> Option<(&str, u32)> {
        let (function, line) = self.function.strip_prefix(RESUME_PREFIX)?.rsplit_once("_at_")?;
        Some((function, line.parse().ok()?))
    }

    /// The function's name in the user's source, also for a continuation.
    pub fn source_function(&self) -> &str {
        self.resumes().map_or(&self.function, |(function, _)| function)
    }

    /// The function's name, which for a continuation also says where it begins.
    pub fn function_title(&self) -> Cow<'_, str> {
        match self.resumes() {
            Some((function, line)) => format!("{function}, after the break on line {line}").into(),
            None => Cow::Borrowed(&self.function),
        }
    }

    /// The installed package that holds the file, unless that is PyTorch.
    pub fn third_party_package(&self) -> Option<&str> {
        let (_, inside) = self.file.rsplit_once("-packages")?;
        let package = inside.split(['/', '\\', '.']).nth(1)?;
        (self.is_library() && package != "torch").then_some(package)
    }
}

impl From<&Frame> for FrameView {
    fn from(frame: &Frame) -> Self {
        Self {
            file: frame.file.to_string(),
            line: frame.line,
            function: frame.source_function().into(),
            code: frame.code.as_deref().map(Into::into),
            is_library: frame.is_library(),
            target: None,
        }
    }
}

/// The innermost frame that the user wrote, or failing that the innermost one.
pub fn user_frame(stack: &[Frame]) -> Option<&Frame> {
    stack.iter().rfind(|frame| !frame.is_library()).or(stack.last())
}
