//! Trades in the compact form that machines keep, and their conversion for callers.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::valuation::Valuation;
use crate::model::{Execution, Side, Trade};

/// A purchase or a sale.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Fill {
    pub index: u64,
    pub price: i64,
    pub time: i64,
}

/// A trade, with its side as the machine saw it.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct RoundTrip {
    pub side: Side,
    pub entry: Fill,
    pub exit: Fill,
    pub settled_index: Option<u64>,
}

/// Trades in time order. They stay compact until they are read.
#[derive(Clone, Debug)]
pub struct Trades {
    pub(super) trips: VecDeque<RoundTrip>,
    pub(super) valuation: Valuation,
    /// The machine traded long on mirrored prices.
    pub(super) mirrored: bool,
    pub(super) timed: bool,
    pub(super) capped: bool,
}

impl Trades {
    /// The memory that they take.
    pub fn bytes(&self) -> usize {
        self.trips.capacity() * size_of::<RoundTrip>()
    }

    /// Adds later trades of the same solver.
    pub fn append(&mut self, mut later: Self) {
        self.timed = later.timed;
        self.trips.append(&mut later.trips);
    }
}

impl Iterator for Trades {
    type Item = Trade;

    fn next(&mut self) -> Option<Trade> {
        let trip = self.trips.pop_front()?;
        let side = if self.mirrored { Side::Short } else { trip.side };
        let execution = |fill: Fill| Execution {
            index: fill.index,
            price: self.valuation.price(fill.price),
            time: self.timed.then_some(fill.time),
        };
        Some(Trade {
            side,
            entry: execution(trip.entry),
            exit: execution(trip.exit),
            profit: self.valuation.money(self.valuation.gain(side, trip.entry.price, trip.exit.price)),
            settled_index: trip.settled_index.filter(|_| !self.capped),
        })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.trips.len(), Some(self.trips.len()))
    }
}

impl ExactSizeIterator for Trades {}
