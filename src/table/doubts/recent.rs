//! The last few prices of a series, by which a move is judged large or small.

use crate::model::Decimal;

const KEPT: usize = 16;

#[derive(Clone, Default)]
pub struct Recent {
    prices: [f64; KEPT],
    count: usize,
}

/// What one step of a price's last digit is worth: 0.01 for 100.25.
pub fn last_digit(price: f64) -> f64 {
    10_f64.powi(-(Decimal::from_double(price).map_or(0, Decimal::decimals) as i32))
}

impl Recent {
    #[inline]
    pub fn push(&mut self, price: f64) {
        self.prices[self.count % KEPT] = price;
        self.count += 1;
    }

    /// Takes `count` prices, and looks only at those that it keeps.
    pub fn push_all(&mut self, count: usize, price: impl Fn(usize) -> f64) {
        (count.saturating_sub(KEPT)..count).for_each(|at| self.push(price(at)));
    }

    pub fn count(&self) -> usize {
        self.count
    }

    #[inline]
    pub fn last(&self) -> Option<f64> {
        Some(self.prices[self.count.checked_sub(1)? % KEPT])
    }

    /// The mean move. Prices that stand still could have moved by their last digit, so it is no less than that.
    pub fn usual_move(&self) -> f64 {
        let prices = Vec::from_iter((self.count.saturating_sub(KEPT)..self.count).map(|at| self.prices[at % KEPT]));
        let distance: f64 = prices.windows(2).map(|pair| (pair[1] - pair[0]).abs()).sum();
        let mean = distance / prices.len().saturating_sub(1).max(1) as f64;
        mean.max(prices.into_iter().map(last_digit).fold(1.0, f64::min))
    }
}
