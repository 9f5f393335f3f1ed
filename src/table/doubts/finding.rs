//! Ticks that are probably mistakes, and how they are told of and left out.

use std::{ops::Range, sync::Arc};

use crate::{
    model::{Decimal, Wording, wording},
    table::{
        Refusal,
        batch::{Batch, Extra},
        layout::Layout,
        refusal,
        setting::{COLUMN, SUSPECT_ROWS},
    },
};

/// No market that goes below zero has prices of this size, in either direction, among its ordinary ones.
pub const BEYOND_SIGNED_PRICES: f64 = 9999.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// 0, -1 or a row of nines where there was no price.
    Placeholder,
    /// A hundred or a thousand times off, as when pence and pounds are mixed.
    WrongUnit,
    /// The tick is right, and it is the move to it that nobody could have earned.
    Split,
}

/// Consecutive ticks with the same fault.
#[derive(Clone, Debug)]
pub struct Finding {
    pub fault: Fault,
    pub ticks: Range<u64>,
    /// The line and the price of the first.
    pub line: u64,
    pub price: f64,
    /// False where leaving these ticks out would not mend the series, or where others may be the wrong ones.
    pub can_skip: bool,
}

impl Finding {
    /// Whether it is still a fault in a series whose prices turn out to reach zero and below in earnest.
    pub fn stands_among_signed_prices(&self) -> bool {
        self.fault == Fault::Split || (self.fault == Fault::Placeholder && self.price.abs() >= BEYOND_SIGNED_PRICES)
    }

    /// What is wrong with the row on its line.
    pub fn describe(&self, layout: &Layout) -> String {
        let price = Decimal::from_double(self.price).unwrap_or_default();
        match self.fault {
            Fault::Placeholder => format!("{price} looks like a placeholder for a missing price"),
            Fault::WrongUnit => format!("{price} is a hundred or a thousand times off the prices before it"),
            Fault::Split => {
                format!("the close jumps and column {} does not, as at a split", adjusted(layout).unwrap_or_default())
            }
        }
    }

    /// `effect` says what the fault does to the answer, if that is known.
    pub fn refusal(&self, layout: &Layout, effect: &str) -> Refusal {
        let mut remedy = Wording::default();
        if let Some(label) = adjusted(layout).filter(|_| self.fault != Fault::Placeholder) {
            remedy = wording![COLUMN.to(label), " for the adjusted prices, or "];
        }
        if self.can_skip {
            remedy = wording![remedy, SUSPECT_ROWS.to("skip"), " to leave such rows out, or "];
        }
        refusal!(at self.line; self.describe(layout), effect, "; add ", remedy, SUSPECT_ROWS.to("keep"), " if the prices are right")
    }
}

fn adjusted(layout: &Layout) -> Option<String> {
    layout.column_of(Extra::Adjusted).map(|column| layout.labels[column].clone())
}

/// The ticks of a batch, whose first is `first_tick`, that lie in none of the `skipped` ranges. Those are in the order
/// of their starts, and the ones that end within the batch are taken off.
pub fn without_findings(ticks: Arc<Batch>, first_tick: u64, skipped: &mut Vec<Range<u64>>) -> Arc<Batch> {
    let end = first_tick + ticks.len() as u64;
    let touching = skipped.partition_point(|range| range.start < end);
    if touching == 0 {
        return ticks;
    }
    let mut is_kept = vec![true; ticks.len()];
    for range in &skipped[..touching] {
        is_kept
            [range.start.saturating_sub(first_tick) as usize..(range.end.min(end).saturating_sub(first_tick)) as usize]
            .fill(false);
    }
    skipped.extract_if(..touching, |range| range.end <= end).for_each(drop);
    ticks.pick(&Vec::from_iter((0..ticks.len()).filter(|&row| is_kept[row]))).into()
}
