//! The hold/release machine with no cap, without the plan: one clamp a tick, and no branch on prices.

use serde::{Deserialize, Serialize};

use super::{Band, Best, Machine, Run, UNREACHED, Worth};
use crate::engine::scan::BLOCK_LINKS;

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

    /// Worths are doubled and `waiting` rides in the low bit, so ties fall towards fewer trades.
    #[inline]
    fn doubled_edge<W: Worth>(&self) -> W {
        W::from_wide(self.edge) + W::from_wide(self.edge) + W::from(self.waiting)
    }

    #[inline]
    fn follow<W: Worth>(&mut self, buy: &[W], sell: &[W]) {
        let (one, fee, mut edge) = (W::from(true), W::from_wide(self.fee), self.doubled_edge::<W>());
        let (mut rise, mut started) = (0, W::from(false));
        for (&buy, &sell) in buy.iter().zip(sell) {
            let raised = edge.max(sell + sell - (fee + fee));
            rise += (raised - edge).into();
            started = started + ((raised - edge) & one);
            edge = raised.min(buy + buy + one);
        }
        self.record(edge, rise, started);
    }

    #[inline]
    fn record<W: Worth>(&mut self, doubled_edge: W, rise: i128, started: W) {
        self.best.profit += (rise + started.into()) / 2;
        self.best.trades += started.into() as u64;
        (self.edge, self.waiting) = (doubled_edge.into() >> 1, doubled_edge.into() & 1 == 1);
    }
}

impl Machine for Clamp {
    const WORTHWHILE_SKIP: usize = 64;

    #[inline]
    fn band(&self) -> Band {
        Band { floor: self.edge, ceiling: self.edge + self.fee }
    }

    #[inline]
    fn sweep<W: Worth>(&mut self, run: &Run<'_, W>) {
        let mut done = 0;
        if let Some((buy, sell)) = run.narrow().filter(|_| run.buy.len() >= BLOCK_LINKS) {
            let chain = run.backend.follow_clamps(self.doubled_edge(), sell, buy, self.fee as i64);
            self.record(chain.value, chain.rise, chain.odd_raises);
            done = buy.len() - buy.len() % BLOCK_LINKS;
        }
        self.follow(&run.buy[done..], &run.sell[done..]);
    }

    fn best(&self) -> Best {
        self.best
    }
}
