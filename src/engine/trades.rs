//! A queue of trades that are unpacked only as they are read.

use std::collections::VecDeque;

use super::{
    packed::{PackedExecution, PackedTrade},
    valuation::Valuation,
};
use crate::model::{Execution, Side, Trade};

/// Trades in time order. They stay compact until they are read.
#[derive(Clone, Debug)]
pub struct Trades {
    pub(super) packed: VecDeque<PackedTrade>,
    pub(super) valuation: Valuation,
    /// The rules are short only, so the algorithm traded long on negated prices.
    pub(super) mirrored: bool,
    pub(super) timed: bool,
    pub(super) capped: bool,
}

impl Trades {
    /// The memory that they take.
    pub fn bytes(&self) -> usize {
        self.packed.capacity() * size_of::<PackedTrade>()
    }

    pub fn clear(&mut self) {
        self.packed.clear();
    }

    /// Adds later trades of the same solver.
    pub fn append(&mut self, mut later: Self) {
        // A solver learns whether its series has times only from the first tick.
        self.timed = later.timed;
        self.packed.append(&mut later.packed);
    }
}

impl Iterator for Trades {
    type Item = Trade;

    fn next(&mut self) -> Option<Trade> {
        let trade = self.packed.pop_front()?;
        let side = if self.mirrored { Side::Short } else { trade.side };
        let unpack = |execution: PackedExecution| Execution {
            index: execution.index,
            price: self.valuation.price(execution.price),
            time: self.timed.then_some(execution.time),
        };
        Some(Trade {
            side,
            entry: unpack(trade.entry),
            exit: unpack(trade.exit),
            profit: self.valuation.money(self.valuation.gain(side, trade.entry.price, trade.exit.price)),
            settled_index: trade.settled_index.filter(|_| !self.capped),
        })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.packed.len(), Some(self.packed.len()))
    }
}

impl ExactSizeIterator for Trades {}
