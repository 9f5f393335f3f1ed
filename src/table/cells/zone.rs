//! Time zones by name, and local times as moments.

use std::{ops::Range, sync::LazyLock};

use jiff::{
    Timestamp,
    civil::date,
    tz::{AmbiguousOffset, Offset, TimeZone},
};

use super::units::{DAY, HOUR, SECOND};

/// Abbreviations in the meaning that they nearly always have, with hours east of UTC. IST and CST have several.
const OFFSETS: &str = "Z:0 UTC:0 GMT:0 WET:0 WEST:1 BST:1 CET:1 MEZ:1 CEST:2 MESZ:2 EET:2 EEST:3 MSK:3 HKT:8 SGT:8 JST:9 KST:9 \
                       AEST:10 AEDT:11 NZST:12 NZDT:13 EST:-5 EDT:-4 MST:-7 MDT:-6 PST:-8 PDT:-7";
/// Abbreviations that follow the seasons.
const REGIONS: [(&str, &str); 4] = [
    ("ET", "America/New_York"),
    ("CT", "America/Chicago"),
    ("PT", "America/Los_Angeles"),
    ("CET/CEST", "Europe/Brussels"),
];
/// One zone for each rule by which the clocks of a market are or were set back.
const CHANGING_ZONES: &str = "America/New_York America/Mexico_City America/Sao_Paulo America/Santiago Europe/London \
                              Europe/Berlin Europe/Athens Europe/Moscow Asia/Jerusalem Asia/Tehran Africa/Cairo \
                              Africa/Casablanca Australia/Sydney Pacific/Auckland";

/// What abbreviations mean in one table, where that is more than they mean everywhere.
#[derive(Clone, Debug, Default)]
pub struct Abbreviations(Vec<(String, Offset)>);

impl Abbreviations {
    /// Adds those that `zone` uses in winter and in summer. They take the place of any that were known.
    pub fn learn(&mut self, zone: &TimeZone) {
        for moment in [1, 7].into_iter().filter_map(|month| zone.to_timestamp(date(2024, month, 15).into()).ok()) {
            let info = zone.to_offset_info(moment);
            self.0.push((info.abbreviation().into(), info.offset()));
        }
    }

    /// The zone for an abbreviation, or for an IANA name such as `Europe/Paris`.
    pub fn zone(&self, name: &str) -> Option<TimeZone> {
        if let Some((_, offset)) = self.0.iter().rfind(|(known, _)| known == name) {
            return Some(TimeZone::fixed(*offset));
        }
        let hours = OFFSETS
            .split_whitespace()
            .find_map(|entry| entry.split_once(':').filter(|(known, _)| known.eq_ignore_ascii_case(name)));
        let region = REGIONS.iter().find(|(known, _)| *known == name).map(|region| region.1);
        match hours {
            Some((_, hours)) => Some(TimeZone::fixed(Offset::from_hours(hours.parse().ok()?).ok()?)),
            None => TimeZone::get(region.or(name.contains('/').then_some(name))?).ok(),
        }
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

/// Whether the clock of `zone` showed `local` twice. Without a zone, whether that of any market did.
pub fn is_repeated(zone: Option<&TimeZone>, local: i128) -> bool {
    static ZONES: LazyLock<Vec<TimeZone>> =
        LazyLock::new(|| CHANGING_ZONES.split_whitespace().filter_map(|name| TimeZone::get(name).ok()).collect());
    let shows_it_twice = |zone: &TimeZone| moments(zone, local).is_some_and(|[first, last]| first != last);
    match zone {
        Some(zone) => shows_it_twice(zone),
        // Clocks are set back only at night, so most times need no zone to be loaded.
        None => !(4 * HOUR..23 * HOUR).contains(&local.rem_euclid(DAY)) && ZONES.iter().any(shows_it_twice),
    }
}

/// What a zone's clock showed at `moment`.
pub fn local_time(zone: &TimeZone, moment: i128) -> Option<i128> {
    Some(moment + i128::from(zone.to_offset(Timestamp::from_nanosecond(moment).ok()?).seconds()) * SECOND)
}

/// Turns one series' local times into moments, oldest first.
#[derive(Clone, Default)]
pub struct LocalClock {
    /// The latest moment, and how long after the one before it came.
    latest: Option<(i128, i128)>,
    /// The local times up to a day before the next clock change, and their offset. They need no look at the zone.
    steady: (Range<i128>, i128),
}

impl LocalClock {
    /// A repeated time is the first of its two moments until the rows step back, or hourly bars show it again.
    #[inline]
    pub fn next(&mut self, zone: &TimeZone, local: i128) -> Option<i128> {
        let moment = if self.steady.0.contains(&local) { local - self.steady.1 } else { self.look_up(zone, local)? };
        self.latest = Some((moment, self.latest.map_or(0, |(latest, _)| moment - latest)));
        Some(moment)
    }

    fn look_up(&mut self, zone: &TimeZone, local: i128) -> Option<i128> {
        let [first, second] = moments(zone, local)?;
        if first == second && local_time(zone, first) == Some(local) {
            let change = zone.following(Timestamp::from_nanosecond(first).ok()?).next();
            self.steady =
                (local..change.map_or(i128::MAX, |change| change.timestamp().as_nanosecond() - DAY), local - first);
        }
        let is_second = self.latest.is_some_and(|(latest, gap)| first < latest || (first == latest && gap == HOUR));
        Some(if is_second { second } else { first })
    }
}
