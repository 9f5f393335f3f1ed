//! What the caller's own fills earned.

use serde::{Deserialize, Serialize};

use super::{grid::GridTicks, valuation::Valuation};
use crate::model::{
    BrokenRules, Decimal, Error, Field, Fill, Held, Holding, Objective, Rules, SavedDecimal, beyond_grid,
    quantity::{self, MAX_UNITS, ONE_UNIT, Units},
};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Score {
    #[serde(with = "SavedDecimal")]
    cash: Decimal,
    holding: Holding,
    /// The same after each tick before that of the latest fill. Rules are about what is held from one tick to the next.
    after_ticks: Holding,
    latest_index: u64,
    held_into_a_session: bool,
    last_bid: i64,
    last_ask: i64,
}

/// A fill's quantity, and its price in grid units. `ticks` hold its tick, and `position` is what was held before it.
pub fn priced(fill: &Fill, ticks: GridTicks<'_>, position: Units, rules: &Rules) -> Result<(Units, i64), Error> {
    let refuse = |part, problem: &str| Err(Fill::refusal(fill.index, part, problem));
    let units = quantity::to_units(fill.quantity).expect("it was checked");
    if (position + units).abs() > MAX_UNITS {
        return refuse("quantity", "it takes the position past 1e12; use a larger unit");
    }
    let at = (fill.index - ticks.first_index) as usize;
    let price = match fill.price.map(|price| (price, price.to_grid(rules.grid_scale()))) {
        Some((_, Some(on_grid))) => on_grid.units,
        Some((price, None)) => return refuse("price", &format!("{price} is {}", beyond_grid(rules.grid_scale()))),
        None if units > 0 => ticks.asks[at],
        None => ticks.bids[at],
    };
    match rules.terms().objective {
        Objective::Profit => Ok((units, price)),
        Objective::LogReturn if ![-ONE_UNIT, 0, ONE_UNIT].contains(&(position + units)) => {
            refuse("quantity", "log return reinvests everything, so a position is -1, 0 or 1")
        }
        Objective::LogReturn if fill.fee.is_some() => {
            refuse("fee", "money has no meaning under log return; leave it out")
        }
        Objective::LogReturn if price <= 0 => refuse("price", "log return needs prices above 0"),
        Objective::LogReturn => Ok((units, price)),
    }
}

/// What buying `units` at `price` costs with `position` held, or selling if they are negative. Without a `fee` of its
/// own it pays the rules' costs, of which the flat fee is due on what it closes. `None` is past 37 digits.
#[inline]
pub fn paid(
    units: Units,
    price: i64,
    fee: Option<Decimal>,
    position: Units,
    valuation: &Valuation,
    rules: &Rules,
) -> Option<Decimal> {
    let quantity = quantity::from_units(units);
    if let Some(fee) = fee {
        return valuation.price(price).times(rules.terms().point_value())?.times(quantity)?.plus(fee);
    }
    let closed = if (units > 0) == (position > 0) { 0 } else { units.abs().min(position.abs()) };
    let worth = if units > 0 { valuation.buy(price) } else { valuation.sell(price) };
    let flat_fee = valuation.money_on(valuation.fee, None)?.times(quantity::from_units(closed))?;
    valuation.money_on(worth, None)?.times(quantity)?.plus(flat_fee)
}

impl Score {
    pub fn position(&self) -> Units {
        self.holding.position
    }

    pub fn held(&self) -> Option<Held> {
        self.holding.held()
    }

    /// `ticks` hold the tick of `fill`, and their prices are legal.
    #[inline]
    pub fn fill(
        &mut self,
        fill: &Fill,
        ticks: GridTicks<'_>,
        valuation: &Valuation,
        rules: &Rules,
    ) -> Result<(), Error> {
        let (units, price) = priced(fill, ticks, self.position(), rules)?;
        let cash =
            paid(units, price, fill.fee, self.position(), valuation, rules).and_then(|paid| self.cash.minus(paid));
        self.cash = cash.ok_or_else(|| Error::total_too_large(Field::Column("fills"), fill.index))?;
        if std::mem::replace(&mut self.latest_index, fill.index) != fill.index {
            self.after_ticks.move_to(self.position());
        }
        self.holding.move_to(self.position() + units);
        Ok(())
    }

    /// `ticks` are the latest, and are not empty.
    pub fn note_last_quote(&mut self, ticks: GridTicks<'_>) {
        self.last_bid = ticks.bids[ticks.bids.len() - 1];
        self.last_ask = ticks.asks[ticks.asks.len() - 1];
    }

    /// The next tick is in a later session.
    pub fn begin_session(&mut self) {
        self.held_into_a_session |= self.position() != 0;
    }

    /// The result if the open position were closed at the last tick. `None` is past 37 digits.
    pub fn achieved(&self, valuation: &Valuation, rules: &Rules) -> Option<Decimal> {
        let price = if self.position() < 0 { self.last_ask } else { self.last_bid };
        self.cash.minus(paid(-self.position(), price, None, self.position(), valuation, rules)?)
    }

    pub fn broken_rules(&self, rules: &Rules) -> BrokenRules {
        let mut after_ticks = self.after_ticks;
        after_ticks.move_to(self.position());
        let [direction, max_position] = after_ticks.breaks(rules);
        BrokenRules([direction, max_position, self.held_into_a_session])
    }
}
