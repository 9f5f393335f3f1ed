//! Time zones by name, and local times as moments.

use jiff::{
    Timestamp,
    tz::{AmbiguousOffset, Offset, TimeZone},
};

use super::units::{HOUR, SECOND};

/// Abbreviations in their most usual meaning, with hours east of UTC.
const OFFSETS: &str = "Z:0 UTC:0 GMT:0 WET:0 WEST:1 BST:1 CET:1 MEZ:1 CEST:2 MESZ:2 EET:2 EEST:3 MSK:3 HKT:8 SGT:8 JST:9 KST:9 \
                       AEST:10 AEDT:11 NZST:12 NZDT:13 EST:-5 EDT:-4 CST:-6 CDT:-5 MST:-7 MDT:-6 PST:-8 PDT:-7";
/// Abbreviations that follow the seasons.
const REGIONS: [(&str, &str); 4] = [
    ("ET", "America/New_York"),
    ("CT", "America/Chicago"),
    ("PT", "America/Los_Angeles"),
    ("CET/CEST", "Europe/Brussels"),
];

/// The zone for an abbreviation, or for an IANA name such as `Europe/Paris`.
pub fn named(name: &str) -> Option<TimeZone> {
    let hours = OFFSETS
        .split(' ')
        .find_map(|entry| entry.split_once(':').filter(|(known, _)| known.eq_ignore_ascii_case(name)));
    let region = REGIONS.iter().find(|(known, _)| *known == name).map(|region| region.1);
    match hours {
        Some((_, hours)) => Some(TimeZone::fixed(Offset::from_hours(hours.parse().ok()?).ok()?)),
        None => TimeZone::get(region.or(name.contains('/').then_some(name))?).ok(),
    }
}

/// The first and the last moment at which a zone's clock showed `local`. They differ in the hour that autumn repeats.
pub fn moments(zone: &TimeZone, local: i128) -> Option<[i128; 2]> {
    let shown = Offset::UTC.to_datetime(Timestamp::from_nanosecond(local).ok()?);
    let offsets = match zone.to_ambiguous_timestamp(shown).offset() {
        AmbiguousOffset::Unambiguous { offset } => [offset; 2],
        AmbiguousOffset::Fold { before, after } => [before, after],
        // No clock showed it. It is taken as the moment when the clocks jumped, which keeps the rows in order.
        AmbiguousOffset::Gap { before, .. } => {
            let jump = zone
                .preceding(before.to_timestamp(shown).ok()?.checked_add(jiff::SignedDuration::from_nanos(1)).ok()?)
                .next()?;
            return Some([jump.timestamp().as_nanosecond(); 2]);
        }
    };
    Some(offsets.map(|offset| local - i128::from(offset.seconds()) * SECOND))
}

/// What a zone's clock showed at `moment`.
pub fn local_time(zone: &TimeZone, moment: i128) -> Option<i128> {
    Some(moment + i128::from(zone.to_offset(Timestamp::from_nanosecond(moment).ok()?).seconds()) * SECOND)
}

/// Turns one series' local times into moments, oldest first.
#[derive(Clone, Copy, Default)]
pub struct LocalClock {
    /// The latest moment, and how long after the one before it came.
    latest: Option<(i128, i128)>,
}

impl LocalClock {
    /// A repeated time is the first of its two moments until the rows step back, or hourly bars show it again.
    pub fn next(&mut self, zone: &TimeZone, local: i128) -> Option<i128> {
        let [first, second] = moments(zone, local)?;
        let is_second = self.latest.is_some_and(|(latest, gap)| first < latest || (first == latest && gap == HOUR));
        let moment = if is_second { second } else { first };
        self.latest = Some((moment, self.latest.map_or(0, |(latest, _)| moment - latest)));
        Some(moment)
    }
}
