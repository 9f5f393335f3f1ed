//! Reads a series' ticks back from the spool, on its grid and oldest first.

use std::{io, ops::Range};

use super::{lookup::Lookup, series::Series, spool::Spool};
use crate::{
    model::{Prices, Quotes, Ticks, quantity::Units},
    read::{
        batch::{Batch, Extra},
        positions::{self, PositionFills},
    },
};

pub struct TickReader<'a> {
    spool: &'a Spool,
    series: &'a Series,
    unread: Range<usize>,
    /// The batch that was fetched last, and its rows.
    fetched: (Batch, Range<usize>),
    /// For each price column, the latest value, which stands in where a quote has one side empty.
    latest: Vec<i64>,
    position: Units,
    sizes: [f64; 2],
    position_fills: PositionFills,
    /// Set where the ticks get their times.
    times: Option<Lookup<'a>>,
    /// How many prices rounding has changed.
    pub rounded_count: u64,
}

impl<'a> TickReader<'a> {
    pub(super) fn new(spool: &'a Spool, series: &'a Series, times: Option<Lookup<'a>>) -> Self {
        let on_grid =
            series.opening.iter().map(|price| price.to_grid(series.rules.grid_scale()).map_or(0, |price| price.units));
        Self {
            spool,
            series,
            unread: series.steps.clone(),
            fetched: (Batch::default(), 0..0),
            latest: on_grid.collect(),
            sizes: series.opening_sizes,
            position: series.own.opening_position,
            position_fills: PositionFills::default(),
            times,
            rounded_count: 0,
        }
    }

    /// The next `count` ticks, or those that are left.
    pub fn next(&mut self, count: usize) -> io::Result<Option<Ticks<'static>>> {
        let (series, end) = (self.series, self.unread.end.min(self.unread.start + count));
        if self.unread.is_empty() {
            return Ok(None);
        }
        let mut columns = Vec::from_iter(self.latest.iter().map(|_| Vec::with_capacity(end - self.unread.start)));
        let wanted = self.unread.start - series.steps.start..end - series.steps.start;
        let (mut bid_sizes, mut ask_sizes) = (Vec::new(), Vec::new());
        let (mut positions, grid) = (Vec::new(), (series.mark, series.rules.grid_scale()));
        while self.unread.start < end {
            let first = series.row_of(self.unread.start);
            if !self.fetched.1.contains(&first) {
                let parked = series.batch_of(first);
                self.fetched = (self.spool.fetch_values(parked)?, parked.rows.clone());
            }
            let (batch, first, wanted) = (&self.fetched.0, first - self.fetched.1.start, end - self.unread.start);
            let rows = match series.is_newest_first() {
                true => (first + 1).saturating_sub(wanted)..first + 1,
                false => first..self.fetched.1.len().min(first + wanted),
            };
            for ((numbers, latest), units) in batch.prices.iter().zip(&mut self.latest).zip(&mut columns) {
                self.rounded_count += match series.is_newest_first() {
                    true => numbers.to_grid(rows.clone().rev(), grid, latest, units),
                    false => numbers.to_grid(rows.clone(), grid, latest, units),
                };
            }
            let in_order =
                (0..rows.len()).map(|at| if series.is_newest_first() { rows.end - 1 - at } else { rows.start + at });
            for [bid, ask] in in_order.clone().map_while(|row| batch.sizes(row, series.mark, &mut self.sizes)) {
                bid_sizes.push(bid);
                ask_sizes.push(ask);
            }
            if let Some(column) = batch.extra(Extra::Position) {
                for row in in_order {
                    let stated = column.get(row, series.mark).and_then(|stated| positions::units(stated, 0).ok());
                    self.position = *positions.push_mut(stated.unwrap_or(self.position));
                }
            }
            self.unread.start += rows.len();
        }
        let mut columns = columns.into_iter();
        let quotes = Quotes::new(columns.next().unwrap_or_default(), columns.next());
        let mut ticks = Ticks::new(Prices::Fixed(quotes)).with_sizes(bid_sizes, ask_sizes);
        if let Some(lookup) = &mut self.times {
            let beyond = || io::Error::other("a time is outside the years 1678 to 2262");
            ticks.times =
                wanted.clone().map(|tick| lookup.moment(tick)?.ok_or_else(beyond)).collect::<io::Result<_>>()?;
        }
        if series.own.held.is_none() {
            return Ok(Some(ticks.with_positions(Vec::from_iter(positions.iter().map(|units| units.signum() as i32)))));
        }
        let [start, end] =
            [wanted.start, wanted.end].map(|tick| series.own.fills.partition_point(|fill| fill.index < tick as u64));
        let changes = positions.into_iter().flat_map(|position| self.position_fills.next(position));
        Ok(Some(ticks.with_fills(Vec::from_iter(changes.chain(series.own.fills[start..end].iter().copied())))))
    }
}
