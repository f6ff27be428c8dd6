//! The gates to the second part of the engine, which the page fetches after the first answer.
//!
//! `tools/split_engine.py` moves all that only these functions lead to out of the first download. Call none of them
//! before that part is installed, and none by pointer.

use super::Host;
use crate::{
    api::{Answer, FolderStep, Request, Route},
    engine::Engine,
    export::snapshot::Snapshot,
    folder::{self, Zipped},
    workers::reply,
};

#[inline(never)]
pub fn answer(id: u32, engine: &mut Engine, request: Request) {
    reply(id, &engine.answer(request));
}

#[inline(never)]
pub fn open_snapshot(id: u32, data: &str) {
    reply(id, &Snapshot::open(data).map_err(Into::into));
}

#[inline(never)]
pub fn zip(host: &Host, engine: &Engine, route: &Route, drawn: Option<String>) -> Answer<FolderStep> {
    let under_way = host.zipped.take().filter(|_| drawn.is_some());
    let zipped =
        under_way.map_or_else(|| Zipped::begin(engine, route, folder::year_of(js_sys::Date::now() / 1e3)), Ok)?;
    let (step, zipped) = zipped.step(engine, &drawn.unwrap_or_default())?;
    host.zipped.replace(zipped);
    Ok(step)
}
