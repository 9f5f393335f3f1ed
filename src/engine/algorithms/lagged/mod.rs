//! No cap, under a short delay or minimum hold: the hold/release recurrence, looking back a few ticks.
//!
//! ```text
//! release[t] = max(release[t - 1], long[t - hold] + sell - fee, short[t - hold] - buy - fee)
//! long[t]    = max(long[t - 1], release[t - delay] - buy)
//! short[t]   = max(short[t - 1], release[t - delay] + sell)
//! ```
//!
//! Nothing branches on a price. Of two plans with equal cash, the one with fewer trades wins. Where trades are wanted,
//! each tick also notes which terms won, and [`Plans`] then follows those choices.

mod counting;
mod plans;
#[cfg(test)]
mod tests;

use std::{cell::Cell, hint::select_unpredictable, ops::Range};

use counting::{Counting, Packed, State, Whole};
use plans::{Choices, Plans};
use serde::{Deserialize, Serialize};

use crate::engine::{
    machine::{Best, Machine, UNREACHED, ValuedTicks, Worth, vec_bytes},
    packed::PackedTrade,
    valuation::Band,
};

/// The places of the three states in every array of them.
const FLAT: usize = 0;
const LONG: usize = 1;
const SHORT: usize = 2;

const ANY_DELAY: usize = usize::MAX;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Waits {
    delay: usize,
    /// At least 1.
    hold: usize,
    both_sides: bool,
}

impl Waits {
    fn states(self) -> Range<usize> {
        FLAT..SHORT + usize::from(self.both_sides)
    }

    /// How many ticks must pass before a plan may leave `state`.
    fn of(self, state: usize) -> usize {
        if state == FLAT { self.delay } else { self.hold }
    }

    /// The length of a ring that reaches back over both waits and one tick more. It is a power of two.
    fn ring_length(self) -> usize {
        (self.delay.max(self.hold) + 2).next_power_of_two()
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lagged {
    /// A ring with the best cash and its trades in each state, after each of the latest ticks.
    history: Vec<[Best; 3]>,
    latest: usize,
    waits: Waits,
    fee: i128,
    plans: Option<Plans>,
}

impl Lagged {
    /// The longest delay or hold, in ticks. The general machine needs less memory for longer ones.
    pub const MAX_LAG: u32 = 254;

    /// `hold` is at least 1.
    pub fn new(fee: i128, delay: u32, hold: u32, both_sides: bool, with_trades: bool) -> Self {
        let waits = Waits { delay: delay as usize, hold: hold as usize, both_sides };
        let none = Best { profit: -UNREACHED, trades: 0 };
        let history = vec![[Best::default(), none, none]; waits.ring_length()];
        Self { history, latest: 0, waits, fee, plans: with_trades.then(|| Plans::new(waits)) }
    }

    /// `state` as it stood `ago` ticks before the latest.
    fn earlier(&self, state: usize, ago: usize) -> Best {
        self.history[self.latest.wrapping_sub(ago) & (self.history.len() - 1)][state]
    }

    /// Returns `None`, and changes nothing, if `counting` cannot hold a state or a worth.
    fn sweep_in<W: Worth, C: Counting<W>>(&mut self, counting: C, buy: &[W], sell: &[W]) -> Option<Vec<Choices>> {
        // A state's column begins with the earlier values that this sweep looks back to. Then come the ticks, each with
        // the cash flow that leads into that state, until the recurrence puts the state's new value in its place.
        let count = buy.len();
        let starts = [FLAT, LONG, SHORT].map(|state| self.waits.of(state).min(count));
        let width = starts[FLAT].max(starts[LONG]) + count;
        let mut table = vec![C::State::default(); self.waits.states().len() * width];
        let mut columns = table.chunks_mut(width);
        let mut columns = starts.map(|start| columns.next().map_or(&mut [][..], |column| &mut column[..start + count]));
        let mut latest = [C::State::default(); 3];
        for state in self.waits.states() {
            latest[state] = counting.pack(self.earlier(state, 0), state)?;
            let (earlier, flows) = columns[state].split_at_mut(starts[state]);
            for (at, slot) in earlier.iter_mut().enumerate() {
                *slot = counting.pack(self.earlier(state, self.waits.of(state) - 1 - at), state)?;
            }
            counting.flows_into(state, if state == LONG { buy } else { sell }, flows)?;
        }
        let mut choices = vec![Choices::default(); if self.plans.is_some() { count } else { 0 }];
        let sweep = Sweep {
            columns: columns.each_mut().map(|column| Cell::from_mut(&mut **column).as_slice_of_cells()),
            latest,
            closing: counting.closing(),
            choices: &mut choices,
        };
        if self.plans.is_some() {
            sweep.run::<true>(self.waits, count)
        } else {
            sweep.run::<false>(self.waits, count)
        }
        let mask = self.history.len() - 1;
        for at in count.saturating_sub(self.history.len())..count {
            for state in self.waits.states() {
                self.history[(self.latest + 1 + at) & mask][state] =
                    counting.unpack(columns[state][starts[state] + at], state);
            }
        }
        self.latest = (self.latest + count) & mask;
        Some(choices)
    }
}

/// The recurrence over the columns of one sweep.
struct Sweep<'a, S> {
    columns: [&'a [Cell<S>]; 3],
    /// The states before the first tick.
    latest: [S; 3],
    closing: S,
    choices: &'a mut [Choices],
}

impl<S: State> Sweep<'_, S> {
    /// Reading back a state that was stored a tick or two ago takes longer than all the rest. So where there is no
    /// hold, or a delay of up to 2, those states stay in registers.
    fn run<const NOTES: bool>(self, waits: Waits, count: usize) {
        match (waits.both_sides, waits.hold > 1, waits.delay) {
            (true, ..) => self.follow::<NOTES, true, true, ANY_DELAY>(count),
            (false, true, 0) => self.follow::<NOTES, false, true, 0>(count),
            (false, false, 1) => self.follow::<NOTES, false, false, 1>(count),
            (false, false, 2) => self.follow::<NOTES, false, false, 2>(count),
            _ => self.follow::<NOTES, false, true, ANY_DELAY>(count),
        }
    }

    #[inline(never)]
    fn follow<const NOTES: bool, const BOTH: bool, const HOLDS: bool, const DELAY: usize>(self, count: usize) {
        let column = |state: usize| self.columns[if BOTH { state } else { state.min(LONG) }];
        let waited = |state: usize| &column(state)[..count];
        let now = |state: usize| &column(state)[column(state).len() - count..][..count];
        let [cooled, matured_longs, matured_shorts] = [waited(FLAT), waited(LONG), waited(SHORT)];
        let [releases, longs, shorts] = [now(FLAT), now(LONG), now(SHORT)];
        let choices = &mut self.choices[..if NOTES { count } else { 0 }];
        let [mut release, mut long, mut short] = self.latest;
        let mut before_last = cooled[0].get();
        for at in 0..count {
            let mut won = Choices::default();
            let mut improve = |kept: &mut S, rival: S, choice: Choices| {
                let is_better = rival.beats(*kept);
                won = won.with(choice, is_better);
                *kept = select_unpredictable(is_better, rival, *kept);
            };
            let last = release;
            let purchase = longs[at].get();
            let held = if HOLDS { matured_longs[at].get() } else { long };
            improve(&mut release, held.plus(releases[at].get()), Choices::CLOSES_LONG);
            if BOTH {
                improve(
                    &mut release,
                    matured_shorts[at].get().plus(purchase.plus(self.closing)),
                    Choices::CLOSES_SHORT,
                );
            }
            releases[at].set(release);
            let ready = if DELAY == ANY_DELAY { cooled[at].get() } else { [release, last, before_last][DELAY.min(2)] };
            before_last = last;
            improve(&mut long, ready.plus(purchase), Choices::OPENS_LONG);
            longs[at].set(long);
            if BOTH {
                improve(&mut short, ready.plus(shorts[at].get()), Choices::OPENS_SHORT);
                shorts[at].set(short);
            }
            if NOTES {
                choices[at] = won;
            }
        }
    }
}

impl Machine for Lagged {
    const WORTHWHILE_SKIP: usize = 128;

    /// Ticks can be skipped only once no change is still waiting, since the ring does not move on meanwhile.
    fn band(&self) -> Band {
        let is_waiting = |state: usize| self.earlier(state, 0) != self.earlier(state, self.waits.of(state));
        if self.waits.states().any(is_waiting) {
            return Band { floor: UNREACHED, ceiling: -UNREACHED };
        }
        // The most that buying and selling may bring in.
        let mut most = [UNREACHED; 2];
        let flat = self.best();
        for side in 0..self.waits.states().len() - 1 {
            let held = self.earlier(LONG + side, 0);
            most[side] = most[side].min(flat.slack(0, held));
            most[1 - side] = most[1 - side].min(held.slack(1, flat) + self.fee);
        }
        Band { floor: -most[0], ceiling: most[1] }
    }

    fn sweep<W: Worth>(&mut self, ticks: &ValuedTicks<'_, W>) {
        let packed = ticks.narrow().and_then(|(buy, sell)| {
            self.sweep_in(Packed::around(self.best(), buy[0], self.fee, ticks.backend)?, buy, sell)
        });
        let choices = packed.or_else(|| self.sweep_in(Whole { fee: self.fee }, ticks.buy, ticks.sell));
        if let Some(plans) = &mut self.plans {
            plans.follow(&choices.expect("whole states hold anything"), ticks);
        }
    }

    fn best(&self) -> Best {
        self.earlier(FLAT, 0)
    }

    fn heap_bytes(&self) -> usize {
        vec_bytes(&self.history) + self.plans.as_ref().map_or(0, Plans::heap_bytes)
    }

    fn forget_trades(&mut self) {
        self.plans = None;
    }

    fn take_settled(&mut self) -> Vec<PackedTrade> {
        self.plans.as_mut().map(Plans::take_settled).unwrap_or_default()
    }

    fn unsettled(&self) -> Vec<PackedTrade> {
        self.plans.as_ref().map(Plans::unsettled).unwrap_or_default()
    }
}
