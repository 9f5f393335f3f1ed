//! Reads a series' prices back from the spool, on its grid and oldest first.

use std::{io, ops::Range};

use super::{series::Series, spool::Spool};
use crate::{
    model::{Prices, Quotes, Ticks},
    read::batch::Batch,
};

pub struct TickReader<'a> {
    spool: &'a Spool,
    series: &'a Series,
    unread: Range<usize>,
    /// The batch that was fetched last, and its rows.
    held: (Batch, Range<usize>),
    /// For each price column, the latest value, which stands in where a quote has one side empty.
    latest: Vec<i64>,
    /// How many prices rounding has changed.
    pub rounded_count: u64,
}

impl<'a> TickReader<'a> {
    pub(super) fn new(spool: &'a Spool, series: &'a Series) -> Self {
        let on_grid =
            series.opening.iter().map(|price| price.to_grid(series.rules.grid_scale()).map_or(0, |price| price.units));
        Self {
            spool,
            series,
            unread: series.steps.clone(),
            held: (Batch::default(), 0..0),
            latest: on_grid.collect(),
            rounded_count: 0,
        }
    }

    /// The next `count` ticks, or those that are left, without their times.
    pub fn next(&mut self, count: usize) -> io::Result<Option<Ticks<'static>>> {
        let (series, end) = (self.series, self.unread.end.min(self.unread.start + count));
        if self.unread.is_empty() {
            return Ok(None);
        }
        let mut columns = Vec::from_iter(self.latest.iter().map(|_| Vec::with_capacity(end - self.unread.start)));
        let (mut positions, grid) = (Vec::new(), (series.mark, series.rules.grid_scale()));
        while self.unread.start < end {
            let first = series.turn(self.unread.start);
            if !self.held.1.contains(&first) {
                let parked = series.batch_of(first);
                self.held = (self.spool.fetch_values(parked)?, parked.rows.clone());
            }
            let (batch, first, wanted) = (&self.held.0, first - self.held.1.start, end - self.unread.start);
            let rows = match series.is_newest_first {
                true => (first + 1).saturating_sub(wanted)..first + 1,
                false => first..self.held.1.len().min(first + wanted),
            };
            for ((numbers, latest), units) in batch.prices.iter().zip(&mut self.latest).zip(&mut columns) {
                self.rounded_count += match series.is_newest_first {
                    true => numbers.to_grid(rows.clone().rev(), grid, latest, units),
                    false => numbers.to_grid(rows.clone(), grid, latest, units),
                };
            }
            let start = positions.len();
            positions
                .extend(batch.positions.get(rows.clone()).unwrap_or_default().iter().map(|&position| position as i32));
            if series.is_newest_first {
                positions[start..].reverse();
            }
            self.unread.start += rows.len();
        }
        let mut columns = columns.into_iter();
        let quotes = Quotes::new(columns.next().unwrap_or_default(), columns.next());
        Ok(Some(Ticks::new(Prices::Fixed(quotes)).with_positions(positions)))
    }
}
