//! The textbook hold/release machine for a cap of one or two trades, without the plan.

use serde::{Deserialize, Serialize};

use super::{Band, Best, Machine, Run, UNREACHED, Worth};

/// The best cash while holding the j-th trade and after releasing it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ladder {
    hold: [i128; 2],
    release: [i128; 2],
    fee: i128,
    cap: usize,
}

impl Ladder {
    pub const MAX_CAP: u32 = 2;

    pub fn new(cap: u32, fee: i128) -> Self {
        Self { hold: [-UNREACHED; 2], release: [0; 2], fee, cap: cap as usize }
    }
}

impl Machine for Ladder {
    const WORTHWHILE_SKIP: usize = 8;

    /// Rungs above the cap are left out, so they go stale; nothing reads them.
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
    fn sweep<W: Worth>(&mut self, run: &Run<'_, W>) {
        let fee = W::from_wide(self.fee);
        let [mut hold_1, mut hold_2] = self.hold.map(W::from_wide);
        let [mut release_1, mut release_2] = self.release.map(W::from_wide);
        for (&buy, &sell) in run.buy.iter().zip(run.sell) {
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
