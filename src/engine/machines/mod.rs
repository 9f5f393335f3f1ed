//! The hold/release state machines, behind one interface.
//!
//! Within a tick, a machine tries to exit before it tries to enter. So no trade opens and closes
//! on one tick, even at a crossed quote, and the next may open where the last one closed.

mod clamp;
mod ladder;
mod rolling;
mod shortlist;
mod swings;
mod trail;
mod trend;

use std::ops::{Add, BitAnd, Neg, Sub};

pub use clamp::Clamp;
pub use ladder::Ladder;
pub use rolling::Rolling;
pub use swings::Swings;

use super::{
    Backend,
    plan::{Fill, RoundTrip},
};

/// Beyond any worth and any fee, and far from overflow when added to any total.
const UNREACHED: i128 = 1 << 110;
/// The longest run. Its worths stay in the nearest cache.
pub const MAX_RUN_TICKS: usize = 512;

/// A tick changes nothing when buying costs at least `floor` and selling fetches at most `ceiling`.
#[derive(Clone, Copy, Debug)]
pub struct Band {
    pub floor: i128,
    pub ceiling: i128,
}

/// The best plan's totals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Best {
    pub profit: i128,
    pub trades: u64,
}

/// The integer that a run is computed in: `i64` while all worths so far are small, else `i128`.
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
    /// Exact for real values; [`UNREACHED`] stays beyond all of them.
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

/// Between 1 and [`MAX_RUN_TICKS`] consecutive ticks.
pub struct Run<'a, W> {
    pub first_index: u64,
    pub buy: &'a [W],
    pub sell: &'a [W],
    pub buy_prices: &'a [i64],
    pub sell_prices: &'a [i64],
    pub times: &'a [i64],
    pub backend: Backend,
}

impl<W: Worth> Run<'_, W> {
    /// What buying and selling are worth, where vectors can take them.
    #[inline]
    fn narrow(&self) -> Option<(&[i64], &[i64])> {
        W::narrow(self.buy).zip(W::narrow(self.sell))
    }

    fn purchase(&self, at: usize) -> Fill {
        self.fill(at, self.buy_prices)
    }

    fn sale(&self, at: usize) -> Fill {
        self.fill(at, self.sell_prices)
    }

    fn fill(&self, at: usize, prices: &[i64]) -> Fill {
        Fill { index: self.first_index + at as u64, price: prices[at], time: self.times.get(at).copied().unwrap_or(0) }
    }
}

/// A state that rolls forward over ticks. Skipping ticks inside its band never changes the result.
pub trait Machine {
    /// A search that skips fewer ticks than this costs more than sweeping them, so the next run is longer.
    const WORTHWHILE_SKIP: usize;

    fn band(&self) -> Band;

    fn sweep<W: Worth>(&mut self, run: &Run<'_, W>);

    fn best(&self) -> Best;

    /// The next tick that must be swept whatever its price.
    fn wake_index(&self) -> u64 {
        u64::MAX
    }

    /// How many states one tick updates.
    fn layers(&self) -> usize {
        1
    }

    fn heap_bytes(&self) -> usize {
        0
    }

    /// Removes the trades that no later price can change.
    fn take_settled(&mut self) -> Vec<RoundTrip> {
        Vec::new()
    }

    /// The trades of the best plan that have not settled.
    fn unsettled(&self) -> Vec<RoundTrip> {
        Vec::new()
    }

    /// The best profit with at most 1, 2, ... trades, up to the best plan's count.
    fn frontier(&self) -> Vec<i128> {
        Vec::new()
    }
}

fn vec_bytes<T>(values: &Vec<T>) -> usize {
    values.capacity() * size_of::<T>()
}
