//! When each fill was made: which columns say so, in which zone, and the moments that they name.

use std::cmp::Reverse;

use jiff::tz::TimeZone;

use super::{
    headings::{self as heading, is_mentioned},
    options::Role,
    read::Market,
    roles::Picker,
};
use crate::table::{
    Options, Result,
    batch::{NO_MOMENT, Times},
    cells::{
        kind::Kind,
        number,
        time::{DateOrder, Zone},
        units::DAY,
        zone,
    },
    layout::{Column, TimeColumns, holds_clocks, holds_dates, list},
    moments::Moments,
    names, refusal,
    setting::{DATE_ORDER, FILLS_TIME_ZONE},
    zone_or_offset,
};

/// The time of a fill, or those of an entry and its exit.
pub fn choose(
    picker: &mut Picker<'_>,
    prices: &[usize],
    options: &Options,
    market: &Market<'_>,
) -> Result<Vec<TimeColumns>> {
    let is_dated = |column: &&Column<'_>| {
        let is_named = column.has_name(names::is_time) || is_mentioned(column, "at entered exited opened closed");
        let is_a_time =
            column.kind == Kind::Time || is_named || column.parser.reads_compact_dates() || column.index == 0;
        let is_other = column.has_name(names::is_id) || is_mentioned(column, heading::NO_TIME_OF_TRADING);
        is_a_time && !is_other && column.has_times(|stamp| stamp.shape.dated) && !holds_clocks(column)
    };
    let mut dated = Vec::from_iter(picker.free().filter(is_dated));
    let mut exit = None;
    if prices.len() == 2 || picker.is_asked(Role::ExitTime) {
        let is_repeated = |column: &&Column<'_>| {
            dated.first().is_some_and(|first| {
                first.index != column.index && column.full_name().trim_end_matches(".1") == first.full_name()
            })
        };
        // While every trade is open, the column of exits is empty.
        let is_exit = |column: &&Column<'_>| {
            is_mentioned(column, heading::EXIT)
                && (is_dated(column) || (column.values.is_empty() && column.has_name(names::is_time)))
        };
        let has_entry = dated.len() > 1 || picker.is_asked(Role::Time) || !dated.iter().any(is_exit);
        let guess = picker.free().find(is_exit).or_else(|| dated.iter().copied().find(is_repeated));
        exit = picker.pick(Role::ExitTime, guess.filter(|_| has_entry));
        dated.retain(|column| Some(column.index) != exit);
    }
    match (exit, prices) {
        (Some(_), [] | [_]) => {
            return Err(refusal!("an exit needs its price; name it with ", Role::ExitPrice.to("NAME")));
        }
        // Beside a plain price, a closing price is the market's.
        (None, &[entry, exit])
            if picker.columns[entry].is_named(heading::ENTRY_PRICE) || picker.is_asked(Role::ExitPrice) =>
        {
            let cause = format!(
                "each row has an exit price in {}, but not two times; name them with ",
                picker.columns[exit].label()
            );
            let [entry, exit] = [Role::Time, Role::ExitTime].map(|role| role.to("NAME"));
            return Err(refusal!(cause, entry, " ", exit, ", or add ", Role::ExitPrice.to("none")));
        }
        _ => {}
    }
    let guess = dated.iter().copied().max_by_key(|column| rank(column, exit.is_some()));
    let Some(entry) = picker.pick(Role::Time, guess) else {
        let cause = format!("no column holds the dates of the fills; name one of {} with ", list(picker.columns));
        return Err(refusal!(cause, Role::Time.to("NAME")));
    };
    let given = options.fills.time_zone.clone().map_or_else(|| zone_in_a_column(picker), |zone| Ok(Some(zone)))?;
    let assumed = options.file_time_zone.as_ref().or(market.zone.as_ref());
    let completed = |first: usize| {
        // A time of day that stands beside a date is the execution's rather than the order's.
        let mut free =
            Vec::from_iter(picker.free().filter(|column| !is_mentioned(column, heading::NO_TIME_OF_TRADING)));
        free.sort_by_key(|column| Reverse(rank(column, first == entry && exit.is_some()).0));
        free.push(&picker.columns[first]);
        let mut time = TimeColumns::choose(&free, Some(first), picker.rows);
        time.settle_zone(picker.columns, picker.rows, given.as_ref(), assumed, &mut Vec::new());
        time.columns.iter().for_each(|&at| _ = picker.take(Some(&picker.columns[at])));
        time
    };
    Ok([Some(entry), exit].into_iter().flatten().map(completed).collect())
}

/// How likely a column is to hold the time of the execution.
fn rank(column: &Column<'_>, is_of_an_entry: bool) -> (i8, bool, i128, Reverse<usize>) {
    let by_name = match () {
        _ if is_of_an_entry && is_mentioned(column, heading::ENTRY) => 2,
        _ if is_mentioned(column, heading::BEFORE_EXECUTION) => -1,
        _ => is_mentioned(column, heading::EXECUTION).into(),
    };
    let is_clocked = !holds_dates(column);
    // An execution comes moments after its order, and days before its settlement.
    let seconds = column.stamps.iter().filter_map(|stamp| stamp.readings.into_iter().flatten().next());
    let mean = seconds.map(|time| time / 1_000_000_000).sum::<i128>() / column.stamps.len().max(1) as i128;
    // Of a date and a time that both name the execution, the finer one is taken.
    let by_name = if is_clocked && by_name == 0 { 1 } else { 2 * by_name - i8::from(!is_clocked) };
    (by_name, is_clocked, if is_clocked { mean } else { -mean }, Reverse(column.index))
}

fn zone_in_a_column(picker: &mut Picker<'_>) -> Result<Option<TimeZone>> {
    let Some(column) = picker.named(heading::TIME_ZONE, |column| !column.values.is_empty()) else { return Ok(None) };
    picker.take(Some(column));
    let name = String::from_utf8_lossy(column.values[0]);
    match zone_or_offset(&name).filter(|_| !column.varies()) {
        Some(zone) => Ok(Some(zone)),
        None => {
            Err(refusal!(format!("column {} does not name one zone; give it with ", column.label()), FILLS_TIME_ZONE))
        }
    }
}

/// A column of times as moments.
#[derive(Default)]
pub struct Clock {
    /// `NO_MOMENT` where a cell is no date.
    pub moments: Vec<i64>,
    /// The rows whose cell is neither blank nor a date, in order.
    unreadable: Vec<usize>,
    /// Whether they are all midnights, which stand for whole days.
    pub are_dates: bool,
    /// Whether nothing says which zone they are in, so that they are only what some clock showed.
    pub are_local: bool,
    /// The zone that they were read in, unless they have offsets of their own.
    pub assumed_zone: Option<TimeZone>,
}

impl Clock {
    /// Every row helps to settle the order of day and month, also one that is left out later.
    pub fn read(parts: &[Times], columns: &TimeColumns, given: Option<DateOrder>) -> Result<Self> {
        let parser = &mut columns.parser.clone();
        let mut failures = [0_u64; 3];
        let mut is_ambiguous = false;
        for times in parts.iter().filter(|times| times.plain().is_none()) {
            for stamp in (0..times.len()).filter_map(|row| times.stamp(row, parser)) {
                failures.iter_mut().zip(stamp.readings).for_each(|(count, time)| *count += u64::from(time.is_none()));
                is_ambiguous |= stamp.readings[0] != stamp.readings[1];
            }
        }
        // A short year hardly ever comes first, so that reading counts only when it is better than the others.
        let reading = match given {
            Some(order) => order as usize,
            None if is_ambiguous && failures[0] == failures[1] && failures[0] <= failures[2] => {
                let [day_first, month_first] = ["dmy", "mdy"].map(|order| DATE_ORDER.to(order));
                return Err(refusal!(
                    "day or month may come first in these dates; add ",
                    day_first,
                    " or ",
                    month_first
                ));
            }
            None => (0..3).min_by_key(|&at| failures[at]).expect("there are three"),
        };
        let mut clock = Self {
            are_dates: true,
            are_local: columns.zone.is_none() && !columns.names_a_zone,
            assumed_zone: columns.zone.clone(),
            ..Self::default()
        };
        let mut moments = Moments::default();
        for times in parts {
            for row in 0..times.len() {
                let stamp = times.stamp(row, parser).filter(|stamp| stamp.shape.dated);
                let moment = stamp.and_then(|stamp| moments.next(stamp, reading, columns)?.try_into().ok());
                if moment.is_none() && !number::is_missing(&times.text(row)) {
                    clock.unreadable.push(clock.moments.len());
                }
                clock.moments.push(moment.unwrap_or(NO_MOMENT));
                let Some((stamp, moment)) = stamp.zip(moment) else { continue };
                if stamp.shape.zone == Zone::Unknown && columns.zone.is_none() {
                    return Err(refusal!("the zone of the times may be one of several; add ", FILLS_TIME_ZONE));
                }
                clock.are_local &= stamp.shape.is_local();
                clock.assumed_zone.take_if(|_| !stamp.shape.is_local());
                clock.are_dates = clock.are_dates && {
                    let local = columns
                        .zone
                        .as_ref()
                        .map_or(stamp.shown(reading), |zone| zone::local_time(zone, moment.into()));
                    local.is_some_and(|time| time % DAY == 0)
                };
            }
        }
        Ok(clock)
    }

    pub fn is_blank(&self, row: usize) -> bool {
        self.moments[row] == NO_MOMENT && self.unreadable.binary_search(&row).is_err()
    }
}
