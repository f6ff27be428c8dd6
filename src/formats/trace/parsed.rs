//! What the model needs of a record. Taking it needs nothing from earlier records, and is most of the work of parsing.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::{
    Envelope, Opening,
    kinds::{self, Event, Need},
    payload::Payload,
    processes::Writer,
};
use crate::{formats::json, input::decode, model::CompileId};

#[derive(Serialize, Deserialize)]
pub struct ParsedRecord<'a> {
    pub writer: Writer,
    pub rank: Option<u32>,
    pub compile: Option<CompileId>,
    #[serde(borrow)]
    pub body: Body<'a>,
}

#[derive(Serialize, Deserialize)]
pub enum Body<'a> {
    /// An entry of the string table.
    Definition(i64, #[serde(borrow)] Cow<'a, str>),
    /// The error says why it is no event.
    Event(#[serde(borrow)] Result<Event<'a>, String>),
    Other(#[serde(borrow)] Indexed<'a>),
}

#[derive(Serialize, Deserialize)]
pub struct Indexed<'a> {
    pub kind: &'a str,
    pub name: Option<Cow<'a, str>>,
    pub subgraph: Option<Cow<'a, str>>,
    pub attempt: u32,
    pub payload_len: Option<u64>,
    /// As JSON.
    pub stack: &'a str,
    /// What its reader asks for.
    #[serde(borrow)]
    pub needed: Cow<'a, str>,
}

impl Indexed<'_> {
    /// An artifact goes by its name, and any other record by its kind.
    pub fn title(&self) -> &str {
        self.name.as_deref().filter(|_| self.kind == "artifact").unwrap_or(self.kind)
    }
}

impl ParsedRecord<'_> {
    /// Hands the record to `take`, unless the envelope is no JSON object.
    pub fn with<R>(
        opening: &Opening,
        envelope: &str,
        mut payload: Payload,
        take: impl FnOnce(ParsedRecord) -> R,
    ) -> serde_json::Result<R> {
        json::with_object(envelope, |fields| {
            let envelope = Envelope::new(fields);
            let body = match envelope.definition() {
                Some((text, number)) => Body::Definition(number, text.display().unwrap_or_default()),
                None if envelope.kind == "chromium_event" => Body::Event(Event::read(&mut payload)),
                None => Body::Other(index(&envelope, opening.checksum.map(|_| payload.len), &mut payload)),
            };
            take(ParsedRecord { writer: opening.writer, rank: envelope.rank(), compile: envelope.compile_id(), body })
        })
    }
}

fn index<'a>(envelope: &Envelope<'a>, payload_len: Option<u64>, payload: &'a mut Payload) -> Indexed<'a> {
    let (context, metadata) = (envelope.context, envelope.metadata.fields());
    let mut indexed = Indexed {
        kind: envelope.kind,
        name: metadata.get("name").display(),
        subgraph: context.get("subgraph_name").display(),
        attempt: context.get("attempt").number().unwrap_or_default(),
        payload_len,
        stack: context.get("stack").raw(),
        needed: "".into(),
    };
    indexed.needed = match kinds::need_of(indexed.title()) {
        Need::Nothing => "".into(),
        Need::Metadata(keys) => metadata.only(keys).into(),
        Need::PayloadOfRecompile if envelope.compile_id().is_some_and(|id| id.number == Some(0)) => "".into(),
        Need::Payload | Need::PayloadOfRecompile => decode(payload.bytes()),
        Need::PayloadKeys(keys) => payload.object(|fields| fields.only(keys)).unwrap_or_default().into(),
        Need::PayloadLines(phrase) => decode(&payload.lines_with(phrase)).into_owned().into(),
    };
    indexed
}
