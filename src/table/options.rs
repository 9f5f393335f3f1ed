//! The options that settle what a table leaves open. `docs/files.md` says what each means.

use std::str::FromStr;

use jiff::{fmt::temporal::DateTimeParser, tz::TimeZone};

use super::{
    cells::{number::Mark, time::DateOrder},
    fills::FillOptions,
    range::RangeEnd,
};

/// A column is given by its name, or by its number from 1.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub column: Option<String>,
    pub bid_column: Option<String>,
    pub ask_column: Option<String>,
    pub bid_size_column: Option<String>,
    pub ask_size_column: Option<String>,
    /// `none` takes the rows in the table's order.
    pub time_column: Option<String>,
    pub position_column: Option<String>,
    /// `none` among them says that no other column tells series apart.
    pub symbol_columns: Vec<String>,
    pub all_columns: bool,
    pub symbol: Option<String>,
    pub filters: Vec<Filter>,
    pub decimal: Option<Mark>,
    pub date_order: Option<DateOrder>,
    pub file_time_zone: Option<TimeZone>,
    pub from: Option<RangeEnd>,
    pub to: Option<RangeEnd>,
    pub sort: bool,
    pub suspect_rows: Option<SuspectRows>,
    pub fills: FillOptions,
}

/// What to do with a row that looks like a mistake.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SuspectRows {
    Keep,
    Skip,
}

impl SuspectRows {
    pub const NAMES: [(&str, Self); 2] = [("keep", Self::Keep), ("skip", Self::Skip)];
}

/// Only the rows that have one of these values in this column are read.
#[derive(Clone, Debug)]
pub struct Filter {
    pub column: String,
    pub values: Vec<String>,
}

impl FromStr for Filter {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (column, values) = text.split_once('=').ok_or("expected NAME=VALUE or NAME=VALUE,VALUE")?;
        Ok(Self { column: column.trim().into(), values: values.split(',').map(|value| value.trim().into()).collect() })
    }
}

pub fn time_zone(name: &str) -> Result<TimeZone, &'static str> {
    let known = TimeZone::get(name).ok().filter(|zone| !zone.is_unknown());
    known.ok_or("expected an IANA name such as America/New_York, Asia/Tokyo or UTC")
}

/// A zone as the type of a column gives it: an IANA name, or an offset such as `+08:00`.
pub fn zone_or_offset(name: &str) -> Option<TimeZone> {
    let is_offset = name.starts_with(['+', '-']);
    if is_offset { DateTimeParser::new().parse_time_zone(name).ok() } else { time_zone(name).ok() }
}
