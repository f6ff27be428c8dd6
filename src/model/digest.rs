//! What a digest knows of a file beside its summary: where it lies, and the parts of its text that came along.

use md5::{Digest, Md5};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::{Checkpoint, Name};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Digested {
    pub host: Name,
    /// It is absolute. An input that only stands for what is lost has none.
    pub path: Option<String>,
    pub marks: Marks,
    /// The server that made the digest also hands out the text.
    pub is_served: bool,
    /// They are by offset, and may overlap.
    pub excerpts: Vec<Excerpt>,
}

/// Hashes by which a file is known again when it is added, or when a second digest has it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Marks {
    pub start: u64,
    pub samples: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Excerpt {
    pub start: Checkpoint,
    pub len: u64,
    /// It is deflated, also in memory, since few are ever read.
    pub packed: ByteBuf,
}

impl Excerpt {
    pub fn end(&self) -> u64 {
        self.start.offset.saturating_add(self.len)
    }
}

/// A hash that may be stored: it is the same on every machine, in the page, and in every release.
pub fn lasting_hash(parts: impl IntoIterator<Item = impl AsRef<[u8]>>) -> u64 {
    let hasher = parts.into_iter().fold(Md5::new(), |hasher, part| hasher.chain_update(part).chain_update([0]));
    u128::from_le_bytes(hasher.finalize().into()) as u64
}
