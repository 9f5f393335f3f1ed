//! Reads a series' ticks back from the spool, on its grid and oldest first.

use super::{series::Series, spool::Spool};
use crate::{
    model::Ticks,
    table::{Result, grid::Piece},
};

pub struct TickReader<'a> {
    spool: &'a Spool,
    series: &'a Series,
    is_timed: bool,
    scale: u32,
    next_tick: usize,
    /// The batch that was fetched last.
    piece: Option<Piece>,
    /// How many prices rounding has changed.
    pub rounded_count: u64,
}

impl<'a> TickReader<'a> {
    pub(super) fn new(spool: &'a Spool, series: &'a Series, is_timed: bool) -> Self {
        Self { spool, series, is_timed, scale: series.rules.grid_scale(), next_tick: 0, piece: None, rounded_count: 0 }
    }

    /// For a grid that is no finer than the series' own.
    pub(super) fn on_grid(self, scale: u32) -> Self {
        Self { scale, ..self }
    }

    /// The next `count` ticks, or those that are left.
    pub fn next_ticks(&mut self, count: usize) -> Result<Option<Ticks<'static>>> {
        let start = self.next_tick;
        let end = self.series.tick_count().min(start.saturating_add(count));
        let mut all: Option<Ticks<'static>> = None;
        while self.next_tick < end {
            let first_tick = self.next_tick;
            let piece = self.piece()?;
            let offset = piece.first_index as usize;
            let (ticks, rounded_count) = piece.ticks(first_tick - offset..piece.tick_count().min(end - offset));
            self.next_tick += ticks.len();
            self.rounded_count += rounded_count;
            match &mut all {
                Some(all) => all.extend(&ticks),
                None => all = Some(ticks),
            }
        }
        Ok(match &self.series.fills {
            Some(fills) => all.map(|ticks| ticks.with_fills(fills.within(start as u64..end as u64))),
            None => all,
        })
    }

    /// The one that holds the next tick.
    fn piece(&mut self) -> Result<&Piece> {
        let series = self.series;
        let parked = series.ticks.around(self.next_tick);
        if self.piece.as_ref().is_none_or(|piece| piece.first_index != parked.rows.start as u64) {
            self.piece = Some(Piece {
                batch: if self.is_timed { self.spool.fetch(parked) } else { self.spool.fetch_values(parked) }?,
                mark: series.mark,
                scale: self.scale,
                is_timed: self.is_timed,
                first_index: parked.rows.start as u64,
                fills_from: self.piece.as_ref().map_or(series.fills_from, Piece::position_after),
            });
        }
        Ok(self.piece.as_ref().expect("it has just been fetched"))
    }
}
