//! A short log of where each change to a sequence began, so that a reader need only go back that far.

/// Changes beyond those that are kept exactly are merged into this many entries.
const MERGED_ENTRIES: usize = 12;

/// Pairs of a change's number and the first place that it touched. Both rise, since a change makes those that began at
/// or after its own place needless. Merging can only make a reader go back further than it need.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Changes<P>(pub Vec<(u64, P)>);

impl<P: Copy + Ord> Changes<P> {
    /// The first place that has been touched since the change with this number.
    pub fn since(&self, number: u64) -> Option<P> {
        self.0.iter().find(|change| change.0 > number).map(|change| change.1)
    }

    /// Adds the next change. The latest `exact_count` are never merged.
    pub fn add(&mut self, number: u64, place: P, exact_count: usize) {
        let log = &mut self.0;
        log.retain(|change| change.1 < place);
        log.push((number, place));
        if log.len() > exact_count + MERGED_ENTRIES {
            // Older entries cover more changes, so how far a reader goes back is in proportion to how far behind it is.
            let start = |at: usize| at.checked_sub(1).map_or(0, |before| log[before].0);
            let coarseness = |at: usize| (log[at + 1].0 - start(at)) as f64 / (number - log[at].0) as f64;
            let at = (0..MERGED_ENTRIES).min_by(|&a, &b| coarseness(a).total_cmp(&coarseness(b))).expect("some");
            log[at].0 = log.remove(at + 1).0;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_place_is_exact_for_recent_changes_and_never_too_late() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut changes = Changes::default();
        let mut places = Vec::new();
        for step in 0..300 {
            changes.add(step + 1, *places.push_mut(10 * step + random.u64(..25)), 64);
        }
        for number in 0..=300 {
            let told = changes.since(number as u64);
            let exact = places[number..].iter().min().copied();
            assert!(told == exact || (number < 300 - 64 && told < exact), "{number}");
        }
    }

    #[test]
    fn a_reader_goes_back_in_proportion_to_how_far_behind_it_is() {
        let mut changes = Changes::default();
        (1..=100_000).for_each(|number| changes.add(number, number, 4));
        for behind in [1, 10, 100, 1000] {
            assert!(100_000 - changes.since(100_000 - behind).unwrap() <= 10 * behind, "{behind}: {changes:?}");
        }
    }
}
