//! Totals with no cap: the hold/release recurrence, kept as one number.
//!
//! ```text
//! release = max(release, hold + sell - fee)
//! hold    = max(hold, release - buy)
//! ```
//!
//! Only the difference `edge = release - hold` decides what happens next, and each tick clamps it:
//!
//! ```text
//! raised = max(edge, sell - fee)    the profit grows by raised - edge
//! edge   = min(raised, buy)
//! ```
//!
//! Two clamps in a row are one clamp, so a long sweep gives each vector lane its own share of the ticks.

use serde::{Deserialize, Serialize};

use crate::engine::{
    machine::{Best, Machine, UNREACHED, ValuedTicks, Worth},
    scan::BLOCK_LINKS,
    valuation::Band,
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Uncapped {
    /// Between trades this is the cheapest entry so far. In a trade it is the best exit so far, net of the fee.
    edge: i128,
    /// Whether `edge` is an entry, so that the next gain starts a trade.
    waiting: bool,
    best: Best,
    fee: i128,
}

impl Uncapped {
    pub fn new(fee: i128) -> Self {
        Self { edge: UNREACHED, waiting: true, best: Best::default(), fee }
    }

    /// Goes on from another machine, with the cheapest entry since its latest trade or else that trade's exit.
    pub fn resuming(best: Best, entry: Option<i128>, exit: i128, fee: i128) -> Self {
        Self { edge: entry.unwrap_or(exit), waiting: entry.is_some(), best, fee }
    }

    /// Doubling frees the lowest bit for `waiting`. A raise by an odd amount has then started a trade, which counts
    /// trades without a branch, and an entry that only equals the last exit does not end that trade.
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

impl Machine for Uncapped {
    const WORTHWHILE_SKIP: usize = 64;

    #[inline]
    fn band(&self) -> Band {
        Band { floor: self.edge, ceiling: self.edge + self.fee }
    }

    #[inline]
    fn sweep<W: Worth>(&mut self, ticks: &ValuedTicks<'_, W>) {
        let mut done = 0;
        if let Some((buy, sell)) = ticks.narrow().filter(|_| ticks.buy.len() >= BLOCK_LINKS) {
            let chain = ticks.backend.follow_clamps(self.doubled_edge(), sell, buy, self.fee as i64);
            self.record(chain.value, chain.rise, chain.odd_raises);
            done = buy.len() - buy.len() % BLOCK_LINKS;
        }
        self.follow(&ticks.buy[done..], &ticks.sell[done..]);
    }

    fn best(&self) -> Best {
        self.best
    }
}
