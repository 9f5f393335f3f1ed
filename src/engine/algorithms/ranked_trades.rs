//! The closed trades of a capped plan, ranked by what giving one up would cost.
//!
//! A plan loses a trade either by dropping one, which costs its gain, or by holding through the
//! dip to the next, which costs that dip. The cheapest such step leaves the best plan with one
//! trade fewer.

use std::{cmp::Reverse, collections::BinaryHeap};

use serde::{Deserialize, Serialize};

use crate::engine::{machine::vec_bytes, packed::PackedExecution};

const NONE: u32 = u32::MAX;

/// What giving up a trade costs, in the high bits, and where that trade is stored, in the low 32. Packed so, the heap
/// compares one integer. A cost always fits, since no single trade gains as much as 2^92.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Rank(i128);

impl Rank {
    pub fn new(cost: i128, slot: u32) -> Self {
        Self(cost << 32 | i128::from(slot))
    }

    pub fn cost(self) -> i128 {
        self.0 >> 32
    }

    pub fn slot(self) -> u32 {
        self.0 as u32
    }
}

/// One trade, in a list that is linked in time order.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Link {
    gain: i128,
    /// What exiting here and entering the next trade earns over holding on.
    dip: i128,
    previous: u32,
    next: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RankedTrades {
    links: Vec<Link>,
    /// Entry and exit for each link, or nothing when only totals are wanted.
    executions: Option<Vec<[PackedExecution; 2]>>,
    /// One entry a trade. Costs only rise, so an entry is refreshed only when it comes to the top.
    ranking: BinaryHeap<Reverse<Rank>>,
    last: u32,
    /// Every eviction is followed by a push or by the end, so one free slot is enough.
    free: Option<u32>,
}

impl RankedTrades {
    pub fn new(with_executions: bool) -> Self {
        Self {
            links: Vec::new(),
            executions: with_executions.then(Vec::new),
            ranking: BinaryHeap::new(),
            last: NONE,
            free: None,
        }
    }

    /// What [`Self::evict`] would cost.
    #[inline]
    pub fn cheapest(&self) -> Option<i128> {
        self.ranking.peek().map(|Reverse(rank)| rank.cost())
    }

    /// Adds a trade after all others. It has no next trade to be merged with yet, so its `dip` must not be the
    /// cheapest step when [`Self::evict`] is called.
    pub fn push(&mut self, gain: i128, dip: i128, executions: [PackedExecution; 2]) {
        fn put<T>(slots: &mut Vec<T>, slot: u32, value: T) {
            match slots.get_mut(slot as usize) {
                Some(place) => *place = value,
                None => slots.push(value),
            }
        }
        let slot = self.free.take().unwrap_or(self.links.len() as u32);
        put(&mut self.links, slot, Link { gain, dip, previous: self.last, next: NONE });
        if let Some(all) = &mut self.executions {
            put(all, slot, executions);
        }
        if let Some(last) = self.links.get_mut(self.last as usize) {
            last.next = slot;
        }
        self.last = slot;
        self.ranking.push(Reverse(Rank::new(gain.min(dip), slot)));
    }

    /// Gives up one trade in the cheapest way, and returns the cost.
    pub fn evict(&mut self) -> Option<i128> {
        let (cost, slot) = self.ranking.pop().map(|Reverse(rank)| (rank.cost(), rank.slot()))?;
        let Link { gain, dip, previous, next } = self.links[slot as usize];
        if let Some(before) = self.links.get_mut(previous as usize) {
            before.next = next;
            before.dip += dip - cost;
        }
        match self.links.get_mut(next as usize) {
            Some(after) => {
                after.previous = previous;
                after.gain += gain - cost;
            }
            None => self.last = previous,
        }
        if let Some(executions) = self.executions.as_mut().filter(|_| dip < gain) {
            executions[next as usize][0] = executions[slot as usize][0];
        }
        self.free = Some(slot);
        while let Some(mut top) = self.ranking.peek_mut() {
            let link = &self.links[top.0.slot() as usize];
            let rank = Rank::new(link.gain.min(link.dip), top.0.slot());
            if rank == top.0 {
                break;
            }
            top.0 = rank;
        }
        Some(cost)
    }

    /// Entry and exit of each trade, in time order.
    pub fn executions(&self) -> Vec<[PackedExecution; 2]> {
        let mut found = Vec::new();
        let mut slot = self.last;
        while let Some(&executions) = self.executions.as_ref().and_then(|executions| executions.get(slot as usize)) {
            found.push(executions);
            slot = self.links[slot as usize].previous;
        }
        found.reverse();
        found
    }

    pub fn heap_bytes(&self) -> usize {
        vec_bytes(&self.links)
            + self.executions.as_ref().map_or(0, vec_bytes)
            + self.ranking.capacity() * size_of::<Rank>()
    }
}
