//! The buffers that a Python wrapper allocates, reuses and frees.

use rustc_hash::FxHashMap;

use crate::formats::{
    artifacts::TensorMeta,
    pattern::{cut, is_word_char, split_arguments},
};

pub struct Buffer<'a> {
    pub name: &'a str,
    pub line: u32,
    pub tensor: TensorMeta<'a>,
    /// The buffer has the memory of this earlier one, and allocates none.
    pub reuses: Option<&'a str>,
    /// This line deletes the name. The memory lives on if another buffer reuses it.
    pub freed_on: Option<u32>,
}

pub fn buffers<'a>(wrapper: &[(&'a str, u32)]) -> Vec<Buffer<'a>> {
    let mut buffers = Vec::<Buffer>::new();
    let mut latest = FxHashMap::<&str, usize>::default();
    for &(text, line) in wrapper {
        let code = text.split_once('#').map_or(text, |(code, _)| code);
        for statement in code.split(';').map(str::trim) {
            if let Some(names) = statement.strip_prefix("del ") {
                for index in names.split(", ").filter_map(|name| latest.remove(name)) {
                    buffers[index].freed_on = Some(line);
                }
            } else if let Some(buffer) = assigned(statement, line, |name| Some(&buffers[*latest.get(name)?])) {
                latest.insert(buffer.name, buffers.len());
                buffers.push(buffer);
            }
        }
    }
    buffers
}

fn assigned<'a: 'b, 'b>(
    statement: &'a str,
    line: u32,
    live: impl Fn(&str) -> Option<&'b Buffer<'a>>,
) -> Option<Buffer<'a>> {
    let (name, value) = cut(statement, " = ").filter(|(name, _)| name.chars().all(is_word_char))?;
    let (tensor, reuses) = match value.split_once('(') {
        None => (live(value)?.tensor.clone(), Some(value)),
        Some(("reinterpret_tensor", arguments)) => {
            let [earlier, shape, strides, ..] = split_arguments(arguments)[..] else { return None };
            let TensorMeta { dtype, device, .. } = live(earlier)?.tensor;
            (TensorMeta { dtype, shape: tuple(shape)?, strides: tuple(strides)?, device }, Some(earlier))
        }
        Some((function, arguments)) => (allocated(function, arguments)?, None),
    };
    Some(Buffer { name, line, tensor, reuses, freed_on: None })
}

/// The device is the end of the function's name, as in `empty_strided_cuda`, or else an argument.
pub fn allocated<'a>(function: &'a str, arguments: &'a str) -> Option<TensorMeta<'a>> {
    let suffix = function.strip_prefix("empty_strided")?.trim_start_matches('_');
    let [shape, strides, ref rest @ ..] = split_arguments(arguments)[..] else { return None };
    let dtype = rest.iter().find_map(|argument| argument.trim_start_matches("dtype=").strip_prefix("torch."))?;
    let stated = rest.iter().find_map(|argument| argument.strip_prefix("device="));
    let device = stated.map_or(suffix, |device| device.trim_matches('\''));
    Some(TensorMeta { dtype, shape: tuple(shape)?, strides: tuple(strides)?, device })
}

pub fn tuple(text: &str) -> Option<Vec<&str>> {
    text.strip_prefix('(').map(split_arguments)
}
