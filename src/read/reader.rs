//! Reads a loaded series back from the spool, oldest tick first.

use std::{io, ops::Range};

use anyhow::ensure;

use super::{
    Series,
    spool::{Chunk, Spool},
    time::{Parser, RowOrder, Verdict},
};
use crate::model::{Prices, Quotes, Ticks};

/// Reads one series by tick index, which is oldest first.
pub struct SeriesReader<'a> {
    spool: &'a Spool,
    /// What is being read.
    pub series: &'a Series,
    parser: Parser,
    /// Two chunks are kept, since trades are looked up some way behind the prices being solved.
    /// A sorted series jumps about, so all of its chunks are.
    cache: Vec<(Option<usize>, Chunk)>,
    /// How many prices rounding has changed.
    pub rounded_count: u64,
}

impl<'a> SeriesReader<'a> {
    pub(super) fn new(spool: &'a Spool, series: &'a Series, parser: Parser) -> Self {
        Self { spool, series, parser, cache: Vec::new(), rounded_count: 0 }
    }

    #[inline(always)]
    fn chunk_of(&mut self, row: usize, with_times: bool) -> io::Result<(&Chunk, usize)> {
        let (parked, sorted) = (&self.series.parked, self.series.verdict.row_order == RowOrder::Mixed);
        let current = self
            .cache
            .get(usize::from(with_times))
            .and_then(|slot| slot.0)
            .filter(|&at| parked[at].rows.contains(&row));
        let at = current.unwrap_or_else(|| parked.partition_point(|parked| parked.rows.end <= row));
        let slot = if sorted { at } else { usize::from(with_times) };
        if self.cache.len() <= slot {
            self.cache.resize_with(slot + 1, Default::default);
        }
        let (held, chunk) = &mut self.cache[slot];
        if held.replace(at) != Some(at) {
            self.spool.fetch(&parked[at], with_times || sorted, chunk)?;
        }
        Ok((chunk, row - parked[at].rows.start))
    }

    /// The ticks in `range`, without times.
    pub fn ticks(&mut self, range: Range<usize>) -> io::Result<Ticks<'static>> {
        let Series { mark, price_columns, has_positions, .. } = *self.series;
        let (scale, mut rounded) = (self.series.rules.grid_scale(), 0);
        let mut columns = [(); 2].map(|()| Vec::with_capacity(range.len()));
        let mut positions = Vec::new();
        for tick in range {
            let (chunk, row) = self.chunk_of(self.series.row_of(tick), false)?;
            for (at, column) in columns.iter_mut().enumerate().take(price_columns) {
                let price =
                    chunk.price(row * price_columns + at, mark).to_grid(scale).expect("the scale was chosen to fit");
                rounded += u64::from(price.rounded);
                column.push(price.units);
            }
            positions.extend(has_positions.then(|| chunk.position(row)));
        }
        self.rounded_count += rounded;
        let [bids, asks] = columns;
        let prices = Prices::Fixed(Quotes::new(bids, (price_columns == 2).then_some(asks)));
        Ok(Ticks::new(prices).with_positions(positions))
    }

    /// A tick's time as the file has it.
    pub fn time_text(&mut self, tick: usize) -> io::Result<String> {
        let (chunk, row) = self.chunk_of(self.series.row_of(tick), true)?;
        Ok(String::from_utf8_lossy(chunk.time(row)).into_owned())
    }

    /// A tick's time in Unix nanoseconds, where the file leaves no doubt of it.
    pub fn moment(&mut self, tick: usize) -> io::Result<Option<i64>> {
        let Verdict { readings, doubt: None, .. } = &self.series.verdict else { return Ok(None) };
        Ok(self.reading(self.series.row_of(tick), readings[0])?.and_then(|time| time.try_into().ok()))
    }

    fn reading(&mut self, row: usize, reading: usize) -> io::Result<Option<i128>> {
        let mut parser = std::mem::take(&mut self.parser);
        let (chunk, row) = self.chunk_of(row, true)?;
        let stamp = parser.parse(chunk.time(row));
        self.parser = parser;
        Ok(stamp.and_then(|stamp| stamp.readings[reading]))
    }

    /// The rows in the order of their times, which must be the same under every reading.
    pub(super) fn sorted_rows(&mut self) -> anyhow::Result<Vec<usize>> {
        let mut agreed = None;
        for &reading in &self.series.verdict.readings {
            let times =
                (0..self.series.tick_count).map(|row| self.reading(row, reading)).collect::<io::Result<Vec<_>>>()?;
            let mut rows: Vec<usize> = (0..times.len()).collect();
            rows.sort_by_key(|&row| times[row]);
            ensure!(agreed.is_none_or(|agreed| agreed == rows), Verdict::AMBIGUOUS);
            agreed = Some(rows);
        }
        Ok(agreed.unwrap_or_default())
    }
}
