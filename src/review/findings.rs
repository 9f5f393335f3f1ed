//! What a review finds.

use super::inquiry::Change;
use crate::model::{Decimal, Execution, Period, Rules, Side};

/// With fewer round trips, a review tries no what-ifs of its own and gives no opinion on skill.
pub const FEWEST_ROUND_TRIPS: u64 = 5;
/// A result counts as skill if chance does as well no more often than this.
pub const SKILL_LEVEL: f64 = 0.05;

/// The caller's own trading in one series, or in a portfolio of them.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Review {
    /// As they were used: a size or a direction that was unset is what the caller held. A portfolio has the default.
    pub rules: Rules,
    /// The most that anyone could have made.
    pub profit: Decimal,
    /// The caller's own result, closing at the last tick.
    pub achieved_profit: Decimal,
    /// Only for a stored book: what the best has to pay, and the book has not, for a position that was carried in.
    pub carry_cost: Option<Decimal>,
    /// Every rule that the caller broke, by name.
    pub broken_rules: Vec<String>,
    /// All that the caller paid, for the closing at the end too.
    pub fees: Decimal,
    /// The largest fall of the caller's value from an earlier high, or from 0.
    pub max_drawdown: Decimal,
    /// All round trips, those that broke even too.
    pub round_trip_count: u64,
    /// The round trips with a profit above 0.
    pub winning_count: u64,
    /// Their sum.
    pub winning_profit: Decimal,
    /// The round trips with a profit below 0.
    pub losing_count: u64,
    /// Their sum, which is negative.
    pub losing_profit: Decimal,
    /// In time order. A portfolio has none of its own.
    pub round_trips: Vec<RoundTrip>,
    /// If they were asked for. The best plan is valued as the caller's fills are, so perfect play scores 100% in each.
    pub periods: Vec<Period>,
    /// What holding the caller's mean exposure throughout would have made, before costs.
    pub benchmark_profit: f64,
    /// Whether the result beat that benchmark by more than chance would.
    pub luck: Evidence,
    /// What other ways of entering and leaving would have changed.
    pub what_ifs: Vec<WhatIf>,
}

impl Review {
    /// Achieved over best, after any carry cost, unless the best is 0.
    pub fn capture_ratio(&self) -> Option<f64> {
        self.achieved_profit.minus(self.carry_cost.unwrap_or_default())?.over(self.profit)
    }

    /// The memory that its long lists take.
    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&*self.round_trips) + size_of_val(&*self.periods)
    }
}

/// The caller's trading from flat to flat.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct RoundTrip {
    /// Which way it goes.
    pub side: Side,
    /// Its first fill.
    pub entry: Execution,
    /// Its last fill.
    pub exit: Execution,
    /// The most that was held.
    pub quantity: Decimal,
    /// Net of costs.
    pub profit: Decimal,
    /// Whether it was still held at the end, and so is closed at the last tick.
    pub is_open: bool,
    /// The most that closing it at any of its ticks would have made. With bars, their highs and lows count too.
    pub most_favorable: Decimal,
    /// The least.
    pub most_adverse: Decimal,
}

/// How far some earnings stand out from chance.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Evidence {
    /// The earnings, less what their mean exposure would have made throughout.
    pub excess: f64,
    /// The standard error of that.
    pub error: f64,
    /// How often chance scores as high, allowing for all that was tested together.
    pub p_value: f64,
}

impl Evidence {
    /// The excess in standard errors, or 0 if there is no error.
    pub fn score(&self) -> f64 {
        if self.error > 0.0 { self.excess / self.error } else { 0.0 }
    }
}

/// What one change to every round trip would have done.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct WhatIf {
    /// The change that was tried.
    pub kind: Change,
    /// What it would have added to the result, at the same costs.
    pub change: Decimal,
    /// All what-ifs of a review are tested together.
    pub evidence: Evidence,
    /// Set on at most one: that with the highest score, of those that gain and have a `p_value` of at most 0.025.
    pub advised: bool,
}

/// How one variant of a strategy did among all that were compared.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Standing {
    /// Its place among the variants as they were given.
    pub variant: usize,
    /// As in a [`Review`].
    pub achieved_profit: Decimal,
    /// As in a [`Review`].
    pub max_drawdown: Decimal,
    /// As in a [`Review`].
    pub round_trip_count: u64,
    /// All variants are tested together, so this allows for having tried them all.
    pub luck: Evidence,
}
