//! One direction with no delay, under any cap: follows the swings from valley to peak.
//!
//! The machine always holds the best plan for the ticks so far. Once the cap is reached, a move
//! matters only if it is larger than the cheapest way to give up a trade, so the band widens to that.

use serde::{Deserialize, Serialize};

use super::{Band, Best, Machine, Run, UNREACHED, Worth, shortlist::Shortlist, trend::Trend, vec_bytes};
use crate::{
    engine::plan::{Fill, RoundTrip},
    model::{Include, Side},
};

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Pivot {
    worth: i128,
    fill: Fill,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Swings {
    /// The latest trade. Its exit is net of the fee.
    entry: Pivot,
    exit: Pivot,
    /// The cheapest entry after the latest trade, or `None` while that trade can still be extended.
    valley: Option<Pivot>,
    /// The trades before the latest, where a cap or the frontier needs them.
    earlier: Option<Shortlist>,
    /// Trades are reported as they close, where there is no cap.
    settled: Option<Vec<RoundTrip>>,
    best: Best,
    cap: u64,
    fee: i128,
}

impl Swings {
    /// `cap` is at least 1.
    pub fn new(cap: Option<u32>, fee: i128, include: Include) -> Self {
        Self {
            entry: Pivot::default(),
            exit: Pivot::default(),
            valley: Some(Pivot { worth: UNREACHED, fill: Fill::default() }),
            earlier: (cap.is_some() || include.frontier).then(|| Shortlist::new(include.trades && cap.is_some())),
            settled: (include.trades && cap.is_none()).then(Vec::new),
            best: Best::default(),
            cap: cap.map_or(u64::MAX, u64::from),
            fee,
        }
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
    fn follow_rise<W: Worth>(&mut self, run: &Run<'_, W>, start: usize) -> usize {
        let [peak, dip, entry] = [self.exit.worth + self.fee, self.price_of_room() + self.fee, self.entry.worth];
        let Trend { extreme, end } = run.rise(start, W::from_wide(peak), W::from_wide(dip), W::from_wide(entry));
        if let Some(at) = extreme {
            let exit = self.exit_at(run, at);
            self.best.profit += exit.worth - self.exit.worth;
            self.exit = exit;
        }
        let Some(at) = end else { return run.buy.len() };
        let valley = self.valley.insert(entry_at(run, at));
        if let Some(settled) = &mut self.settled {
            settled
                .push(RoundTrip { settled_index: Some(valley.fill.index), ..long([self.entry.fill, self.exit.fill]) });
        }
        at + 1
    }

    /// Lowers the valley until a rise from it earns a place in the plan. Returns where to go on.
    #[inline]
    fn follow_fall<W: Worth>(&mut self, run: &Run<'_, W>, start: usize, valley: Pivot) -> usize {
        let hurdle = W::from_wide(self.threshold() + self.fee);
        let Trend { extreme, end } = run.fall(start, W::from_wide(valley.worth), hurdle);
        let valley = extreme.map_or(valley, |at| entry_at(run, at));
        match end {
            Some(at) => self.open(valley, self.exit_at(run, at)),
            None => self.valley = Some(valley),
        }
        end.unwrap_or(run.buy.len())
    }

    #[inline]
    fn exit_at<W: Worth>(&self, run: &Run<'_, W>, at: usize) -> Pivot {
        Pivot { worth: run.sell[at].into() - self.fee, fill: run.sale(at) }
    }

    fn open(&mut self, entry: Pivot, exit: Pivot) {
        if let Some(earlier) = self.earlier.as_mut().filter(|_| self.best.trades > 0) {
            let peak = self.exit.worth;
            earlier.push(peak - self.entry.worth, peak - entry.worth, [self.entry.fill, self.exit.fill]);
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

#[inline]
fn entry_at<W: Worth>(run: &Run<'_, W>, at: usize) -> Pivot {
    Pivot { worth: run.buy[at].into(), fill: run.purchase(at) }
}

fn long([entry, exit]: [Fill; 2]) -> RoundTrip {
    RoundTrip { side: Side::Long, entry, exit, settled_index: None }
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
    fn sweep<W: Worth>(&mut self, run: &Run<'_, W>) {
        let mut at = 0;
        while at < run.buy.len() {
            at = match self.valley {
                Some(valley) => self.follow_fall(run, at, valley),
                None => self.follow_rise(run, at),
            };
        }
    }

    fn best(&self) -> Best {
        self.best
    }

    fn heap_bytes(&self) -> usize {
        self.earlier.as_ref().map_or(0, Shortlist::heap_bytes) + self.settled.as_ref().map_or(0, vec_bytes)
    }

    fn take_settled(&mut self) -> Vec<RoundTrip> {
        self.settled.as_mut().map(std::mem::take).unwrap_or_default()
    }

    fn unsettled(&self) -> Vec<RoundTrip> {
        let earlier = self.earlier.as_ref().map(Shortlist::fills).unwrap_or_default();
        let reported = self.settled.is_some() && self.valley.is_some();
        let latest = (self.best.trades > 0 && !reported).then_some([self.entry.fill, self.exit.fill]);
        earlier.into_iter().chain(latest).map(long).collect()
    }

    fn frontier(&self) -> Vec<i128> {
        let Some(mut trades) = self.earlier.clone().filter(|_| self.best.trades > 0) else {
            return Vec::new();
        };
        trades.push(self.exit.worth - self.entry.worth, UNREACHED, [self.entry.fill, self.exit.fill]);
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
