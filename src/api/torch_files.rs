//! The files of an installed PyTorch that document its functions.

/// From the `torch` folder. Where two document a function, the later is what Python shows.
pub const TORCH_FILES: [&str; 8] = [
    "_C/_VariableFunctions.pyi",
    "_C/__init__.pyi",
    "_torch_docs.py",
    "_tensor_docs.py",
    "nn/functional.py",
    "functional.py",
    "__init__.py",
    "_tensor.py",
];

/// Of the thousands of files in a `torch` folder among `paths`, only those few are worth reading.
pub fn is_needless(paths: &[String]) -> impl Fn(&str) -> bool + use<> {
    let is_root = |folder: &&str| folder.ends_with(['/', '\\']);
    let roots: Vec<String> =
        paths.iter().filter_map(|path| path.strip_suffix(TORCH_FILES[2]).filter(is_root)).map(Into::into).collect();
    move |path| {
        let inside = roots.iter().find_map(|root| path.strip_prefix(root)).map(|rest| rest.replace('\\', "/"));
        // Some of these files may have been copied into a folder of logs.
        inside.is_some_and(|rest| {
            !TORCH_FILES.contains(&&*rest) && (rest.contains('/') || rest.ends_with(".py") || rest.ends_with(".so"))
        })
    }
}
