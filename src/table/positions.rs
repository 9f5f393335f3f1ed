//! A column of what the user held after each tick.

use std::ops::Range;

use super::{
    Result,
    batch::{Batch, Extra, Numbers},
    cells::number::Mark,
    refusal,
};
use crate::model::{
    Decimal, Fill, Holding, Objective,
    quantity::{self, ONE_UNIT, QUANTITY_DECIMALS, Units},
};

/// Rounds to the decimals that a quantity has, since backtests write sums such as 0.30000000000000004.
pub fn units(quantity: Decimal) -> Result<Units, String> {
    quantity::to_units(quantity.rounded(QUANTITY_DECIMALS))
}

/// The first of `rows` and each later one that may differ from the one before, with its position. A blank is flat.
fn changes(column: &Numbers, rows: Range<usize>, mark: Mark) -> impl Iterator<Item = (usize, Result<Units, String>)> {
    let first = rows.start;
    rows.filter(move |&row| row == first || !column.repeats(row))
        .map(move |row| (row, column.get(row, mark).map_or(Ok(0), units)))
}

/// What a series' positions have been so far.
#[derive(Clone, Copy, Default)]
pub struct Positions {
    pub holding: Holding,
    /// Whether any was other than -1, 0 or 1.
    pub has_other_sizes: bool,
}

impl Positions {
    /// Checks the positions of the next ticks, if they have any.
    pub fn observe(&mut self, ticks: &Batch, mark: Mark, objective: Objective) -> Result<()> {
        for (row, position) in
            ticks.extra(Extra::Position).into_iter().flat_map(|column| changes(column, 0..ticks.len(), mark))
        {
            let line = ticks.lines.get(row);
            let position = position.map_err(|problem| refusal!(at line; problem))?;
            self.holding.move_to(position);
            self.has_other_sizes |= position != 0 && position.abs() != ONE_UNIT;
            if self.has_other_sizes && objective == Objective::LogReturn {
                return Err(refusal!(at line; "under log return a position is -1, 0 or 1"));
            }
        }
        Ok(())
    }
}

/// The checked positions of `rows`, which are all -1, 0 or 1. A stored series keeps those in this form, at a byte each.
pub fn as_signs(column: &Numbers, rows: Range<usize>, mark: Mark) -> Vec<i32> {
    let mut signs = Vec::with_capacity(rows.len());
    let mut sign = 0;
    for (row, position) in changes(column, rows.clone(), mark) {
        signs.resize(row - rows.start, sign);
        sign = position.unwrap_or(0).signum() as i32;
    }
    signs.resize(rows.len(), sign);
    signs
}

/// The fills that lead from `before` to the checked positions of `rows`. The column's first row is tick `first_index`.
pub fn as_fills(column: &Numbers, rows: Range<usize>, mark: Mark, first_index: u64, mut before: Units) -> Vec<Fill> {
    let mut fills = Vec::new();
    for (row, position) in changes(column, rows.start.saturating_sub(1)..rows.end, mark) {
        let position = position.unwrap_or(0);
        let index = first_index + row as u64;
        // A reversal is two fills, since as one it could exceed the largest quantity.
        let parts = if before.signum() * position.signum() < 0 { [-before, position] } else { [position - before, 0] };
        for (at, units) in parts.into_iter().enumerate() {
            // The first tick always has a fill, so that the score starts there.
            if row >= rows.start && (units != 0 || (index, at) == (0, 0)) {
                fills.push(Fill::new(index, quantity::from_units(units)));
            }
        }
        before = position;
    }
    fills
}
