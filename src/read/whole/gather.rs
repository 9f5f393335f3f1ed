//! Sorts the rows of a file's batches out by series, and parks them.

use super::{
    extent::Extent,
    spool::{Parked, Spool},
};
use crate::read::{
    batch::{BATCH_ROWS, Batch},
    cells::time::Parser,
    order::Order,
    survey::Survey,
};

/// Rows wait in memory until they fill this, so that interleaved series are not parked a row at a time.
const WAITING_BYTES: usize = 32 << 20;

/// One series' rows that have a price, in the file's order.
#[derive(Default)]
pub struct Gathered {
    pub parked: Vec<Parked>,
    pub extent: Extent,
    pub order: Order,
    waiting: Batch,
}

#[derive(Default)]
pub struct Gatherer {
    pub spool: Spool,
    /// By the series' number. `None` where it has had no row, or is not wanted.
    pub series: Vec<Option<Box<Gathered>>>,
    waiting_bytes: usize,
}

impl Gatherer {
    pub fn add(&mut self, batch: &Batch, survey: &Survey) -> anyhow::Result<()> {
        let parser = &mut survey.layout.parser.clone();
        let mut rows: Vec<usize> = (0..batch.len()).collect();
        if !batch.symbols.is_sorted() {
            rows.sort_by_key(|&row| batch.symbols[row]);
        }
        let symbol_of = |row| batch.symbol(row);
        let is_one_symbol = rows.first().map(|&row| symbol_of(row)) == rows.last().map(|&row| symbol_of(row));
        for rows in rows.chunk_by(|&a, &b| is_one_symbol || symbol_of(a) == symbol_of(b)) {
            for (number, columns) in survey.series_of(symbol_of(rows[0])) {
                self.series.resize_with(self.series.len().max(number + 1), || None);
                let (series, prices) = (self.series[number].get_or_insert_default(), &batch.prices[columns]);
                let has_gaps = prices.iter().any(|column| rows.len() < batch.len() || column.has_missing());
                // Most files have one series and no gaps, and their batches are parked as they come.
                if !has_gaps && prices.len() == batch.prices.len() && series.waiting.len() == 0 {
                    series.park(batch, parser, &mut self.spool)?;
                    continue;
                }
                if !series.waiting.times.accepts(&batch.times) || series.waiting.len() >= BATCH_ROWS {
                    self.waiting_bytes -= series.flush(parser, &mut self.spool)?;
                }
                let priced: Vec<usize> =
                    rows.iter().copied().filter(|&row| prices.iter().any(|column| !column.is_missing(row))).collect();
                self.waiting_bytes -= series.waiting.bytes();
                series.waiting.extend_from(batch, prices, &priced);
                self.waiting_bytes += series.waiting.bytes();
            }
        }
        if self.waiting_bytes > WAITING_BYTES { self.flush(survey) } else { Ok(()) }
    }

    /// Parks every row that still waits.
    pub fn flush(&mut self, survey: &Survey) -> anyhow::Result<()> {
        let parser = &mut survey.layout.parser.clone();
        for series in self.series.iter_mut().flatten() {
            self.waiting_bytes -= series.flush(parser, &mut self.spool)?;
        }
        Ok(())
    }
}

impl Gathered {
    /// Returns the bytes that no longer wait.
    fn flush(&mut self, parser: &mut Parser, spool: &mut Spool) -> anyhow::Result<usize> {
        let waiting = std::mem::take(&mut self.waiting);
        if waiting.len() > 0 {
            self.park(&waiting, parser, spool)?;
        }
        Ok(waiting.bytes())
    }

    fn park(&mut self, batch: &Batch, parser: &mut Parser, spool: &mut Spool) -> anyhow::Result<()> {
        self.extent.observe(batch, 0..batch.len());
        if batch.times.len() > 0 {
            self.order.observe_all(batch, parser);
        }
        spool.park(batch, &mut self.parked)
    }
}
