//! One series of a file, and how its ticks map to its rows.

use std::ops::Range;

use super::{own::Own, spool::Parked};
use crate::{
    model::{Decimal, Rules},
    read::{
        cells::number::Mark,
        order::{RowOrder, Verdict},
    },
};

/// A *row* counts the series' rows that have a price, as they are parked. A *step* counts the same rows oldest first.
/// The *ticks* are the steps that are solved.
pub struct Series {
    /// Set where the file has several.
    pub symbol: Option<String>,
    /// The caller's terms, on the grid that suits these prices.
    pub rules: Rules,
    pub own: Own,
    pub(super) steps: Range<usize>,
    pub(super) parked: Vec<Parked>,
    pub(super) verdict: Verdict,
    pub(super) mark: Mark,
    /// The bid and the ask at the first tick, where its own row may lack one.
    pub(super) opening: Vec<Decimal>,
    /// The sizes that rows before the first tick left.
    pub(super) opening_sizes: [f64; 2],
    /// For a sorted series whose rows are to be written out again: the step of each, in the file's order.
    pub(super) sorted_steps: Vec<u32>,
    /// Whether its prices lie so close together that none can be an outlier.
    pub(super) is_narrow: bool,
    /// The number that the survey gave it.
    pub(super) number: usize,
}

impl Series {
    pub fn tick_count(&self) -> usize {
        self.steps.len()
    }

    /// Why its times name no moments, if they do not.
    pub fn time_doubt(&self) -> Option<&'static str> {
        self.verdict.doubt
    }

    pub(super) fn row_count(&self) -> usize {
        Parked::row_count(&self.parked)
    }

    #[inline]
    pub(super) fn is_newest_first(&self) -> bool {
        self.verdict.row_order == RowOrder::NewestFirst
    }

    #[inline]
    pub(super) fn row_of(&self, step: usize) -> usize {
        if self.is_newest_first() { self.row_count() - 1 - step } else { step }
    }

    /// The parked batch that holds `row`.
    pub(super) fn batch_of(&self, row: usize) -> &Parked {
        &self.parked[self.parked.partition_point(|parked| parked.rows.end <= row)]
    }
}
