//! Times as people write them.

use jiff::{fmt::temporal::Pieces, tz::TimeZone};

use super::{
    clock::{self, Clock, Suffix},
    date,
    number::{self, Mark},
    units::{DAY, SECOND},
    zone::{self, Abbreviations},
};

/// Smaller numbers are counters, spreadsheet serials or times of day, not epoch seconds.
const SMALLEST_EPOCH: u64 = 100_000_000;
/// Each unit is told from the next by size: epoch seconds reach this in the year 2286.
const SECONDS_END: u64 = 10_000_000_000;

/// How a date of three numbers is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    /// Day, month, year
    Dmy,
    /// Month, day, year
    Mdy,
    /// Year, month, day
    Ymd,
}

impl DateOrder {
    pub const NAMES: [(&str, Self); 3] = [("dmy", Self::Dmy), ("mdy", Self::Mdy), ("ymd", Self::Ymd)];
}

/// One cell's time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    /// Nanoseconds under each [`DateOrder`], where it is a real date under that order.
    pub readings: [Option<i128>; 3],
    pub shape: Shape,
}

/// Which parts a time has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    /// Whether it has a day, so that it is a moment and not only a rank.
    pub dated: bool,
    /// Whether it has a time of day.
    pub clocked: bool,
    /// Whether it names a whole week, month, quarter or year.
    pub coarse: bool,
    pub zone: Zone,
    /// The seconds by which its own clock was ahead of UTC, where it has been brought to UTC.
    pub offset: i32,
}

impl Shape {
    pub const LOCAL: Self = Self { dated: true, clocked: true, coarse: false, zone: Zone::Unstated, offset: 0 };
    pub const UTC: Self = Self { zone: Zone::Known, ..Self::LOCAL };

    /// Whether it is as a local clock showed it, and has not been brought to UTC.
    pub fn is_local(self) -> bool {
        matches!(self.zone, Zone::Unstated | Zone::Unknown)
    }

    pub fn is_time_of_day(self) -> bool {
        self.clocked && !self.dated
    }
}

/// What a time says of its zone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Zone {
    /// It has been brought to UTC, so no clock change can turn it back.
    Known,
    /// It is as the local clock showed it.
    Unstated,
    /// It is local too, and names a zone that we do not know.
    Unknown,
    /// Its zone showed it twice, at a clock change. It has been brought to UTC as the first of the two.
    Repeated,
}

impl Stamp {
    /// Its time under one reading of dates, and whether that is a local time which `zone` must still turn into a moment.
    #[inline]
    pub fn time_in(&self, reading: usize, zone: Option<&TimeZone>) -> Option<(i128, bool)> {
        let time = self.readings[reading]?;
        Some(match (self.shape.zone, zone) {
            (Zone::Known, _) | (_, None) => (time, false),
            (Zone::Unstated | Zone::Unknown, Some(_)) => (time, true),
            (Zone::Repeated, Some(zone)) => (zone::local_time(zone, time)?, true),
        })
    }

    /// What its own clock showed, under one reading of dates.
    pub fn shown(&self, reading: usize) -> Option<i128> {
        Some(self.readings[reading]? + i128::from(self.shape.offset) * SECOND)
    }

    #[inline(always)]
    pub fn unambiguous(nanoseconds: i128, shape: Shape) -> Self {
        Self { readings: [Some(nanoseconds); 3], shape }
    }

    /// Its nanoseconds, if it reads only one way and they fit 64 bits.
    #[inline(always)]
    pub fn plain(&self) -> Option<i64> {
        let [first, second, third] = self.readings;
        first.filter(|_| first == second && first == third)?.try_into().ok()
    }
}

/// Reads the times of one column.
#[derive(Clone, Debug, Default)]
pub struct Parser {
    /// Numbers are dates such as 20240110.
    compact: bool,
    /// The column passes through 1970 in milliseconds, where they are as small as seconds.
    small_milliseconds: bool,
    /// Times of day are ranges such as 09:00-10:00, whose end would otherwise pass for an offset.
    clock_ranges: bool,
    /// Most times are spelled out, so a small number among them is a year.
    mostly_text: bool,
    abbreviations: Abbreviations,
    /// Consecutive rows mostly share a date and a zone, which are then read once.
    last_date: (Vec<u8>, date::Day),
    last_suffix: (Vec<u8>, Option<Suffix>),
}

impl Parser {
    /// A parser for the column that begins with `sample`.
    pub fn for_sample<'a>(sample: impl Iterator<Item = &'a [u8]> + Clone) -> Self {
        // One range ends where a later one begins, which an offset does only by chance.
        let ranges: Vec<_> = sample.clone().take(100).filter_map(split_clock_range).collect();
        let meet =
            |(_, end): &&(&[u8], &[u8])| ranges.iter().any(|(start, later)| start.ends_with(end) && later != end);
        let clock_ranges = ranges.iter().any(|range| meet(&range));
        let mut abbreviations = Abbreviations::default();
        // CST alone may be China's or Cuba's. Beside CDT it is the Central time of North America.
        if sample.clone().any(|cell| cell.windows(4).any(|word| word == b" CDT")) {
            TimeZone::get("America/Chicago").iter().for_each(|zone| abbreviations.learn(zone));
        }
        let mostly_text =
            2 * sample.clone().filter(|cell| number::parse(cell).is_none()).count() > sample.clone().count();
        let mut numbers = sample.filter(|cell| number::parse(cell).is_some()).peekable();
        let size = |cell| u64::try_from(number::parse(cell)?.value.to_units(0)?.unsigned_abs()).ok();
        Self {
            compact: numbers.peek().is_some()
                && numbers.clone().all(|cell| Self::default().compact_date(cell).is_some()),
            small_milliseconds: numbers.filter_map(size).any(|size| (SECONDS_END..2 * SECONDS_END).contains(&size)),
            clock_ranges,
            mostly_text,
            abbreviations,
            ..Self::default()
        }
    }

    /// Lets the abbreviations of a zone that the user has named mean what they mean there.
    pub fn expect_zone(&mut self, zone: &TimeZone) {
        self.abbreviations.learn(zone);
    }

    /// The zone that a cell names, if that is one with clock changes.
    pub fn zone_of(&mut self, cell: &[u8]) -> Option<TimeZone> {
        self.last_suffix = Default::default();
        self.parse(cell)?;
        self.last_suffix.1.as_ref()?.named_zone.clone()
    }

    /// Whether a cell is written as a range, such as `09:00-10:00`.
    pub fn is_range(&mut self, cell: &[u8]) -> bool {
        self.clock_ranges || (self.spelled(cell).is_none() && self.range_start(cell).is_some())
    }

    pub fn reads_compact_dates(&self) -> bool {
        self.compact
    }

    /// `None` if the trimmed cell is no time at all.
    #[inline(always)]
    pub fn parse(&mut self, cell: &[u8]) -> Option<Stamp> {
        if let Some(whole) = small_whole(cell).filter(|_| !self.compact) {
            return Some(self.epoch(whole, 0));
        }
        let cell = if self.clock_ranges { split_clock_range(cell).map_or(cell, |range| range.0) } else { cell };
        self.spelled(cell).or_else(|| self.range_start(cell))
    }

    #[inline(always)]
    fn spelled(&mut self, cell: &[u8]) -> Option<Stamp> {
        // The colon of an ISO time is looked for first, since most times are that.
        let colon = if cell.get(13) == Some(&b':') && cell[10] != b':' {
            Some(13)
        } else {
            cell.iter().position(|&byte| byte == b':')
        };
        let Some(colon) = colon else { return self.without_colon(cell) };
        let hour_digits = cell[..colon].iter().rev().take(2).take_while(|byte| byte.is_ascii_digit()).count();
        let (date, time) = cell.split_at(colon - hour_digits);
        clock::parse(time).and_then(|time| self.with_clock(date, time)).or_else(|| iso(cell))
    }

    /// A bar that is written as a range, such as `1.1.2024 00:00 - 1.1.2024 01:00`, has the time of its start.
    #[cold]
    fn range_start(&mut self, cell: &[u8]) -> Option<Stamp> {
        let text = str::from_utf8(cell).ok()?;
        let (start, end) = [" - ", " – ", " to ", "/"].into_iter().find_map(|joint| text.split_once(joint))?;
        let is_time = |stamp: &Stamp| stamp.shape.clocked || stamp.shape.dated;
        let [start, end] = [start, end]
            .map(|part| self.spelled(part.trim().as_bytes()).filter(|_| number::parse(part.as_bytes()).is_none()));
        // A zone at the end is that of the start too.
        let (start, end) = start.zip(end).filter(|(start, end)| is_time(start) && is_time(end))?;
        match (start.shape.zone, end.shape.zone, &self.last_suffix.1) {
            (Zone::Unstated, Zone::Known | Zone::Repeated | Zone::Unknown, Some(suffix)) => {
                Some(in_zone(start, suffix))
            }
            _ => Some(start),
        }
    }

    #[inline(always)]
    fn with_clock(&mut self, date: &[u8], Clock { nanoseconds, suffix }: Clock<'_>) -> Option<Stamp> {
        if suffix.is_empty() && !date.is_empty() {
            return stamp(self.days(date), Some(nanoseconds));
        }
        if self.last_suffix.0 != suffix || suffix.is_empty() {
            self.last_suffix = (suffix.to_vec(), Suffix::parse(suffix, &self.abbreviations));
        }
        let suffix = self.last_suffix.1.as_ref()?;
        let nanoseconds = suffix.apply(nanoseconds);
        let local = match (date, &suffix.rest[..]) {
            ([], []) => Stamp::unambiguous(nanoseconds, Shape { dated: false, ..Shape::LOCAL }),
            (date, []) => stamp(self.days(date), Some(nanoseconds))?,
            (date, rest) => stamp(self.days(&[date, b" ", rest].concat()), Some(nanoseconds))?,
        };
        Some(in_zone(local, self.last_suffix.1.as_ref()?))
    }

    fn without_colon(&mut self, cell: &[u8]) -> Option<Stamp> {
        match number::parse(cell) {
            Some(_) if self.compact => self.compact_date(cell),
            Some(number) => {
                let billionths = billionths(number.under(Mark::Point))?;
                Some(self.epoch((billionths / SECOND).try_into().ok()?, (billionths % SECOND) as i64))
            }
            None => iso(cell).or_else(|| stamp(self.days(cell), None)).or_else(|| {
                let (date, time) = cell.split_at(cell.iter().rposition(|byte| b" T_;".contains(byte))?);
                if time.contains(&b'.') || time.ends_with(b"M") {
                    let with_colons = str::from_utf8(time).ok()?.replacen('.', ":", 2).replace('-', ":00 ");
                    return self
                        .with_clock(date, clock::parse(&with_colons.as_bytes()[1..])?)
                        .filter(|stamp| stamp.shape.dated);
                }
                let (digits, suffix) = time[1..].split_at(time.len() - 1 - usize::from(time.ends_with(b"Z")));
                self.with_clock(date, Clock { nanoseconds: clock::compact(digits)?, suffix })
                    .filter(|stamp| stamp.shape.dated)
            }),
        }
    }

    fn compact_date(&mut self, cell: &[u8]) -> Option<Stamp> {
        let (date, time) = cell.split_at_checked(8).filter(|(_, time)| matches!(time.len(), 0 | 4 | 6 | 9))?;
        let time = if time.is_empty() { None } else { Some(clock::compact(time)?) };
        stamp(self.days(date), time)
    }

    /// How a column of whole numbers from `least` to `most` reads, if they all do alike: the nanoseconds in its unit,
    /// and its shape.
    pub fn count_unit(&self, least: i64, most: i64) -> Option<(i64, Shape)> {
        let [first, last] = [least, most].map(|count| (self.unit(count), self.epoch(count, 0)));
        let alike = !self.compact && least >= 0 && first.0 == last.0 && first.1.shape == last.1.shape;
        last.1.plain().filter(|_| alike).map(|_| (first.0, first.1.shape))
    }

    /// The nanoseconds in the unit of a Unix time.
    #[inline(always)]
    pub fn unit(&self, whole: i64) -> i64 {
        match whole.unsigned_abs() {
            size if size < SECONDS_END && !self.small_milliseconds => SECOND as i64,
            size if size < SECONDS_END * 1_000 => 1_000_000,
            size if size < SECONDS_END * 1_000_000 => 1_000,
            _ => 1,
        }
    }

    /// The cell's number is `whole` and `billionths` of its unit.
    #[inline(always)]
    fn epoch(&self, whole: i64, billionths: i64) -> Stamp {
        let (size, unit, second) = (whole.unsigned_abs(), self.unit(whole), SECOND as i64);
        let nanoseconds = i128::from(whole) * i128::from(unit) + i128::from(billionths * unit / second);
        let dated = size >= SMALLEST_EPOCH || self.small_milliseconds;
        Stamp::unambiguous(
            nanoseconds,
            Shape { dated, clocked: dated, coarse: !dated && self.mostly_text, ..Shape::UTC },
        )
    }

    #[inline(always)]
    fn days(&mut self, text: &[u8]) -> date::Day {
        if self.last_date.0 != text {
            self.last_date = (text.to_vec(), date::parse(text).unwrap_or_default());
        }
        self.last_date.1
    }
}

/// A cell of digits alone that fits 64 bits.
#[inline(always)]
pub fn small_whole(cell: &[u8]) -> Option<i64> {
    atoi_simd::parse_pos::<u64, false>(cell).ok().filter(|_| cell.len() <= 19)?.try_into().ok()
}

/// A number times 1e9, without what is finer than that.
fn billionths(value: crate::model::Decimal) -> Option<i128> {
    let (digits, exponent) = value.parts();
    let factor = 10_i128.checked_pow((exponent + 9).unsigned_abs())?;
    if exponent + 9 < 0 { Some(digits / factor) } else { digits.checked_mul(factor) }
}

/// A local time.
#[inline(always)]
fn stamp(day: date::Day, time: Option<i128>) -> Option<Stamp> {
    let readings = day.readings.map(|days| Some(i128::from(days?) * DAY + time.unwrap_or(0)));
    let shape = Shape { clocked: time.is_some(), coarse: day.is_coarse, ..Shape::LOCAL };
    readings.iter().any(Option::is_some).then_some(Stamp { readings, shape })
}

/// Brings a local time to UTC, if `suffix` gives its zone.
#[inline(always)]
fn in_zone(mut stamp: Stamp, suffix: &Suffix) -> Stamp {
    let Some(zone) = &suffix.zone else {
        stamp.shape.zone = if suffix.has_unknown_zone { Zone::Unknown } else { Zone::Unstated };
        return stamp;
    };
    stamp.shape.zone = Zone::Known;
    let offset = zone.to_fixed_offset().ok().map(|offset| i128::from(offset.seconds()) * SECOND);
    for reading in &mut stamp.readings {
        let moments =
            reading.and_then(|local| offset.map(|offset| [local - offset; 2]).or_else(|| zone::moments(zone, local)));
        if moments.is_some_and(|[first, last]| first != last) {
            stamp.shape.zone = Zone::Repeated;
        }
        if let Some((local, [first, _])) = reading.zip(moments) {
            stamp.shape.offset = ((local - first) / SECOND) as i32;
        }
        *reading = moments.map(|[first, _]| first);
    }
    stamp
}

/// ISO 8601 in its rarer forms: without colons, or with only the hour.
#[cold]
fn iso(cell: &[u8]) -> Option<Stamp> {
    let pieces = cell.contains(&b'T').then(|| Pieces::parse(cell).ok())??;
    let local = jiff::tz::Offset::UTC.to_timestamp(pieces.date().to_datetime(pieces.time()?)).ok()?.as_nanosecond();
    let mut suffix = Suffix::default();
    suffix.zone = pieces.to_numeric_offset().map(jiff::tz::TimeZone::fixed).or(pieces.to_time_zone().ok()?);
    Some(in_zone(Stamp::unambiguous(local, Shape::LOCAL), &suffix))
}

/// The two ends of a cell that ends as `09:00-10:00` does.
fn split_clock_range(cell: &[u8]) -> Option<(&[u8], &[u8])> {
    let (start, end) = cell.split_at(cell.iter().rposition(|&byte| byte == b'-')?);
    let (start, end) = (start.trim_ascii(), end[1..].trim_ascii());
    (start.contains(&b':') && clock::parse(end)?.suffix.is_empty()).then_some((start, end))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Option<Stamp> {
        Parser::for_sample([text.as_bytes()].into_iter()).parse(text.as_bytes())
    }

    #[test]
    fn many_spellings_give_one_moment() {
        let spellings = "2024-01-13T16:30:00Z|2024-01-13 16:30|2024-01-13T18:30:00.000+02:00|2024-01-13 11:30:00-0500|\
            2024.01.13 16:30:00|2024/1/13 4:30 PM|13.01.2024 16:30|1/13/2024 4:30:00 pm|13-Jan-2024 16:30|Jan 13, 2024 16:30|\
            Sat, 13 Jan 2024 16:30:00 GMT|Sat Jan 13 11:30:00 EST 2024|January 13th 2024, 4:30 p.m.|13. Januar 2024 16:30|\
            2024年1月13日 16:30|20240113 163000|20240113T163000Z|13.01.2024 16.30.00|240113 1630|20240113163000|202401131630|20240113 16:30:00,000|\
            Sat Jan 13 2024 17:30:00 GMT+0100 (Central European Standard Time)|2024-01-13T17:30:00+01:00[Europe/Paris]|\
            2024-01-13 11:30:00 US/Eastern|2024-01-13 11:30 ET|2024-01-13T17:30:00[Europe/Paris]|20240113T173000+0100|\
            20240113T1730+01:00|2024-01-14 00:30 HKT|2024-01-13 11:30 Etc/GMT+5|13.01.2024 16:30 - 13.01.2024 16:45|\
            2024-01-13T16:30Z/2024-01-13T17:30Z|13/01/2024 17:30 - 13/01/2024 18:30 (CET)|\
            1705163400|1705163400000|1705163400000000|1705163400000000000|1705163400.0|1.7051634e9";
        for text in spellings.split('|') {
            let readings: Vec<_> = read(text).expect(text).readings.into_iter().flatten().collect();
            assert!(readings.iter().all(|&reading| reading == 1_705_163_400 * SECOND), "{text}: {readings:?}");
        }
    }

    #[test]
    fn a_date_of_small_numbers_has_a_reading_for_each_order() {
        let days = |text| read(text).unwrap().readings.map(|reading| reading.map(|nanoseconds| nanoseconds / DAY));
        assert_eq!(days("01/02/1970"), [Some(31), Some(1), None]);
        assert_eq!(days("01-02-03"), [Some(12084), Some(12054), Some(11356)]);
        assert_eq!(days("1970-Q2"), [Some(90); 3]);
        assert_eq!((days("1970-W02"), days("1970W02-3")), ([Some(4); 3], [Some(6); 3]));
        assert_eq!(days("12/31/69"), [None, Some(-1), None]);
    }

    #[test]
    fn other_text_is_no_time() {
        for text in
            ["", "Total", "2024-02-30", "25:61", "XYZ 12", "1-2", "Exported 2024-01-10", "2024-01-10 990.5", "May"]
        {
            assert_eq!(read(text), None, "{text}");
        }
    }
}
