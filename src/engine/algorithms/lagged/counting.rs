//! How the cash and the trades of a state are counted during one sweep.
//!
//! Within a sweep they seldom move far from where they began. A state then fits one 64-bit number: its cash in the high
//! bits, less its trades in the low ones. The better of two states is simply the larger.

use super::{FLAT, LONG};
use crate::engine::{
    machine::{Best, MAX_SWEEP_TICKS, UNREACHED, Worth},
    scan::Backend,
};

/// The low bits of a packed state. They hold the trades of one sweep, and as many again by which states may differ.
const TRADE_BITS: u32 = MAX_SWEEP_TICKS.ilog2() + 1;
/// States are packed if the fee and the spread of the worths are within this, and the states' cash is within the
/// second. A whole sweep then cannot reach 63 bits.
const PACKED_WORTH: i64 = 1 << 42;
const PACKED_CASH: i128 = 1 << 50;

/// Some cash and a number of trades.
pub trait State: Copy + Default {
    fn plus(self, flow: Self) -> Self;

    /// Whether it has more cash, or as much from fewer trades.
    fn beats(self, other: Self) -> bool;
}

impl State for Best {
    #[inline(always)]
    fn plus(self, flow: Self) -> Self {
        Self { profit: self.profit + flow.profit, trades: self.trades + flow.trades }
    }

    #[inline(always)]
    fn beats(self, other: Self) -> bool {
        self.slack(0, other) < 0
    }
}

impl State for i64 {
    #[inline(always)]
    fn plus(self, flow: Self) -> Self {
        self + flow
    }

    #[inline(always)]
    fn beats(self, other: Self) -> bool {
        self > other
    }
}

/// Each `None` is a number that does not fit.
pub trait Counting<W>: Copy {
    type State: State;

    fn pack(self, best: Best, state: usize) -> Option<Self::State>;

    fn unpack(self, packed: Self::State, state: usize) -> Best;

    /// What closing a trade adds: one trade, less the fee.
    fn closing(self) -> Self::State;

    /// Fills `flows` with what each tick adds on the way into `state`. That is a purchase at its worth for being
    /// long, a sale for being short, and a sale that closes a trade for being flat.
    fn flows_into(self, state: usize, worths: &[W], flows: &mut [Self::State]) -> Option<()>;
}

/// Any states, as they are.
#[derive(Clone, Copy)]
pub struct Whole {
    pub fee: i128,
}

impl<W: Worth> Counting<W> for Whole {
    type State = Best;

    fn pack(self, best: Best, _: usize) -> Option<Best> {
        Some(best)
    }

    fn unpack(self, packed: Best, _: usize) -> Best {
        packed
    }

    fn closing(self) -> Best {
        Best { profit: -self.fee, trades: 1 }
    }

    fn flows_into(self, state: usize, worths: &[W], flows: &mut [Best]) -> Option<()> {
        let closing = if state == FLAT { Counting::<W>::closing(self) } else { Best::default() };
        for (flow, &worth) in flows.iter_mut().zip(worths) {
            *flow = closing.plus(Best { profit: if state == LONG { -worth } else { worth }.into(), trades: 0 });
        }
        Some(())
    }
}

/// States as one number each, counted from `origin`, with positions valued at `worth`.
#[derive(Clone, Copy)]
pub struct Packed {
    origin: Best,
    worth: i64,
    fee: i64,
    backend: Backend,
}

impl Packed {
    pub fn around(flat: Best, worth: i64, fee: i128, backend: Backend) -> Option<Self> {
        let origin = Best { trades: flat.trades.saturating_sub(MAX_SWEEP_TICKS as u64 / 2), ..flat };
        Some(Self { origin, worth, fee: i64::try_from(fee).ok().filter(|&fee| fee <= PACKED_WORTH)?, backend })
    }

    fn zero_of(self, state: usize) -> i128 {
        self.origin.profit + [0, -1, 1][state] * i128::from(self.worth)
    }
}

impl Counting<i64> for Packed {
    type State = i64;

    fn pack(self, best: Best, state: usize) -> Option<i64> {
        if best.profit == -UNREACHED {
            return Some(i64::MIN / 2);
        }
        let cash = best.profit - self.zero_of(state);
        let trades = best.trades.wrapping_sub(self.origin.trades);
        (cash.abs() <= PACKED_CASH && trades < MAX_SWEEP_TICKS as u64)
            .then(|| ((cash as i64) << TRADE_BITS) - trades as i64)
    }

    fn unpack(self, packed: i64, state: usize) -> Best {
        let trades = -packed & ((1 << TRADE_BITS) - 1);
        Best {
            profit: self.zero_of(state) + i128::from((packed + trades) >> TRADE_BITS),
            trades: self.origin.trades + trades as u64,
        }
    }

    fn closing(self) -> i64 {
        -(self.fee << TRADE_BITS) - 1
    }

    fn flows_into(self, state: usize, worths: &[i64], flows: &mut [i64]) -> Option<()> {
        // All ones for a purchase, which negates a number without a branch.
        let sign = -i64::from(state == LONG);
        let closing = if state == FLAT { self.closing() } else { 0 };
        let spread = self.backend.vectorized(
            #[inline(always)]
            || {
                let mut spread = 0;
                for (flow, worth) in flows.iter_mut().zip(worths) {
                    let rise = worth - self.worth;
                    spread |= (rise + PACKED_WORTH / 2).cast_unsigned();
                    *flow = (((rise ^ sign) - sign) << TRADE_BITS).wrapping_add(closing);
                }
                spread
            },
        );
        (spread < PACKED_WORTH.cast_unsigned()).then_some(())
    }
}
