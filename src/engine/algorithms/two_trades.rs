//! Totals under a cap of one or two trades: the textbook hold/release recurrence.
//!
//! ```text
//! release[k] = max(release[k], hold[k] + sell - fee)    the most cash when flat after at most k trades
//! hold[k]    = max(hold[k], release[k - 1] - buy)       the most cash while holding the k-th trade
//! ```
//!
//! `release[0]` is 0, and the answer is `release[cap]`. Nothing branches on a price, so no shape of series is slow.

use serde::{Deserialize, Serialize};

use crate::engine::{
    machine::{Best, Machine, UNREACHED, ValuedTicks, Worth},
    valuation::Band,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TwoTrades {
    hold: [i128; 2],
    release: [i128; 2],
    fee: i128,
    cap: usize,
}

impl TwoTrades {
    pub const MAX_CAP: u32 = 2;

    pub fn new(cap: u32, fee: i128) -> Self {
        Self { hold: [-UNREACHED; 2], release: [0; 2], fee, cap: cap as usize }
    }
}

impl Machine for TwoTrades {
    const WORTHWHILE_SKIP: usize = 8;

    /// Only the states within the cap narrow the band. Those above it miss the skipped ticks, but nothing reads them.
    #[inline]
    fn band(&self) -> Band {
        let ([hold_1, hold_2], [release_1, release_2]) = (self.hold, self.release);
        let (floor, ceiling) = match self.cap {
            0 => (-UNREACHED, UNREACHED),
            1 => (-hold_1, release_1 - hold_1),
            _ => ((-hold_1).max(release_1 - hold_2), (release_1 - hold_1).min(release_2 - hold_2)),
        };
        Band { floor, ceiling: ceiling + self.fee }
    }

    #[inline]
    fn sweep<W: Worth>(&mut self, ticks: &ValuedTicks<'_, W>) {
        let fee = W::from_wide(self.fee);
        let [mut hold_1, mut hold_2] = self.hold.map(W::from_wide);
        let [mut release_1, mut release_2] = self.release.map(W::from_wide);
        for (&buy, &sell) in ticks.buy.iter().zip(ticks.sell) {
            release_1 = release_1.max(hold_1 + (sell - fee));
            release_2 = release_2.max(hold_2 + (sell - fee));
            hold_1 = hold_1.max(-buy);
            hold_2 = hold_2.max(release_1 - buy);
        }
        self.hold = [hold_1.into(), hold_2.into()];
        self.release = [release_1.into(), release_2.into()];
    }

    fn best(&self) -> Best {
        let profits = [0, self.release[0], self.release[1]];
        let profit = profits[self.cap];
        Best { profit, trades: profits.iter().take_while(|&&fewer| fewer < profit).count() as u64 }
    }
}
