//! The stretch of time that books are scored over.

use std::ops::Range;

use jiff::Timestamp;

use crate::model::{Calendar, Error, Field, Schedule};

const PERIOD_FIELDS: [Field; 3] = [
    Field::Other("window.period.every"),
    Field::Other("window.period.time_zone"),
    Field::Other("window.period.starts_at"),
];

pub enum Window {
    Fixed(Range<i64>),
    /// The period that the server's clock is in.
    Current(Schedule),
}

impl Window {
    pub fn new(start: Option<i64>, end: Option<i64>, period: Option<Calendar>, at: Option<i64>) -> Result<Self, Error> {
        let refuse = |problem| Err(Error::invalid(Field::Other("window"), problem));
        match (start, end, period, at) {
            (Some(start), Some(end), None, None) if end < start => refuse("end_time is before start_time; swap them"),
            (Some(start), end, None, None) => Ok(Self::Fixed(start..end.unwrap_or(i64::MAX))),
            (None, None, Some(period), Some(at)) => Ok(Self::Fixed(period.check(PERIOD_FIELDS)?.period_of(at))),
            (None, None, Some(period), None) => Ok(Self::Current(period.check(PERIOD_FIELDS)?)),
            _ => refuse("set start_time with an optional end_time, or else period with an optional at_time"),
        }
    }

    pub fn times_now(&self) -> Range<i64> {
        match self {
            Self::Fixed(times) => times.clone(),
            Self::Current(schedule) => schedule.period_of(Timestamp::now().as_nanosecond() as i64),
        }
    }
}
