//! Totals with no cap, under a short delay or minimum hold: the hold/release recurrence, looking back a few ticks.
//!
//! ```text
//! release[t] = max(release[t - 1], long[t - hold] + sell - fee, short[t - hold] - buy - fee)
//! long[t]    = max(long[t - 1], release[t - delay] - buy)
//! short[t]   = max(short[t - 1], release[t - delay] + sell)
//! ```
//!
//! Every tick is swept, and nothing branches on a price. Of two plans with equal cash, the one with fewer trades wins.

use std::hint::select_unpredictable;

use serde::{Deserialize, Serialize};

use crate::engine::{
    machine::{Best, Machine, UNREACHED, ValuedTicks, Worth, vec_bytes},
    valuation::Band,
};

/// The best cash when flat, long and short, each with its trades.
type States = [Best; 3];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lagged {
    /// A ring of the latest ticks' states, whose length is a power of two.
    history: Vec<States>,
    latest: usize,
    delay: usize,
    hold: usize,
    both_sides: bool,
    fee: i128,
}

#[inline(always)]
fn better(kept: Best, from: Best, flow: i128, closes: u64) -> Best {
    let rival = Best { profit: from.profit + flow, trades: from.trades + closes };
    select_unpredictable(kept.profit - rival.profit - i128::from(rival.trades < kept.trades) < 0, rival, kept)
}

impl Lagged {
    /// The longest delay or hold, in ticks. The general machine needs less memory for longer ones.
    pub const MAX_LAG: u32 = 255;

    /// `hold` is at least 1.
    pub fn new(fee: i128, delay: u32, hold: u32, both_sides: bool) -> Self {
        let (delay, hold, none) = (delay as usize, hold as usize, Best { profit: -UNREACHED, trades: 0 });
        let history = vec![[Best::default(), none, none]; (delay.max(hold) + 1).next_power_of_two()];
        Self { history, latest: 0, delay, hold, both_sides, fee }
    }

    #[inline]
    fn follow<W: Worth, const BOTH: bool>(&mut self, buy: &[W], sell: &[W]) {
        let Self { mut latest, delay, hold, fee, .. } = *self;
        let (mask, history) = (self.history.len() - 1, &mut self.history[..]);
        let [mut release, mut long, mut short] = history[latest];
        for (&buy, &sell) in buy.iter().zip(sell) {
            let (buy, sell): (i128, i128) = (buy.into(), sell.into());
            latest = (latest + 1) & mask;
            let held = &history[latest.wrapping_sub(hold) & mask];
            release = better(release, held[1], sell - fee, 1);
            if BOTH {
                release = better(release, held[2], -buy - fee, 1);
            }
            history[latest][0] = release;
            let ready = history[latest.wrapping_sub(delay) & mask][0];
            long = better(long, ready, -buy, 0);
            history[latest][1] = long;
            if BOTH {
                short = better(short, ready, sell, 0);
                history[latest][2] = short;
            }
        }
        self.latest = latest;
    }
}

impl Machine for Lagged {
    const WORTHWHILE_SKIP: usize = usize::MAX;

    /// No tick can be skipped, since each moves the ring on.
    fn band(&self) -> Band {
        Band { floor: UNREACHED, ceiling: -UNREACHED }
    }

    fn sweep<W: Worth>(&mut self, ticks: &ValuedTicks<'_, W>) {
        match self.both_sides {
            true => self.follow::<W, true>(ticks.buy, ticks.sell),
            false => self.follow::<W, false>(ticks.buy, ticks.sell),
        }
    }

    fn best(&self) -> Best {
        self.history[self.latest][0]
    }

    fn heap_bytes(&self) -> usize {
        vec_bytes(&self.history)
    }
}
