//! A column of positions of any size, as the fills that lead to them.

use anyhow::anyhow;

use crate::model::{
    Decimal, Fill,
    quantity::{self, QUANTITY_DECIMALS, Units},
};

/// Rounds to the decimals that a quantity has, since backtests write sums such as 0.30000000000000004.
pub fn units(quantity: Decimal, line: u64) -> anyhow::Result<Units> {
    let rounded = quantity.to_grid(QUANTITY_DECIMALS).map(|on_grid| Ok(on_grid.units.into()));
    rounded.unwrap_or_else(|| quantity::to_units(quantity)).map_err(|problem| anyhow!("line {line}: {problem}"))
}

#[derive(Default)]
pub struct PositionFills {
    tick_count: u64,
    position: Units,
}

impl PositionFills {
    /// Takes the next tick's position. The first tick always has a fill, so that the score starts there.
    pub fn next(&mut self, position: Units) -> impl Iterator<Item = Fill> + use<> {
        let (index, before) = (self.tick_count, std::mem::replace(&mut self.position, position));
        self.tick_count += 1;
        // A reversal is two fills, since as one it could exceed the largest quantity.
        let parts = if before.signum() * position.signum() < 0 { [-before, position] } else { [position - before, 0] };
        let counts = move |&(at, units): &(usize, Units)| units != 0 || (index, at) == (0, 0);
        parts
            .into_iter()
            .enumerate()
            .filter(counts)
            .map(move |(_, units)| Fill::new(index, quantity::from_units(units)))
    }
}
