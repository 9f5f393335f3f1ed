//! How much better it is to be long, or short, after a tick than to be flat, for one unit with no cap and no wait.
//!
//! A forward table has the best cash in each state after a tick, and a backward table the best from there on. Their sum
//! is the best plan through that state. Only differences from being flat matter, so each table is one number a side:
//!
//! ```text
//! forward:   gain  = max(0, long + sell - fee, short - buy - fee)    the best profit grows by this
//!            long  = max(long - gain, -buy)
//!            short = max(short - gain, sell)
//! backward:  entry = max(0, long - buy, short + sell)                what being flat before this tick is worth
//!            long  = max(long - entry, sell - fee)
//!            short = max(short - entry, -buy - fee)
//! ```
//!
//! An entry advantage is the backward table with the cost of entering, so no earlier price bears on it.

mod horizon;

use horizon::{Clamp, Transitions, horizons};

use super::{
    grid::GridTicks,
    machine::{MAX_SWEEP_TICKS, UNREACHED, Worth},
    scan::Backend,
    valuation::Valuation,
};
use crate::model::{Decimal, Direction, Labels, Rules};

/// The labels that come from the two tables, for the ticks of one session.
pub struct Advantages<'a> {
    pub rules: &'a Rules,
    pub backend: Backend,
    /// The best profit of the sessions before this one.
    pub profit: Decimal,
}

impl Advantages<'_> {
    /// Whether the rules have any.
    pub fn exist_under(rules: &Rules) -> bool {
        rules.terms().max_trades.is_none() && !rules.have_a_wait() && rules.terms().order_limit().is_none()
    }

    /// Adds the advantages and profits of a session, whose ticks are not empty. `labels` already has its positions, and
    /// for its known indices the ticks by which those had settled. `None` is a total past 37 digits.
    pub fn add(&mut self, ticks: GridTicks<'_>, labels: &mut Labels) -> Option<()> {
        let (valuation, length) = (Valuation::new(self.rules), ticks.bids.len());
        if valuation.is_identity() && ticks.first_outside(valuation.narrow_prices(), self.backend).is_none() {
            return self.add_worths(ticks.first_index as usize, ticks.asks, ticks.bids, &valuation, labels);
        }
        let (mut buy, mut sell) = (vec![0; length], vec![0; length]);
        let mut shares = buy.chunks_mut(MAX_SWEEP_TICKS).zip(sell.chunks_mut(MAX_SWEEP_TICKS)).enumerate();
        let are_narrow = shares.all(|(number, (buy, sell))| {
            let share = ticks.slice(number * MAX_SWEEP_TICKS..number * MAX_SWEEP_TICKS + buy.len());
            valuation.narrow_worths(share, valuation.narrow_prices(), buy, sell, self.backend)
        });
        if are_narrow {
            return self.add_worths(ticks.first_index as usize, &buy, &sell, &valuation, labels);
        }
        drop((buy, sell));
        let (mut buy, mut sell) = (vec![0; length], vec![0; length]);
        valuation.worths(ticks, &mut buy, &mut sell, |worth| worth);
        self.add_worths(ticks.first_index as usize, &buy, &sell, &valuation, labels)
    }

    fn add_worths<W: Worth>(
        &mut self,
        first: usize,
        buy: &[W],
        sell: &[W],
        valuation: &Valuation,
        labels: &mut Labels,
    ) -> Option<()> {
        match self.rules.terms().sides() {
            Direction::Long => self.add_sides::<W, true, false>(first, buy, sell, valuation, labels),
            Direction::Short => self.add_sides::<W, false, true>(first, buy, sell, valuation, labels),
            Direction::Both => self.add_sides::<W, true, true>(first, buy, sell, valuation, labels),
        }
    }

    fn add_sides<W: Worth, const LONG: bool, const SHORT: bool>(
        &mut self,
        first: usize,
        buy: &[W],
        sell: &[W],
        valuation: &Valuation,
        labels: &mut Labels,
    ) -> Option<()> {
        let (zero, never, fee) = (W::from(false), W::from_wide(-UNREACHED), W::from_wide(valuation.fee));
        let best = |long: W, short: W| zero.max(if LONG { long } else { zero }).max(if SHORT { short } else { zero });
        let quantity = self.rules.terms().max_position.map(Decimal::trimmed);
        let money = Money::new(valuation, quantity);
        let length = buy.len();

        let mut backward = [LONG, SHORT].map(|is_allowed| vec![never; if is_allowed { length } else { 0 }]);
        let (mut long, mut short) = (never, never);
        for at in (1..length).rev() {
            let entry = best(long - buy[at], short + sell[at]);
            if LONG {
                long = (long - entry).max(sell[at] - fee);
                backward[0][at - 1] = long;
            }
            if SHORT {
                short = (short - entry).max(-buy[at] - fee);
                backward[1][at - 1] = short;
            }
        }

        let Labels {
            long_advantages,
            short_advantages,
            long_entry_advantages,
            short_entry_advantages,
            profits,
            known_indices,
            ..
        } = labels;
        let (mut long, mut short, mut total, mut profit) = (never, never, 0, self.profit.to_double());
        let mut has_tie = Vec::with_capacity(length);
        profits.reserve(length);
        long_advantages.reserve(backward[0].len());
        short_advantages.reserve(backward[1].len());
        long_entry_advantages.reserve(backward[0].len());
        short_entry_advantages.reserve(backward[1].len());
        for at in 0..length {
            let gain = best(long + sell[at] - fee, short - buy[at] - fee);
            (long, short) = ((long - gain).max(-buy[at]), (short - gain).max(sell[at]));
            total += gain.into();
            if self.profit.is_zero() && total.unsigned_abs() < money.exact_below {
                profit = money.nearest(total)?;
            } else if gain > zero {
                profit = valuation.money_on(total, quantity)?.plus(self.profit)?.to_double();
            }
            profits.push(profit);
            let ahead = [
                if LONG { long + backward[0][at] } else { never },
                if SHORT { short + backward[1][at] } else { never },
            ];
            let double = |worth: W| if at + 1 < length { money.nearest(worth.into()) } else { Some(f64::NAN) };
            if LONG {
                long_advantages.push(double(ahead[0])?);
                long_entry_advantages.push(double(backward[0][at] - buy[at])?);
            }
            if SHORT {
                short_advantages.push(double(ahead[1])?);
                short_entry_advantages.push(double(backward[1][at] + sell[at])?);
            }
            has_tie.push((ahead[0].max(ahead[1]) == zero) | (ahead[0] == ahead[1]));
        }
        self.profit = valuation.money_on(total, quantity)?.plus(self.profit)?;

        // The advantages decide the position, unless the two best states are equal. Then it is known only once it settles.
        let known = &mut known_indices[first..first + length];
        let note = |at: usize, horizon: usize| {
            known[at] = ((first + horizon) as u64).max(if has_tie[at] { known[at] } else { 0 });
        };
        match LONG && SHORT {
            true => horizons(length, |at| Transitions::of(buy[at].into(), sell[at].into(), fee.into()), note),
            false => horizons(length, |at| Clamp { low: sell[at] - fee, high: buy[at] }, note),
        }
        Some(())
    }
}

/// Turns worths into the nearest doubles of money.
struct Money<'a> {
    valuation: &'a Valuation,
    quantity: Option<Decimal>,
    /// Below this, a worth times `factor` is exact as a double, and so one division rounds it correctly.
    exact_below: u128,
    factor: f64,
    divisor: f64,
}

impl<'a> Money<'a> {
    fn new(valuation: &'a Valuation, quantity: Option<Decimal>) -> Self {
        let (digits, exponent) = valuation.money_on(1, quantity).map_or((i128::MAX, 0), Decimal::parts);
        let factor = digits.saturating_mul(10_i128.pow(exponent.max(0).unsigned_abs()));
        let exact_below = if exponent >= -22 { (1 << 53) / factor.unsigned_abs() } else { 0 };
        let divisor = 10_i128.pow(exponent.clamp(-22, 0).unsigned_abs()) as f64;
        Self { valuation, quantity, exact_below, factor: factor as f64, divisor }
    }

    #[inline]
    fn nearest(&self, worth: i128) -> Option<f64> {
        match worth.unsigned_abs() < self.exact_below {
            true => Some(worth as i64 as f64 * self.factor / self.divisor),
            false => self.valuation.money_on(worth, self.quantity).map(Decimal::to_double),
        }
    }
}
