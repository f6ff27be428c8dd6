//! Has the readers condense stretches side by side, and takes the digests in the order of the files.

use std::{future::ready, ops::RangeInclusive, rc::Rc};

use futures_util::{
    StreamExt,
    stream::{self, LocalBoxStream},
};
use web_sys::Blob;

use super::{pool::Pool, text::Text};
use crate::{
    formats::{TextParser, Work, nccl::NcclLog},
    input::{Packing, Setback},
    logs::Logs,
    workers::{
        blob::{self, BlobSource},
        protocol::NamedFile,
        stretch::{Step, Stretch},
    },
};

/// A text starts in short stretches, to show its first compiles, and ends in them, so that all readers finish together.
/// Between, they are long, since opening a stream costs as much as reading megabytes from it.
const STRETCH_BYTES: RangeInclusive<u64> = 2 << 20..=32 << 20;
/// For each reader, so that the browser reads one stretch while the reader condenses another.
const STRETCHES_OUT: usize = 2;

/// Returns the inputs that are logs, each with its text.
pub async fn read(
    logs: &mut Logs,
    pool: &Pool,
    files: Vec<NamedFile>,
    mut advance: impl FnMut(u64, &TextParser),
) -> Vec<(usize, Rc<Text>)> {
    let mut plan =
        Plan { done: 0, left: files.iter().map(|file| file.blob.size() as u64).sum(), readers: pool.size() as u64 };
    let with_digest = |step| {
        let digest = if let Step::Stretch { stretch, .. } = &step {
            Some(pool.condense(stretch.clone(), Work::Index))
        } else {
            None
        };
        async { (step, futures_util::future::OptionFuture::from(digest).await) }
    };
    // Several files are unpacked at once, and read one after the other.
    let steps = stream::iter(files).map(|file| ready(steps_of(file, pool, &mut plan))).buffered(pool.size()).flatten();
    let mut steps = steps.map(with_digest).buffered(STRETCHES_OUT * pool.size());

    let (mut texts, mut parser, mut text, mut failure) = (Vec::new(), None, Text::default(), None);
    while let Some((step, digest)) = steps.next().await {
        match step {
            Step::Begin(name) => parser = Some(logs.begin(&name)),
            Step::Stretch { stretch, len, share } => match (digest, &mut parser) {
                (Some(Ok(digest)), Some(parser)) if failure.is_none() => {
                    logs.push(parser, &digest);
                    text.push(stretch, len);
                    advance(share, parser);
                }
                (digest, _) => failure = failure.or(digest.and_then(Result::err)),
            },
            Step::End(setback) => {
                let (text, input, setback) =
                    (Rc::new(std::mem::take(&mut text)), logs.inputs.len(), failure.take().or(setback));
                if parser.take().is_some_and(|parser| logs.close(parser, text.clone(), setback)) {
                    texts.push((input, text));
                }
            }
            Step::Skip(name, setback) => logs.skip(&name, setback),
        }
    }
    texts
}

struct Plan {
    done: u64,
    left: u64,
    readers: u64,
}

impl Plan {
    /// The length of the next stretch of a file that has `rest` bytes left.
    fn cut(&mut self, rest: u64) -> u64 {
        let len = (self.done.min(self.left) / self.readers.max(1))
            .clamp(*STRETCH_BYTES.start(), *STRETCH_BYTES.end())
            .min(rest);
        (self.done, self.left) = (self.done + len, self.left - len);
        len
    }
}

fn steps_of(file: NamedFile, pool: &Pool, plan: &mut Plan) -> LocalBoxStream<'static, Step> {
    if Packing::of_source(&BlobSource::new(file.blob.clone())) != Ok(Packing::Text) {
        return pool.unpack(file).boxed_local();
    }
    let (mut steps, mut start, size) = (vec![Step::Begin(file.name)], 0, file.blob.size() as u64);
    while start < size {
        let len = plan.cut(size - start);
        steps.push(Step::Stretch { stretch: slice(&file.blob, start, len), len, share: len });
        start += len;
    }
    steps.push(Step::End(None));
    stream::iter(steps).boxed_local()
}

/// Takes half of the cores, and only while `pause` lets it: the user is looking at views meanwhile.
pub async fn check(input: usize, text: &Text, pool: &Pool, pause: impl AsyncFn()) -> Result<TextParser, Setback> {
    let pause = &pause;
    let digest_of = |stretch| async move {
        pause().await;
        pool.condense(stretch, Work::Check).await
    };
    let digests = stream::iter(text.stretches.iter().flat_map(short_parts)).map(digest_of);
    let (mut digests, mut parser) =
        (digests.buffered(pool.size().div_ceil(2)), TextParser::new(input, "", Work::Check));
    while let Some(digest) = digests.next().await {
        parser.push(&digest?, &mut NcclLog::default());
    }
    Ok(parser)
}

fn short_parts(stretch: &Stretch) -> Vec<Stretch> {
    const BYTES: u64 = 4 << 20;
    match stretch {
        Stretch::Plain(blob) => {
            (0..blob.size() as u64).step_by(BYTES as usize).map(|start| slice(blob, start, BYTES)).collect()
        }
        Stretch::Packed(_) => vec![stretch.clone()],
    }
}

fn slice(blob: &Blob, start: u64, len: u64) -> Stretch {
    Stretch::Plain(blob::slice(blob, start, len))
}
