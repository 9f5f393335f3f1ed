//! The interface of a hold/release state machine, which the algorithms implement.

use std::ops::{Add, BitAnd, Neg, Sub};

use super::{
    grid::GridTicks,
    packed::{PackedExecution, PackedFill, PackedTrade},
    scan::Backend,
    valuation::Band,
};
use crate::model::quantity::Units;

/// Stands for infinity. It is beyond any worth and any fee, yet adding a total to it cannot overflow.
pub const UNREACHED: i128 = 1 << 110;
/// The most ticks in one sweep, so that their worths stay in the nearest cache.
pub const MAX_SWEEP_TICKS: usize = 512;

/// The best plan's totals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Best {
    pub profit: i128,
    pub trades: u64,
}

impl Best {
    /// The most cash that this plan can take in, closing `closes` trades, without beating `rival`.
    #[inline(always)]
    pub fn slack(self, closes: u64, rival: Self) -> i128 {
        rival.profit - self.profit - i128::from(self.trades + closes < rival.trades)
    }
}

/// The integer in which a sweep is computed: `i64` while all worths so far are small, and `i128` after that.
pub trait Worth:
    Copy
    + Ord
    + From<bool>
    + Into<i128>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Neg<Output = Self>
    + BitAnd<Output = Self>
{
    /// Converts a real worth exactly, and [`UNREACHED`] to something that is still beyond every real worth.
    fn from_wide(value: i128) -> Self;

    /// The same worths, if they are of the size that vectors take.
    fn narrow(worths: &[Self]) -> Option<&[i64]>;
}

impl Worth for i64 {
    #[inline]
    fn from_wide(value: i128) -> Self {
        value.clamp(-(1 << 60), 1 << 60) as i64
    }

    #[inline]
    fn narrow(worths: &[Self]) -> Option<&[i64]> {
        Some(worths)
    }
}

impl Worth for i128 {
    #[inline]
    fn from_wide(value: i128) -> Self {
        value
    }

    #[inline]
    fn narrow(_: &[Self]) -> Option<&[i64]> {
        None
    }
}

/// Between 1 and [`MAX_SWEEP_TICKS`] consecutive ticks, with what buying and selling are worth at each.
pub struct ValuedTicks<'a, W> {
    pub first_index: u64,
    pub buy: &'a [W],
    pub sell: &'a [W],
    pub buy_prices: &'a [i64],
    pub sell_prices: &'a [i64],
    /// What may be bought and what may be sold. Empty when the series has no sizes.
    pub sizes: [&'a [f64]; 2],
    pub times: &'a [i64],
    pub backend: Backend,
}

impl<W: Worth> ValuedTicks<'_, W> {
    /// What buying and selling are worth, where vectors can take them.
    #[inline]
    pub fn narrow(&self) -> Option<(&[i64], &[i64])> {
        W::narrow(self.buy).zip(W::narrow(self.sell))
    }

    pub fn purchase(&self, at: usize) -> PackedExecution {
        self.execution(at, self.buy_prices)
    }

    pub fn sale(&self, at: usize) -> PackedExecution {
        self.execution(at, self.sell_prices)
    }

    fn execution(&self, at: usize, prices: &[i64]) -> PackedExecution {
        PackedExecution {
            index: self.first_index + at as u64,
            price: prices[at],
            time: self.times.get(at).copied().unwrap_or(0),
        }
    }
}

/// A state that rolls forward over ticks. Skipping ticks inside its band never changes the result.
pub trait Machine {
    /// A search that skips fewer ticks than this costs more than sweeping them, so the next sweep is longer.
    const WORTHWHILE_SKIP: usize;

    /// The worths that would leave the state as it is.
    fn band(&self) -> Band;

    /// Applies the recurrence to every one of `ticks`.
    fn sweep<W: Worth>(&mut self, ticks: &ValuedTicks<'_, W>);

    fn best(&self) -> Best;

    /// The place among `ticks` of the first that must be swept whatever its price, or their count.
    #[inline]
    fn wake(&self, ticks: GridTicks<'_>) -> usize {
        ticks.bids.len()
    }

    /// How many states one tick updates.
    fn layers(&self) -> usize {
        1
    }

    fn heap_bytes(&self) -> usize {
        0
    }

    /// Turns the keeping of settled trades off or on again, where that makes no difference to the rest of the state.
    fn keep_settled(&mut self, _keeps: bool) {}

    /// Stops making the plan for good, where that saves time. Only the totals are asked for afterwards.
    fn forget_trades(&mut self) {}

    /// Removes the trades that no later price can change.
    fn take_settled(&mut self) -> Vec<PackedTrade> {
        Vec::new()
    }

    /// The trades of the best plan that have not settled.
    fn unsettled(&self) -> Vec<PackedTrade> {
        Vec::new()
    }

    /// Under order limits, the quantity that the best plan buys.
    fn volume(&self) -> Option<Units> {
        None
    }

    /// Under order limits, removes the fills that are final. With `has_ended`, all are.
    fn take_fills(&mut self, _has_ended: bool) -> Vec<PackedFill> {
        Vec::new()
    }

    /// The best profit with at most 1, 2, ... trades, up to the best plan's count.
    fn frontier(&self) -> Vec<i128> {
        Vec::new()
    }
}

pub fn vec_bytes<T>(values: &Vec<T>) -> usize {
    values.capacity() * size_of::<T>()
}
