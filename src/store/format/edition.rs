//! Which version of its ticks a series has.

use super::changes::Changes;
use crate::model::{Decimal, Totals};

/// Older corrections are merged, which can only make a consumer take back more than it need.
const EXACT_CORRECTIONS: usize = 64;

/// What appends leave alone, and what each correction or trim changes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Edition {
    /// It rises with each correction or trim.
    pub revision: u64,
    /// The first tick that is stored.
    pub first_index: u64,
    /// What the caller held before the first tick.
    pub opening_position: Decimal,
    /// The tick before the first, as a block. Empty if there was none, or if format 2 dropped it.
    pub last_dropped: Vec<u8>,
    /// By revision, the first tick that was corrected.
    pub corrections: Changes<u64>,
}

impl Edition {
    /// The next one, after the ticks from `index` on were replaced.
    pub fn corrected(&self, index: u64) -> Self {
        let mut next = Self { revision: self.revision + 1, ..self.clone() };
        next.corrections.add(next.revision, index, EXACT_CORRECTIONS);
        next
    }

    /// The next one, after the ticks before `first_index` were dropped.
    pub fn trimmed(&self, first_index: u64, opening_position: Decimal, last_dropped: Vec<u8>) -> Self {
        let corrections = self.corrections.clone();
        Self { revision: self.revision + 1, first_index, opening_position, last_dropped, corrections }
    }

    /// A solver's totals as a series states them: with the next offset for their tick count.
    pub fn stated(&self, totals: Totals) -> Totals {
        Totals { tick_count: self.first_index + totals.tick_count, ..totals }
    }
}
