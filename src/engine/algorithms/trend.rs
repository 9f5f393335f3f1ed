//! Follows one rise or one fall through a sweep, to the tick that ends it.

use std::hint::select_unpredictable;

use serde::{Deserialize, Serialize};

use crate::engine::{
    machine::{ValuedTicks, Worth},
    packed::PackedExecution,
};

/// Ticks between two tests for the end of the sweep.
const UNROLLED: usize = 4;
const NOWHERE: usize = usize::MAX;

/// A valley or a peak.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Pivot {
    pub worth: i128,
    pub execution: PackedExecution,
}

/// Both places count from the first tick of the sweep.
pub struct Trend {
    /// The first tick that reached the new peak or valley, if there is one.
    pub extreme: Option<usize>,
    /// The tick that ended it, if one did.
    pub end: Option<usize>,
}

impl<W: Worth> ValuedTicks<'_, W> {
    #[inline]
    pub(super) fn valley_at(&self, at: usize) -> Pivot {
        Pivot { worth: self.buy[at].into(), execution: self.purchase(at) }
    }

    /// Its worth is net of `fee`.
    #[inline]
    pub(super) fn peak_at(&self, at: usize, fee: i128) -> Pivot {
        Pivot { worth: self.sell[at].into() - fee, execution: self.sale(at) }
    }

    /// Follows a rise from `start`. It ends where buying is more than `dip` below the peak, or is below `entry`.
    #[inline]
    pub(super) fn rise(&self, start: usize, peak: W, dip: W, entry: W) -> Trend {
        let (mut floor, mut extreme) = (peak - dip, NOWHERE);
        let entry_matters = floor < entry;
        let mut raise = |at: usize, sell: W| {
            (floor, extreme) = select_unpredictable(sell - dip > floor, (sell - dip, at), (floor, extreme));
            floor
        };
        let end = match entry_matters {
            true => self.find(start, |at, buy, sell| buy < raise(at, sell).max(entry)),
            false => self.find(start, |at, buy, sell| buy < raise(at, sell)),
        };
        Trend { extreme: (extreme != NOWHERE).then_some(extreme), end }
    }

    /// Follows a fall from `start`. It ends where selling is more than `hurdle` above the valley of the earlier ticks,
    /// or is above `entry`.
    #[inline]
    pub(super) fn fall(&self, start: usize, valley: W, hurdle: W, entry: Option<W>) -> Trend {
        let (mut ceiling, mut extreme) = (valley + hurdle, NOWHERE);
        let entry = entry.filter(|&entry| entry < ceiling);
        let mut ends = |at: usize, buy: W, sell: W| {
            if sell > ceiling {
                return true;
            }
            (ceiling, extreme) = select_unpredictable(buy + hurdle < ceiling, (buy + hurdle, at), (ceiling, extreme));
            false
        };
        let end = match entry {
            Some(entry) => self.find(start, |at, buy, sell| sell > entry || ends(at, buy, sell)),
            None => self.find(start, ends),
        };
        Trend { extreme: (extreme != NOWHERE).then_some(extreme), end }
    }

    /// The first tick from `start` on that passes `test`.
    #[inline(always)]
    fn find(&self, start: usize, mut test: impl FnMut(usize, W, W) -> bool) -> Option<usize> {
        let (buy, sell) = (&self.buy[start..], &self.sell[start..self.buy.len()]);
        let mut at = start;
        for (buy, sell) in buy.as_chunks::<UNROLLED>().0.iter().zip(sell.as_chunks::<UNROLLED>().0) {
            for step in 0..UNROLLED {
                if test(at + step, buy[step], sell[step]) {
                    return Some(at + step);
                }
            }
            at += UNROLLED;
        }
        (at..self.buy.len()).find(|&at| test(at, self.buy[at], self.sell[at]))
    }
}
