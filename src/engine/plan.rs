//! A queue of trades or fills that are unpacked only as they are read.

use std::collections::VecDeque;

use super::{
    packed::{PackedExecution, PackedFill, PackedTrade},
    valuation::Valuation,
};
use crate::model::{
    Decimal, Execution, Fill, Rules, Side, Trade,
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

/// Part of a plan, in time order: trades, or under order limits fills. They stay compact until they are read.
#[derive(Clone, Debug)]
pub struct Plan {
    pub(super) packed: VecDeque<PackedTrade>,
    pub(super) fills: VecDeque<PackedFill>,
    pub(super) valuation: Valuation,
    /// The rules are short only, so the algorithm traded long on negated prices.
    pub(super) mirrored: bool,
    pub(super) timed: bool,
    pub(super) quantity: Option<Decimal>,
}

impl Plan {
    pub const TRADE_BYTES: usize = size_of::<PackedTrade>();

    /// The most memory that the trades or fills of so many ticks take.
    pub fn most_bytes(rules: &Rules, tick_count: usize) -> usize {
        // A crossed tick can end one trade and begin the next, or have both a sale and a purchase.
        tick_count * if rules.terms().order_limit().is_some() { 2 * size_of::<PackedFill>() } else { Self::TRADE_BYTES }
    }

    /// The memory that they take.
    pub fn bytes(&self) -> usize {
        self.packed.capacity() * size_of::<PackedTrade>() + self.fills.capacity() * size_of::<PackedFill>()
    }

    pub fn clear(&mut self) {
        self.packed.clear();
        self.fills.clear();
    }

    /// Removes what has happened by the tick `index`.
    pub fn leave_out(&mut self, index: u64) {
        self.packed.drain(..self.packed.partition_point(|trade| trade.exit.index <= index));
        self.fills.drain(..self.fills.partition_point(|fill| fill.execution.index <= index));
    }

    /// Says that those that had not settled did so at `index`.
    pub fn settle(&mut self, index: u64) {
        self.packed.iter_mut().for_each(|trade| _ = trade.settled_index.get_or_insert(index));
        self.fills.iter_mut().for_each(|fill| _ = fill.settled_index.get_or_insert(index));
    }

    /// Each change of the plan's position, in order.
    pub fn moves(&self) -> impl Iterator<Item = Move> {
        let most = self.quantity.map_or(ONE_UNIT, |most| quantity::to_units(most).expect("it was checked"));
        let of_trades = self.packed.iter().flat_map(move |&PackedTrade { side, entry, exit, settled_index }| {
            let units = if self.mirrored || side == Side::Short { -most } else { most };
            [(entry, units), (exit, -units)].map(|(end, units)| Move { index: end.index, units, settled_index })
        });
        of_trades.chain(self.fills.iter().map(|&PackedFill { execution, units, settled_index }| Move {
            index: execution.index,
            units: if self.mirrored { -units } else { units },
            settled_index,
        }))
    }

    /// Whether [`Self::append`] would need no larger buffer.
    pub fn has_room_for(&self, later: &Self) -> bool {
        self.packed.len() + later.packed.len() <= self.packed.capacity()
            && self.fills.len() + later.fills.len() <= self.fills.capacity()
    }

    /// Adds a later part of the same plan.
    pub fn append(&mut self, mut later: Self) {
        // A solver learns whether its series has times only from the first tick.
        self.timed |= later.timed;
        self.fills.append(&mut later.fills);
        match self.packed.is_empty() {
            true => self.packed = later.packed,
            false => self.packed.append(&mut later.packed),
        }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.packed.len() + self.fills.len()
    }

    /// The tick of the fill that would be read next.
    pub fn next_fill_index(&self) -> Option<u64> {
        self.fills.front().map(|fill| fill.execution.index)
    }

    #[inline]
    pub fn next_fill(&mut self) -> Option<Fill> {
        let PackedFill { execution: PackedExecution { index, price, time }, units, settled_index } =
            self.fills.pop_front()?;
        let fill = Fill::new(index, quantity::from_units(if self.mirrored { -units } else { units }));
        Some(Fill { price: Some(self.valuation.price(price)), time: self.timed.then_some(time), settled_index, ..fill })
    }

    #[inline]
    pub fn next_trade(&mut self) -> Option<Trade> {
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
}
