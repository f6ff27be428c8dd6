//! Stores a dump's entries as steps from one to the next, which pack far better than numbers that only rise.

use serde::{Deserialize, Deserializer, Serializer};

use super::flight::Entry;

pub fn serialize<S: Serializer>(entries: &[Entry], out: S) -> Result<S::Ok, S::Error> {
    let step = |(index, own): (usize, &Entry)| match index.checked_sub(1).map(|before| &entries[before]) {
        Some(before) => Entry {
            record: own.record.wrapping_sub(before.record),
            sequence: own.sequence.wrapping_sub(before.sequence),
            created: own.created.wrapping_sub(before.created),
            completed: own.completed.wrapping_sub(before.completed),
            ..*own
        },
        None => *own,
    };
    out.collect_seq(entries.iter().enumerate().map(step))
}

pub fn deserialize<'a, D: Deserializer<'a>>(from: D) -> Result<Vec<Entry>, D::Error> {
    let mut entries = Vec::<Entry>::deserialize(from)?;
    for index in 1..entries.len() {
        let (before, own) = (entries[index - 1], &mut entries[index]);
        own.record = own.record.wrapping_add(before.record);
        own.sequence = own.sequence.wrapping_add(before.sequence);
        own.created = own.created.wrapping_add(before.created);
        own.completed = own.completed.wrapping_add(before.completed);
    }
    Ok(entries)
}
