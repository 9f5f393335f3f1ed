//! Cuts time into blocks, and finds in each how far the earnings beat their benchmark.

use super::{account::Account, market::Market};
use crate::model::{Decimal, Error};

pub const BLOCKS: usize = 1000;
/// An excess that is smaller than this share of its earnings is only the rounding of doubles.
const NOISE: f64 = 1e-9;

/// The excess in each block.
pub type Row = Vec<f64>;

/// The first and the last time of some markets, or if any of them has no times, their indices.
#[derive(Clone, Copy)]
pub struct Span {
    first: i64,
    last: i64,
    pub is_timed: bool,
}

impl Span {
    /// None of `markets` is empty.
    pub fn of<'a>(markets: impl Iterator<Item = &'a Market> + Clone) -> Self {
        let is_timed = markets.clone().all(|market| !market.times.is_empty());
        let first = markets.clone().map(|market| market.place(0, is_timed)).min().unwrap_or(0);
        let last = markets.map(|market| market.place(market.len() - 1, is_timed)).max().unwrap_or(0);
        Self { first, last, is_timed }
    }
}

/// One market's ticks in the blocks of a span.
pub struct Blocks {
    /// The tick after each block's last.
    ends: Vec<usize>,
    returns: Vec<f64>,
}

impl Blocks {
    pub fn new(market: &Market, span: Span) -> Self {
        let width = u128::from(span.last.abs_diff(span.first)) + 1;
        let end_of = |block: usize| {
            let offset = (width * (block as u128 + 1)).div_ceil(BLOCKS as u128);
            match span.is_timed {
                true => market.times.partition_point(|time| u128::from(time.abs_diff(span.first)) < offset),
                false => market.len().min(offset as usize),
            }
        };
        let ends = Vec::from_iter((0..BLOCKS).map(end_of));
        let starts = [0].into_iter().chain(ends.iter().copied());
        Self { returns: starts.zip(&ends).map(|(start, &end)| market.returns(start..end)).collect(), ends }
    }

    /// The block of `tick`. Ticks mostly come in order, so `guess` is tried first.
    #[inline]
    pub fn of(&self, tick: usize, guess: usize) -> usize {
        let is_right = tick < self.ends[guess] && (guess == 0 || self.ends[guess - 1] <= tick);
        if is_right { guess } else { self.ends.partition_point(|&end| end <= tick) }
    }

    /// Each block that has ticks, with its last tick.
    pub fn last_ticks(&self) -> impl Iterator<Item = (usize, usize)> {
        let has_ticks =
            |&block: &usize| self.ends[block] > block.checked_sub(1).map_or(0, |earlier| self.ends[earlier]);
        (0..BLOCKS).filter(has_ticks).map(|block| (block, self.ends[block] - 1))
    }

    /// What a block's earnings have over holding `mean_exposure` through it.
    pub fn excess(&self, block: usize, earnings: f64, mean_exposure: f64) -> f64 {
        let excess = earnings - mean_exposure * self.returns[block];
        if excess.abs() <= NOISE * earnings.abs() { 0.0 } else { excess }
    }

    /// Adds the excess of the caller's own trading to `row`, and returns the benchmark's profit.
    pub fn add_own(&self, account: &Account, row: &mut Row) -> Result<f64, Error> {
        let mean_exposure = account.mean_exposure();
        let mut before = Decimal::default();
        for (block, last_tick) in self.last_ticks() {
            let value = account.value_after(last_tick)?;
            let earnings = value.minus(before).ok_or_else(|| account.too_large())?;
            row[block] += self.excess(block, earnings.to_double(), mean_exposure);
            before = value;
        }
        Ok(mean_exposure * self.returns.iter().sum::<f64>())
    }
}
