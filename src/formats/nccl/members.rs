//! Follows each process's communicators through their lives, and tells which one a line is about.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Names, operation::Comm};
use crate::{
    formats::pattern::{number_after, word_after},
    model::{
        Position,
        nccl::{Fact, Member, Split, Stage},
    },
};

#[derive(Clone, Copy, Debug, Eq)]
pub struct Thread {
    pub writer: usize,
    pub id: u32,
    /// The thread's current device, which changes without making it another thread.
    pub device: Option<u32>,
}

impl PartialEq for Thread {
    fn eq(&self, other: &Self) -> bool {
        (self.writer, self.id) == (other.writer, other.id)
    }
}

impl std::hash::Hash for Thread {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (self.writer, self.id).hash(state);
    }
}

#[derive(Clone, Default)]
pub struct Members {
    /// Until they are assembled, a member's `process` is its writer.
    pub all: Vec<Member>,
    by_pointer: FxHashMap<(usize, u64), usize>,
    /// The member that each thread is setting up.
    setting_up: FxHashMap<Thread, usize>,
    /// The member that each device last worked for. Recent versions connect at first use, long after set-up.
    last_used: FxHashMap<(usize, Option<u32>), usize>,
    /// Writers whose library says when a set-up starts. For the others, only its end shows whose lines came before.
    announcing: FxHashSet<usize>,
}

impl Members {
    /// Returns whether `text` was a step in a communicator's life.
    pub fn milestone(&mut self, thread: Thread, text: &str, torn: bool, at: Position, names: &mut Names) -> bool {
        const ENDINGS: &[(&str, Stage)] = &[
            ("- Init START", Stage::Started),
            ("- Init COMPLETE", Stage::Ready),
            ("- Destroy COMPLETE", Stage::Destroyed),
            ("- Abort COMPLETE", Stage::Aborted),
        ];
        if let Some(connected) = text.strip_prefix("Connected all ") {
            let stage = if connected.starts_with("rings") { Stage::RingsConnected } else { Stage::TreesConnected };
            let index = self.current(thread, text, at);
            self.reach(index, stage, at);
            return true;
        }
        let size = || number_after(text, "nranks").or_else(|| number_after(text, "nRanks"));
        let Some((pointer, rank, size)) =
            pointer_after(text, "comm").and_then(|pointer| Some((pointer, number_after(text, "rank")?, size()?)))
        else {
            return false;
        };
        let stage = ENDINGS.iter().find(|(ending, _)| text.contains(ending)).map_or(Stage::Seen, |(_, stage)| *stage);
        if torn && stage == Stage::Seen {
            // Its last number may be cut, and then it would be another communicator's.
            return true;
        }
        let parent = pointer_after(text, "parent").map(|parent| self.by_pointer.get(&(thread.writer, parent)).copied());
        let index = self.named(thread, pointer, stage, at);
        let member = &mut self.all[index];
        (member.rank, member.size) = (Some(rank), Some(size));
        member.nodes = number_after(text, "nNodes").or(member.nodes);
        member.device = number_after(text, "cudaDev").or(member.device);
        let mut word = |key| {
            word_after(text, key).filter(|_| stage != Stage::Seen).map(|word| names.get(word.trim_end_matches('-')))
        };
        member.bus = word("busId").or(member.bus.take());
        member.comm_id = word("commId").or(member.comm_id.take());
        if let Some(parent) = parent {
            let count = number_after(text, "splitCount").or_else(|| number_after(text, "childCount"));
            member.split = Some(Split { parent, count, color: number_after(text, "color") });
        }
        self.last_used.insert((thread.writer, member.device), index);
        self.reach(index, stage, at);
        if stage == Stage::Started {
            self.announcing.insert(thread.writer);
            self.setting_up.insert(thread, index);
        } else if stage >= Stage::Ready {
            self.setting_up.remove(&thread);
        }
        true
    }

    pub fn enqueuing(&mut self, thread: Thread, comm: Comm, at: Position) -> usize {
        let known = self.by_pointer.get(&(thread.writer, comm.pointer)).copied();
        let index = known.unwrap_or_else(|| self.create(thread, Some(comm.pointer), at));
        let member = &mut self.all[index];
        (member.size, member.rank) = (member.size.or(comm.size), member.rank.or(comm.rank));
        index
    }

    /// Notes that its device works for this member now.
    pub fn in_use(&mut self, index: usize) -> &mut Member {
        let member = &mut self.all[index];
        self.last_used.insert((member.process, member.device), index);
        member
    }

    /// The member that a statement is about, for those that are about one.
    pub fn owner(&mut self, thread: Thread, fact: &Fact, text: &str, at: Position) -> Option<usize> {
        let own_rank = match fact {
            Fact::RingOrder { .. } => Some(0),
            Fact::RingNeighbours { rank, .. } | Fact::TreeNode { rank, .. } => Some(*rank),
            Fact::Connection(link) if link.direction.as_deref() == Some("receive") => Some(link.receiver),
            Fact::Connection(link) => Some(link.sender),
            Fact::Graph(_) => None,
            Fact::Transfer(_) | Fact::PeerTransfer(_) => {
                return self.last_used.get(&(thread.writer, thread.device)).copied();
            }
            _ => return None,
        };
        let index = self.current(thread, text, at);
        let member = &mut self.all[index];
        member.rank = member.rank.or(own_rank);
        // The size is in the line's last words, which a tear may have cut.
        member.size = member.size.or_else(|| number_after(text, "nRanks").filter(|size| Some(*size) > member.rank));
        Some(index)
    }

    fn current(&mut self, thread: Thread, text: &str, at: Position) -> usize {
        if let Some(pointer) = pointer_after(text, "comm").filter(|_| text.contains("nRanks")) {
            return self.named(thread, pointer, Stage::Seen, at);
        }
        let lazily_connecting = || {
            self.last_used.get(&(thread.writer, thread.device)).filter(|&&index| {
                // Older libraries also connect late, for send and receive, but never build rings or trees then.
                self.announcing.contains(&thread.writer)
                    || self.all[index].operations.collectives() > 0 && text.contains(" via ")
            })
        };
        self.setting_up.get(&thread).or_else(lazily_connecting).copied().unwrap_or_else(|| {
            let index = self.create(thread, None, at);
            self.setting_up.insert(thread, index);
            index
        })
    }

    fn named(&mut self, thread: Thread, pointer: u64, stage: Stage, at: Position) -> usize {
        // A pointer comes back after a destroy, for another communicator.
        let is_same_life = |index: &usize| {
            stage != Stage::Started && (self.all[*index].stage < Stage::Destroyed || stage >= Stage::Destroyed)
        };
        if let Some(known) = self.by_pointer.get(&(thread.writer, pointer)).copied().filter(is_same_life) {
            return known;
        }
        let unnamed = self.setting_up.get(&thread).copied().filter(|&index| self.all[index].pointer.is_none());
        let index = unnamed.unwrap_or_else(|| self.create(thread, Some(pointer), at));
        self.all[index].pointer = Some(pointer);
        self.by_pointer.insert((thread.writer, pointer), index);
        self.setting_up.insert(thread, index);
        index
    }

    fn create(&mut self, thread: Thread, pointer: Option<u64>, at: Position) -> usize {
        self.all.push(Member { process: thread.writer, pointer, device: thread.device, at, ..Member::default() });
        self.by_pointer.extend(pointer.map(|pointer| ((thread.writer, pointer), self.all.len() - 1)));
        self.all.len() - 1
    }

    fn reach(&mut self, index: usize, stage: Stage, at: Position) {
        let member = &mut self.all[index];
        member.shows_its_start |= matches!(stage, Stage::Started | Stage::Ready);
        if stage > member.stage {
            (member.stage, member.at) = (stage, at);
        }
    }
}

fn pointer_after(text: &str, key: &str) -> Option<u64> {
    u64::from_str_radix(word_after(text, key)?.strip_prefix("0x")?, 16).ok()
}
