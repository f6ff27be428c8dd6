//! Bounds on input, far above real logs. `docs/input.md` states them for users.

/// A longer line is skipped and reported. The longest seen in a real log is 2.4 MB.
pub const LINE_BYTES: usize = 64 << 20;
/// A longer record is indexed and checked, but only this much of it is analysed or shown as an artifact.
pub const RECORD_BYTES: usize = 256 << 20;
/// Deeper JSON is read, but shown as logged instead of indented.
pub const JSON_DEPTH: usize = 128;
/// Layers of packing around a log; `.tar.gz` is two.
pub const ARCHIVE_DEPTH: usize = 8;
/// Members of one file's archives.
pub const MEMBERS: usize = 100_000;
/// What one file may inflate to.
pub const INFLATED_BYTES: u64 = 64 << 30;
/// How many times its packed size a file may inflate to, once past [`RATIO_FREE_BYTES`]. Logs shrink 5 to 100 times.
pub const INFLATION_RATIO: u64 = 500;
pub const RATIO_FREE_BYTES: u64 = 256 << 20;
/// Memory for decoding xz. `xz -9` needs 65 MiB.
pub const XZ_WINDOW_BYTES: u32 = 512 << 20;
/// Memory for keeping inflated text, recompressed. A browser tab has 4 GiB in all.
pub const KEPT_BYTES: usize = 2 << 30;

/// The packed logs in a shared file. In base64 they are one string, and a browser's strings end near 512 MB.
pub const SHARED_BYTES: usize = 256 << 20;

/// One file's summary in a digest, before it is compressed.
pub const DIGEST_PART_BYTES: u64 = 1 << 30;

/// How much is read of a file that is read whole: an ONNX report, or Python source. The longest seen is 1 MB.
pub const DOCUMENT_BYTES: usize = 64 << 20;

/// Memory for the copy of the logs that is shared, compressed. Logs shrink about eight times there.
pub const COPY_BYTES: usize = 1 << 30;

/// A log line's header is looked for behind this much of launchers' prefixes. Further in, the line counts as another.
pub const PREFIX_BYTES: usize = 1024;
/// Further distinct NCCL statements of one file are reported, and only in the raw log. A rank makes a few hundred.
pub const NCCL_STATEMENTS: usize = 4_000_000;
/// A warning's call stack is kept to this depth, and then says that it goes on.
pub const NCCL_CALL_STACK: usize = 32;
/// An exception is quoted to this many lines, and then says that it goes on.
pub const EXCEPTION_LINES: u32 = 200;
/// Of more tracebacks and launchers' lines in one file, the first and the last quarter of this many are kept.
pub const OUTPUT_EVENTS: usize = 100_000;
/// Python itself stops at this depth, unless it is told otherwise. A deeper traceback loses its outer frames.
pub const TRACEBACK_FRAMES: usize = 1000;
/// The reader of a pickle looks at so many values for each byte of it. Real dumps have less than one.
pub const PLAIN_VALUES_PER_BYTE: usize = 8;
/// A memory snapshot is read whole, and takes about eight times its size meanwhile.
pub const SNAPSHOT_BYTES: u64 = 256 << 20;
/// Events of one profile. Each takes 32 bytes of memory, and about 300 of the file.
pub const PROFILE_EVENTS: u64 = 30_000_000;
