//! Splits, which show as a jump of the close that the adjusted close does not make.
//!
//! Only the two closes are compared. An open or a high differs from the adjusted close on any wild day.

use super::finding::{Fault, Finding};
use crate::table::{
    batch::{Batch, Extra},
    cells::number::Mark,
};

/// Dividends move an adjusted close by less than this against the close, and the smallest usual split, 6 for 5, by more.
const SPLIT_FACTOR: f64 = 1.15;

#[derive(Clone, Default)]
pub struct Splits {
    /// The latest close with its adjusted close.
    latest: Option<(f64, f64)>,
}

fn is_split(before: (f64, f64), now: (f64, f64)) -> bool {
    let size = |factor: f64| factor.max(1.0 / factor);
    let (close, adjusted) = (now.0 / before.0, now.1 / before.1);
    size(close / adjusted) > SPLIT_FACTOR && size(close) > size(adjusted)
}

impl Splits {
    /// A tick that is suspect for another reason is passed over: one among `found`, or from `undecided` on.
    pub fn observe(
        &mut self,
        ticks: &Batch,
        mark: Mark,
        first_tick: u64,
        undecided: Option<u64>,
        found: &mut Vec<Finding>,
    ) {
        let Some((closes, adjusted)) = ticks.extra(Extra::Close).zip(ticks.extra(Extra::Adjusted)) else { return };
        let mut suspect = vec![false; ticks.len()];
        let undecided = undecided.map(|start| start..first_tick + ticks.len() as u64);
        for range in
            found.iter().map(|finding| finding.ticks.clone()).chain(undecided).filter(|range| range.end > first_tick)
        {
            suspect[range.start.saturating_sub(first_tick) as usize..(range.end - first_tick) as usize].fill(true);
        }
        let (closes, adjusted) = (closes.approximations(mark), adjusted.approximations(mark));
        for row in (0..ticks.len()).filter(|&row| closes[row] > 0.0 && adjusted[row] > 0.0 && !suspect[row]) {
            let now = (closes[row], adjusted[row]);
            if self.latest.replace(now).is_some_and(|before| is_split(before, now)) {
                let tick = first_tick + row as u64;
                found.push(Finding {
                    fault: Fault::Split,
                    ticks: tick..tick + 1,
                    line: ticks.lines.get(row),
                    price: now.0,
                    can_skip: false,
                });
            }
        }
    }
}
