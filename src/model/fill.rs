//! A purchase or a sale of some quantity.

use super::{decimal::Decimal, error::Error, field::Field, quantity};

/// More than any price or fee has, and few enough that printing one stays cheap.
pub(super) const MAX_DIGITS: u32 = 60;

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

/// A purchase or a sale: one that the caller really made, or one of the best plan's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fill {
    /// Its tick, counted over the whole series.
    pub index: u64,
    /// Bought if positive, sold if negative. It has up to 8 decimals, and is at most 1e12.
    pub quantity: Decimal,
    /// It is rounded onto the grid. `None` is the tick's ask or bid.
    pub price: Option<Decimal>,
    /// Its whole cost, negative for a rebate. `None` is the rules' `fee_rate` on its value, and their `fee` on each unit
    /// by which it brings the position nearer to flat.
    pub fee: Option<Decimal>,
    /// Set in a plan, where the series has times. A solver ignores it.
    pub time: Option<i64>,
    /// Set in a plan, as in [`Trade`](crate::Trade). A solver ignores it.
    pub settled_index: Option<u64>,
}

impl Fill {
    /// At the tick's own quote, and at the rules' costs.
    pub fn new(index: u64, quantity: Decimal) -> Self {
        Self { index, quantity, price: None, fee: None, time: None, settled_index: None }
    }

    /// For a fill of a plan, which has its price.
    pub(crate) fn execution(&self) -> Execution {
        Execution { index: self.index, price: self.price.unwrap_or_default(), time: self.time }
    }

    /// The refusal of `part` of the fill at tick `index`.
    pub(crate) fn refusal(index: u64, part: &str, problem: impl std::fmt::Display) -> Error {
        Error::invalid_tick("fills", index, format!("the {part} of a fill at this tick: {problem}"))
    }
}

/// Refuses fills that are out of order, outside `ticks` or too large.
pub fn check_fills(fills: &[Fill], ticks: std::ops::Range<u64>) -> Result<(), Error> {
    let mut earliest = ticks.start;
    for (place, &Fill { index, quantity, price, fee, .. }) in fills.iter().enumerate() {
        let misplaced = |problem| {
            Err(Error::invalid(
                Field::Column("fills"),
                format!("fill {place} of this batch is at tick {index}, {problem}"),
            ))
        };
        if !ticks.contains(&index) {
            let (count, start) = (ticks.end - ticks.start, ticks.start);
            return misplaced(format!("but the batch has {count} ticks from tick {start}; send a fill with its tick"));
        }
        if index < std::mem::replace(&mut earliest, index) {
            return misplaced("before the previous fill; send fills in order".into());
        }
        quantity::to_units(quantity).map_err(|problem| Fill::refusal(index, "quantity", problem))?;
        for (part, value) in [("price", price), ("fee", fee)] {
            if value.is_some_and(|value| value.parts().1.unsigned_abs() > MAX_DIGITS) {
                return Err(Fill::refusal(index, part, format_args!("it has more than {MAX_DIGITS} digits; round it")));
            }
        }
    }
    Ok(())
}
