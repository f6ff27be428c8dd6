//! What the first bytes of a file say about how it is packed.

use super::{ReadError, Source, carriage_returns, runtime_log, shared_file};

/// Packings and formats are known by so many bytes.
pub const HEAD_BYTES: usize = 16 << 10;

pub fn head_of(source: &dyn Source) -> Result<Vec<u8>, ReadError> {
    source.read_range(0, HEAD_BYTES).map_err(|error| ReadError::Unreadable(error.to_string()))
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Packing {
    /// It is known by its byte order mark, as Windows writes it.
    Utf16 {
        is_big_endian: bool,
    },
    /// The entries of Docker or CRI.
    RuntimeLog,
    CarriageReturns,
    Gzip,
    Zstd,
    Xz,
    Bzip2,
    Zip,
    Tar,
    /// The number is its version.
    SharedFile(u32),
    Unsupported(&'static str),
}

impl Packing {
    pub fn of(head: &[u8]) -> Option<Self> {
        Some(match head {
            [0x1f, 0x8b, ..] => Self::Gzip,
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Zstd,
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Self::Zip,
            [0xfd, b'7', b'z', b'X', b'Z', ..] => Self::Xz,
            [b'B', b'Z', b'h', _, 0x31, 0x41, ..] | [b'B', b'Z', b'h', _, 0x17, 0x72, ..] => Self::Bzip2,
            [b'7', b'z', 0xbc, 0xaf, ..] => Self::Unsupported("7z"),
            [b'R', b'a', b'r', b'!', 0x1a, ..] => Self::Unsupported("RAR"),
            _ if head.get(257..262) == Some(b"ustar") => Self::Tar,
            [0xff, 0xfe, ..] => Self::Utf16 { is_big_endian: false },
            [0xfe, 0xff, ..] => Self::Utf16 { is_big_endian: true },
            _ if let Some(version) = shared_file::version(head) => Self::SharedFile(version),
            _ if runtime_log::starts(head) => Self::RuntimeLog,
            // The bytes of a pickle are not to be changed.
            _ if carriage_returns::end_the_lines_of(head) && !head.contains(&0) => Self::CarriageReturns,
            _ => return None,
        })
    }
}

/// A quarter of odd bytes is far more than any text holds, and less than any machine data does.
pub fn is_binary(head: &[u8]) -> bool {
    let controls = head.iter().filter(|byte| matches!(byte, 1..=8 | 14..=26 | 28..=31)).count();
    let invalid: usize = head.utf8_chunks().map(|chunk| chunk.invalid().len()).sum();
    controls + invalid > head.len() / 4
}
