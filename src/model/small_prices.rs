//! Prices so small that a grid which nobody chose would round them away, as it would a coin at 1e-9.

use std::fmt::Display;

use serde::{Deserialize, Serialize};

use super::{
    error::{Wording, wording},
    field::Field,
    rules::Objective,
};

/// From this size on, the default grid keeps seven digits of a price or more.
pub const SMALL_PRICE: f64 = 0.001;

/// Follows one series, and says which of its prices may not be rounded.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct SmallPrices {
    has_seen_a_larger_one: bool,
}

impl SmallPrices {
    /// Whether no later price can be protected. Beside larger prices, rounding a small one hardly changes a profit.
    /// A log return is made of ratios, so there it always matters.
    pub fn are_over(self, objective: Objective) -> bool {
        self.has_seen_a_larger_one && objective != Objective::LogReturn
    }

    /// Takes the next price, and says whether rounding must leave it as it is.
    #[inline]
    pub fn protect(&mut self, price: f64, objective: Objective) -> bool {
        self.has_seen_a_larger_one |= price.abs() >= SMALL_PRICE;
        price.abs() < SMALL_PRICE && !self.are_over(objective)
    }

    /// The refusal of a protected price that rounding would change.
    pub fn refusal(price: impl Display, scale: u32) -> Wording {
        let cause = format!("{price} is so small that rounding to {scale} decimals would change the answer; set ");
        wording![
            cause,
            Field::Rule("scale"),
            format!(" to as many decimals as the prices have, or to {scale} to round")
        ]
    }
}
