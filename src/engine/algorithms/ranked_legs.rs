//! The finished legs of a zigzag, ranked by their gains.
//!
//! Giving up the smallest leg leaves the best plan with one trade fewer. Its neighbours go the same way as each other,
//! so joining them across the gap costs as much again, and leaves the best plan with two fewer.

use std::{cmp::Reverse, collections::BinaryHeap};

use serde::{Deserialize, Serialize};

use super::{ranked_trades::Rank, trend::Pivot};
use crate::engine::machine::vec_bytes;

const NONE: u32 = u32::MAX;

/// One rise or fall, in a list that is linked in time order. It ends where the next one starts.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Leg {
    /// 0 once it has been removed.
    pub gain: i128,
    pub start: Pivot,
    previous: u32,
    next: u32,
}

/// Where a leg that was removed had stood.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Stood {
    First,
    /// Its neighbours have been joined.
    Between,
    Last,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RankedLegs {
    legs: Vec<Leg>,
    /// Each leg has an entry at or below its gain. Entries are corrected or dropped only when they come to the top.
    ranking: BinaryHeap<Reverse<Rank>>,
    last: u32,
    free: Vec<u32>,
}

impl RankedLegs {
    pub fn new() -> Self {
        Self { legs: Vec::new(), ranking: BinaryHeap::new(), last: NONE, free: Vec::new() }
    }

    #[inline]
    pub fn smallest_gain(&self) -> Option<i128> {
        self.ranking.peek().map(|Reverse(rank)| rank.cost())
    }

    pub fn push(&mut self, gain: i128, start: Pivot) {
        let (slot, leg) =
            (self.free.pop().unwrap_or(self.legs.len() as u32), Leg { gain, start, previous: self.last, next: NONE });
        match self.legs.get_mut(slot as usize) {
            Some(place) => *place = leg,
            None => self.legs.push(leg),
        }
        if let Some(last) = self.legs.get_mut(self.last as usize) {
            last.next = slot;
        }
        self.last = slot;
        self.ranking.push(Reverse(Rank::new(gain, slot)));
    }

    /// Returns its gain, and where it stood.
    pub fn remove_smallest(&mut self) -> Option<(i128, Stood)> {
        let Leg { gain, previous, next, .. } = self.unlink(self.ranking.peek()?.0.slot());
        let stood = match (previous, next) {
            (NONE, _) => Stood::First,
            (_, NONE) => Stood::Last,
            _ => {
                self.legs[previous as usize].gain += self.unlink(next).gain - gain;
                Stood::Between
            }
        };
        self.correct_ranking();
        Some((gain, stood))
    }

    /// The list must not be empty.
    pub fn remove_last(&mut self) -> Leg {
        let leg = self.unlink(self.last);
        self.correct_ranking();
        leg
    }

    pub fn newest_first(&self) -> impl Iterator<Item = &Leg> {
        std::iter::successors(self.legs.get(self.last as usize), |leg| self.legs.get(leg.previous as usize))
    }

    pub fn heap_bytes(&self) -> usize {
        vec_bytes(&self.legs) + vec_bytes(&self.free) + self.ranking.capacity() * size_of::<Rank>()
    }

    fn unlink(&mut self, slot: u32) -> Leg {
        let leg = self.legs[slot as usize];
        if let Some(before) = self.legs.get_mut(leg.previous as usize) {
            before.next = leg.next;
        }
        match self.legs.get_mut(leg.next as usize) {
            Some(after) => after.previous = leg.previous,
            None => self.last = leg.previous,
        }
        self.legs[slot as usize].gain = 0;
        self.free.push(slot);
        leg
    }

    fn correct_ranking(&mut self) {
        // Entries of removed legs that never come to the top would otherwise pile up.
        if self.ranking.len() > 2 * self.legs.len() {
            let legs = (0..).zip(&self.legs).filter(|(_, leg)| leg.gain > 0);
            self.ranking = legs.map(|(slot, leg)| Reverse(Rank::new(leg.gain, slot))).collect();
        }
        while let Some(&Reverse(top)) = self.ranking.peek() {
            let gain = self.legs[top.slot() as usize].gain;
            if gain == top.cost() {
                break;
            }
            self.ranking.pop();
            self.ranking.extend((gain > 0).then(|| Reverse(Rank::new(gain, top.slot()))));
        }
    }
}
