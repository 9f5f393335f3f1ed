//! The ticks that still have lots in the list, and those that wait behind them. A fill is final once its lot has gone.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::lot_list::Lot;
use crate::{
    engine::{
        machine::vec_bytes,
        packed::{PackedExecution, PackedFill},
    },
    model::quantity::Units,
};

/// A tick's sale and purchase settle together, so that a consumer never has one without the other.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct OpenTick {
    index: u64,
    time: i64,
    /// Of its sale and its purchase.
    prices: [i64; 2],
    traded: [Units; 2],
    /// What is still in the list.
    open: Units,
}

impl OpenTick {
    fn is_void(&self) -> bool {
        self.open == 0 && self.traded == [0; 2]
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct OpenFills {
    ticks: VecDeque<OpenTick>,
    /// Ticks whose lots all left unused are cleared out when there are this many ticks.
    clear_at: usize,
    pub settled: Vec<PackedFill>,
}

impl OpenFills {
    #[inline]
    pub fn open(&mut self, PackedExecution { index, price, time }: PackedExecution, is_purchase: bool, units: Units) {
        if self.ticks.back().is_none_or(|last| last.index != index) {
            self.ticks.push_back(OpenTick { index, time, ..OpenTick::default() });
        }
        let tick = self.ticks.back_mut().expect("there is one now");
        (tick.prices[usize::from(is_purchase)], tick.open) = (price, tick.open + units);
    }

    #[inline]
    pub fn leave(&mut self, lot: Lot, units: Units, by_dear_end: bool) {
        let Some((index, last)) = lot.index().zip(self.ticks.back()) else { return };
        // Most ticks have an entry, so the distance from the last one usually finds it without a search.
        let guess = (self.ticks.len() - 1).saturating_sub((last.index - index) as usize);
        let at = if self.ticks[guess].index == index {
            guess
        } else {
            self.ticks.partition_point(|tick| tick.index < index)
        };
        let tick = &mut self.ticks[at];
        tick.open -= units;
        tick.traded[usize::from(lot.is_purchase())] += if lot.is_purchase() == by_dear_end { 0 } else { units };
    }

    /// Makes fills of the ticks that are final, with all before them.
    #[inline]
    pub fn settle(&mut self, settled_index: Option<u64>) {
        while let Some(OpenTick { index, time, prices, traded, .. }) = self.ticks.pop_front_if(|first| first.open == 0)
        {
            let sides = [(prices[0], -traded[0]), (prices[1], traded[1])].into_iter().filter(|(_, units)| *units != 0);
            self.settled.extend(sides.map(|(price, units)| PackedFill {
                execution: PackedExecution { index, price, time },
                units,
                settled_index,
            }));
        }
        if self.ticks.len() > self.clear_at {
            self.ticks.retain(|tick| !tick.is_void());
            self.clear_at = 2 * self.ticks.len() + 1024;
        }
    }

    pub fn heap_bytes(&self) -> usize {
        self.ticks.capacity() * size_of::<OpenTick>() + vec_bytes(&self.settled)
    }
}
