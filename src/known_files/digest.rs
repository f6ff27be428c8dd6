//! The line of text with which a digest starts.

use std::fmt;

pub const DIGEST_HEAD: &str = "tlview digest, version ";
pub const DIGEST_VERSION: u32 = 1;
/// A digest's name has it by custom. That of a hosted log is the log's own, and then this.
pub const DIGEST_ENDING: &str = ".tlview";

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DigestHead {
    pub parts: u64,
    /// The size of the logs that it stands for, unpacked.
    pub log_bytes: u64,
}

impl DigestHead {
    /// Every version starts like this, whatever follows.
    pub fn version(line: &str) -> Option<u32> {
        line.strip_prefix(DIGEST_HEAD)?.split_once(':')?.0.parse().ok()
    }

    pub fn parse(line: &str) -> Option<Self> {
        let (parts, log_bytes) = line.split_once(": parts ")?.1.strip_suffix('\n')?.split_once(", log bytes ")?;
        Some(Self { parts: parts.parse().ok()?, log_bytes: log_bytes.parse().ok()? })
    }
}

impl fmt::Display for DigestHead {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "{DIGEST_HEAD}{DIGEST_VERSION}: parts {}, log bytes {}", self.parts, self.log_bytes)
    }
}
