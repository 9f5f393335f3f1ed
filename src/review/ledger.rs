//! What the caller's fills came to.

use super::{findings::RoundTrip, market::Market};
use crate::{
    engine::Valuation,
    model::{
        Decimal, Holding,
        quantity::{self, Units},
    },
};

/// What the caller had after a tick, and after each later one until the next step.
#[derive(Clone, Copy, Default)]
pub struct Step {
    pub tick: usize,
    pub position: Units,
    pub cash: Decimal,
}

impl Step {
    /// The result had the input ended at `tick`. `None` is past 37 digits.
    #[inline]
    pub fn value_after(&self, tick: usize, market: &Market, valuation: &Valuation) -> Option<Decimal> {
        self.value_at(market.closing_prices(self.position > 0)[tick], valuation)
    }

    /// The result if the position were closed at `price`.
    #[inline]
    pub fn value_at(&self, price: i64, valuation: &Valuation) -> Option<Decimal> {
        match self.position {
            0 => Some(self.cash),
            position => self.cash.plus(self.money(valuation.closing(position > 0, price), valuation)?),
        }
    }

    /// What a worth for one unit makes on the position.
    #[inline]
    pub fn money(&self, worth: i128, valuation: &Valuation) -> Option<Decimal> {
        valuation.money_on(worth, None)?.times(quantity::from_units(self.position.abs()))
    }
}

#[derive(Default)]
pub struct Ledger {
    /// The first is at tick 0. The closing at the end is none of them.
    pub steps: Vec<Step>,
    /// The tick and the price of each fill that trades anything, and whether it buys.
    pub fills: Vec<(usize, i64, bool)>,
    pub round_trips: Vec<RoundTrip>,
    /// For each round trip, the position that its last fill closed.
    pub last_closed: Vec<Units>,
    pub achieved_profit: Decimal,
    pub fees: Decimal,
    pub max_drawdown: Decimal,
    pub holding: Holding,
    /// All that was bought and sold.
    pub volume: Units,
    pub has_price_of_zero_or_less: bool,
    /// Whether one tick bought or sold more than `max_order`, and more than the size on offer.
    pub passed_limits: [bool; 2],
}

impl Ledger {
    /// Its lists grow by doubling, and a review has a copy of the round trips.
    pub fn bytes(&self) -> usize {
        2 * (size_of_val(&*self.steps) + size_of_val(&*self.fills)) + 3 * size_of_val(&*self.round_trips)
    }

    pub fn step_at(&self, tick: usize) -> &Step {
        &self.steps[self.steps.partition_point(|step| step.tick <= tick) - 1]
    }
}
