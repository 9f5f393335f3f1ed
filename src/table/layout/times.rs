//! Which columns hold a row's time, and how they are joined.

use std::cmp::Reverse;

use jiff::{Timestamp, tz::TimeZone};

use super::columns::Column;
use crate::table::{
    batch::Times,
    cells::{
        kind::Kind,
        time::{Parser, Stamp},
        units::DAY,
        zone,
    },
    input::{Chunk, Texts},
    names,
};

/// Columns that each hold one part of a time, with what comes before each part.
const PARTS: [(&str, &str); 6] =
    [("year", ""), ("month", "-"), ("day", "-"), (names::HOUR, " "), ("minute", ":"), ("second", ":")];
const HOUR: usize = 3;
/// The years 1979 to 2096, in epoch nanoseconds.
const THIS_ERA: std::ops::Range<i128> = 300_000_000_000_000_000..4_000_000_000_000_000_000;
/// Days since 1970 on which programs put a time of day that has no date: the first days of 1900 and 1970, and the two
/// days with which spreadsheets begin.
const DUMMY_DAYS: [i128; 4] = [-25_567, 0, -25_568, -25_569];

/// How a table writes its times, so that results can be written alike.
#[derive(Clone, Debug)]
pub enum Clock {
    /// As numbers of this many nanoseconds.
    Count(i64),
    /// As moments, in this zone if one is named.
    Moments(Option<TimeZone>),
    /// As the clock of this zone showed them, or else that of UTC.
    Local(Option<TimeZone>),
}

impl Clock {
    /// Unix nanoseconds as this clock writes them: a count of its unit, or nanoseconds by UTC or by the local clock.
    pub fn show(&self, moment: i64) -> i64 {
        match self {
            Self::Count(unit) => moment.div_euclid(*unit),
            Self::Local(Some(zone)) => {
                zone::local_time(zone, moment.into()).and_then(|time| time.try_into().ok()).unwrap_or(moment)
            }
            Self::Moments(_) | Self::Local(None) => moment,
        }
    }
}

/// No column, one, a date with a time of day, or a time in parts.
#[derive(Clone, Default)]
pub struct TimeColumns {
    pub columns: Vec<usize>,
    pub parser: Parser,
    /// The zone of times that have none. Without one they count as UTC.
    pub zone: Option<TimeZone>,
    /// The zone that the table is in, as its types, its headings, its cells or the user say.
    pub data_zone: Option<TimeZone>,
    /// Whether any of those names a zone, even if that is UTC.
    pub names_a_zone: bool,
    pub clock: Option<Clock>,
    /// Whether each time is when a bar began, so that its price came later.
    pub mark_bar_starts: bool,
    /// For each column after the first, what precedes it and how many digits it is padded to.
    joints: Vec<(&'static str, usize)>,
    /// `:00` where the last column is the hour, so that the text parses as a time.
    suffix: &'static str,
    /// Set where the first column is typed as moments in this zone, and only their dates count.
    date_zone: Option<TimeZone>,
}

/// Where the time of day begins in a text that has one.
fn clock_start(text: &[u8]) -> Option<usize> {
    let colon = text.iter().position(|&byte| byte == b':')?;
    Some(colon - text[..colon].iter().rev().take(2).take_while(|byte| byte.is_ascii_digit()).count())
}

/// Whether all of a column's times are dates, or midnights that stand for dates.
pub fn holds_dates(column: &Column<'_>) -> bool {
    let is_midnight = |stamp: &Stamp| {
        let shown = (0..3).find_map(|reading| stamp.shown(reading));
        let local = column.heading.zone.as_ref().map_or(shown, |zone| zone::local_time(zone, shown?));
        stamp.shape.dated && local.is_some_and(|time| time % DAY == 0)
    };
    column.has_times(is_midnight)
}

pub fn holds_clocks(column: &Column<'_>) -> bool {
    let is_on_a_dummy_day =
        |stamp: &Stamp| stamp.plain().is_some_and(|time| DUMMY_DAYS.contains(&i128::from(time).div_euclid(DAY)));
    column.has_times(|stamp| stamp.shape.is_time_of_day() || (stamp.shape.clocked && is_on_a_dummy_day(stamp)))
}

impl TimeColumns {
    pub fn read(&self, chunk: &Chunk) -> Times {
        let parser = &mut self.parser.clone();
        match self.columns[..] {
            [] => Times::default(),
            [only] => Times::read(&chunk.columns[only], chunk.row_count(), parser),
            _ => {
                let parts = Vec::from_iter(self.columns.iter().map(|&at| chunk.columns[at].as_text(chunk.row_count())));
                let mut texts = Texts::default();
                let mut joined = Vec::new();
                for row in 0..chunk.row_count() {
                    self.join(parts.iter().map(|part| part.cell(row)), &mut joined);
                    texts.push(&joined);
                }
                Times::parse(texts, parser)
            }
        }
    }

    /// The time of a row of the sample, as one text.
    pub(super) fn text_of(&self, row: &Texts) -> Vec<u8> {
        let mut joined = Vec::new();
        self.join(self.columns.iter().map(|&at| row.cell(at)), &mut joined);
        joined.trim_ascii().into()
    }

    #[inline]
    fn join<'a>(&self, mut cells: impl Iterator<Item = &'a [u8]>, joined: &mut Vec<u8>) {
        joined.clear();
        let first = cells.next().unwrap_or_default();
        let Some(midnight) = clock_start(first).filter(|_| !self.joints.is_empty()) else {
            joined.extend(first);
            return self.add_later_parts(cells, joined);
        };
        let local_date = self.date_zone.as_ref().and_then(|zone| {
            Some(zone.to_datetime(str::from_utf8(first).ok()?.parse::<Timestamp>().ok()?).date().to_string())
        });
        let date = first[..midnight].trim_ascii();
        joined.extend(local_date.as_ref().map_or(date.strip_suffix(b"T").unwrap_or(date), String::as_bytes));
        self.add_later_parts(cells, joined);
        let offset = first[midnight..].iter().position(|byte| b"+-Z".contains(byte)).filter(|_| local_date.is_none());
        joined.extend(offset.map_or(&[][..], |at| &first[midnight + at..]));
    }

    #[inline]
    fn add_later_parts<'a>(&self, cells: impl Iterator<Item = &'a [u8]>, joined: &mut Vec<u8>) {
        for (cell, &(before, digits)) in cells.zip(&self.joints) {
            let cell = &cell[clock_start(cell).unwrap_or(0)..];
            joined.extend(before.bytes().chain(std::iter::repeat_n(b'0', digits.saturating_sub(cell.len()))));
            joined.extend(cell);
        }
        joined.extend(self.suffix.bytes());
    }

    pub fn choose(free: &[&Column<'_>], asked: Option<usize>, rows: &[&Texts]) -> Self {
        let Some(best) = best_column(free, asked) else { return Self::default() };
        let mut time = Self::beginning_with(best, free, asked, rows);
        time.date_zone = best.heading.zone.clone().filter(|_| time.columns.len() > 1);
        let texts = Vec::from_iter(rows.iter().map(|row| time.text_of(row)).filter(|text| !text.is_empty()));
        time.parser = Parser::for_sample(texts.iter().map(Vec::as_slice));
        let has_bar = names::BAR.iter().all(|part| free.iter().any(|column| column.is_named(part)));
        time.mark_bar_starts = (time.columns.len() == 1 && (holds_dates(best) || best.is_named("year")))
            || texts.first().is_some_and(|text| {
                time.parser.is_range(text)
                    || time.parser.parse(text).is_some_and(|stamp| stamp.shape.dated && !stamp.shape.clocked)
            })
            || best.has_name(|name| names::has_word(name, "open opening opentime start starttime begin beginning"))
            || (has_bar && !best.has_name(|name| names::has_word(name, "close closing closetime end ending endtime")));
        time
    }

    fn beginning_with(best: &Column<'_>, free: &[&Column<'_>], asked: Option<usize>, rows: &[&Texts]) -> Self {
        let part = |name: &str| free.iter().find(|column| column.is_named(name));
        let mut time = Self { columns: vec![best.index], ..Self::default() };
        // Some exports write dates as 240110.
        let short_date = best.is_named("date") && best.is_whole() && best.values.iter().all(|cell| cell.len() == 6);
        let is_spelled = best.kind == Kind::Time || best.parser.reads_compact_dates();
        // One midnight may be the first of many times, unless its column is called a date.
        let are_dates = best.has_times(|stamp| stamp.shape.dated && !stamp.shape.clocked)
            || (is_spelled
                && holds_dates(best)
                && (rows.len() > 1 || best.has_name(|name| names::has_word(name, "date day"))));
        let next_part = match part("year").filter(|_| !best.has_times(|stamp| stamp.shape.dated)) {
            Some(year) if asked.is_none_or(|asked| asked == year.index) && part("month").is_some() => {
                time.columns = vec![year.index];
                1
            }
            _ if short_date || are_dates => HOUR,
            _ => return time,
        };
        for (at, (name, before)) in PARTS.into_iter().enumerate().skip(next_part) {
            let Some(column) = part(name).filter(|column| at == 1 || column.is_whole()) else {
                if at == HOUR {
                    time.add_time_of_day(free, rows);
                }
                break;
            };
            time.columns.push(column.index);
            time.joints.push((before, 2));
            time.suffix = if at == HOUR { ":00" } else { "" };
        }
        time
    }

    fn add_time_of_day(&mut self, free: &[&Column<'_>], rows: &[&Texts]) {
        for column in free.iter().filter(|column| !self.columns.contains(&column.index)) {
            let longest = rows.iter().map(|row| row.cell(column.index).len()).max().unwrap_or(0);
            let compact = column.is_named("time zeit uhrzeit") && column.is_whole() && longest <= 6;
            if compact || holds_clocks(column) {
                // 1500 is 15:00, but 00:15:00 in a column that also has 10000.
                let digits = if compact { longest.next_multiple_of(2).max(4) } else { 0 };
                self.joints.push((" ", digits));
                return self.columns.push(column.index);
            }
        }
    }
}

fn best_column<'a, 'c>(free: &[&'a Column<'c>], asked: Option<usize>) -> Option<&'a Column<'c>> {
    let named = |column: &Column<'_>| column.has_name(names::is_time);
    // Without a name, numbers count as times only in the first column, and only at the size of this era's.
    let plausible = |stamp: &Stamp| stamp.shape.dated && stamp.readings[0].is_some_and(|time| THIS_ERA.contains(&time));
    let is_other = |column: &Column<'_>| {
        column.has_name(|name| names::is_price(name) || names::is_amount(name) || names::is_message_id(name))
    };
    // Prices are hardly ever all valid dates such as 20240110, whatever their column is called.
    let are_times = |column: &Column<'_>| {
        !is_other(column) && (column.parser.reads_compact_dates() || (column.index == 0 && column.has_times(plausible)))
    };
    // A short name such as "t" or "data" means other things too, so its values must bear it out.
    let is_borne_out = |column: &Column<'_>| !column.is_named("t data") || column.has_times(|_| true);
    let is_asked = |column: &Column<'_>| Some(column.index) == asked;
    let candidates = free.iter().copied().filter(|column| {
        let is_likely = (named(column) && is_borne_out(column)) || column.kind == Kind::Time || are_times(column);
        is_asked(column) || (is_likely && !column.values.is_empty())
    });
    candidates.max_by_key(|column| {
        let dated = column.has_times(|stamp| stamp.shape.dated) && !holds_clocks(column);
        let clocked = column.has_times(|stamp| stamp.shape.clocked) && !holds_dates(column);
        let by_name = (column.is_named(names::TIME), named(column));
        (is_asked(column), column.has_times(|_| true), dated, column.varies(), by_name, clocked, Reverse(column.index))
    })
}
