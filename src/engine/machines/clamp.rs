//! The hold/release machine with no cap, without the plan: one clamp a tick and no branch.

use std::hint::select_unpredictable;

use serde::{Deserialize, Serialize};

use super::{Band, Best, Machine, Run, UNREACHED, Worth};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Clamp {
    /// Release less hold: the cheapest entry, or the open trade's best exit net of the fee.
    edge: i128,
    /// Whether `edge` is an entry, so that the next gain starts a trade.
    waiting: bool,
    best: Best,
    fee: i128,
}

impl Clamp {
    pub fn new(fee: i128) -> Self {
        Self { edge: UNREACHED, waiting: true, best: Best::default(), fee }
    }
}

impl Machine for Clamp {
    #[inline]
    fn band(&self) -> Band {
        Band { floor: self.edge, ceiling: self.edge + self.fee }
    }

    /// Worths are doubled and `waiting` rides in the low bit, so ties fall towards fewer trades.
    #[inline]
    fn sweep<W: Worth>(&mut self, run: &Run<'_, W>) {
        let (one, fee, edge) = (W::from(true), W::from_wide(self.fee), W::from_wide(self.edge));
        let mut edge = edge + edge + W::from(self.waiting);
        let (mut rise, mut started) = (W::from(false), W::from(false));
        for (&buy, &sell) in run.buy.iter().zip(run.sell) {
            let (entry, exit) = (buy + buy + one, sell + sell - (fee + fee));
            let raised = edge.max(exit);
            rise = rise + (raised - edge);
            started = started + ((raised - edge) & one);
            // The lower of `raised` and `entry`, decided without waiting for `raised`.
            edge = select_unpredictable((edge > entry) | (exit > entry), entry, raised);
        }
        self.best.profit += (rise.into() + started.into()) / 2;
        self.best.trades += started.into() as u64;
        (self.edge, self.waiting) = (edge.into() >> 1, edge & one == one);
    }

    fn best(&self) -> Best {
        self.best
    }
}
