//! What the logs said, as plain data. Nothing here parses, reads or renders.
//!
//! Digests store these types by position. So a new field goes at the end of its struct, with `#[serde(default)]`, and
//! a new variant at the end of its enum. Any other change needs a new version of the digest, and a migration.

mod cache;
mod compile;
mod digest;
mod entry_steps;
pub mod flight;
mod guard;
mod in_bulk;
mod input;
pub mod memory;
mod metrics;
pub mod nccl;
pub mod onnx;
pub mod output;
pub mod profile;
mod record;
mod schedule;
pub mod shared;
mod signal;
pub mod signature;
mod stack;
mod timeline;
mod trace;
mod tuning;

pub use cache::*;
pub use compile::*;
pub use digest::*;
pub use guard::*;
pub use input::*;
pub use metrics::*;
pub use record::*;
pub use schedule::*;
pub use signal::*;
pub use stack::*;
pub use timeline::*;
pub use trace::*;
pub use tuning::*;

use std::{hash::Hash, sync::Arc};

use rustc_hash::FxHashSet;

/// This limit keeps a forged rank number from listing billions of ranks.
pub const MOST_RANKS: u32 = 1 << 17;

/// Text that a log repeats often, such as a file name. Clones share one allocation.
pub type Name = Arc<str>;

/// Hands out one shared copy of each distinct value.
pub struct Interner<T: ?Sized>(FxHashSet<Arc<T>>);

impl<T: ?Sized> Clone for Interner<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T: ?Sized> Default for Interner<T> {
    fn default() -> Self {
        Self(FxHashSet::default())
    }
}

impl<T: ?Sized + Eq + Hash> Interner<T>
where
    for<'a> Arc<T>: From<&'a T>,
{
    pub fn get(&mut self, value: &T) -> Arc<T> {
        if let Some(known) = self.0.get(value) {
            return known.clone();
        }
        let new = Arc::from(value);
        self.0.insert(Arc::clone(&new));
        new
    }
}

impl<T: Eq + Hash> Interner<T> {
    /// Does what `get` does, for a value that cannot be copied from a reference.
    pub fn share(&mut self, value: T) -> Arc<T> {
        self.0.get(&value).cloned().unwrap_or_else(|| {
            let new = Arc::new(value);
            self.0.insert(new.clone());
            new
        })
    }
}
