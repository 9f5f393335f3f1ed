//! Ticks as the engine reads them: whole numbers of grid units.

use std::ops::Range;

use super::scan::{Backend, Bounds};

/// Consecutive ticks in grid units. Their prices may be out of range: the search checks that as it passes over them.
#[derive(Clone, Copy)]
pub struct GridTicks<'a> {
    pub first_index: u64,
    pub bids: &'a [i64],
    /// The same slice as `bids` when the ticks have one price.
    pub asks: &'a [i64],
    /// Empty when the series has none.
    pub times: &'a [i64],
    /// The columns of bids and asks, for errors.
    pub names: [&'static str; 2],
}

impl GridTicks<'_> {
    #[inline]
    pub fn slice(&self, range: Range<usize>) -> Self {
        Self {
            first_index: self.first_index + range.start as u64,
            bids: &self.bids[range.clone()],
            asks: &self.asks[range.clone()],
            times: self.times.get(range).unwrap_or_default(),
            names: self.names,
        }
    }

    pub fn has_one_price(&self) -> bool {
        std::ptr::eq(self.bids, self.asks)
    }

    /// The first tick with a price outside `bounds`.
    #[inline]
    pub fn first_outside(&self, bounds: Bounds, backend: Backend) -> Option<usize> {
        let at = match self.has_one_price() {
            true => backend.first_outside([(self.bids, bounds)]),
            false => backend.first_outside([(self.bids, bounds), (self.asks, bounds)]),
        };
        (at < self.bids.len()).then_some(at)
    }
}
