//! The answer: totals, trades and periods.

use super::{
    decimal::Decimal,
    fill::{Execution, Fill},
    held::Held,
    labels::Labels,
};

/// Which way a trade goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// Bought, then sold.
    Long,
    /// Sold, then bought.
    Short,
}

impl Side {
    pub(crate) fn opposite(self) -> Self {
        if self == Self::Long { Self::Short } else { Self::Long }
    }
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
    /// Set where the rules have a `max_position`.
    pub quantity: Option<Decimal>,
    /// Net of costs.
    pub profit: Decimal,
    /// The tick at which it became known that no later price could change it. `None` for a trade that only the end
    /// of the input settled, which under a cap is every trade of the last session.
    pub settled_index: Option<u64>,
}

/// The totals over the ticks so far.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Totals {
    /// The most that anyone could have made.
    pub profit: Decimal,
    /// The fewest trades that make it. It is 0 under order limits.
    pub trade_count: u64,
    /// Under order limits, the least quantity that must be bought to make it.
    pub volume: Option<Decimal>,
    /// Ticks seen.
    pub tick_count: u64,
    /// Values that rounding onto the grid changed.
    pub rounded_count: u64,
    /// The caller's own result, where the series has positions or fills.
    pub achieved_profit: Option<Decimal>,
    /// The rules that the caller's own trading broke.
    pub broken_rules: BrokenRules,
    /// What the caller has held, once that is anything.
    pub held: Option<Held>,
    /// The period that is still open, where periods are included.
    pub current_period: Option<Period>,
    /// Whether the rules leave the size or the sides at a default that is not what the caller held.
    pub(crate) is_unlike: bool,
}

impl Totals {
    /// The profits and counts of several series together. If any has the caller's own result, only those count.
    /// `None` is past 37 digits.
    pub(crate) fn sum(all: &[Self]) -> Option<Self> {
        let is_scored = all.iter().any(|totals| totals.achieved_profit.is_some());
        let mut sum = Self::default();
        for totals in all.iter().filter(|totals| totals.achieved_profit.is_some() == is_scored) {
            let add = |sum: Option<Decimal>, part: Option<Decimal>| match part {
                Some(part) => sum.unwrap_or_default().plus(part).map(Some),
                None => Some(sum),
            };
            sum.profit = sum.profit.plus(totals.profit)?;
            sum.achieved_profit = add(sum.achieved_profit, totals.achieved_profit)?;
            sum.volume = add(sum.volume, totals.volume)?;
            sum.trade_count += totals.trade_count;
            sum.tick_count += totals.tick_count;
            sum.rounded_count += totals.rounded_count;
            sum.broken_rules.0 = std::array::from_fn(|at| sum.broken_rules.0[at] || totals.broken_rules.0[at]);
            sum.is_unlike |= totals.is_unlike;
        }
        Some(sum)
    }

    /// Achieved over best, once both mean something. There is none while the rules leave `max_position` or `direction`
    /// unset and the default is not what the caller [held](Self::held).
    pub fn capture_ratio(&self) -> Option<f64> {
        self.achieved_profit.filter(|_| !self.is_unlike)?.over(self.profit)
    }
}

/// The rules that the caller's own trading broke, so that the capture ratio compares unlike things. No others are checked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BrokenRules(pub(crate) [bool; 3]);

impl BrokenRules {
    pub(crate) const NAMES: [&str; 3] = ["direction", "max_position", "session"];

    /// Those of `direction`, `max_position` and `session` that were broken, in that order.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        Self::NAMES.into_iter().zip(self.0).filter_map(|(name, is_broken)| is_broken.then_some(name))
    }

    pub(crate) fn from_names(names: &[String]) -> Self {
        Self(Self::NAMES.map(|known| names.iter().any(|name| name == known)))
    }
}

/// How the totals grew during one period of a calendar. Periods add up to the totals exactly.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Period {
    /// Its boundary, in Unix nanoseconds.
    pub start_time: i64,
    /// Its ticks. A period without any is left out.
    pub tick_count: u64,
    /// The growth of the best profit.
    pub profit: Decimal,
    /// The growth of the caller's own result, once there is one.
    pub achieved_profit: Option<Decimal>,
    /// As in the totals at its end.
    pub(crate) is_unlike: bool,
}

impl Period {
    /// Achieved over best. Trades cross boundaries, so it may pass 1. There is none where the totals had none.
    pub fn capture_ratio(&self) -> Option<f64> {
        self.achieved_profit.filter(|_| !self.is_unlike)?.over(self.profit)
    }
}

/// The answer for a whole series.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Solution {
    /// The best profit and its counts.
    pub totals: Totals,
    /// The plan in time order, if it was included.
    pub trades: Vec<Trade>,
    /// Under order limits, the plan is this instead.
    pub fills: Vec<Fill>,
    /// The best profit with at most 1, 2, ... trades, if it was included.
    pub frontier: Vec<Decimal>,
    /// In time order, if they were included.
    pub periods: Vec<Period>,
    /// Empty unless they were included.
    pub labels: Labels,
}
