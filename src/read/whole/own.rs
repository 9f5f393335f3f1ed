//! The user's own trading in one series.

use super::{lookup::Lookup, series::Series};
use crate::{
    model::{
        Fill,
        quantity::{ONE_UNIT, Units},
    },
    read::{batch::Extra, positions},
};

#[derive(Default)]
pub struct Own {
    /// From `--fills`, in order.
    pub(super) fills: Vec<Fill>,
    /// From `--position-column`: what rows before the first tick left.
    pub(super) opening_position: Units,
    /// Set where the trading is scored as fills: under `--fills`, or if a position is other than -1, 0 or 1.
    pub held: Option<PositionRange>,
}

/// The least and the greatest position after any tick.
#[derive(Clone, Copy, Default)]
pub struct PositionRange {
    pub least: Units,
    pub most: Units,
}

impl PositionRange {
    pub(super) fn note(&mut self, position: Units) {
        (self.least, self.most) = (self.least.min(position), self.most.max(position));
    }
}

impl Own {
    /// Checks a series' column of positions.
    pub(super) fn of_positions(series: &Series, lookup: &mut Lookup<'_>) -> anyhow::Result<Self> {
        let (mut own, mut held, mut position, mut are_units) = (Self::default(), PositionRange::default(), 0, true);
        for step in 0..series.steps.end {
            let (batch, row) = lookup.at(step)?;
            if let Some(stated) = batch.extra(Extra::Position).and_then(|column| column.get(row, series.mark)) {
                position = positions::units(stated, batch.lines[row] as u64)?;
            }
            if step < series.steps.start {
                own.opening_position = position;
            } else {
                held.note(position);
                are_units &= position == 0 || position.abs() == ONE_UNIT;
            }
        }
        Ok(Self { held: (!are_units).then_some(held), ..own })
    }
}
