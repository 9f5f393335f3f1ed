//! One direction with no delay, under any cap, with trades: follows the swings from valley to peak.
//!
//! ```text
//! falling: valley = min(valley, buy)         until sell - fee > valley + threshold, which opens a trade
//! rising:  peak   = max(peak, sell - fee)    until buy < peak - threshold, which closes it
//! ```
//!
//! Below the cap the threshold is 0, and every swing that pays its fee is a trade. At the cap it is the cost of the
//! cheapest way to give up a trade (see [`RankedTrades`]), and a swing that is larger takes that trade's place. So
//! the state is always the best plan for the ticks so far, and a cap only widens the band of ticks that are skipped.

use serde::{Deserialize, Serialize};

use super::{
    ranked_trades::RankedTrades,
    trend::{Pivot, Trend},
    uncapped::Uncapped,
};
use crate::{
    engine::{
        machine::{Best, Machine, UNREACHED, ValuedTicks, Worth, vec_bytes},
        packed::{PackedExecution, PackedTrade},
        valuation::Band,
    },
    model::{Include, Side},
};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Swings {
    /// The latest trade. Its exit is net of the fee.
    entry: Pivot,
    exit: Pivot,
    /// The cheapest entry after the latest trade, or `None` while that trade can still be extended.
    valley: Option<Pivot>,
    /// The trades before the latest, where a cap or the frontier needs them.
    earlier: Option<RankedTrades>,
    /// Closed trades that wait to be taken. `None` under a cap, where a later swing may still displace them.
    settled: Option<Vec<PackedTrade>>,
    best: Best,
    cap: u64,
    fee: i128,
}

impl Swings {
    /// `cap` is at least 1.
    pub fn new(cap: Option<u32>, fee: i128, include: &Include) -> Self {
        Self {
            entry: Pivot::default(),
            exit: Pivot::default(),
            valley: Some(Pivot { worth: UNREACHED, execution: PackedExecution::default() }),
            earlier: (cap.is_some() || include.frontier).then(|| RankedTrades::new(include.trades && cap.is_some())),
            settled: (include.trades && cap.is_none()).then(Vec::new),
            best: Best::default(),
            cap: cap.map_or(u64::MAX, u64::from),
            fee,
        }
    }

    /// The faster machine that gives the same totals from here on, unless a cap or the frontier needs this one.
    pub fn without_trades(&self) -> Option<Uncapped> {
        let entry = self.valley.map(|valley| valley.worth);
        self.earlier.is_none().then(|| Uncapped::resuming(self.best, entry, self.exit.worth, self.fee))
    }

    /// What it costs to make room for another trade by giving up one before the latest.
    #[inline]
    fn price_of_room(&self) -> i128 {
        match &self.earlier {
            Some(earlier) if self.best.trades == self.cap => earlier.cheapest().unwrap_or(UNREACHED),
            _ => 0,
        }
    }

    /// A move must be larger than this to change which trades are in the plan.
    #[inline]
    fn threshold(&self) -> i128 {
        self.price_of_room().min(self.exit.worth - self.entry.worth)
    }

    /// Extends the latest trade until a dip ends it. Returns where to go on.
    #[inline]
    fn follow_rise<W: Worth>(&mut self, ticks: &ValuedTicks<'_, W>, start: usize) -> usize {
        let [peak, dip, entry] = [self.exit.worth + self.fee, self.price_of_room() + self.fee, self.entry.worth];
        let Trend { extreme, end } = ticks.rise(start, W::from_wide(peak), W::from_wide(dip), W::from_wide(entry));
        if let Some(at) = extreme {
            let exit = ticks.peak_at(at, self.fee);
            self.best.profit += exit.worth - self.exit.worth;
            self.exit = exit;
        }
        let Some(at) = end else { return ticks.buy.len() };
        let valley = self.valley.insert(ticks.valley_at(at));
        if let Some(settled) = &mut self.settled {
            settled.push(PackedTrade {
                settled_index: Some(valley.execution.index),
                ..long([self.entry.execution, self.exit.execution])
            });
        }
        at + 1
    }

    /// Lowers the valley until a rise from it earns a place in the plan. Returns where to go on.
    #[inline]
    fn follow_fall<W: Worth>(&mut self, ticks: &ValuedTicks<'_, W>, start: usize, valley: Pivot) -> usize {
        let hurdle = W::from_wide(self.threshold() + self.fee);
        let Trend { extreme, end } = ticks.fall(start, W::from_wide(valley.worth), hurdle, None);
        let valley = extreme.map_or(valley, |at| ticks.valley_at(at));
        match end {
            Some(at) => self.open(valley, ticks.peak_at(at, self.fee)),
            None => self.valley = Some(valley),
        }
        end.unwrap_or(ticks.buy.len())
    }

    fn open(&mut self, entry: Pivot, exit: Pivot) {
        if let Some(earlier) = self.earlier.as_mut().filter(|_| self.best.trades > 0) {
            let peak = self.exit.worth;
            earlier.push(peak - self.entry.worth, peak - entry.worth, [self.entry.execution, self.exit.execution]);
            if self.best.trades == self.cap {
                self.best.profit -= earlier.evict().expect("a trade was just added");
                self.best.trades -= 1;
            }
        }
        self.best.profit += exit.worth - entry.worth;
        self.best.trades += 1;
        (self.entry, self.exit, self.valley) = (entry, exit, None);
    }
}

fn long([entry, exit]: [PackedExecution; 2]) -> PackedTrade {
    PackedTrade { side: Side::Long, entry, exit, settled_index: None }
}

impl Machine for Swings {
    const WORTHWHILE_SKIP: usize = 64;

    #[inline]
    fn band(&self) -> Band {
        let (floor, ceiling) = match self.valley {
            Some(valley) => (valley.worth, valley.worth + self.threshold()),
            None => (self.exit.worth - self.threshold(), self.exit.worth),
        };
        Band { floor, ceiling: ceiling + self.fee }
    }

    #[inline]
    fn sweep<W: Worth>(&mut self, ticks: &ValuedTicks<'_, W>) {
        let mut at = 0;
        while at < ticks.buy.len() {
            at = match self.valley {
                Some(valley) => self.follow_fall(ticks, at, valley),
                None => self.follow_rise(ticks, at),
            };
        }
    }

    fn best(&self) -> Best {
        self.best
    }

    fn heap_bytes(&self) -> usize {
        self.earlier.as_ref().map_or(0, RankedTrades::heap_bytes) + self.settled.as_ref().map_or(0, vec_bytes)
    }

    fn keep_settled(&mut self, keeps: bool) {
        self.settled = (keeps && self.cap == u64::MAX).then(Vec::new);
    }

    fn take_settled(&mut self) -> Vec<PackedTrade> {
        self.settled.as_mut().map(std::mem::take).unwrap_or_default()
    }

    fn unsettled(&self) -> Vec<PackedTrade> {
        let earlier = self.earlier.as_ref().map(RankedTrades::executions).unwrap_or_default();
        let reported = self.settled.is_some() && self.valley.is_some();
        let latest = (self.best.trades > 0 && !reported).then_some([self.entry.execution, self.exit.execution]);
        earlier.into_iter().chain(latest).map(long).collect()
    }

    fn frontier(&self) -> Vec<i128> {
        let Some(mut trades) = self.earlier.clone().filter(|_| self.best.trades > 0) else {
            return Vec::new();
        };
        trades.push(self.exit.worth - self.entry.worth, UNREACHED, [self.entry.execution, self.exit.execution]);
        let mut profit = self.best.profit;
        let mut frontier = Vec::with_capacity(self.best.trades as usize);
        while let Some(cost) = trades.evict() {
            frontier.push(profit);
            profit -= cost;
        }
        frontier.reverse();
        frontier
    }
}
