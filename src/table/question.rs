//! What a table is read for, as far as that bears on how it is read.

use jiff::tz::TimeZone;

use crate::model::{Calendar, Error, PERIOD_FIELDS, SESSION_FIELDS, Schedule, Terms};

#[derive(Clone, Debug, Default)]
pub struct Question {
    pub terms: Terms,
    pub periods: Option<Calendar>,
    /// The zone of the calendars, if the user gave one.
    pub time_zone: Option<TimeZone>,
    /// How the grid is chosen if the terms state no scale.
    pub scaling: Scaling,
    pub purpose: Purpose,
    /// Whether an unset `max_position` becomes the most that the user held.
    pub takes_size_held: bool,
    /// Whether `direction` becomes the sides that the user held.
    pub takes_sides_held: bool,
    /// Whether a fill's `tick_index` is a place among the rows given, as every index is in Python.
    pub indexes_rows: bool,
    /// How many of the first ticks a series holds already. Those are never refused for their prices.
    pub stored_ticks: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scaling {
    /// The most decimals that a price is written with.
    #[default]
    AsWritten,
    /// The default scale, unless the prices are too small or too large for it. Doubles have no written decimals, and a
    /// new series needs room for the prices to come.
    Usual,
    /// This scale, which a feed or a stored series already has. Prices that are too small for it are refused.
    Fixed(u32),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
    #[default]
    Solve,
    Label,
    Store,
}

impl Question {
    /// Whether the rules or the periods cannot do without times.
    pub fn needs_times(&self) -> bool {
        self.terms.timed_rule().is_some() || self.periods.is_some()
    }

    /// Puts the calendars in the zone that the data names, unless the user gave one.
    pub(super) fn follow_zone(&mut self, zone: &TimeZone) {
        let Some(name) = zone.iana_name().filter(|_| self.time_zone.is_none()) else { return };
        for calendar in self.terms.session.iter_mut().chain(&mut self.periods) {
            calendar.time_zone = name.into();
        }
        self.time_zone = Some(zone.clone());
    }

    /// The calendars that are cut in UTC only because nobody has named a zone.
    pub(super) fn schedules_without_a_zone(&self) -> Result<Vec<Schedule>, Error> {
        let calendars = [(&self.terms.session, SESSION_FIELDS), (&self.periods, PERIOD_FIELDS)];
        let unzoned = calendars.into_iter().filter(|_| self.time_zone.is_none());
        unzoned.filter_map(|(calendar, fields)| Some(calendar.as_ref()?.check(fields))).collect()
    }
}
