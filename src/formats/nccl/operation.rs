//! COLL lines: `AllReduce: opCount 8 sendbuff ... count 256 datatype 7 op 0 root 0 comm 0x55 [nranks=8] stream ...`.
//!
//! `opCount` is left unread: it is no sequence number.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

use super::Names;
use crate::model::nccl::Operation;

static COUNT: LazyLock<Finder> = LazyLock::new(|| Finder::new(" count "));
static GLOBAL_RANK: LazyLock<Finder> = LazyLock::new(|| Finder::new(" globalrank "));

/// An operation's line that lacks fields it must have.
pub struct Torn;

pub struct OperationLine<'a> {
    pub arguments: Arguments<'a>,
    pub comm: Comm,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Arguments<'a> {
    pub kind: &'a str,
    count: u64,
    data_type: u32,
    reduction: u32,
    root: i32,
}

/// What the line says of its communicator.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Comm {
    pub pointer: u64,
    pub size: Option<u32>,
    pub rank: Option<u32>,
}

impl Arguments<'_> {
    pub fn operation(&self, names: &mut Names) -> Operation {
        Operation {
            kind: names.get(self.kind),
            count: self.count,
            data_type: self.data_type,
            reduction: self.reduction,
            root: self.root,
        }
    }
}

pub fn read(text: &str) -> Option<Result<OperationLine<'_>, Torn>> {
    let (kind, rest) = text.split_at(text.bytes().position(|byte| byte == b' ')?);
    let (kind, rest) = (kind.strip_suffix(':')?, rest.strip_prefix(" opCount ")?);
    // RCCL's MSCCL layer logs a call that is then logged again, or replaced, under its plain name.
    (!kind.starts_with("msccl")).then(|| fields(kind, rest).ok_or(Torn))
}

fn fields<'a>(kind: &'a str, text: &str) -> Option<OperationLine<'a>> {
    // The buffers' addresses come first, and are of no use.
    let mut rest = &text[COUNT.find(text.as_bytes())?..];
    let arguments = Arguments {
        kind,
        count: value(&mut rest, " count ")?.parse().ok()?,
        data_type: value(&mut rest, " datatype ")?.parse().ok()?,
        reduction: value(&mut rest, " op ")?.parse().ok()?,
        root: value(&mut rest, " root ")?.parse().ok()?,
    };
    let pointer = u64::from_str_radix(value(&mut rest, " comm ")?.strip_prefix("0x")?, 16).ok()?;
    let size = next_word(&mut rest)?.strip_prefix("[nranks=")?.strip_suffix(']')?.parse().ok();
    let rank = GLOBAL_RANK
        .find(rest.as_bytes())
        .and_then(|at| next_word(&mut &rest[at + GLOBAL_RANK.needle().len()..])?.parse().ok());
    Some(OperationLine { arguments, comm: Comm { pointer, size, rank } })
}

/// The word after `key`, which has a space at each end. It nearly always comes next.
#[inline(always)]
fn value<'a>(rest: &mut &'a str, key: &str) -> Option<&'a str> {
    match rest.strip_prefix(key) {
        Some(after) => *rest = after,
        None => while next_word(rest)? != key.trim_ascii() {},
    }
    next_word(rest)
}

#[inline(always)]
fn next_word<'a>(rest: &mut &'a str) -> Option<&'a str> {
    let text = rest.trim_ascii_start();
    let len = text.bytes().position(|byte| byte <= b' ').unwrap_or(text.len());
    *rest = &text[len..];
    (len > 0).then(|| &text[..len])
}
