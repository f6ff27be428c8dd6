//! The last lines that each rank printed. They are the program's own, so they are read only when asked for.

use std::{collections::VecDeque, ops::ControlFlow};

use rustc_hash::FxHashMap;

use super::{Logs, Run};
use crate::{
    api::{Answer, units},
    formats::output::prefix,
    input::{clean_line, decode},
    model::{Checkpoint, Position},
    order::Ordered,
};

const LINES_OF_A_RANK: usize = 10;
const LONGEST_CHARS: usize = 500;

pub struct LastLine {
    pub at: Position,
    /// There is none where no prefix and no path tells it.
    pub rank: Option<u32>,
    pub text: String,
}

impl LastLine {
    /// Only so much of the end of a file that several ranks write is searched.
    pub const SEARCHED_BYTES: u64 = 8 << 20;
}

impl Logs {
    /// They come in the order of the file.
    pub fn last_lines(&self, run: &Run, input: usize) -> Answer<Vec<LastLine>> {
        let (Some(output), Some(own)) = (&run.output, self.output_of(input)) else { return Ok(Vec::new()) };
        let searched = if own.owner == Default::default() { LastLine::SEARCHED_BYTES } else { 0 };
        let from = self.inputs[input].bytes.saturating_sub(searched.max(16 << 10));
        let start = match self.elsewhere(input) {
            Some(digested) => {
                let end = digested.excerpts.iter().find(|excerpt| excerpt.end() == self.inputs[input].bytes);
                let Some(end) = end else { return Ok(Vec::new()) };
                end.start
            }
            None => self.checkpoint_before(input, from).unwrap_or(Checkpoint::START),
        };
        let mut by_rank = FxHashMap::<_, VecDeque<_>>::default();
        self.scan(input, start, |line| {
            let cleaned = clean_line(line.bytes);
            let decoded = decode(&cleaned);
            let (writer, text) = prefix::split(&decoded);
            if !text.trim().is_empty() {
                let rank = output.rank_of(input, &writer);
                let lines = by_rank.entry(rank).or_default();
                let at = Position { input, line: line.number };
                lines.push_back(LastLine { at, rank, text: units::shortened(text, LONGEST_CHARS) });
                if lines.len() > LINES_OF_A_RANK {
                    lines.pop_front();
                }
            }
            ControlFlow::<()>::Continue(())
        })?;
        Ok(by_rank.into_values().flatten().ordered_by_key(|line| line.at).collect())
    }
}
