//! What the caller's own positions or fills earned.

use serde::{Deserialize, Serialize};

use super::{grid::GridTicks, valuation::Valuation};
use crate::model::{
    BrokenRules, Decimal, Direction, Error, Field, Fill, Rules, SavedDecimal, beyond_grid,
    quantity::{self, MAX_UNITS, ONE_UNIT, Units},
};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Score {
    #[serde(with = "SavedDecimal")]
    cash: Decimal,
    position: Units,
    /// The least and the greatest position after any tick.
    extremes: (Units, Units),
    held_into_a_session: bool,
    last_bid: i64,
    last_ask: i64,
}

impl Score {
    pub fn position(&self) -> Decimal {
        quantity::from_units(self.position)
    }

    /// `ticks` is not empty, and its prices are legal. `fills` are those that lie among them, and have been checked.
    pub fn feed(&mut self, ticks: GridTicks<'_>, fills: &[Fill], valuation: &Valuation) -> Result<(), Error> {
        for (at, &position) in ticks.positions.iter().enumerate() {
            let change = Units::from(position) * ONE_UNIT - self.position;
            if change != 0 {
                let (price, index) =
                    (if change > 0 { ticks.asks[at] } else { ticks.bids[at] }, ticks.first_index + at as u64);
                self.trade(change, price, None, valuation)
                    .ok_or_else(|| Error::total_too_large(Field::Column("positions"), index))?;
                self.note_extremes();
            }
        }
        for fills in fills.chunk_by(|a, b| a.index == b.index) {
            fills.iter().try_for_each(|fill| self.fill(fill, ticks, valuation))?;
            self.note_extremes();
        }
        (self.last_bid, self.last_ask) = (ticks.bids[ticks.bids.len() - 1], ticks.asks[ticks.asks.len() - 1]);
        Ok(())
    }

    /// The next tick is in a later session.
    pub fn begin_session(&mut self) {
        self.held_into_a_session |= self.position != 0;
    }

    /// The result if the open position were closed at the last tick. `None` is past 37 digits.
    pub fn achieved(&self, valuation: &Valuation) -> Option<Decimal> {
        let (mut closed, price) = (self.clone(), if self.position < 0 { self.last_ask } else { self.last_bid });
        closed.trade(-self.position, price, None, valuation).map(|()| closed.cash)
    }

    pub fn broken_rules(&self, rules: &Rules) -> BrokenRules {
        let (least, most) = self.extremes;
        let direction = match rules.terms().direction {
            Direction::Long => least < 0,
            Direction::Short => most > 0,
            Direction::Both => false,
        };
        BrokenRules([direction, most.max(-least) > rules.position_units(), self.held_into_a_session])
    }

    fn note_extremes(&mut self) {
        self.extremes = (self.extremes.0.min(self.position), self.extremes.1.max(self.position));
    }

    fn fill(&mut self, fill: &Fill, ticks: GridTicks<'_>, valuation: &Valuation) -> Result<(), Error> {
        let (at, scale) = ((fill.index - ticks.first_index) as usize, valuation.scale());
        let units = quantity::to_units(fill.quantity).expect("it was checked");
        if (self.position + units).abs() > MAX_UNITS {
            return Err(Fill::refusal(fill.index, "quantity", "it takes the position past 1e12; use a larger unit"));
        }
        let beyond = |price| Fill::refusal(fill.index, "price", format_args!("{price} is {}", beyond_grid(scale)));
        let price = match fill.price {
            Some(price) => price.to_grid(scale).ok_or_else(|| beyond(price))?.units,
            None if units > 0 => ticks.asks[at],
            None => ticks.bids[at],
        };
        self.trade(units, price, fill.fee, valuation)
            .ok_or_else(|| Error::total_too_large(Field::Column("fills"), fill.index))
    }

    /// Buys or sells `units` at `price`, for `fee` or else at the rules' costs.
    #[inline]
    fn trade(&mut self, units: Units, price: i64, fee: Option<Decimal>, valuation: &Valuation) -> Option<()> {
        let closed = if (units > 0) == (self.position > 0) { 0 } else { units.abs().min(self.position.abs()) };
        let (each, fee) = match fee {
            Some(fee) => (valuation.price(price), fee),
            None => {
                let worth = if units > 0 { valuation.buy(price) } else { valuation.sell(price) };
                (valuation.money(worth), valuation.money(valuation.fee).times(quantity::from_units(closed))?)
            }
        };
        let paid = each.times(quantity::from_units(units))?.plus(fee)?;
        (self.cash, self.position) = (self.cash.plus(paid.negated())?, self.position + units);
        Some(())
    }
}
