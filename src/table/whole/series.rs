//! One series of a whole table.

use super::{extent::Extent, spool::Batches};
use crate::{
    model::{Decimal, Rules, Wording, quantity::Units},
    table::{
        cells::number::Mark,
        doubts::Finding,
        fills::PlacedFills,
        order::{RowOrder, TimeDoubt},
        positions::Positions,
    },
};

pub struct Series {
    /// Set where the table has several.
    pub symbol: Option<String>,
    /// The question's terms, on the grid that suits these prices.
    pub rules: Rules,
    /// The place of its first row among the table's.
    pub first_row: u64,
    /// Oldest first.
    pub(super) ticks: Batches,
    pub(super) mark: Mark,
    pub(super) extent: Extent,
    pub(super) row_order: RowOrder,
    pub(super) time_doubt: Option<TimeDoubt>,
    /// The suspect ticks that are still among the ticks, in order.
    pub(super) findings: Vec<Finding>,
    /// What the user's positions or fills held.
    pub(super) positions: Positions,
    /// What was held before its first tick, if a column of positions is given to the solver as fills.
    pub(super) fills_from: Option<Units>,
    /// The one that its table of fills gives.
    pub(super) multiplier: Option<Decimal>,
    pub(super) ticks_before_range: u64,
    pub(super) fills: Option<PlacedFills>,
    /// The numbers that the survey gave to its spellings.
    pub(super) numbers: Vec<usize>,
}

impl Series {
    pub fn tick_count(&self) -> usize {
        self.ticks.row_count()
    }

    /// Why its times name no moments, if they do not.
    pub fn time_doubt(&self) -> Option<Wording> {
        self.time_doubt.map(Into::into)
    }

    pub fn has_moments(&self) -> bool {
        self.time_doubt.is_none() && self.tick_count() > 0
    }

    /// Whether the user's fills or positions held anything.
    pub fn has_traded(&self) -> bool {
        self.positions.holding.held().is_some()
    }

    /// What begins a note or a refusal about it.
    pub(super) fn subject(&self) -> String {
        self.symbol.as_ref().map_or(String::new(), |symbol| format!("{symbol:?}: "))
    }
}
