//! Sorts the rows of a table's batches out by series, and parks them.

use std::sync::Arc;

use super::spool::{Batches, Spool};
use crate::table::{Result, batch::Batch, input::Chunk, layout::Layout, order::Order, survey::Survey};

/// Rows wait in memory until they fill this, so that interleaved series are not parked a row at a time.
const WAITING_BYTES: usize = 32 << 20;

/// The rows of one series that count, in the table's order.
#[derive(Default)]
pub struct Gathered {
    pub rows: Batches,
    pub order: Order,
    /// The place of one of its first rows among the table's.
    pub first_row: u64,
    waiting: Batch,
}

pub struct Gatherer {
    pub spool: Spool,
    /// By the series' number. `None` where it has had no row, or is not wanted.
    pub series: Vec<Option<Box<Gathered>>>,
    waiting_bytes: usize,
}

impl Gatherer {
    pub fn new(spool: Spool) -> Self {
        Self { spool, series: Vec::new(), waiting_bytes: 0 }
    }

    pub fn add(&mut self, batch: &Arc<Batch>, survey: &Survey, layout: &Layout) -> Result<()> {
        survey.sort_out(batch, layout, &mut |number, columns, rows| {
            self.series.resize_with(self.series.len().max(number + 1), || None);
            let series = self.series[number].get_or_insert_with(|| {
                let first_row = match rows.and_then(<[_]>::first) {
                    Some(&row) => batch.rows.get(row),
                    None => survey.first_row_of(number, batch, layout),
                };
                Box::new(Gathered { first_row, ..Gathered::default() })
            });
            // Most tables have one series and no gaps, and their batches are parked as they come.
            let is_whole = rows.is_none() && columns.len() == batch.prices.len();
            if is_whole || !series.waiting.times.accepts(&batch.times) || series.waiting.len() >= Chunk::rows_for(1) {
                self.waiting_bytes -= series.flush(layout, &mut self.spool)?;
            }
            if is_whole {
                return series.park(batch.clone(), layout, &mut self.spool);
            }
            let all_rows = Vec::from_iter(0..if rows.is_none() { batch.len() } else { 0 });
            self.waiting_bytes -= series.waiting.bytes();
            series.waiting.extend_from(batch, &batch.prices[columns], rows.unwrap_or(&all_rows));
            self.waiting_bytes += series.waiting.bytes();
            Ok(())
        })?;
        if self.waiting_bytes > WAITING_BYTES { self.flush(layout) } else { Ok(()) }
    }

    /// Parks every row that still waits.
    pub fn flush(&mut self, layout: &Layout) -> Result<()> {
        for series in self.series.iter_mut().flatten() {
            self.waiting_bytes -= series.flush(layout, &mut self.spool)?;
        }
        Ok(())
    }
}

impl Gathered {
    /// Returns the bytes that no longer wait.
    fn flush(&mut self, layout: &Layout, spool: &mut Spool) -> Result<usize> {
        if self.waiting.len() == 0 {
            return Ok(0);
        }
        let waiting = std::mem::take(&mut self.waiting);
        let bytes = waiting.bytes();
        self.park(waiting.into(), layout, spool).map(|()| bytes)
    }

    pub fn park(&mut self, batch: Arc<Batch>, layout: &Layout, spool: &mut Spool) -> Result<()> {
        self.order.observe(&batch, &layout.time);
        spool.park(batch, &mut self.rows)
    }
}
