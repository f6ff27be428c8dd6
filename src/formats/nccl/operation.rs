//! COLL lines: `AllReduce: opCount 8 sendbuff ... count 256 datatype 7 op 0 root 0 comm 0x55 [nranks=8] stream ...`.
//!
//! Nearly every line of a large log is one of these. `opCount` is left unread: it is no sequence number.

use super::Names;
use crate::model::nccl::Operation;

/// An operation's line that lacks fields it must have.
pub struct Torn;

#[derive(Default)]
pub struct OperationLine<'a> {
    pub kind: &'a str,
    count: u64,
    data_type: u32,
    reduction: u32,
    root: i32,
    pub pointer: u64,
    pub size: Option<u32>,
    pub rank: Option<u32>,
}

impl OperationLine<'_> {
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
    let (kind, rest) = text.split_once(' ')?;
    let (kind, rest) = (kind.strip_suffix(':')?, rest.strip_prefix("opCount ")?);
    // RCCL's MSCCL layer logs a call that is then logged again, or replaced, under its plain name.
    (!kind.starts_with("msccl")).then(|| fields(kind, rest).ok_or(Torn))
}

fn fields<'a>(kind: &'a str, text: &str) -> Option<OperationLine<'a>> {
    let mut words = text.split_ascii_whitespace();
    let mut after = |key: &str| words.find(|word| *word == key).and_then(|_| words.next());
    let line = OperationLine {
        kind,
        count: after("count")?.parse().ok()?,
        data_type: after("datatype")?.parse().ok()?,
        reduction: after("op")?.parse().ok()?,
        root: after("root")?.parse().ok()?,
        pointer: u64::from_str_radix(after("comm")?.strip_prefix("0x")?, 16).ok()?,
        ..OperationLine::default()
    };
    let size = words.next()?.strip_prefix("[nranks=")?.strip_suffix(']')?.parse().ok();
    let rank = words.find(|word| *word == "globalrank").and_then(|_| words.next()?.parse().ok());
    Some(OperationLine { size, rank, ..line })
}
