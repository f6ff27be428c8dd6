//! The JSON line of a record: one key names its kind, and the rest say where it belongs.

use rustc_hash::FxHashMap;

use crate::{
    formats::json::{Fields, Json},
    model::{CompileId, Frame, Interner, Name},
};

const CONTEXT_KEYS: &[&str] = &[
    "rank",
    "compiled_autograd_id",
    "frame_id",
    "frame_compile_id",
    "attempt",
    "subgraph_name",
    "stack",
    "has_payload",
];

pub struct Envelope<'a> {
    pub kind: &'a str,
    pub metadata: Json<'a>,
    pub context: &'a Fields<'a>,
}

impl<'a> Envelope<'a> {
    pub fn new(context: &'a Fields<'a>) -> Self {
        let named = context.iter().find(|(key, _)| !CONTEXT_KEYS.contains(key));
        let (kind, metadata) = named.unwrap_or(("unnamed", context.get("")));
        Self { kind, metadata, context }
    }

    pub fn rank(&self) -> Option<u32> {
        self.context.get("rank").number()
    }

    pub fn compile_id(&self) -> Option<CompileId> {
        let part = |key| self.context.get(key).number();
        let id = CompileId {
            autograd: part("compiled_autograd_id"),
            frame: part("frame_id"),
            number: part("frame_compile_id"),
        };
        (id != CompileId::default()).then_some(id)
    }

    /// The text and number of a `str` record.
    pub fn definition(&self) -> Option<(Json<'a>, i64)> {
        match (self.kind == "str").then(|| self.metadata.items())?[..] {
            [text, number, ..] => Some((text, number.number()?)),
            _ => None,
        }
    }
}

pub fn read_stack(stack: Json, file_names: &FxHashMap<i64, Name>, names: &mut Interner<str>) -> Vec<Frame> {
    let mut read_frame = |frame: Fields| {
        let file = frame.get("filename");
        let interned = file.number().and_then(|number| file_names.get(&number)).cloned();
        Frame {
            file: interned.unwrap_or_else(|| names.get(file.text().as_deref().unwrap_or("(unknown)"))),
            line: frame.get("line").number().unwrap_or_default(),
            function: names.get(&frame.get("name").display().unwrap_or_default()),
            code: frame.get("loc").text().filter(|code| !code.is_empty()).map(|code| names.get(&code)),
        }
    };
    stack.items().into_iter().map(|frame| read_frame(frame.fields())).collect()
}
