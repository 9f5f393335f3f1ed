//! The ends of a range of time.

use std::str::FromStr;

use jiff::{
    Span,
    civil::{Date, DateTime},
    fmt::temporal::Pieces,
    tz::{Offset, TimeZone},
};

/// A year, a month, a day or a moment. A range takes in the whole of both its ends.
#[derive(Clone, Debug)]
pub struct RangeEnd {
    first: DateTime,
    /// The first time after it.
    after: DateTime,
    zone: Option<TimeZone>,
}

impl RangeEnd {
    /// Its first moment, and the first after it. Without a zone of its own it is in `zone`, or else in UTC.
    pub fn moments(&self, zone: Option<&TimeZone>) -> [i128; 2] {
        let zone = self.zone.as_ref().or(zone).cloned().unwrap_or(TimeZone::UTC);
        let beyond = |time: DateTime| if time.year() < 0 { i128::MIN } else { i128::MAX };
        [self.first, self.after]
            .map(|time| zone.to_timestamp(time).map_or(beyond(time), |moment| moment.as_nanosecond()))
    }

    pub fn has_zone(&self) -> bool {
        self.zone.is_some()
    }
}

impl FromStr for RangeEnd {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let whole = |first: Date, length| Some((first.into(), DateTime::from(first).checked_add(length).ok()?, None));
        let parsed = match text.len() {
            4 => format!("{text}-01-01").parse().ok().and_then(|first| whole(first, Span::new().years(1))),
            7 => format!("{text}-01").parse().ok().and_then(|first| whole(first, Span::new().months(1))),
            _ => Pieces::parse(text).ok().and_then(|pieces| {
                let Some(time) = pieces.time() else { return whole(pieces.date(), Span::new().days(1)) };
                let (first, zone) =
                    (pieces.date().to_datetime(time), pieces.to_numeric_offset().map(Offset::to_time_zone));
                Some((first, first.checked_add(Span::new().nanoseconds(1)).ok()?, zone.or(pieces.to_time_zone().ok()?)))
            }),
        };
        let expected = "expected a time such as 2024, 2024-03, 2024-03-11, 2024-03-11T09:30 or 2024-03-11T14:30Z";
        parsed.map(|(first, after, zone)| Self { first, after, zone }).ok_or(expected)
    }
}
