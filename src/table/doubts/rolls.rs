//! A roll from one futures contract to the next. The gap between the two is no move that anyone could have earned.

use super::recent::Recent;
use crate::table::{
    Result,
    batch::{Batch, Extra},
    cells::number::Mark,
    layout::Layout,
    refusal,
};

/// Prices that have been adjusted for their rolls move by less than this many usual moves at one.
const GAP_MOVES: f64 = 2.0;

#[derive(Clone, Default)]
pub struct Rolls {
    contract: Option<f64>,
    recent: Recent,
}

impl Rolls {
    pub fn observe(&mut self, ticks: &Batch, mark: Mark, layout: &Layout) -> Result<()> {
        let Some((contracts, column)) = ticks.extra(Extra::Contract).zip(layout.column_of(Extra::Contract)) else {
            return Ok(());
        };
        let prices = ticks.prices[0].approximations(mark);
        for (row, (&contract, &price)) in contracts.approximations(mark).iter().zip(&*prices).enumerate() {
            let has_rolled =
                !contract.is_nan() && self.contract.replace(contract).is_some_and(|before| before != contract);
            if has_rolled
                && self
                    .recent
                    .last()
                    .is_some_and(|before| (price - before).abs() > GAP_MOVES * self.recent.usual_move())
            {
                let label = &layout.labels[column];
                return Err(refusal!(
                    at ticks.lines.get(row);
                    format!("the price jumps where column {label} changes, as at a roll to another contract; to solve each, give "),
                    layout.symbols_and(label.clone()),
                    "; if the jump could be traded, give ",
                    layout.symbols_and("none".into())
                ));
            }
            self.recent.push(price);
        }
        Ok(())
    }
}
