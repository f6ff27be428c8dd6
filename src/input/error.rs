//! Why a file was not read, or not to its end. Each message goes on from the file's name.

use std::io;

use serde::{Deserialize, Serialize};

use super::limits;
use crate::model::ProblemKind;

const UNPACK_IT: &str = "so the rest was not read; unpack it first";

#[derive(Clone, Debug, PartialEq, thiserror::Error, Serialize, Deserialize)]
pub enum ReadError {
    #[error("it could not be opened: {0}")]
    Unopened(String),
    #[error("it could not be read: {0}")]
    Unreadable(String),
    #[error("it could not be read to its end: {0}")]
    BrokeOff(String),
    #[error("it changed on disk while it was being read")]
    Changed,
    #[error("it is packed with {0}; unpack it, or use gzip, zstd, xz, bzip2, zip or tar")]
    Unsupported(String),
    #[error("it was shared by a newer tlview; open it in a browser, where it runs by itself")]
    NewerSharedFile,
    #[error("it is a digest of version {0}, which a newer tlview wrote; update this one, or digest the logs with it")]
    NewerDigest(u32),
    #[error("part {part} of the digest is damaged, and the log that it stands for is missing; make the digest again")]
    DigestIsDamaged { part: u64 },
    #[error("the digest's first line is damaged, as when it is copied as text; copy it again, byte for byte")]
    DigestWasEdited,
    #[error("more follows the digest's end, and was not read; to join digests, use `tlview digest`")]
    DigestGoesOn,
    #[error("no digest came from this node")]
    NoDigest,

    #[error("it is packed more than {} layers deep", limits::ARCHIVE_DEPTH)]
    TooDeep,
    #[error("it is longer than {} MiB, which is the most that is read at once", limits::DOCUMENT_BYTES >> 20)]
    TooLong,
    #[error("it inflates to more than {} GiB, {UNPACK_IT}", limits::INFLATED_BYTES >> 30)]
    InflatesTooFar,
    #[error("it inflates to more than {} times its size, {UNPACK_IT}", limits::INFLATION_RATIO)]
    InflatesTooFast,
    #[error("keeping it unpacked needs more than {} GiB, {UNPACK_IT}", limits::KEPT_BYTES >> 30)]
    NeedsTooMuchMemory,
    #[error("it has more than {} members, {UNPACK_IT}", limits::MEMBERS)]
    TooManyMembers,

    #[error("the packed data is cut short; all that came before the cut was read")]
    PackingIsCut,
    #[error("the zip has no directory at its end: it is cut or damaged")]
    ZipIsCut,
    #[error("the shared file ends before its logs begin")]
    SharedFileIsCut,
    #[error("the digest is cut short; the logs before the cut were read, and the others are missing")]
    DigestIsCut,

    #[error("it holds binary data")]
    Binary,
    #[error("the archive holds no files")]
    EmptyArchive,
    #[error("the folder holds no files")]
    EmptyFolder,
}

impl ReadError {
    pub fn broke_off(error: impl ToString) -> Self {
        Self::BrokeOff(error.to_string())
    }

    pub fn of_unpacking(error: &io::Error) -> Self {
        // The tar crate reports a short archive under no particular kind.
        if error.kind() == io::ErrorKind::UnexpectedEof || error.to_string().contains("unexpected EOF") {
            Self::PackingIsCut
        } else {
            Self::broke_off(error)
        }
    }

    pub fn kind(&self) -> ProblemKind {
        match self {
            Self::Unopened(_)
            | Self::Unreadable(_)
            | Self::BrokeOff(_)
            | Self::Changed
            | Self::Unsupported(_)
            | Self::NewerDigest(_)
            | Self::DigestIsDamaged { .. }
            | Self::DigestWasEdited
            | Self::DigestGoesOn
            | Self::NoDigest
            | Self::NewerSharedFile => ProblemKind::Unreadable,
            Self::TooDeep
            | Self::TooLong
            | Self::InflatesTooFar
            | Self::InflatesTooFast
            | Self::NeedsTooMuchMemory
            | Self::TooManyMembers => ProblemKind::Limit,
            Self::PackingIsCut | Self::ZipIsCut | Self::SharedFileIsCut | Self::DigestIsCut => ProblemKind::Cut,
            Self::Binary | Self::EmptyArchive | Self::EmptyFolder => ProblemKind::Skipped,
        }
    }
}
