//! A queue of trades that are unpacked only as they are read.

use std::collections::VecDeque;

use super::{
    packed::{PackedExecution, PackedTrade},
    valuation::Valuation,
};
use crate::model::{
    Decimal, Execution, Side, Trade,
    quantity::{self, ONE_UNIT, Units},
};

/// A purchase or a sale of the best plan.
#[derive(Clone, Copy)]
pub struct Move {
    pub index: u64,
    pub units: Units,
    /// From this tick on, it and all before it were certain.
    pub settled_index: Option<u64>,
}

/// Trades in time order. They stay compact until they are read.
#[derive(Clone, Debug)]
pub struct Trades {
    pub(super) packed: VecDeque<PackedTrade>,
    pub(super) valuation: Valuation,
    /// The rules are short only, so the algorithm traded long on negated prices.
    pub(super) mirrored: bool,
    pub(super) timed: bool,
    pub(super) quantity: Option<Decimal>,
}

impl Trades {
    /// The memory that they take.
    pub fn bytes(&self) -> usize {
        self.packed.capacity() * size_of::<PackedTrade>()
    }

    pub fn clear(&mut self) {
        self.packed.clear();
    }

    /// Says that those that had not settled did so at `index`.
    pub fn settle(&mut self, index: u64) {
        self.packed.iter_mut().for_each(|trade| _ = trade.settled_index.get_or_insert(index));
    }

    /// Each change of the plan's position, in order.
    pub fn moves(&self) -> impl Iterator<Item = Move> {
        let most = self.quantity.map_or(ONE_UNIT, |most| quantity::to_units(most).expect("it was checked"));
        self.packed.iter().flat_map(move |&PackedTrade { side, entry, exit, settled_index }| {
            let units = if self.mirrored || side == Side::Short { -most } else { most };
            [(entry, units), (exit, -units)].map(|(end, units)| Move { index: end.index, units, settled_index })
        })
    }

    /// Adds later trades of the same solver.
    pub fn append(&mut self, mut later: Self) {
        // A solver learns whether its series has times only from the first tick.
        self.timed |= later.timed;
        match self.packed.is_empty() {
            true => self.packed = later.packed,
            false => self.packed.append(&mut later.packed),
        }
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
        let gain = self.valuation.gain(side, trade.entry.price, trade.exit.price);
        Some(Trade {
            side,
            entry: unpack(trade.entry),
            exit: unpack(trade.exit),
            profit: self.valuation.money_on(gain, self.quantity).expect("it is at most the total"),
            settled_index: trade.settled_index,
            quantity: self.quantity,
        })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.packed.len(), Some(self.packed.len()))
    }
}

impl ExactSizeIterator for Trades {}
