//! Totals with no cap, under a short delay or minimum hold: the hold/release recurrence, looking back a few ticks.
//!
//! ```text
//! release[t] = max(release[t - 1], long[t - hold] + sell - fee, short[t - hold] - buy - fee)
//! long[t]    = max(long[t - 1], release[t - delay] - buy)
//! short[t]   = max(short[t - 1], release[t - delay] + sell)
//! ```
//!
//! Every tick is swept, and nothing branches on a price. Of two plans with equal cash, the one with fewer trades wins.
//!
//! Within one sweep, cash and trades seldom move far from where they began. A state then fits one 64-bit number: its
//! cash in the high bits, less its trades in the low ones. The better of two states is simply the larger.

use std::hint::select_unpredictable;

use serde::{Deserialize, Serialize};

use crate::engine::{
    machine::{Best, MAX_SWEEP_TICKS, Machine, UNREACHED, ValuedTicks, Worth, vec_bytes},
    scan::Bounds,
    valuation::Band,
};

/// The low bits of a packed state. They hold the trades of one sweep, and as many again by which states may differ.
const TRADE_BITS: u32 = MAX_SWEEP_TICKS.ilog2() + 1;
/// States are packed if the fee and each worth's distance from the first are within this, and the states' cash is within
/// the second. A whole sweep then cannot reach 63 bits.
const PACKED_WORTH: i64 = 1 << 42;
const PACKED_CASH: i128 = 1 << 50;

const ANY_DELAY: usize = usize::MAX;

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

/// How states are counted during one sweep. A side is 0 for flat, 1 for long and 2 for short.
trait Counting<W>: Copy {
    type State: Copy + Default;

    fn enter(self, state: Best, side: usize) -> Self::State;

    fn leave(self, state: Self::State, side: usize) -> Best;

    /// The better of `kept`, and `from` after buying or selling at `worth`. Closing a trade pays the fee.
    fn better(self, kept: Self::State, from: Self::State, worth: W, sells: bool, closes: bool) -> Self::State;
}

/// Any states, as they are.
#[derive(Clone, Copy)]
struct Whole {
    fee: i128,
}

impl<W: Worth> Counting<W> for Whole {
    type State = Best;

    fn enter(self, state: Best, _: usize) -> Best {
        state
    }

    fn leave(self, state: Best, _: usize) -> Best {
        state
    }

    #[inline(always)]
    fn better(self, kept: Best, from: Best, worth: W, sells: bool, closes: bool) -> Best {
        let flow = if sells { worth.into() } else { -worth.into() } - if closes { self.fee } else { 0 };
        let rival = Best { profit: from.profit + flow, trades: from.trades + u64::from(closes) };
        select_unpredictable(kept.profit - rival.profit - i128::from(rival.trades < kept.trades) < 0, rival, kept)
    }
}

/// States as one number each, counted from `origin`, with positions valued at `worth`.
#[derive(Clone, Copy)]
struct Packed {
    origin: Best,
    worth: i64,
    fee: i64,
}

impl Packed {
    fn zero_of(self, side: usize) -> i128 {
        self.origin.profit + [0, -1, 1][side] * i128::from(self.worth)
    }

    fn holds(self, state: Best, side: usize) -> bool {
        let is_near = (state.profit - self.zero_of(side)).abs() <= PACKED_CASH
            && state.trades.wrapping_sub(self.origin.trades) < MAX_SWEEP_TICKS as u64;
        is_near || state.profit == -UNREACHED
    }
}

impl Counting<i64> for Packed {
    type State = i64;

    fn enter(self, state: Best, side: usize) -> i64 {
        match state.profit == -UNREACHED {
            true => i64::MIN / 2,
            false => {
                (((state.profit - self.zero_of(side)) as i64) << TRADE_BITS)
                    - (state.trades - self.origin.trades) as i64
            }
        }
    }

    fn leave(self, state: i64, side: usize) -> Best {
        let trades = -state & ((1 << TRADE_BITS) - 1);
        Best {
            profit: self.zero_of(side) + i128::from((state + trades) >> TRADE_BITS),
            trades: self.origin.trades + trades as u64,
        }
    }

    #[inline(always)]
    fn better(self, kept: i64, from: i64, worth: i64, sells: bool, closes: bool) -> i64 {
        let gain = if sells { worth - self.worth } else { self.worth - worth };
        kept.max(from + (((gain - if closes { self.fee } else { 0 }) << TRADE_BITS) - i64::from(closes)))
    }
}

impl Lagged {
    /// The longest delay or hold, in ticks. The general machine needs less memory for longer ones.
    pub const MAX_LAG: u32 = u8::MAX as u32;

    /// `hold` is at least 1.
    pub fn new(fee: i128, delay: u32, hold: u32, both_sides: bool) -> Self {
        let [delay, hold] = [delay, hold].map(|ticks| ticks as usize);
        let none = Best { profit: -UNREACHED, trades: 0 };
        let history = vec![[Best::default(), none, none]; (delay.max(hold) + 1).next_power_of_two()];
        Self { history, latest: 0, delay, hold, both_sides, fee }
    }

    fn side_count(&self) -> usize {
        2 + usize::from(self.both_sides)
    }

    /// The earlier states that the next `count` ticks look back to, each with its side and how many ticks ago it was.
    fn looked_back_to(&self, count: usize) -> impl Iterator<Item = (Best, usize, usize)> {
        (0..self.side_count()).flat_map(move |side| {
            let lag = if side == 0 { self.delay } else { self.hold };
            let state =
                move |ago: usize| self.history[(self.latest + 1).wrapping_sub(ago) & (self.history.len() - 1)][side];
            (lag.saturating_sub(count) + 1..=lag).chain([1]).map(move |ago| (state(ago), side, ago))
        })
    }

    fn packing(&self, buy: &[i64], sell: &[i64], ticks: &ValuedTicks<'_, impl Worth>) -> Option<Packed> {
        let release = self.best();
        let origin = Best { trades: release.trades.saturating_sub(MAX_SWEEP_TICKS as u64 / 2), ..release };
        let packed =
            Packed { origin, worth: buy[0], fee: i64::try_from(self.fee).ok().filter(|&fee| fee <= PACKED_WORTH)? };
        let near = Bounds { low: packed.worth - PACKED_WORTH / 2, high: packed.worth + PACKED_WORTH / 2 };
        let are_worths_near = ticks.backend.first_outside([(buy, near), (sell, near)]) == buy.len();
        (are_worths_near && self.looked_back_to(buy.len()).all(|(state, side, _)| packed.holds(state, side)))
            .then_some(packed)
    }

    fn choose<W: Copy>(&mut self, counting: impl Counting<W>, buy: &[W], sell: &[W]) {
        match (self.both_sides, self.hold > 1, self.delay) {
            (true, ..) => self.follow::<W, _, true, true, ANY_DELAY>(counting, buy, sell),
            (false, true, 0) => self.follow::<W, _, false, true, 0>(counting, buy, sell),
            (false, false, 1) => self.follow::<W, _, false, false, 1>(counting, buy, sell),
            (false, false, 2) => self.follow::<W, _, false, false, 2>(counting, buy, sell),
            _ => self.follow::<W, _, false, true, ANY_DELAY>(counting, buy, sell),
        }
    }

    /// Reading back a state that was stored a tick or two ago takes longer than all the rest. So without `HOLDS`, and
    /// with a `DELAY` of up to 2, those states stay in registers.
    #[inline(never)]
    fn follow<W: Copy, C: Counting<W>, const BOTH: bool, const HOLDS: bool, const DELAY: usize>(
        &mut self,
        counting: C,
        buy: &[W],
        sell: &[W],
    ) {
        // Each tick has the place of its number's last byte, so the first tick is at 0 and the one before at 255.
        let mut rings = [[C::State::default(); 256]; 3];
        self.looked_back_to(buy.len())
            .for_each(|(state, side, ago)| rings[side][256 - ago] = counting.enter(state, side));
        let [releases, longs, shorts] = &mut rings;
        let [mut release, mut long, mut short] = [releases[255], longs[255], shorts[255]];
        let mut before_last = releases[254];
        for (at, (&buy, &sell)) in buy.iter().zip(sell).enumerate() {
            let [now, matured, cooled] = [0, self.hold, self.delay].map(|ago| at.wrapping_sub(ago) % 256);
            let last = release;
            release = counting.better(release, if HOLDS { longs[matured] } else { long }, sell, true, true);
            if BOTH {
                release = counting.better(release, shorts[matured], buy, false, true);
            }
            releases[now] = release;
            let ready = if DELAY == ANY_DELAY { releases[cooled] } else { [release, last, before_last][DELAY.min(2)] };
            before_last = last;
            long = counting.better(long, ready, buy, false, false);
            longs[now] = long;
            if BOTH {
                short = counting.better(short, ready, sell, true, false);
                shorts[now] = short;
            }
        }
        let mask = self.history.len() - 1;
        for at in buy.len().saturating_sub(self.history.len())..buy.len() {
            for (side, ring) in rings.iter().enumerate().take(self.side_count()) {
                self.history[(self.latest + 1 + at) & mask][side] = counting.leave(ring[at % 256], side);
            }
        }
        self.latest = (self.latest + buy.len()) & mask;
    }
}

impl Machine for Lagged {
    const WORTHWHILE_SKIP: usize = usize::MAX;

    /// No tick can be skipped, since each moves the ring on.
    fn band(&self) -> Band {
        Band { floor: UNREACHED, ceiling: -UNREACHED }
    }

    fn sweep<W: Worth>(&mut self, ticks: &ValuedTicks<'_, W>) {
        match ticks.narrow().and_then(|(buy, sell)| Some((self.packing(buy, sell, ticks)?, buy, sell))) {
            Some((packed, buy, sell)) => self.choose(packed, buy, sell),
            None => self.choose(Whole { fee: self.fee }, ticks.buy, ticks.sell),
        }
    }

    fn best(&self) -> Best {
        self.history[self.latest][0]
    }

    fn heap_bytes(&self) -> usize {
        vec_bytes(&self.history)
    }
}
