//! Reads the documentation of PyTorch's functions out of its own files, without running them.

mod docstring;
mod evaluate;
mod lexer;
mod reader;

pub use reader::Documentation;

use std::collections::{BTreeMap, BTreeSet};

use evaluate::{Evaluator, Value};
use lexer::{Statement, Token};

use super::{Format, Reader};
use crate::{
    known_files::TORCH_FILES,
    model::{base_name, signature::Signature},
    order::Ordered,
};

pub const FORMAT: Format = Format {
    id: "signatures",
    log_title: None,
    reader: Reader::Stream { recognises: reader::recognises, read: reader::read },
    #[cfg(feature = "engine")]
    sieve: None,
};

pub const FUNCTIONAL: &str = "torch.nn.functional";

fn rank(name: &str) -> Option<usize> {
    let name = format!("/{}", name.replace('\\', "/"));
    let by_path = TORCH_FILES.iter().position(|file| name.ends_with(&format!("/{file}")));
    by_path.or_else(|| TORCH_FILES.iter().position(|file| base_name(file) == base_name(&name)))
}

/// The module that a file's own functions belong to.
fn module_of(name: &str, text: &str) -> Option<&'static str> {
    if text.starts_with("\"\"\"Functional interface") || name.ends_with("nn/functional.py") {
        return Some(FUNCTIONAL);
    }
    (!["__init__.pyi", "_tensor.py", "_docs.py"].iter().any(|ending| name.ends_with(ending))).then_some("torch")
}

#[derive(Default)]
pub struct Signatures {
    /// By module and name.
    pub documented: BTreeMap<(String, String), Signature>,
    /// The same, for every function that a stub declares.
    pub declared: BTreeSet<(String, String)>,
}

impl Signatures {
    pub fn of<'a>(files: impl IntoIterator<Item = &'a Documentation>) -> Self {
        // `_tensor_docs.py` uses tables of `_torch_docs.py`.
        let order =
            |file: &&Documentation| if let Documentation::Source { name, .. } = file { rank(name) } else { None };
        let mut signatures = Self::default();
        let mut evaluator = Evaluator::default();
        for file in files.into_iter().ordered_by_key(order) {
            match file {
                Documentation::Listed(entries) => {
                    let keyed = |entry: &Signature| ((entry.module.clone(), entry.func_name.clone()), entry.clone());
                    signatures.documented.extend(entries.iter().map(keyed));
                }
                Documentation::Source { name, text } => {
                    let is_stub = name.ends_with(".pyi");
                    signatures.read(&lexer::statements(text), module_of(name, text), is_stub, &mut evaluator);
                }
            }
        }
        signatures
    }

    /// `module` is the one that the file's own functions belong to.
    fn read(&mut self, statements: &[Statement], module: Option<&str>, is_stub: bool, evaluator: &mut Evaluator) {
        let mut class = None;
        for (index, Statement { indent, tokens }) in statements.iter().enumerate() {
            if *indent == 0 {
                class = if let [Token::Name("class"), Token::Name(name), ..] = tokens[..] { Some(name) } else { None };
            }
            match tokens[..] {
                [Token::Name("def"), Token::Name(name), ..] => {
                    let module = if *indent == 0 {
                        module
                    } else {
                        class
                            .filter(|class| matches!(*class, "Tensor" | "TensorBase") && *indent <= 4)
                            .map(|_| "Tensor")
                    };
                    let Some(module) = module else { continue };
                    self.declared.extend(is_stub.then(|| (module.into(), name.into())));
                    if let Some([Token::Text { text, .. }]) = statements.get(index + 1).map(|next| &next.tokens[..]) {
                        self.add(module, name, text);
                    }
                }
                _ if *indent == 0 => {
                    for (callee, arguments) in evaluator.run(tokens) {
                        match (&*callee, &arguments[..]) {
                            ("add_docstr_all", [Value::Text(name), Value::Text(text)]) => {
                                self.add("Tensor", name, text)
                            }
                            (_, [Value::Name(path), Value::Text(text)]) => match path.rsplit_once('.') {
                                Some(("torch", name)) => self.add("torch", name, text),
                                Some(("torch._C._nn", name)) if module == Some(FUNCTIONAL) => {
                                    self.add(FUNCTIONAL, name, text)
                                }
                                Some(("_C.TensorBase", name)) => self.add("Tensor", name, text),
                                _ => {}
                            },
                            _ => {}
                        }
                    }
                }
                _ => {}
            }
        }
    }

    fn add(&mut self, module: &str, name: &str, docstring: &str) {
        let signature = docstring::signature(module, name, docstring);
        if !signature.signature.is_empty() {
            self.documented.insert((module.into(), name.into()), signature);
        }
    }

    /// In the order of `torch_func_signatures.json`, and only the modules that it has.
    pub fn json(&self) -> String {
        let of = |module: &'static str| self.documented.values().filter(move |entry| entry.module == module);
        serde_json::to_string_pretty(&Vec::from_iter(of("torch").chain(of("Tensor")))).unwrap_or_default() + "\n"
    }
}
