//! Makes a digest of the open logs: their summaries, and as much of their text as its size allows.

mod wanted;

use std::{collections::BTreeSet, io, ops::Range, sync::Arc};

use flate2::Compression;
use itertools::Itertools;
use memchr::memchr_iter;

use crate::{
    disk::{STDIN_NAME, cores},
    engine::Engine,
    formats::{
        FileSummary,
        digest::{self, rows},
    },
    input::Source,
    known_files::DigestHead,
    logs::{Loaded, Logs},
    model::{Checkpoint, Digested, Input},
};
use wanted::{Need, Wanted};

/// A digest is at most this large, or else this part of its logs.
const SMALL_BYTES: u64 = 32 << 10;
const GREATEST_SHARE: u64 = 20;
/// Text that no finding cites takes at most this part.
const SHARE_OF_EXTRAS: u64 = 500;
/// What an excerpt takes beside its text: its place, its checkpoint, and a little of the compressor's.
const EXCERPT_BYTES: u64 = 48;
/// When so many excerpts in a row did not fit, the digest is full.
const MOST_MISFITS: usize = 32;

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// It is to stand for the logs, where they are not.
    Stored,
    /// It is the index of logs that a server hands out too.
    Served,
}

pub struct Digest {
    pub bytes: Vec<u8>,
    pub head: DigestHead,
    /// There is one for each part.
    pub texts: Vec<Arc<dyn Source>>,
    /// The parts whose checksums the page will ask its server about.
    pub unchecked: Vec<usize>,
}

/// Takes the `inputs` of the engine's logs. Those that are no digest already lie on `host`.
pub fn make(mut engine: Engine, inputs: &BTreeSet<usize>, host: &str, purpose: Purpose) -> io::Result<Digest> {
    let wanted = wanted::of(&mut engine, purpose);
    let logs = engine.into_logs();
    let origins = (0..logs.inputs.len()).map(|input| origin(&logs, input, host)).collect_vec();
    let manifests = logs.manifests().into_iter().map(Loaded::without_text).collect_vec();
    let mut files = logs.into_files();
    for (file, origin) in files.iter_mut().zip(origins) {
        let FileSummary { input, profile, .. } = &mut file.summary;
        input.digested = input.digested.take().or(origin.map(Box::new));
        let is_served = purpose == Purpose::Served && file.text.size() > 0;
        input.digested.iter_mut().for_each(|digested| digested.is_served = is_served);
        // Its events are most of a profile, and only the timeline draws them.
        profile.iter_mut().filter(|_| purpose == Purpose::Stored).for_each(|profile| profile.tracks.clear());
    }
    let wanted = wanted.into_iter().filter(|wanted| inputs.contains(&wanted.input)).collect_vec();
    if !wanted.is_empty() {
        let room = match purpose {
            Purpose::Stored => Room::beside(inputs.iter().map(|&input| &files[input]).collect())?,
            Purpose::Served => Room::default(),
        };
        add_excerpts(&mut files, wanted, room)?;
    }
    let mut files = files.into_iter().enumerate().filter(|(input, _)| inputs.contains(input)).collect_vec();
    if purpose == Purpose::Stored {
        // The order in which digests were merged must not show.
        files.sort_by_cached_key(|(_, file)| place_of(&file.summary.input));
    }
    let mut files = manifests.into_iter().chain(files.into_iter().map(|(_, file)| file)).collect_vec();
    let head = DigestHead { parts: files.len() as u64, log_bytes: log_bytes(&files) };
    let mut bytes = head.to_string().into_bytes();
    match purpose {
        Purpose::Stored => stored_parts(&files.iter().collect_vec(), |part| bytes.extend(part))?,
        Purpose::Served => served_parts(&mut files, |part| bytes.extend(part))?,
    }
    let unchecked = files.iter().positions(|file| file.summary.input.can_be_checked()).collect();
    Ok(Digest { bytes, head, unchecked, texts: files.into_iter().map(|file| file.text).collect() })
}

fn origin(logs: &Logs, input: usize, host: &str) -> Option<Digested> {
    let Input { name, digested: None, .. } = &logs.inputs[input] else { return None };
    let path = std::path::absolute(name).ok().filter(|_| name != STDIN_NAME);
    let path = path.map_or_else(|| name.clone(), |path| path.to_string_lossy().into());
    Some(Digested { host: host.into(), path: Some(path), marks: logs.marks_of(input), ..Digested::default() })
}

fn place_of(input: &Input) -> impl Ord + use<> {
    (input.name.clone(), input.digested.as_ref().map(|own| own.host.clone()))
}

fn log_bytes<'a>(files: impl IntoIterator<Item = &'a Loaded>) -> u64 {
    files.into_iter().map(|file| file.summary.input.bytes).fold(0, u64::saturating_add)
}

fn stored_parts(files: &[&Loaded], take: impl FnMut(Vec<u8>)) -> io::Result<()> {
    cores::in_order(files.len(), |index, _| digest::part(&files[index].summary, &[], Compression::default()), take)
}

/// Whoever opens a served digest is waiting for it.
fn served_parts(files: &mut [Loaded], take: impl FnMut(Vec<u8>)) -> io::Result<()> {
    let mut rows = vec![Vec::new(); files.len()];
    for (file, rows) in files.iter_mut().zip(&mut rows) {
        file.summary.traces.iter_mut().try_for_each(|trace| rows::take_from(trace, rows))?;
    }
    let summaries = files.iter().map(|file| &file.summary).collect_vec();
    cores::in_order(files.len(), |index, _| digest::part(summaries[index], &rows[index], Compression::new(2)), take)
}

/// The bytes that are left for excerpts.
#[derive(Default)]
struct Room {
    in_all: u64,
    for_extras: u64,
}

impl Room {
    fn beside(files: Vec<&Loaded>) -> io::Result<Self> {
        const HEAD_BYTES: u64 = 128;
        let (mut taken, whole) = (HEAD_BYTES, log_bytes(files.iter().copied()));
        stored_parts(&files, |part| taken += part.len() as u64)?;
        let in_all = SMALL_BYTES.max(whole / GREATEST_SHARE).saturating_sub(taken);
        Ok(Self { in_all, for_extras: SMALL_BYTES + whole / SHARE_OF_EXTRAS })
    }

    /// What findings read is taken even where there is no room, since they would otherwise be others.
    fn take(&mut self, need: Need, bytes: u64) -> bool {
        let fits = need == Need::Read || bytes <= self.in_all && (need == Need::Cited || bytes <= self.for_extras);
        if fits {
            self.in_all = self.in_all.saturating_sub(bytes);
            self.for_extras = self.for_extras.saturating_sub(bytes);
        }
        fits
    }
}

fn add_excerpts(files: &mut [Loaded], wanted: Vec<Wanted>, mut room: Room) -> io::Result<()> {
    let mut misfits = 0;
    for Wanted { need, input, bytes } in wanted {
        let Loaded { summary: FileSummary { input, .. }, text } = &mut files[input];
        let Some(Digested { excerpts, .. }) = input.digested.as_deref_mut() else { continue };
        if bytes.is_empty() || excerpts.iter().any(|held| held.start.offset <= bytes.start && bytes.end <= held.end()) {
            continue;
        }
        let before = Checkpoint::up_to(&input.checkpoints, bytes.start);
        let (place, known) = (before.len(), before.last().copied().unwrap_or(Checkpoint::START));
        let lines = memchr_iter(b'\n', &read(&**text, known.offset..bytes.start)?).count() as u32;
        let start = Checkpoint { line: known.line.saturating_add(lines), offset: bytes.start };
        let excerpt = digest::excerpt(start, &read(&**text, bytes)?)?;
        if room.take(need, excerpt.packed.len() as u64 + EXCERPT_BYTES) {
            misfits = 0;
            input.checkpoints.insert(place, start);
            excerpts.insert(excerpts.partition_point(|held| held.start.offset <= start.offset), excerpt);
        } else if misfits == MOST_MISFITS {
            break;
        } else {
            misfits += 1;
        }
    }
    Ok(())
}

fn read(text: &dyn Source, bytes: Range<u64>) -> io::Result<Vec<u8>> {
    text.read_range(bytes.start, (bytes.end - bytes.start) as usize)
}
