//! Which version of its ticks a series has.

use crate::model::{Decimal, Totals};

/// Older corrections are merged, which can only make a consumer take back more than it need.
const MAX_CORRECTIONS: usize = 64;

/// What appends leave alone, and what each correction or trim changes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Edition {
    /// It rises with each correction or trim.
    pub revision: u64,
    /// The first tick that is stored.
    pub first_index: u64,
    /// What the caller held before the first tick.
    pub opening_position: Decimal,
    /// Revisions, each with the first tick that has changed since the one before. Both rise.
    pub corrections: Vec<(u64, u64)>,
}

impl Edition {
    /// The first tick that has been corrected since `revision`.
    pub fn changed_index(&self, revision: u64) -> Option<u64> {
        self.corrections.iter().find(|correction| correction.0 > revision).map(|correction| correction.1)
    }

    /// The next one, after the ticks from `index` on were replaced.
    pub fn corrected(&self, index: u64) -> Self {
        let (revision, mut corrections) = (self.revision + 1, self.corrections.clone());
        corrections.retain(|correction| correction.1 < index);
        corrections.push((revision, index));
        if corrections.len() > MAX_CORRECTIONS {
            corrections[0].0 = corrections.remove(1).0;
        }
        Self { revision, corrections, ..*self }
    }

    /// The next one, after the ticks before `first_index` were dropped.
    pub fn trimmed(&self, first_index: u64, opening_position: Decimal) -> Self {
        Self { revision: self.revision + 1, first_index, opening_position, corrections: self.corrections.clone() }
    }

    /// A solver's totals as a series states them: with the next offset for their tick count.
    pub fn stated(&self, totals: Totals) -> Totals {
        Totals { tick_count: self.first_index + totals.tick_count, ..totals }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_changed_index_is_exact_for_recent_revisions_and_never_too_late() {
        let (mut random, mut edition, mut indices) = (fastrand::Rng::with_seed(1), Edition::default(), Vec::new());
        for step in 0..300 {
            edition = edition.corrected(*indices.push_mut(10 * step + random.u64(..25)));
        }
        for revision in 0..=300 {
            let (told, exact) = (edition.changed_index(revision as u64), indices[revision..].iter().min().copied());
            assert!(told == exact || (revision < 300 - MAX_CORRECTIONS && told < exact), "{revision}");
        }
    }
}
