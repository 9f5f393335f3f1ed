//! Finds what a file says of one tick.

use std::{io, ops::Range};

use jiff::tz::TimeZone;

use super::{series::Series, spool::Spool};
use crate::read::{
    batch::Batch,
    cells::{
        time::Parser,
        units::HOUR,
        zone::{self, LocalClock},
    },
    layout::Layout,
};

pub struct Lookup<'a> {
    spool: &'a Spool,
    series: &'a Series,
    parser: Parser,
    zone: Option<&'a TimeZone>,
    /// The latest step that lay in a repeated hour, with its local time and the clock after it.
    repeated: Option<(usize, i128, LocalClock)>,
    /// The batch that was fetched last, and its rows. Ticks are mostly asked for in order.
    fetched: (Batch, Range<usize>),
}

impl<'a> Lookup<'a> {
    pub(super) fn new(spool: &'a Spool, series: &'a Series, layout: &'a Layout) -> Self {
        Self {
            spool,
            series,
            parser: layout.parser.clone(),
            zone: layout.zone.as_ref(),
            repeated: None,
            fetched: (Batch::default(), 0..0),
        }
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

    pub(super) fn line(&mut self, step: usize) -> io::Result<u64> {
        self.at(step).map(|(batch, row)| batch.lines[row] as u64)
    }

    pub(super) fn wide_moment(&mut self, step: usize) -> io::Result<Option<i128>> {
        let (time, zone) = match (self.reading(step)?, self.zone) {
            (Some((time, true)), Some(zone)) => (time, zone),
            (reading, _) => return Ok(reading.map(|(time, _)| time)),
        };
        match zone::moments(zone, time) {
            Some([first, second]) if first != second => self.repeated_moment(step, time, zone),
            moments => Ok(moments.map(|[only, _]| only)),
        }
    }

    /// Only the rows before it can tell which of its two moments a repeated time is, so they are read again.
    fn repeated_moment(&mut self, step: usize, time: i128, zone: &TimeZone) -> io::Result<Option<i128>> {
        let is_near = |other: i128| (time - other).abs() <= 2 * HOUR;
        let (mut start, mut clock) = (step, LocalClock::default());
        match self.repeated {
            Some((earlier, other, saved)) if earlier < step && is_near(other) => (start, clock) = (earlier + 1, saved),
            _ => {
                while start > 0 && self.reading(start - 1)?.is_some_and(|(other, _)| is_near(other)) {
                    start -= 1;
                }
            }
        }
        let mut moment = None;
        for step in start..=step {
            moment = self.reading(step)?.and_then(|(time, _)| clock.next(zone, time));
        }
        self.repeated = Some((step, time, clock));
        Ok(moment)
    }

    /// The time of a step, and whether it is local.
    fn reading(&mut self, step: usize) -> io::Result<Option<(i128, bool)>> {
        let verdict = &self.series.verdict;
        let Some(&reading) = verdict.readings.first().filter(|_| verdict.doubt.is_none()) else { return Ok(None) };
        let row = self.at(step)?.1;
        let stamp = self.fetched.0.times.stamp(row, &mut self.parser);
        Ok(stamp.and_then(|stamp| stamp.time_in(reading, self.zone)))
    }

    /// The batch that holds a step, and its row there.
    pub(super) fn at(&mut self, step: usize) -> io::Result<(&Batch, usize)> {
        let row = self.series.row_of(step);
        if !self.fetched.1.contains(&row) {
            let parked = self.series.batch_of(row);
            self.fetched = (self.spool.fetch(parked)?, parked.rows.clone());
        }
        Ok((&self.fetched.0, row - self.fetched.1.start))
    }
}
