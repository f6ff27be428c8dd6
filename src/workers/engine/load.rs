//! Has the readers scan chunks side by side, and takes the scans in the order of the files.

use std::{future::ready, ops::RangeInclusive, sync::Arc};

use futures_util::{
    StreamExt,
    future::OptionFuture,
    stream::{self, LocalBoxStream},
};
use web_sys::Blob;

use super::{pool::Pool, remote::Remote, text::Text};
use crate::{
    formats::{FileReader, Reading, Work},
    logs::{DigestParts, Loaded, Logs},
    model::{Input, Problems},
    workers::{
        blob::{self, BlobSource},
        chunk::{Chunk, Step},
        protocol::{NamedFile, Texts},
    },
};

/// A text starts in short chunks, to show its first compiles, and ends in them, so that all readers finish together.
/// Between, they are long, since opening a stream costs as much as reading megabytes from it.
const CHUNK_BYTES: RangeInclusive<u64> = 2 << 20..=32 << 20;
/// For each reader, so that the browser reads one chunk while the reader scans another.
const CHUNKS_OUT: usize = 2;
/// A shorter one is inflated sooner than a reader can start.
const LONG_DIGEST_BYTES: u64 = 4 << 20;

/// Returns the inputs that were added, each with its text. `advance` hears of each chunk, with the file so far.
pub async fn read(
    logs: &mut Logs,
    pool: &Pool,
    files: Vec<NamedFile>,
    mut advance: impl FnMut(u64, &FileReader, &Text),
) -> Vec<(usize, Arc<Text>)> {
    let left = files.iter().map(|file| file.blob.size() as u64).sum();
    let mut plan = Plan { done: 0, left, readers: pool.size() as u64 };
    let mut reading = Reading::Lines;
    let with_scan = |step| {
        let mut scan = None;
        let mut summary = None;
        match &step {
            // It is a digest, which needs no reader.
            Step::Whole(NamedFile { texts: Some(_), .. }) => {}
            Step::Whole(file) => summary = Some(pool.summarise(file.clone())),
            Step::Begin(_, own) => reading = *own,
            Step::Chunk { chunk, .. } if reading == Reading::Lines => {
                scan = Some(pool.scan(chunk.clone(), Work::Index));
            }
            _ => {}
        }
        async { (step, OptionFuture::from(scan).await, OptionFuture::from(summary).await) }
    };
    // Several files are unpacked at once, and read one after the other.
    let steps = stream::iter(files).map(|file| ready(steps_of(file, pool, &mut plan))).buffered(pool.size()).flatten();
    let mut steps = steps.map(with_scan).buffered(CHUNKS_OUT * pool.size());

    let mut texts = Vec::new();
    let mut open = None;
    while let Some((step, scan, summary)) = steps.next().await {
        match (step, &mut open) {
            (Step::Whole(NamedFile { name, blob, texts: remote }), _) => {
                let len = blob.size() as u64;
                let mut text = Text::default();
                text.push(Chunk::Plain(blob.clone()), len);
                let reader = FileReader::new(&name, Reading::Whole, Work::Index);
                advance(len, &reader, &Text::default());
                let text = Arc::new(text);
                let loaded = match summary {
                    Some(Ok(summary)) => Loaded { summary, text: text.clone() },
                    Some(Err(error)) => Loaded::skipped(&name, error),
                    None => Loaded::new(reader, text.clone(), None),
                };
                let files = opened(loaded, blob, pool).await;
                texts.extend(add(logs, files, remote.as_ref()).map(|input| (input, text)));
            }
            (Step::Begin(name, reading), _) => {
                open = Some((FileReader::new(&name, reading, Work::Index), Text::default(), None));
            }
            (Step::Chunk { chunk, len, share }, Some((reader, text, failure @ None))) => match scan.transpose() {
                Ok(scan) => {
                    scan.iter().for_each(|scan| reader.push(scan));
                    text.push(chunk, len);
                    advance(share, reader, text);
                }
                Err(error) => *failure = Some(error),
            },
            (Step::Chunk { .. }, _) => {}
            (Step::End(late_failure), _) => {
                let Some((reader, text, failure)) = open.take() else { continue };
                let text = Arc::new(text);
                let input = add(logs, Loaded::new(reader, text.clone(), failure.or(late_failure)).opened(), None);
                texts.extend(input.filter(|&input| logs.inputs[input].is_log()).map(|input| (input, text)));
            }
            (Step::Skip(name, error), _) => drop(logs.add(Loaded::skipped(&name, error))),
        }
    }
    texts
}

/// As [`Loaded::opened`], with a reader's help for a long digest.
async fn opened(file: Loaded, blob: Blob, pool: &Pool) -> Vec<Loaded> {
    if !file.is_digest() || file.text.size() < LONG_DIGEST_BYTES {
        return file.opened();
    }
    let mut parts = DigestParts::of(&file);
    pool.inflate(blob, |part| parts.push(part)).await;
    parts.finish()
}

/// Returns the input that has the file's own text. A digest gives none, and its logs are fetched from `remote`.
fn add(logs: &mut Logs, opened: Vec<Loaded>, remote: Option<&Texts>) -> Option<usize> {
    let mut own = None;
    for (part, mut file) in opened.into_iter().enumerate() {
        let Input { digested, bytes, .. } = &file.summary.input;
        let is_digested = digested.is_some();
        let url = match remote {
            Some(Texts::Served(url)) => digested.as_ref().filter(|own| own.is_served).map(|_| format!("{url}{part}")),
            Some(Texts::Beside(url)) => digested.as_ref().map(|_| url.clone()),
            None => None,
        };
        if let Some(url) = url {
            file.text = Arc::new(Remote { url, size: *bytes });
        }
        own = logs.add(file).filter(|_| !is_digested);
    }
    own
}

struct Plan {
    done: u64,
    left: u64,
    readers: u64,
}

impl Plan {
    /// The length of the next chunk of a file that has `rest` bytes left.
    fn cut(&mut self, rest: u64) -> u64 {
        let len =
            (self.done.min(self.left) / self.readers.max(1)).clamp(*CHUNK_BYTES.start(), *CHUNK_BYTES.end()).min(rest);
        (self.done, self.left) = (self.done + len, self.left - len);
        len
    }
}

fn steps_of(file: NamedFile, pool: &Pool, plan: &mut Plan) -> LocalBoxStream<'static, Step> {
    let Some(reading) = Loaded::reading_of(&file.name, &BlobSource::new(file.blob.clone())) else {
        return pool.unpack(file).boxed_local();
    };
    let size = file.blob.size() as u64;
    if reading == Reading::Whole {
        plan.left -= size;
        return stream::iter([Step::Whole(file)]).boxed_local();
    }
    let mut steps = vec![Step::Begin(file.name, reading)];
    let mut start = 0;
    while start < size {
        let len = plan.cut(size - start);
        steps.push(Step::Chunk { chunk: slice(&file.blob, start, len), len, share: len });
        start += len;
    }
    steps.push(Step::End(None));
    stream::iter(steps).boxed_local()
}

/// Takes half of the cores, and only while `pause` lets it: the user is looking at views meanwhile.
pub async fn check(text: &Text, pool: &Pool, pause: impl AsyncFn()) -> Option<Problems> {
    let pause = &pause;
    let scan_of = |chunk| async move {
        pause().await;
        pool.scan(chunk, Work::Check).await
    };
    let scans = stream::iter(text.chunks.iter().flat_map(short_parts)).map(scan_of);
    let mut scans = scans.buffered(pool.size().div_ceil(2));
    let mut reader = FileReader::new("", Reading::Lines, Work::Check);
    while let Some(scan) = scans.next().await {
        reader.push(&scan.ok()?);
    }
    Some(reader.finish(text, None).input.problems)
}

fn short_parts(chunk: &Chunk) -> Vec<Chunk> {
    const BYTES: u64 = 4 << 20;
    match chunk {
        Chunk::Plain(blob) => {
            (0..blob.size() as u64).step_by(BYTES as usize).map(|start| slice(blob, start, BYTES)).collect()
        }
        Chunk::Packed(_) => vec![chunk.clone()],
    }
}

fn slice(blob: &Blob, start: u64, len: u64) -> Chunk {
    Chunk::Plain(blob::slice(blob, start, len))
}
