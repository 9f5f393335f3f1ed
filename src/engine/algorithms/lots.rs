//! Order limits: a position that is built and unwound in pieces.
//!
//! The best cash is concave in the position, so only its slopes are kept: lots of a worth and a quantity, cheapest
//! first, as wide together as the allowed positions. Those below flat start at minus infinity, and those above at plus.
//!
//! ```text
//! sale:      add a lot at sell - fee, as large as may be sold, and remove as much from the cheap end
//! purchase:  add a lot at buy, as large as may be bought, and remove as much from the dear end
//! ```
//!
//! A purchase happens as far as its lot leaves by the cheap end, and a sale as far as its lot leaves by the dear end.
//! When the input ends, the lots below flat leave by the cheap end and the others by the dear end. So the totals change
//! only when a lot crosses flat, and the two halves are kept apart.

use serde::{Deserialize, Serialize};

use super::{
    lot_list::{Lot, LotList},
    open_fills::OpenFills,
};
use crate::{
    engine::{
        machine::{Best, Machine, UNREACHED, ValuedTicks, Worth},
        packed::PackedFill,
        valuation::Band,
    },
    model::{
        Direction, Rules,
        quantity::{self, Units},
    },
};

/// The ends of the list, and the halves that lie towards them.
const CHEAP: usize = 0;
const DEAR: usize = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lots {
    /// Below flat, which is empty in one direction, and above.
    halves: [LotList; 2],
    max_order: Units,
    limit_to_sizes: bool,
    /// In worths times units. It stops at the largest number, which is far past the limit on totals.
    profit: i128,
    volume: Units,
    fills: Option<OpenFills>,
    fee: i128,
}

impl Lots {
    pub fn new(rules: &Rules, fee: i128, with_fills: bool) -> Self {
        let (terms, most) = (rules.terms(), rules.position_units());
        let widths = [if terms.sides() == Direction::Both { most } else { 0 }, most];
        let max_order = terms.max_order.map_or(Units::MAX, |most| quantity::to_units(most).expect("it was checked"));
        Self {
            halves: [(CHEAP, -UNREACHED), (DEAR, UNREACHED)]
                .map(|(half, worth)| LotList::of(Lot::of_no_tick(worth), widths[half])),
            max_order: max_order.min(widths[CHEAP] + widths[DEAR]),
            limit_to_sizes: terms.limit_to_sizes,
            profit: 0,
            volume: 0,
            fills: with_fills.then(OpenFills::default),
            fee,
        }
    }

    /// The lot at one end of the whole list.
    #[inline(always)]
    fn end(&self, end: usize) -> Lot {
        self.halves[end]
            .end(end == DEAR)
            .or_else(|| self.halves[DEAR].end(end == DEAR))
            .expect("the list keeps its width")
    }

    /// Adds `units` of `lot`, and removes as much from the end `OUT`.
    #[inline(always)]
    fn add<const OUT: usize>(&mut self, lot: Lot, units: Units) {
        let (is_dear, fills) = (OUT == DEAR, &mut self.fills);
        let is_beyond = |other: Lot| if is_dear { lot.is_before(other) } else { other.is_before(lot) };
        let [near, far] = self.halves.get_disjoint_mut([OUT, 1 - OUT]).expect("they differ");
        let mut leave = |lot: Lot, units: Units| fills.iter_mut().for_each(|fills| fills.leave(lot, units, is_dear));
        // A half that is empty has no width, so what crosses into it leaves at once.
        let has_width = near.end(is_dear).is_some();
        if far.end(is_dear).is_some_and(is_beyond) {
            far.add(lot, units);
            far.remove(units, is_dear, |crossing, units| {
                self.profit = self.profit.saturating_add((lot.worth - crossing.worth).abs().saturating_mul(units));
                self.volume += if crossing.is_purchase() == lot.is_purchase() { 0 } else { units };
                if has_width { near.add(crossing, units) } else { leave(crossing, units) }
            });
        } else {
            near.add(lot, units);
        }
        if has_width {
            near.remove(units, is_dear, leave);
        }
    }
}

impl Machine for Lots {
    const WORTHWHILE_SKIP: usize = 8;

    /// A lot that would leave at once changes nothing.
    fn band(&self) -> Band {
        Band { floor: self.end(DEAR).worth + 1, ceiling: self.end(CHEAP).worth + self.fee }
    }

    fn sweep<W: Worth>(&mut self, ticks: &ValuedTicks<'_, W>) {
        for at in 0..ticks.buy.len() {
            let [to_buy, to_sell] = match self.limit_to_sizes {
                true => ticks.sizes.map(|sizes| quantity::of_size(sizes[at]).min(self.max_order)),
                false => [self.max_order; 2],
            };
            // Without fills, lots of one worth and kind need not be told apart.
            let index = if self.fills.is_some() { ticks.first_index + at as u64 } else { 0 };
            let (sale, purchase) =
                (Lot::sale(ticks.sell[at].into() - self.fee, index), Lot::purchase(ticks.buy[at].into(), index));
            if to_sell > 0 && self.end(CHEAP).is_before(sale) {
                self.fills.iter_mut().for_each(|fills| fills.open(ticks.sale(at), false, to_sell));
                self.add::<CHEAP>(sale, to_sell);
            }
            if to_buy > 0 && purchase.is_before(self.end(DEAR)) {
                self.fills.iter_mut().for_each(|fills| fills.open(ticks.purchase(at), true, to_buy));
                self.add::<DEAR>(purchase, to_buy);
            }
            self.fills.iter_mut().for_each(|fills| fills.settle(Some(index)));
        }
    }

    fn best(&self) -> Best {
        Best { profit: self.profit, trades: 0 }
    }

    fn heap_bytes(&self) -> usize {
        self.halves.iter().map(LotList::heap_bytes).sum::<usize>()
            + self.fills.as_ref().map_or(0, OpenFills::heap_bytes)
    }

    fn volume(&self) -> Option<Units> {
        Some(self.volume)
    }

    fn take_fills(&mut self, has_ended: bool) -> Vec<PackedFill> {
        let Some(fills) = &mut self.fills else { return Vec::new() };
        if has_ended {
            for half in [CHEAP, DEAR] {
                self.halves[half].remove(Units::MAX, half == DEAR, |lot, units| fills.leave(lot, units, half == DEAR));
            }
            fills.settle(None);
        }
        std::mem::take(&mut fills.settled)
    }
}
