//! Tells whether two people have the same logs open, and says nothing of what is in them.

use md5::{Digest, Md5};

use super::Logs;
use crate::{api::Answer, model::Input, order::Ordered};

/// Up to 4 MiB of logs are read whole. Of more, the sizes, the line counts and this many samples stand for the rest.
const SAMPLES: usize = 64;
const SAMPLE_BYTES: u64 = 64 << 10;

impl Logs {
    /// Neither the files' names nor their packing count.
    pub fn fingerprint(&self) -> Answer<String> {
        self.fingerprint_of(self.inputs.iter().enumerate().filter(|(_, input)| input.is_log()).collect())
    }

    pub fn fingerprint_in_any_order(&self) -> Answer<String> {
        let logs = self.inputs.iter().enumerate().filter(|(_, input)| input.is_log());
        self.fingerprint_of(logs.ordered_by_key(|(_, input)| (input.bytes, input.first_line)).collect())
    }

    fn fingerprint_of(&self, logs: Vec<(usize, &Input)>) -> Answer<String> {
        let (mut hasher, samples) = (Md5::new(), (SAMPLES / logs.len().max(1)).max(1) as u64);
        for (index, input) in logs {
            hasher.update(format!("{} {}\n", input.bytes, input.lines));
            if let Some(digested) = self.elsewhere(index) {
                hasher.update(digested.marks.samples.to_le_bytes());
                continue;
            }
            let step = input.bytes.div_ceil(samples).max(SAMPLE_BYTES);
            for sample in 0..input.bytes.div_ceil(step) {
                hasher.update(self.read(index, sample * step, SAMPLE_BYTES as usize)?);
            }
        }
        Ok(format!("{:.16x}", hasher.finalize()))
    }
}
