//! Which columns hold a row's time, and how they are joined.

use std::cmp::Reverse;

use jiff::tz::TimeZone;

use super::columns::Column;
use crate::{
    names,
    read::cells::{
        clock::Suffix,
        kind::Kind,
        record::Record,
        time::{Parser, Stamp},
    },
};

/// Columns that each hold one part of a time, with what comes before each part.
const PARTS: [(&str, &str); 6] =
    [("year", ""), ("month", "-"), ("day", "-"), (names::HOUR, " "), ("minute", ":"), ("second", ":")];
const HOUR: usize = 3;
/// The years 1979 to 2096, in epoch nanoseconds.
const THIS_ERA: std::ops::Range<i128> = 300_000_000_000_000_000..4_000_000_000_000_000_000;

/// No column, one, a date with a time of day, or a time in parts.
#[derive(Default)]
pub struct TimeColumns {
    pub columns: Vec<usize>,
    /// For each column after the first, what precedes it and how many digits it is padded to.
    joints: Vec<(&'static str, usize)>,
    /// `:00` where the last column is the hour, so that the text parses as a time.
    suffix: &'static str,
}

impl TimeColumns {
    /// A row's time as one text. `buffer` is used only for several columns.
    #[inline(always)]
    pub fn text<'a>(&self, record: &'a Record, buffer: &'a mut Vec<u8>) -> &'a [u8] {
        let first = self.columns.first().map_or(&[][..], |&column| record.cell(column));
        if self.joints.is_empty() {
            return first;
        }
        buffer.clear();
        buffer.extend(first);
        for (&column, &(before, digits)) in self.columns[1..].iter().zip(&self.joints) {
            let cell = record.cell(column);
            buffer.extend(before.bytes().chain(std::iter::repeat_n(b'0', digits.saturating_sub(cell.len()))));
            buffer.extend(cell);
        }
        buffer.extend(self.suffix.bytes());
        buffer.trim_ascii()
    }

    pub(super) fn parser(&self, sample: &[Record]) -> Parser {
        let texts: Vec<Vec<u8>> = sample.iter().map(|row| self.text(row, &mut Vec::new()).to_vec()).collect();
        Parser::for_sample(texts.iter().map(Vec::as_slice).filter(|text| !text.is_empty()))
    }

    /// The zone that a heading such as "Time (Europe/Paris)" or "time_et" names, with that name.
    pub(super) fn zone(&self, columns: &[Column<'_>]) -> Option<(String, TimeZone)> {
        let names = self.columns.iter().flat_map(|&at| &columns[at].names);
        let words = names.flat_map(|name| {
            let is_joint = |c: char| " ()[],".contains(c) || (c == '_' && !name.contains('/'));
            name.split(is_joint)
                .skip(1)
                .filter(|word| word.len() > 1)
                .map(|word| if word.contains('/') { word.into() } else { word.to_uppercase() })
                .collect::<Vec<String>>()
        });
        words.filter_map(|word| Some((word.clone(), Suffix::parse(word.as_bytes())?.zone?))).next()
    }

    pub(super) fn choose(free: &[&Column<'_>], asked: Option<usize>, sample: &[Record]) -> Self {
        let Some(best) = best_column(free, asked) else { return Self::default() };
        let part = |name: &str| free.iter().find(|column| column.is_named(name));
        let mut time = Self { columns: vec![best.index], ..Self::default() };
        // Some exports write dates as 240110.
        let short_date = best.is_named("date") && best.is_whole() && best.values.iter().all(|cell| cell.len() == 6);
        let next_part = match part("year").filter(|_| !best.has_times(|stamp| stamp.shape.dated)) {
            Some(year) if asked.is_none_or(|asked| asked == year.index) && part("month").is_some() => {
                time.columns = vec![year.index];
                1
            }
            _ if short_date || best.has_times(|stamp| stamp.shape.dated && !stamp.shape.clocked) => HOUR,
            _ => return time,
        };
        for (at, (name, before)) in PARTS.into_iter().enumerate().skip(next_part) {
            let Some(column) = part(name).filter(|column| at == 1 || column.is_whole()) else {
                if at == HOUR {
                    time.add_time_of_day(free, sample);
                }
                break;
            };
            time.columns.push(column.index);
            time.joints.push((before, 2));
            time.suffix = if at == HOUR { ":00" } else { "" };
        }
        time
    }

    fn add_time_of_day(&mut self, free: &[&Column<'_>], sample: &[Record]) {
        for column in free.iter().filter(|column| !self.columns.contains(&column.index)) {
            let longest = sample.iter().map(|row| row.cell(column.index).len()).max().unwrap_or(0);
            let compact = column.is_named("time zeit uhrzeit") && column.is_whole() && longest <= 6;
            if compact || column.has_times(|stamp| stamp.shape.clocked && !stamp.shape.dated) {
                // 1500 is 15:00, but 00:15:00 in a column that also has 10000.
                let digits = if compact { longest.next_multiple_of(2).max(4) } else { 0 };
                self.joints.push((" ", digits));
                return self.columns.push(column.index);
            }
        }
    }
}

fn best_column<'a>(free: &[&'a Column<'a>], asked: Option<usize>) -> Option<&'a Column<'a>> {
    let named = |column: &Column<'_>| column.names.iter().any(|name| names::is_time(name));
    // Without a name, numbers count as times only in the first column, and only at the size of this era's.
    let plausible = |stamp: &Stamp| stamp.shape.dated && stamp.readings[0].is_some_and(|time| THIS_ERA.contains(&time));
    let is_price = |column: &Column<'_>| column.is_named(names::CLOSE) || column.is_named(names::PRICE);
    let unnamed_epoch = |column: &Column<'_>| column.index == 0 && column.has_times(plausible) && !is_price(column);
    // Prices are hardly ever all valid dates such as 20240110, whatever their column is called.
    let is_date = |column: &Column<'_>| {
        column.parser.reads_compact_dates() && !is_price(column) && !column.is_named(names::AMOUNT)
    };
    let is_asked = |column: &Column<'_>| Some(column.index) == asked;
    let candidates = free.iter().copied().filter(|column| {
        is_asked(column) || named(column) || column.kind == Kind::Time || unnamed_epoch(column) || is_date(column)
    });
    candidates.max_by_key(|column| {
        let (dated, clocked) =
            (column.has_times(|stamp| stamp.shape.dated), column.has_times(|stamp| stamp.shape.clocked));
        let varies = column.varies();
        let by_name = (column.is_named(names::TIME), named(column));
        (is_asked(column), column.has_times(|_| true), dated, varies, by_name, clocked, Reverse(column.index))
    })
}
