//! Finds what a table says of one tick.

use std::{ops::Range, sync::Arc};

use super::{series::Series, spool::Spool};
use crate::table::{
    Result,
    batch::{Batch, NO_MOMENT},
    order::TimeDoubt,
};

pub struct Lookup<'a> {
    spool: &'a Spool,
    series: &'a Series,
    /// The batch that was fetched last, and its ticks. Ticks are mostly asked for in order.
    fetched: (Arc<Batch>, Range<usize>),
}

impl<'a> Lookup<'a> {
    pub(super) fn new(spool: &'a Spool, series: &'a Series) -> Self {
        Self { spool, series, fetched: (Arc::default(), 0..0) }
    }

    /// A tick's time as the table has it.
    pub fn time_text(&mut self, tick: usize) -> Result<String> {
        let (batch, row) = self.at(tick)?;
        Ok(String::from_utf8_lossy(&batch.times.text(row)).into_owned())
    }

    /// A tick's time in Unix nanoseconds, where the table leaves no doubt of it.
    pub fn moment(&mut self, tick: usize) -> Result<Option<i64>> {
        match self.series.time_doubt {
            None | Some(TimeDoubt::OutOfRange) => self.time(tick),
            Some(_) => Ok(None),
        }
    }

    /// A tick's time as a number for its table's [`Clock`](crate::table::Clock) to show, even if it names no moment.
    pub fn time(&mut self, tick: usize) -> Result<Option<i64>> {
        let is_a_guess = self.series.time_doubt == Some(TimeDoubt::DateOrder);
        let (batch, row) = self.at(tick)?;
        Ok(batch.moments().get(row).copied().filter(|&time| time != NO_MOMENT && !is_a_guess))
    }

    /// A tick's place among the table's rows.
    #[inline]
    pub fn row(&mut self, tick: usize) -> Result<u64> {
        self.at(tick).map(|(batch, row)| batch.rows.get(row))
    }

    /// The batch that holds a tick, and its row there.
    #[inline]
    fn at(&mut self, tick: usize) -> Result<(&Batch, usize)> {
        if !self.fetched.1.contains(&tick) {
            let parked = self.series.ticks.around(tick);
            self.fetched = (self.spool.fetch(parked)?, parked.rows.clone());
        }
        Ok((&self.fetched.0, tick - self.fetched.1.start))
    }
}
