//! Finds what a file says of one tick.

use std::{io, ops::Range};

use super::{series::Series, spool::Spool};
use crate::read::{batch::Batch, cells::time::Parser};

pub struct Lookup<'a> {
    spool: &'a Spool,
    series: &'a Series,
    parser: Parser,
    /// The batch that was fetched last, and its rows. Ticks are mostly asked for in order.
    held: (Batch, Range<usize>),
}

impl<'a> Lookup<'a> {
    pub(super) fn new(spool: &'a Spool, series: &'a Series, parser: Parser) -> Self {
        Self { spool, series, parser, held: (Batch::default(), 0..0) }
    }

    /// A tick's time as the file has it.
    pub fn time_text(&mut self, tick: usize) -> io::Result<String> {
        let (batch, row) = self.at(self.series.steps.start + tick)?;
        Ok(String::from_utf8_lossy(&batch.times.text(row)).into_owned())
    }

    /// A tick's time in Unix nanoseconds, where the file leaves no doubt of it.
    pub fn moment(&mut self, tick: usize) -> io::Result<Option<i64>> {
        Ok(self.wide_moment(self.series.steps.start + tick)?.and_then(|time| time.try_into().ok()))
    }

    pub(super) fn wide_moment(&mut self, step: usize) -> io::Result<Option<i128>> {
        let verdict = &self.series.verdict;
        let Some(&reading) = verdict.readings.first().filter(|_| verdict.doubt.is_none()) else { return Ok(None) };
        let row = self.at(step)?.1;
        Ok(self.held.0.times.stamp(row, &mut self.parser).and_then(|stamp| stamp.readings[reading]))
    }

    /// The batch that holds a step, and its row there.
    pub(super) fn at(&mut self, step: usize) -> io::Result<(&Batch, usize)> {
        let row = self.series.turn(step);
        if !self.held.1.contains(&row) {
            let parked = self.series.batch_of(row);
            self.held = (self.spool.fetch(parked)?, parked.rows.clone());
        }
        Ok((&self.held.0, row - self.held.1.start))
    }
}
