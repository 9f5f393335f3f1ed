//! What the caller's own positions earned, under the same costs as the best plan.

use serde::{Deserialize, Serialize};

use super::{grid::GridTicks, valuation::Valuation};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Score {
    cash: i128,
    position: i32,
    last_bid: i64,
    last_ask: i64,
}

impl Score {
    /// `ticks` is not empty, and its prices are legal.
    pub fn feed(&mut self, ticks: GridTicks<'_>, valuation: &Valuation) {
        for ((&position, &bid), &ask) in ticks.positions.iter().zip(ticks.bids).zip(ticks.asks) {
            (self.last_bid, self.last_ask) = (bid, ask);
            if position != self.position {
                // Saturation is far past the limit on totals, which the solver checks after each batch.
                self.cash = self.achieved(valuation).saturating_add(self.flow(position, valuation));
                self.position = position;
            }
        }
    }

    /// The result if the open position were closed at the last tick.
    pub fn achieved(&self, valuation: &Valuation) -> i128 {
        let fee = if self.position == 0 { 0 } else { valuation.fee };
        self.cash.saturating_add(self.flow(-self.position, valuation) - fee)
    }

    /// The cash from taking on `units` at the last tick.
    fn flow(&self, units: i32, valuation: &Valuation) -> i128 {
        match units {
            0 => 0,
            1.. => -valuation.buy(self.last_ask),
            _ => valuation.sell(self.last_bid),
        }
    }
}
