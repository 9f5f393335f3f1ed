//! The multiplier and both costs as whole numbers, so that the engine needs no fractions.

use super::{
    decimal::Decimal,
    rules::{DEFAULT_SCALE, Terms},
};

/// These leave room in 128 bits for sums over any number of ticks.
const MAX_FACTOR: i128 = 10_i128.pow(18);
const MAX_FEE: i128 = 10_i128.pow(30);

/// For one unit, buying at a price of `n` grid units costs `n * dear` of `unit`, and selling fetches `n * cheap`.
pub struct Costs {
    pub dear: i64,
    pub cheap: i64,
    pub fee: i128,
    /// The largest amount of money that makes all three whole.
    pub unit: Decimal,
}

fn greatest_common_divisor(a: i128, b: i128) -> i128 {
    if b == 0 { a } else { greatest_common_divisor(b, a % b) }
}

impl Costs {
    /// `None` if they are too large, which they can be only with a multiplier.
    pub fn of(terms: &Terms) -> Option<Self> {
        let rate_decimals = terms.fee_rate.decimals();
        // What the rate's last digit costs on one grid unit.
        let step = terms.point_value().times(Decimal::new(1, terms.scale.unwrap_or(DEFAULT_SCALE) + rate_decimals))?;
        let decimals = step.decimals().max(terms.fee.decimals());
        let step = step.to_units(decimals)?;
        let fee = terms.fee.to_units(decimals)?;
        let divisor = greatest_common_divisor(step, fee);
        let one = 10_i128.pow(rate_decimals);
        let rate = terms.fee_rate.to_units(rate_decimals)?;
        let factor = |share: i128| (step / divisor).checked_mul(share).filter(|&factor| factor <= MAX_FACTOR);
        Some(Self {
            dear: factor(one + rate)? as i64,
            cheap: factor(one - rate)? as i64,
            fee: Some(fee / divisor).filter(|&fee| fee < MAX_FEE)?,
            unit: Decimal::new(divisor, decimals).trimmed(),
        })
    }
}
