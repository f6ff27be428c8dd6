//! UTF-16, by the standard library's decoder: `encoding_rs` adds every other encoding's tables to the download.

use std::io::Read;

use iter_read::IterRead;
use itertools::Itertools;

/// `bytes` start with the byte order mark.
pub fn text(bytes: impl Iterator<Item = u8>, is_big_endian: bool) -> impl Read {
    let unit = if is_big_endian { u16::from_be_bytes } else { u16::from_le_bytes };
    let characters = char::decode_utf16(bytes.tuples().skip(1).map(move |(a, b)| unit([a, b])));
    let parts = characters
        .map(|own| own.unwrap_or(char::REPLACEMENT_CHARACTER))
        .batching(|characters| Some(characters.take(4096).collect::<String>()).filter(|text| !text.is_empty()));
    IterRead::new(parts)
}
