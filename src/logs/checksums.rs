//! Verifies payload checksums in a pass of their own, a step at a time, once the first screen is up.

use super::Logs;
use crate::{
    api::Answer,
    formats::{TextParser, Work, nccl::NcclLog},
    model::ProblemKind,
};

/// Small enough that a question never waits long behind a step.
const STEP_BYTES: usize = 4 << 20;

pub struct Unchecked {
    input: usize,
    offset: u64,
    parser: TextParser,
}

impl Unchecked {
    pub fn new(input: usize) -> Self {
        Self { input, offset: 0, parser: TextParser::new(input, "", Work::Check) }
    }
}

impl Logs {
    /// Logs whose checksums are verified only by [`Logs::check_step`].
    pub fn checking_later() -> Self {
        Self { first_pass: Work::Index, ..Self::default() }
    }

    pub fn is_checked(&self) -> bool {
        self.unchecked.is_empty()
    }

    pub fn check_step(&mut self) -> Answer<()> {
        let Some(mut pass) = self.unchecked.pop_front() else { return Ok(()) };
        let chunk = self.read(pass.input, pass.offset, STEP_BYTES);
        let (problems, unused) = (&mut self.inputs[pass.input].problems, &mut NcclLog::default());
        let chunk = chunk.inspect_err(|_| {
            problems.add(ProblemKind::Unreadable, None, "it changed on disk before its checksums were verified")
        })?;
        pass.parser.push(&chunk, unused);
        pass.offset += chunk.len() as u64;
        if chunk.len() == STEP_BYTES {
            self.unchecked.push_front(pass);
        } else {
            problems.take_over(pass.parser.finish(unused).0.problems, ProblemKind::Checksum);
        }
        Ok(())
    }
}
