//! Checks that ticks fit the price grid, and gives them to the solver on it.

use std::{ops::Range, sync::Arc};

use super::{
    Result, bars,
    batch::{Batch, Extra},
    cells::number::{Mark, approximately},
    positions, refusal,
};
use crate::model::{
    Decimal, Field, Objective, Prices, Quotes, SMALL_PRICE, SmallPrices, Ticks, Wording, beyond_grid, quantity::Units,
    wording,
};

#[derive(Clone)]
pub struct Grid {
    pub scale: u32,
    objective: Objective,
    /// Set where neither the user nor the prices have chosen the scale.
    small_prices: Option<SmallPrices>,
}

impl Grid {
    pub fn new(scale: u32, objective: Objective, is_chosen: bool) -> Self {
        Self { scale, objective, small_prices: (!is_chosen).then(SmallPrices::default) }
    }

    /// What is wrong with a price, if anything is.
    pub fn problem(&self, price: Decimal) -> Option<Wording> {
        let scale = self.scale;
        match price.to_grid(scale) {
            None if scale == 0 => Some(format!("{:e} is {}", price.to_double(), beyond_grid(scale)).into()),
            None => Some(wording![
                format!("{:e} is {}; lower ", price.to_double(), beyond_grid(scale)),
                Field::Rule("scale")
            ]),
            Some(on_grid) if on_grid.units > 0 || self.objective != Objective::LogReturn => None,
            Some(_) if price.is_zero() || price.is_negative() => Some("log return needs prices above 0".into()),
            Some(_) => {
                Some(wording![format!("{price} rounds to 0, which has no log return; raise "), Field::Rule("scale")])
            }
        }
    }

    /// Takes the next ticks. Of the first `exempt_count`, none is refused for being small.
    pub fn check(&mut self, ticks: &Batch, mark: Mark, exempt_count: usize) -> Result<()> {
        let extremes = Vec::from_iter(ticks.prices.iter().flat_map(|column| column.extremes(mark)));
        let all_fit = extremes.iter().all(|&price| self.problem(price).is_none());
        if extremes.iter().all(|&price| approximately(price) >= SMALL_PRICE) && all_fit {
            self.small_prices
                .iter_mut()
                .filter(|_| ticks.len() > 0)
                .for_each(|small| _ = small.protect(SMALL_PRICE, self.objective));
            return Ok(());
        }
        for row in 0..ticks.len() {
            if all_fit && self.small_prices.is_none_or(|small| small.are_over(self.objective)) {
                break;
            }
            for price in ticks.prices.iter().filter_map(|column| column.get(row, mark)) {
                let is_protected =
                    self.small_prices.as_mut().is_some_and(|small| small.protect(approximately(price), self.objective));
                let is_lost = is_protected && row >= exempt_count && price.decimals() > self.scale;
                if let Some(problem) =
                    is_lost.then(|| SmallPrices::refusal(price, self.scale)).or_else(|| self.problem(price))
                {
                    return Err(refusal!(at ticks.lines.get(row); problem));
                }
            }
        }
        Ok(())
    }
}

/// Consecutive ticks of a series that have passed every check.
#[derive(Clone)]
pub struct Piece {
    pub(super) batch: Arc<Batch>,
    pub(super) mark: Mark,
    pub(super) scale: u32,
    pub(super) is_timed: bool,
    pub first_index: u64,
    /// What was held before it, where positions are given to the solver as fills.
    pub(super) fills_from: Option<Units>,
}

impl Piece {
    pub fn tick_count(&self) -> usize {
        self.batch.len()
    }

    /// Each tick's place among the table's rows.
    pub fn rows(&self) -> impl Iterator<Item = u64> {
        self.batch.rows.iter()
    }

    /// Some of its ticks, and how many of their prices rounding changed.
    pub fn ticks(&self, rows: Range<usize>) -> (Ticks<'static>, u64) {
        let (batch, mark) = (&self.batch, self.mark);
        let (columns, rounded): (Vec<_>, Vec<_>) =
            batch.prices.iter().map(|column| column.to_grid(rows.clone(), mark, self.scale)).unzip();
        let mut columns = columns.into_iter();
        let mut ticks = Ticks::new(Prices::Fixed(Quotes::new(columns.next().unwrap_or_default(), columns.next())));
        if self.is_timed {
            ticks = ticks.with_times(batch.moments()[rows.clone()].to_vec()).with_certain_times();
        }
        if let Some((bids, asks)) = batch.extra(Extra::BidSize).zip(batch.extra(Extra::AskSize)) {
            let [bids, asks] = [bids, asks]
                .map(|sizes| Vec::from_iter(rows.clone().map(|row| sizes.nearest_double(row, mark).unwrap_or(0.0))));
            ticks = ticks.with_sizes(bids, asks);
        }
        if let Some([opens, highs, lows]) = bars::columns(batch, rows.clone(), mark) {
            ticks = ticks.with_bars(opens, highs, lows);
        }
        let ticks = match (batch.extra(Extra::Position), self.fills_from) {
            (Some(column), Some(before)) => {
                ticks.with_fills(positions::as_fills(column, rows, mark, self.first_index, before))
            }
            (Some(column), None) => ticks.with_positions(positions::as_signs(column, rows, mark)),
            (None, _) => ticks,
        };
        (ticks, rounded.into_iter().sum())
    }

    /// What is held after it, where positions are given as fills.
    pub(super) fn position_after(&self) -> Option<Units> {
        let last = self.batch.extra(Extra::Position).zip(self.tick_count().checked_sub(1));
        let stated = last.and_then(|(column, row)| positions::units(column.get(row, self.mark)?).ok());
        self.fills_from.map(|before| stated.unwrap_or(before))
    }
}
