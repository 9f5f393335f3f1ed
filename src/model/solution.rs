//! The answer: totals and trades.

use super::decimal::Decimal;

/// Which way a trade goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// Bought, then sold.
    Long,
    /// Sold, then bought.
    Short,
}

/// One end of a trade.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Execution {
    /// The tick's index in the series.
    pub index: u64,
    /// The ask of a purchase or the bid of a sale, before costs.
    pub price: Decimal,
    /// Unix nanoseconds, where the series has times.
    pub time: Option<i64>,
}

/// One round trip.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Trade {
    /// Which way it goes.
    pub side: Side,
    /// Where it opens.
    pub entry: Execution,
    /// Where it closes.
    pub exit: Execution,
    /// Net of costs.
    pub profit: Decimal,
    /// The tick at which it became known that no later price could change it. `None` under a cap, and for a trade
    /// that only the end of the input settled.
    pub settled_index: Option<u64>,
}

/// The totals over the ticks so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Totals {
    /// The most that anyone could have made.
    pub profit: Decimal,
    /// The fewest trades that make it.
    pub trade_count: u64,
    /// Ticks seen.
    pub tick_count: u64,
    /// Values that rounding onto the grid changed.
    pub rounded_count: u64,
    /// The caller's own result, where the series has positions.
    pub achieved_profit: Option<Decimal>,
}

impl Totals {
    /// Achieved over best, once both mean something.
    pub fn capture_ratio(&self) -> Option<f64> {
        let achieved = self.achieved_profit.filter(|_| !self.profit.is_zero())?;
        Some(achieved.to_double() / self.profit.to_double())
    }
}

/// The answer for a whole series.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Solution {
    /// The best profit and its counts.
    pub totals: Totals,
    /// The plan in time order, if it was included.
    pub trades: Vec<Trade>,
    /// The best profit with at most 1, 2, ... trades, if it was included.
    pub frontier: Vec<Decimal>,
}
