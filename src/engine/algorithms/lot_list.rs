//! Lots in order of worth, which leave by either end.

use std::collections::{BTreeMap, VecDeque};

use serde::{Deserialize, Serialize};

use crate::model::quantity::Units;

/// What tells one lot from another. At equal worth a sale sorts before a purchase, which gives the least volume, and a
/// later tick sorts towards the end by which it leaves unused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Lot {
    pub worth: i128,
    /// A purchase's tick plus 1, or minus that for a sale.
    signed_tick: i64,
}

impl Lot {
    pub fn purchase(worth: i128, index: u64) -> Self {
        Self { worth, signed_tick: index as i64 + 1 }
    }

    pub fn sale(worth: i128, index: u64) -> Self {
        Self { worth, signed_tick: -(index as i64 + 1) }
    }

    /// For the lots that the list starts with.
    pub fn of_no_tick(worth: i128) -> Self {
        Self { worth, signed_tick: 0 }
    }

    /// The same as `<`, without a branch.
    #[inline]
    pub fn is_before(self, other: Self) -> bool {
        self.worth - other.worth - i128::from(self.signed_tick < other.signed_tick) < 0
    }

    pub fn is_purchase(self) -> bool {
        self.signed_tick > 0
    }

    pub fn index(self) -> Option<u64> {
        self.signed_tick.unsigned_abs().checked_sub(1)
    }
}

/// Up to this many lots, shifting some of them along is several times as fast as a tree.
const FEW_LOTS: usize = 128;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum LotList {
    Few(VecDeque<(Lot, Units)>),
    Many(BTreeMap<Lot, Units>),
}

impl LotList {
    pub fn of(lot: Lot, units: Units) -> Self {
        Self::Few((units > 0).then_some((lot, units)).into_iter().collect())
    }

    #[inline(always)]
    pub fn end(&self, is_dear: bool) -> Option<Lot> {
        match self {
            Self::Few(lots) => if is_dear { lots.back() } else { lots.front() }.map(|(lot, _)| *lot),
            Self::Many(lots) => {
                if is_dear { lots.last_key_value() } else { lots.first_key_value() }.map(|(lot, _)| *lot)
            }
        }
    }

    #[inline(always)]
    pub fn add(&mut self, lot: Lot, units: Units) {
        match self {
            Self::Few(lots) => {
                let at = lots.partition_point(|(other, _)| other.is_before(lot));
                match lots.get_mut(at).filter(|(other, _)| *other == lot) {
                    Some((_, held)) => *held += units,
                    None => lots.insert(at, (lot, units)),
                }
                if lots.len() > FEW_LOTS {
                    *self = Self::Many(lots.drain(..).collect());
                }
            }
            Self::Many(lots) => *lots.entry(lot).or_default() += units,
        }
    }

    /// Removes `units` from one end, or all that there are, and tells `leave` how much of which lots.
    #[inline(always)]
    pub fn remove(&mut self, mut units: Units, is_dear: bool, mut leave: impl FnMut(Lot, Units)) {
        while units > 0
            && let Some((lot, taken)) = self.take_from_end(units, is_dear)
        {
            units -= taken;
            leave(lot, taken);
        }
    }

    #[inline(always)]
    fn take_from_end(&mut self, units: Units, is_dear: bool) -> Option<(Lot, Units)> {
        match self {
            Self::Few(lots) => match if is_dear { lots.back_mut() } else { lots.front_mut() }? {
                (lot, held) if *held > units => {
                    *held -= units;
                    Some((*lot, units))
                }
                _ if is_dear => lots.pop_back(),
                _ => lots.pop_front(),
            },
            Self::Many(lots) => match if is_dear { lots.last_entry() } else { lots.first_entry() }? {
                mut end if *end.get() > units => {
                    *end.get_mut() -= units;
                    Some((*end.key(), units))
                }
                end => Some(end.remove_entry()),
            },
        }
    }

    /// A tree's nodes may be half empty.
    pub fn heap_bytes(&self) -> usize {
        size_of::<(Lot, Units)>()
            * match self {
                Self::Few(lots) => lots.capacity(),
                Self::Many(lots) => 2 * lots.len(),
            }
    }
}
