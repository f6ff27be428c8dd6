//! From bytes to lines: sources, containers, encodings and line splitting. Knows no log format.

pub mod blocks;
mod carriage_returns;
mod clean;
mod error;
pub mod limits;
mod lines;
mod packing;
mod progress;
mod runtime_entry;
mod runtime_log;
mod shared_file;
pub mod simd;
mod source;
mod unpack;
mod utf16;
mod xz;
mod zstd;

pub use blocks::Blocks;
pub use clean::{clean_line, decode};
pub use error::ReadError;
pub use lines::{Line, LineSplitter, lines_of};
pub use packing::{HEAD_BYTES, Packing, head_of, is_binary};
pub use source::{Source, SourceReader};
pub use unpack::{MemberSink, Unpacker};
