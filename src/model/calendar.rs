//! Cuts time into consecutive periods, such as trading days or months.

use std::ops::Range;

use jiff::{
    Timestamp, ToSpan,
    civil::{Date, Time},
    tz::TimeZone,
};

use super::{
    error::Error,
    field::Field,
    span::{DAY, SECOND, nanoseconds},
};

/// Cuts time into consecutive periods. It is checked by the rules or the solver that it is given to.
///
/// ```
/// use profit_service::{Calendar, Rules};
///
/// let fx_day = Calendar::every("1d").in_zone("America/New_York").starting_at("17:00");
/// assert!(Rules::builder().session(fx_day).build().is_ok());
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Calendar {
    pub(crate) every: String,
    pub(crate) time_zone: String,
    pub(crate) starts_at: String,
}

/// What errors call a calendar's three parts.
pub type CalendarFields = [Field; 3];
pub const SESSION_FIELDS: CalendarFields =
    [Field::Rule("session.every"), Field::Rule("session.time_zone"), Field::Rule("session.starts_at")];
pub const PERIOD_FIELDS: CalendarFields =
    [Field::Include("periods.every"), Field::Include("periods.time_zone"), Field::Include("periods.starts_at")];

impl Calendar {
    /// A span of whole seconds that divides a day, such as `5m`, or `1d`, `1w` (from Monday), `1mo`, `3mo` or `1y`.
    pub fn every(length: &str) -> Self {
        Self { every: length.into(), ..Self::default() }
    }

    /// An IANA name. The default is UTC.
    pub fn in_zone(self, name: &str) -> Self {
        Self { time_zone: name.into(), ..self }
    }

    /// The local time at which a day begins, as `HH:MM`. A day that begins at 12:00 or later bears the next date.
    pub fn starting_at(self, time: &str) -> Self {
        Self { starts_at: time.into(), ..self }
    }

    pub(crate) fn check(&self, [every, time_zone, starts_at]: CalendarFields) -> Result<Schedule, Error> {
        let refusal = |field, text: &str, remedy| Error::invalid(field, format!("\"{text:.40}\" is {remedy}"));
        let length = match (&*self.every, nanoseconds(&self.every)) {
            (_, Some(DAY)) => Length::Day,
            (_, Some(span)) if span >= SECOND && span % SECOND == 0 && DAY % span == 0 => Length::Elapsed(span),
            ("1w", _) => Length::Week,
            ("1mo", _) => Length::Months(1),
            ("3mo", _) => Length::Months(3),
            ("1y", _) => Length::Months(12),
            (text, _) => {
                let remedy = "not a period; use a span that divides a day, such as 5m or 4h, or 1d, 1w, 1mo, 3mo or 1y";
                return Err(refusal(every, text, remedy));
            }
        };
        let zone = match &*self.time_zone {
            "" => TimeZone::UTC,
            name => TimeZone::get(name).ok().filter(|zone| !zone.is_unknown()).ok_or_else(|| {
                refusal(time_zone, name, "not a known zone; use an IANA name such as America/New_York")
            })?,
        };
        let day_start = match &*self.starts_at {
            "" => Time::midnight(),
            text => Time::strptime("%H:%M", text)
                .ok()
                .filter(|_| text.len() <= "HH:MM".len())
                .ok_or_else(|| refusal(starts_at, text, "not a time of day; use HH:MM, such as 17:00"))?,
        };
        Ok(Schedule { length, zone, day_start })
    }
}

#[derive(Clone, Copy, Debug)]
enum Length {
    /// Nanoseconds, counted from each day's start.
    Elapsed(i64),
    Day,
    Week,
    Months(i8),
}

/// A calendar that has been checked.
#[derive(Clone, Debug)]
pub struct Schedule {
    length: Length,
    zone: TimeZone,
    day_start: Time,
}

const IN_RANGE: &str = "64 bits of nanoseconds reach only the years 1677 to 2262";

impl Schedule {
    /// The period that holds `time`, cut off at the ends of 64 bits.
    pub fn period_of(&self, time: i64) -> Range<i64> {
        let date = self.date_of(time);
        let (first, length) = match self.length {
            Length::Elapsed(_) | Length::Day => (date, 1.day()),
            Length::Week => (date - i64::from(date.weekday().to_monday_zero_offset()).days(), 1.week()),
            Length::Months(count) => (date.first_of_month() - ((date.month() - 1) % count).months(), count.months()),
        };
        let (mut start, mut end) = (self.start_of(first), self.start_of(first + length));
        if let Length::Elapsed(span) = self.length {
            start = i128::from(time) - (i128::from(time) - start) % i128::from(span);
            end = end.min(start + i128::from(span));
        }
        let narrow = |time: i128| time.clamp(i64::MIN.into(), i64::MAX.into()) as i64;
        narrow(start)..narrow(end)
    }

    /// About how long a period is, in nanoseconds, and never much more than that.
    pub fn shortest(&self) -> i64 {
        if let Length::Elapsed(span) = self.length { span } else { DAY }
    }

    /// What people call the period that begins at `start`, such as `2025-03` or `2025-03-10 09:30`.
    pub fn name(&self, start: i64) -> String {
        let date = self.date_of(start);
        match self.length {
            Length::Elapsed(span) if span % (60 * SECOND) == 0 => self.local(start).strftime("%F %H:%M").to_string(),
            Length::Elapsed(_) => self.local(start).strftime("%F %T").to_string(),
            Length::Day | Length::Week => date.to_string(),
            Length::Months(1) => date.strftime("%Y-%m").to_string(),
            Length::Months(3) => format!("{} Q{}", date.year(), (date.month() + 2) / 3),
            Length::Months(_) => date.year().to_string(),
        }
    }

    fn local(&self, time: i64) -> jiff::civil::DateTime {
        self.zone.to_datetime(Timestamp::from_nanosecond(time.into()).expect(IN_RANGE))
    }

    /// The date that the day around `time` bears.
    fn date_of(&self, time: i64) -> Date {
        // That is at most one later than the clock's date, or two where the clock has been set back over midnight.
        let mut date = self.local(time).date() + 2.days();
        while self.start_of(date) > time.into() {
            date = date.yesterday().expect(IN_RANGE);
        }
        date
    }

    /// jiff moves a skipped time forward and takes a repeated one the first time, as a calendar must.
    fn start_of(&self, date: Date) -> i128 {
        let date = if self.day_start.hour() >= 12 { date.yesterday().expect(IN_RANGE) } else { date };
        self.zone.to_timestamp(date.to_datetime(self.day_start)).expect(IN_RANGE).as_nanosecond()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn periods_follow_the_local_clock() {
        let moment = |text: &str| format!("{text}Z").parse::<Timestamp>().unwrap().as_nanosecond() as i64;
        for (every, starts_at, time, start, end, name) in [
            // The clocks of New York skip 02:00 to 03:00 on 9 March 2025, and repeat 01:00 to 02:00 on 2 November.
            ("1d", "02:30", "2025-03-09T12:00", "2025-03-09T07:30", "2025-03-10T06:30", "2025-03-09"),
            ("1d", "01:30", "2025-11-02T06:10", "2025-11-02T05:30", "2025-11-03T06:30", "2025-11-02"),
            ("4h", "", "2025-11-03T04:30", "2025-11-03T04:00", "2025-11-03T05:00", "2025-11-02 23:00"),
            ("1w", "17:00", "2025-01-05T22:00", "2025-01-05T22:00", "2025-01-12T22:00", "2025-01-06"),
            ("1mo", "17:00", "2025-01-31T21:59", "2024-12-31T22:00", "2025-01-31T22:00", "2025-01"),
            ("3mo", "", "2025-06-30T12:00", "2025-04-01T04:00", "2025-07-01T04:00", "2025 Q2"),
        ] {
            let calendar = Calendar::every(every).in_zone("America/New_York").starting_at(starts_at);
            let schedule = calendar.check(SESSION_FIELDS).unwrap();
            assert_eq!(schedule.period_of(moment(time)), moment(start)..moment(end), "{every} at {time}");
            assert_eq!(schedule.name(moment(start)), name);
            assert_eq!((schedule.period_of(i64::MIN).start, schedule.period_of(i64::MAX).end), (i64::MIN, i64::MAX));
        }
    }
}
