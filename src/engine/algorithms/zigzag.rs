//! Both directions with no wait, under any cap: long on each rise and short on each fall.
//!
//! ```text
//! rising:  peak   = max(peak, sell - fee)    until buy < peak - threshold, which turns
//! falling: valley = min(valley, buy)         until sell - fee > valley + threshold, which turns
//! ```
//!
//! This is a long-only and a short-only book at once. The dips of one are the trades of the other, so they turn at the
//! same ticks and one pass serves both. Below the cap the threshold is 0. From there on it is the smallest leg's gain.
//! Legs are given up two at a time (see [`RankedLegs`]), so there may be one more than the cap, and the plan then
//! sits out the smallest.
//!
//! It is right only while no tick is crossed after costs.

use serde::{Deserialize, Serialize};

use super::{
    ranked_legs::{RankedLegs, Stood},
    trend::{Pivot, Trend},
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
pub struct Zigzag {
    /// The two ends of the latest leg, or before there is one, the extremes so far. The peak is net of the fee.
    valley: Pivot,
    peak: Pivot,
    is_rising: bool,
    /// The legs before the latest, where a cap or the frontier needs them.
    earlier: Option<RankedLegs>,
    /// Finished legs that wait to be taken. `None` under a cap.
    settled: Option<Vec<PackedTrade>>,
    /// Of all the legs that are kept.
    total: Best,
    cap: u64,
    fee: i128,
}

impl Zigzag {
    /// `cap` is at least 1.
    pub fn new(cap: Option<u32>, fee: i128, include: &Include) -> Self {
        Self {
            valley: Pivot { worth: UNREACHED, ..Pivot::default() },
            peak: Pivot { worth: -UNREACHED, ..Pivot::default() },
            is_rising: false,
            earlier: (cap.is_some() || include.frontier).then(RankedLegs::new),
            settled: (include.trades && cap.is_none()).then(Vec::new),
            total: Best::default(),
            cap: cap.map_or(u64::MAX, u64::from),
            fee,
        }
    }

    /// The turning points that are kept, oldest first, each with whether it is a valley. From these alone any machine
    /// comes to the same state. Also returns the totals of the legs before the latest.
    pub fn turning_points(&self) -> (Vec<(PackedExecution, bool)>, Best) {
        if self.total.trades == 0 {
            let mut seen = vec![(self.valley.execution, true), (self.peak.execution, false)];
            seen.retain(|_| self.valley.worth < UNREACHED);
            seen.sort_by_key(|point| point.0.index);
            return (seen, Best::default());
        }
        let (start, end) = self.latest();
        let starts = self.earlier.iter().flat_map(RankedLegs::newest_first).map(|leg| leg.start);
        let sides = [!self.is_rising, self.is_rising].into_iter().cycle();
        let mut points = Vec::from_iter([end, start].into_iter().chain(starts).map(|pivot| pivot.execution).zip(sides));
        points.reverse();
        (points, Best { profit: self.total.profit - self.gain(), trades: self.total.trades - 1 })
    }

    /// Where the latest leg starts, and how far it has come.
    #[inline]
    fn latest(&self) -> (Pivot, Pivot) {
        if self.is_rising { (self.valley, self.peak) } else { (self.peak, self.valley) }
    }

    #[inline]
    fn gain(&self) -> i128 {
        self.peak.worth - self.valley.worth
    }

    /// What it costs to make room for another leg by giving up one before the latest.
    #[inline]
    fn price_of_room(&self) -> i128 {
        match &self.earlier {
            Some(earlier) if self.total.trades >= self.cap => earlier.smallest_gain().unwrap_or(UNREACHED),
            _ => 0,
        }
    }

    /// A move must be larger than this to change which trades are in the plan.
    #[inline]
    fn threshold(&self) -> i128 {
        self.price_of_room().min(self.gain())
    }

    /// Widens the extremes until they are far enough apart to be the first leg. Returns where to go on.
    fn find_first_leg<W: Worth>(&mut self, ticks: &ValuedTicks<'_, W>) -> usize {
        for at in 0..ticks.buy.len() {
            if ticks.buy[at].into() < self.valley.worth {
                self.valley = ticks.valley_at(at);
            }
            if ticks.sell[at].into() - self.fee > self.peak.worth {
                self.peak = ticks.peak_at(at, self.fee);
            }
            if self.gain() > 0 {
                self.is_rising = self.valley.execution.index < self.peak.execution.index;
                self.total = Best { profit: self.gain(), trades: 1 };
                return at + 1;
            }
        }
        ticks.buy.len()
    }

    /// Extends the latest leg until a move the other way ends it. Returns where to go on.
    #[inline]
    fn follow<W: Worth>(&mut self, ticks: &ValuedTicks<'_, W>, start: usize) -> usize {
        let [peak, reversal, valley] =
            [self.peak.worth + self.fee, self.price_of_room() + self.fee, self.valley.worth].map(W::from_wide);
        let before = self.gain();
        let Trend { extreme, end } = if self.is_rising {
            ticks.rise(start, peak, reversal, valley)
        } else {
            ticks.fall(start, valley, reversal, Some(peak))
        };
        if let Some(at) = extreme {
            self.reach(ticks, at);
            self.total.profit += self.gain() - before;
        }
        let Some(at) = end else { return ticks.buy.len() };
        let (from, to) = self.latest();
        if let Some(settled) = &mut self.settled {
            let side = if self.is_rising { Side::Long } else { Side::Short };
            let settled_index = Some(ticks.first_index + at as u64);
            settled.push(PackedTrade { side, entry: from.execution, exit: to.execution, settled_index });
        }
        if let Some(earlier) = &mut self.earlier {
            earlier.push(self.peak.worth - self.valley.worth, from);
        }
        self.is_rising = !self.is_rising;
        self.reach(ticks, at);
        self.total = Best { profit: self.total.profit + self.gain(), trades: self.total.trades + 1 };
        if self.total.trades - 1 > self.cap {
            self.make_room();
        }
        at + 1
    }

    #[inline]
    fn reach<W: Worth>(&mut self, ticks: &ValuedTicks<'_, W>, at: usize) {
        if self.is_rising { self.peak = ticks.peak_at(at, self.fee) } else { self.valley = ticks.valley_at(at) }
    }

    fn make_room(&mut self) {
        let earlier = self.earlier.as_mut().expect("there is a cap");
        let (gain, stood) = earlier.remove_smallest().expect("there are more legs than the cap");
        if stood == Stood::Last {
            // The latest leg is its other neighbour.
            *if self.is_rising { &mut self.valley } else { &mut self.peak } = earlier.remove_last().start;
        }
        let count = if stood == Stood::First { 1 } else { 2 };
        self.total = Best { profit: self.total.profit - gain * i128::from(count), trades: self.total.trades - count };
    }
}

impl Machine for Zigzag {
    const WORTHWHILE_SKIP: usize = 64;

    #[inline]
    fn band(&self) -> Band {
        let (floor, ceiling) = match (self.total.trades, self.is_rising) {
            (0, _) => (self.valley.worth, self.peak.worth),
            (_, true) => (self.peak.worth - self.threshold(), self.peak.worth),
            (_, false) => (self.valley.worth, self.valley.worth + self.threshold()),
        };
        Band { floor, ceiling: ceiling + self.fee }
    }

    #[inline]
    fn sweep<W: Worth>(&mut self, ticks: &ValuedTicks<'_, W>) {
        let mut at = if self.total.trades == 0 { self.find_first_leg(ticks) } else { 0 };
        while at < ticks.buy.len() {
            at = self.follow(ticks, at);
        }
    }

    fn best(&self) -> Best {
        match self.total.trades > self.cap {
            true => Best { profit: self.total.profit - self.threshold(), trades: self.cap },
            false => self.total,
        }
    }

    fn heap_bytes(&self) -> usize {
        self.earlier.as_ref().map_or(0, RankedLegs::heap_bytes) + self.settled.as_ref().map_or(0, vec_bytes)
    }

    fn keep_settled(&mut self, keeps: bool) {
        self.settled = (keeps && self.cap == u64::MAX).then(Vec::new);
    }

    fn take_settled(&mut self) -> Vec<PackedTrade> {
        self.settled.as_mut().map(std::mem::take).unwrap_or_default()
    }

    fn unsettled(&self) -> Vec<PackedTrade> {
        let (points, _) = self.turning_points();
        let leg = |ends: &[(PackedExecution, bool)]| PackedTrade {
            side: if ends[0].1 { Side::Long } else { Side::Short },
            entry: ends[0].0,
            exit: ends[1].0,
            settled_index: None,
        };
        let count = if self.cap == u64::MAX { self.total.trades.min(1) } else { self.total.trades };
        let mut trades =
            Vec::from_iter(points.windows(2).skip(points.len().saturating_sub(count as usize + 1)).map(leg));
        if count > self.cap {
            let mut gains = [self.gain()]
                .into_iter()
                .chain(self.earlier.iter().flat_map(RankedLegs::newest_first).map(|leg| leg.gain));
            trades.remove(
                trades.len() - 1 - gains.position(|gain| gain == self.threshold()).expect("one is the smallest"),
            );
        }
        trades
    }

    fn frontier(&self) -> Vec<i128> {
        let Some(mut legs) = self.earlier.clone().filter(|_| self.total.trades > 0) else { return Vec::new() };
        legs.push(self.gain(), self.latest().0);
        let (mut profit, mut frontier) = (self.total.profit, Vec::with_capacity(self.total.trades as usize));
        while let Some((gain, stood)) = legs.remove_smallest() {
            for _ in 0..1 + usize::from(stood == Stood::Between) {
                frontier.push(profit);
                profit -= gain;
            }
        }
        frontier.into_iter().rev().take(self.best().trades as usize).collect()
    }
}
