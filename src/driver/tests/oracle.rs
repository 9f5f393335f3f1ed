//! Answers from the contract's own words, sharing no code with the engine.

use crate::model::{Decimal, Direction, Objective, Side, Terms};

/// Oracle money has this many decimals beyond the grid.
const EXTRA: u32 = 8;

/// Rules and quotes on a grid of whole numbers.
#[derive(Clone, Debug)]
pub struct Case {
    pub terms: Terms,
    pub bids: Vec<i64>,
    pub asks: Vec<i64>,
}

/// Profit, then the negated number of trades, so that the best is the greatest.
pub type Rank = (i128, i64);

impl Case {
    pub fn slice(&self, range: std::ops::Range<usize>) -> Self {
        Self { terms: self.terms.clone(), bids: self.bids[range.clone()].to_vec(), asks: self.asks[range].to_vec() }
    }

    pub fn is_log(&self) -> bool {
        self.terms.objective == Objective::LogReturn
    }

    /// An engine's answer in the oracle's units.
    pub fn units(&self, money: Decimal) -> i128 {
        money.to_units(if self.is_log() { 12 } else { self.terms.scale.unwrap() + EXTRA }).unwrap()
    }

    pub fn sides(&self) -> &'static [Side] {
        match self.terms.sides() {
            Direction::Long => &[Side::Long],
            Direction::Short => &[Side::Short],
            Direction::Both => &[Side::Long, Side::Short],
        }
    }

    pub fn gain(&self, side: Side, entry: usize, exit: usize) -> i128 {
        let (bought, sold) =
            if side == Side::Long { (self.asks[entry], self.bids[exit]) } else { (self.asks[exit], self.bids[entry]) };
        let rate = self.terms.fee_rate.to_units(EXTRA).unwrap();
        if self.is_log() {
            let rate = rate as f64 / 1e8;
            return ((sold as f64 * (1.0 - rate) / (bought as f64 * (1.0 + rate))).ln() * 1e12).round() as i128;
        }
        let (bought, sold) = (i128::from(bought), i128::from(sold));
        (sold - bought) * 10_i128.pow(EXTRA) - self.units(self.terms.fee) - rate * (sold.abs() + bought.abs())
    }

    pub fn is_long_enough(&self, entry: usize, exit: usize) -> bool {
        let seconds = self.terms.min_hold_time.as_ref().map_or(0, |span| span.trim_end_matches('s').parse().unwrap());
        exit - entry >= self.terms.min_hold as usize && exit / 2 - entry / 2 >= seconds
    }

    /// Tries every plan.
    pub fn exhaustive(&self) -> Rank {
        self.search(0, self.terms.max_trades.unwrap_or(u32::MAX))
    }

    fn search(&self, earliest: usize, trades_left: u32) -> Rank {
        let mut best = (0, 0);
        for entry in (earliest..self.bids.len()).filter(|_| trades_left > 0) {
            for exit in (entry + 1..self.bids.len()).filter(|&exit| self.is_long_enough(entry, exit)) {
                let (rest, trades) = self.search(exit + self.terms.reentry_delay as usize, trades_left - 1);
                for &side in self.sides() {
                    best = best.max((self.gain(side, entry, exit) + rest, trades - 1));
                }
            }
        }
        best
    }

    /// Tries every plan with no cap and no delay. For each tick, the best total of those that are flat, long and short after it.
    pub fn best_through_each_state(&self) -> Vec<[Option<i128>; 3]> {
        fn visit(case: &Case, earliest: usize, total: i128, states: &mut [usize], best: &mut [[Option<i128>; 3]]) {
            for (best, &state) in best.iter_mut().zip(&*states) {
                best[state] = best[state].max(Some(total));
            }
            for entry in earliest..states.len() {
                for exit in entry + 1..states.len() {
                    for &side in case.sides() {
                        states[entry..exit].fill(1 + side as usize);
                        visit(case, exit, total + case.gain(side, entry, exit), states, best);
                        states[entry..exit].fill(0);
                    }
                }
            }
        }
        let mut best = vec![[None; 3]; self.bids.len()];
        visit(self, 0, 0, &mut vec![0; self.bids.len()], &mut best);
        best
    }

    /// An amount in the oracle's units, as money.
    pub fn money(&self, units: i128) -> Decimal {
        Decimal::new(units, if self.is_log() { 12 } else { self.terms.scale.unwrap() + EXTRA })
    }

    /// One side with no cap and no delay: the best so far, and the best entry so far with the best before it.
    pub fn uncapped(&self) -> Rank {
        let (mut best, mut held) = ((0, 0), (0, (0, 0)));
        for exit in 1..self.bids.len() {
            let sold =
                |(entry, (cash, trades)): (usize, Rank)| (cash + self.gain(self.sides()[0], entry, exit), trades - 1);
            held = if sold((exit - 1, best)) > sold(held) { (exit - 1, best) } else { held };
            best = best.max(sold(held));
        }
        best
    }

    /// The textbook table, a row at a time: the best profit with at most 1, 2, ... trades, while it rises.
    pub fn table(&self) -> Vec<i128> {
        let (length, delay) = (self.bids.len(), self.terms.reentry_delay as usize);
        let mut fewer = vec![0; length];
        let mut profits = Vec::new();
        while length > 0 && profits.len() < self.terms.max_trades.unwrap_or(u32::MAX) as usize {
            let before = |entry: usize| entry.checked_sub(delay).map_or(0, |at| fewer[at]);
            let mut row = vec![0; length];
            let mut entries = [0; 2];
            for exit in 1..length {
                row[exit] = row[exit - 1];
                for (&side, entry) in self.sides().iter().zip(&mut entries) {
                    let total = |entry: usize| before(entry) + self.gain(side, entry, exit);
                    *entry = if total(exit - 1) > total(*entry) { exit - 1 } else { *entry };
                    row[exit] = row[exit].max(total(*entry));
                }
            }
            if row == fewer {
                break;
            }
            profits.push(row[length - 1]);
            fewer = row;
        }
        let best = profits.last().copied().unwrap_or(0);
        profits.truncate(profits.iter().position(|&profit| profit == best).filter(|_| best > 0).map_or(0, |at| at + 1));
        profits
    }
}
