//! Turns a series' times into Unix nanoseconds, oldest first.

use super::{
    batch::{NO_MOMENT, Times},
    cells::{
        time::{Shape, Stamp, Zone},
        units::{DAY, HOUR},
        zone::LocalClock,
    },
    layout::TimeColumns,
};

/// Follows times of day that have no date.
#[derive(Clone, Copy, Default)]
pub struct Midnights {
    latest: Option<i128>,
}

impl Midnights {
    /// The time since the first row's midnight. A leap by nearly a whole day has passed another.
    pub fn count_from_first(&mut self, time: i128) -> i128 {
        let latest = self.latest.unwrap_or(time);
        let same_day = latest.div_euclid(DAY) * DAY + time;
        let leap = same_day - latest;
        *self.latest.insert(same_day - if leap.abs() > 20 * HOUR { leap.signum() * DAY } else { 0 })
    }
}

/// Only the rows before it can tell which of its two moments a repeated local time is, so this takes them in order.
#[derive(Clone, Default)]
pub struct Moments {
    clock: LocalClock,
    midnights: Midnights,
}

impl Moments {
    /// A moment for each time under one reading of dates, or `None` if the times are their own moments.
    pub fn work_out(&mut self, times: &Times, reading: usize, columns: &TimeColumns) -> Option<Vec<i64>> {
        let is_own =
            |(_, shape): (_, Shape)| !shape.is_time_of_day() && (shape.zone == Zone::Known || columns.zone.is_none());
        if times.len() == 0 || times.plain().is_some_and(is_own) {
            return None;
        }
        let parser = &mut columns.parser.clone();
        let moment = |row| self.next(times.stamp(row, parser)?, reading, columns)?.try_into().ok();
        Some((0..times.len()).map(moment).map(|moment| moment.unwrap_or(NO_MOMENT)).collect())
    }

    #[inline]
    pub fn next(&mut self, stamp: Stamp, reading: usize, columns: &TimeColumns) -> Option<i128> {
        match (stamp.time_in(reading, columns.zone.as_ref())?, &columns.zone) {
            ((time, _), _) if stamp.shape.is_time_of_day() => Some(self.midnights.count_from_first(time)),
            ((local, true), Some(zone)) => self.clock.next(zone, local),
            ((time, _), _) => Some(time),
        }
    }
}
