//! Tells which process wrote a record, without inventing a host from a torn line.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::frame::{Frame, Writer};
use crate::{
    formats::pattern::{number_after, word_after},
    model::{Name, nccl::Process},
    order::Ordered,
};

/// A spelling that has at most this share of another's lines is taken for a tear of it.
const RARE: u64 = 4;

/// `#  Rank  0 Group  0 Pid   4000 on     node-a device  0 [0000:5d:00] ...`, from nccl-tests and rccl-tests.
pub struct BenchmarkRank<'a> {
    pub rank: u32,
    pid: u32,
    host: &'a str,
    device: Option<u32>,
}

impl<'a> BenchmarkRank<'a> {
    pub fn read(line: &'a str) -> Option<Self> {
        let (_, text) = line.split_once('#').filter(|(_, text)| text.trim_start().starts_with("Rank "))?;
        Some(Self {
            rank: number_after(text, "Rank")?,
            pid: number_after(text, "Pid")?,
            host: word_after(text, "on")?.split('.').next()?,
            device: number_after(text, "device"),
        })
    }
}

impl std::fmt::Display for BenchmarkRank<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "# Rank {} Pid {} on {}", self.rank, self.pid, self.host)?;
        self.device.map_or(Ok(()), |device| write!(out, " device {device}"))
    }
}

/// What stands before a line's first frame: a launcher's prefix, or the unfinished line of the program itself.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Prefix {
    is_empty: bool,
    /// Digits do not count, since those of a clock or a rank vary in number.
    len: usize,
}

impl Prefix {
    pub fn of(text: &str) -> Self {
        Self { is_empty: text.is_empty(), len: text.bytes().filter(|byte| !byte.is_ascii_digit()).count() }
    }
}

/// A host as it was spelled, with a pid. Several may turn out to be one process.
#[derive(Clone, Serialize, Deserialize)]
struct Spelling {
    process: Process,
    lines: u64,
    /// How much text, digits aside, stood before it when it was first a line's first frame.
    prefix_len: Option<usize>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Writers {
    spellings: Vec<Spelling>,
    by_pid: FxHashMap<Option<u32>, FxHashMap<Name, usize>>,
}

impl Writers {
    pub fn count(&self) -> usize {
        self.spellings.len()
    }

    pub fn is_sound(&self) -> bool {
        self.by_pid.values().flat_map(FxHashMap::values).all(|index| *index < self.count())
            && self.spellings.iter().all(|spelling| spelling.lines > 0)
    }

    /// Takes in those of another file. Returns which writer here each of them is.
    pub fn add(&mut self, other: &Self) -> Vec<usize> {
        let add = |theirs: &Spelling| {
            let index = self.spelling(theirs.host(), theirs.process.pid);
            let own = &mut self.spellings[index];
            own.lines += theirs.lines - 1;
            own.prefix_len = own.prefix_len.or(theirs.prefix_len);
            own.process.lossy |= theirs.process.lossy;
            own.process.ranks = own.process.ranks.iter().chain(&theirs.process.ranks).copied().unique().collect();
            index
        };
        other.spellings.iter().map(add).collect()
    }

    /// Whether this writer is spelled just so. All later lines that are, are then its own.
    pub fn is_spelled(&self, index: usize, writer: Option<Writer>) -> bool {
        self.spellings[index].host() == writer.map_or("", |writer| writer.host)
    }

    pub fn count_line(&mut self, index: usize) {
        self.spellings[index].lines += 1;
    }

    /// For the first frame of a line.
    pub fn at_line_start(&mut self, prefix: Prefix, writer: Option<Writer>) -> usize {
        let (word, pid) = (writer.map_or("", |writer| writer.host), writer.map(|writer| writer.pid));
        let prefix_len = prefix.len;
        let hosts = self.by_pid.get(&pid);
        if let Some(&known) = hosts.and_then(|hosts| hosts.get(word)) {
            self.spellings[known].lines += 1;
            self.spellings[known].prefix_len.get_or_insert(prefix_len);
            return known;
        }
        let hosts = hosts.filter(|_| !prefix.is_empty);
        let usually_starts_otherwise =
            |index: &usize| self.spellings[*index].prefix_len.is_some_and(|usual| usual != prefix_len);
        let host =
            hosts.and_then(|hosts| suffixes(word).find(|host| hosts.get(*host).is_some_and(usually_starts_otherwise)));
        let index = self.spelling(host.unwrap_or(word), pid);
        self.spellings[index].prefix_len.get_or_insert(prefix_len);
        index
    }

    /// For a frame in the middle of a line: where it really starts, and its writer.
    pub fn glued(&mut self, frame: &Frame) -> (usize, usize) {
        let (word, pid) = (frame.writer.map_or("", |writer| writer.host), frame.writer.map(|writer| writer.pid));
        let known = self.by_pid.get(&pid).and_then(|hosts| {
            suffixes(word).find(|host| hosts.get(*host).is_some_and(|&index| !self.spellings[index].only_glued()))
        });
        let host = known.unwrap_or(word);
        let index = self.spelling(host, pid);
        (frame.start + if known.is_some() { word.len() - host.len() } else { 0 }, index)
    }

    pub fn mark_lossy(&mut self, writer: usize) {
        self.spellings[writer].process.lossy = true;
    }

    pub fn read_benchmark_header(&mut self, line: &str) {
        let Some(BenchmarkRank { rank, pid, host, device }) = BenchmarkRank::read(line) else { return };
        let index = self.at_line_start(Prefix::of(""), Some(Writer { host, pid, thread: 0 }));
        let ranks = &mut self.spellings[index].process.ranks;
        if !ranks.contains(&(device, rank)) {
            ranks.push((device, rank));
        }
    }

    fn spelling(&mut self, host: &str, pid: Option<u32>) -> usize {
        let hosts = self.by_pid.entry(pid).or_default();
        let index = hosts.get(host).copied().unwrap_or_else(|| {
            let name = Name::from(host);
            let process = Process { host: (!host.is_empty()).then(|| name.clone()), pid, ..Process::default() };
            self.spellings.push(Spelling { process, lines: 0, prefix_len: None });
            hosts.insert(name, self.spellings.len() - 1);
            self.spellings.len() - 1
        });
        self.spellings[index].lines += 1;
        index
    }

    /// The real processes, and for each writer the one that it is.
    pub fn resolve<'a>(&'a self) -> (Vec<Process>, Vec<usize>) {
        let mut lines_of_host = FxHashMap::<&str, u64>::default();
        for spelling in self.spellings.iter().filter(|spelling| !spelling.only_glued()) {
            *lines_of_host.entry(spelling.host()).or_default() += spelling.lines;
        }
        let unprefixed = self.spellings.iter().filter(|spelling| spelling.prefix_len == Some(0));
        let hosts = Hosts { lines: lines_of_host, unprefixed: unprefixed.map(Spelling::host).collect() };
        let key = |(own, relatives): (&'a Spelling, Vec<_>)| (hosts.real(own, &relatives), own.process.pid);
        let keys: Vec<_> = self.spellings.iter().zip(self.relatives()).map(key).collect();
        let distinct: Vec<_> = keys.iter().ordered_by_key(|(host, pid)| (natural_order(host), *pid)).dedup().collect();
        let index_of: FxHashMap<_, _> = distinct.iter().copied().zip(0..).collect();
        let mut processes: Vec<_> = distinct
            .iter()
            .map(|&&(host, pid)| Process { host: (!host.is_empty()).then(|| host.into()), pid, ..Process::default() })
            .collect();
        let indices: Vec<usize> = keys.iter().map(|key| index_of[key]).collect();
        for (spelling, &index) in self.spellings.iter().zip(&indices) {
            let process = &mut processes[index];
            process.lossy |= spelling.process.lossy || spelling.process.host != process.host;
            process.ranks.extend(&spelling.process.ranks);
        }
        (processes, indices)
    }

    /// For each spelling, the others of its pid whose host ends like its own. Text may be glued in front of a host's
    /// name, or an overwrite may have taken the start of it.
    fn relatives(&self) -> Vec<Vec<&Spelling>> {
        let mut relatives = vec![Vec::new(); self.spellings.len()];
        for (index, long) in self.spellings.iter().enumerate() {
            let of_pid = self.by_pid.get(&long.process.pid);
            let shorter = suffixes(long.host()).chain([""]).filter_map(|host| of_pid?.get(host));
            for &short in shorter.filter(|short| **short != index) {
                relatives[index].push(&self.spellings[short]);
                relatives[short].push(long);
            }
        }
        relatives
    }
}

/// The hosts as they were spelled at the start of a record.
struct Hosts<'a> {
    lines: FxHashMap<&'a str, u64>,
    /// These have a record at the very start of a line, and so no launcher's prefix: any text before one is glued.
    unprefixed: FxHashSet<&'a str>,
}

impl<'a> Hosts<'a> {
    fn real(&self, own: &'a Spelling, relatives: &[&'a Spelling]) -> &'a str {
        let host = own.host();
        // A line that the program left unfinished also moves the record to the right.
        let is_glued_to = |other: &Spelling| host.len() > other.host().len() && own.prefix_len > other.prefix_len;
        let is_tear_of = |other: &&&Spelling| {
            !other.only_glued()
                && !other.host().is_empty()
                && (own.only_glued() || own.lines * RARE <= other.lines || is_glued_to(other))
        };
        let sibling = relatives.iter().filter(is_tear_of).max_by_key(|other| (other.lines, other.host()));
        let is_known =
            |name: &&str| self.lines.get(name).is_some_and(|&lines| own.only_glued() || lines >= RARE * RARE);
        match sibling {
            Some(sibling) => sibling.host(),
            None if own.only_glued() => suffixes(host).find(is_known).unwrap_or_default(),
            None if let Some(known) = suffixes(host).find(is_known).filter(|_| self.lines.get(host) == Some(&1)) => {
                known
            }
            None if own.prefix_len > Some(0) => {
                suffixes(host).skip(1).find(|name| self.unprefixed.contains(name)).unwrap_or(host)
            }
            None => host,
        }
    }
}

impl Spelling {
    /// Seen only after another record, whose last letters may have become its first.
    fn only_glued(&self) -> bool {
        self.prefix_len.is_none()
    }

    fn host(&self) -> &str {
        self.process.host.as_deref().unwrap_or_default()
    }
}

/// Longest first. A host name has at most 255 characters.
fn suffixes(word: &str) -> impl Iterator<Item = &str> {
    (word.len().saturating_sub(255)..word.len()).filter_map(|start| word.get(start..))
}

/// Puts `node2` before `node10`, and the unknown host last.
fn natural_order(host: &str) -> (bool, &str, usize, &str) {
    (host.is_empty(), host.trim_end_matches(|c: char| c.is_ascii_digit()), host.len(), host)
}
