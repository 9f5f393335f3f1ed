//! The tables of a review.

use std::collections::BTreeMap;

use jiff::{Timestamp, civil::Time, tz::TimeZone};
use maud::{Markup, html};

use super::{Sheet, curves::Curves};
use crate::{
    engine::Supervisor,
    model::{Decimal, Error, Execution, words::side_name},
    page::numbers::{count, money, p_value, percentage, signed},
    review::{RoundTrip, period_ends},
};

const MONTHS: [&str; 12] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
const MAX_ROWS: usize = 400;
const LISTED_ROUND_TRIPS: usize = 5;

fn local_time(sheet: &Sheet<'_>, time: i64) -> jiff::civil::DateTime {
    let zone = TimeZone::get(sheet.time_zone).unwrap_or(TimeZone::UTC);
    zone.to_datetime(Timestamp::from_nanosecond(time.into()).expect("64 bits of nanoseconds are in range"))
}

/// Lines may break between its words, but not at the hyphens of a date.
pub fn unbroken(text: &str) -> Markup {
    html! { @for word in text.split_inclusive(' ') { span.word { (word.trim_end()) } @if word.ends_with(' ') { " " } } }
}

/// Such as ", 2025-01-02 to 2025-12-31 (UTC)".
pub fn span(sheet: &Sheet<'_>, curves: &Curves) -> String {
    if !curves.axis.is_time {
        return format!(", over {} ticks", count(curves.axis.last as u64 + 1));
    }
    let [first, last] = [curves.first_place, curves.axis.last].map(|time| local_time(sheet, time));
    let dates = if first.date() == last.date() { String::new() } else { format!(" to {}", last.date()) };
    let zone = if sheet.time_zone.is_empty() { "UTC" } else { sheet.time_zone };
    let is_daily = first.time() == Time::midnight() && last.time() == Time::midnight();
    format!(", {}{dates}{}", first.date(), if is_daily { String::new() } else { format!(" ({zone})") })
}

/// The sign is always written, so the colour is never all that tells a gain from a loss.
fn gain(value: f64, text: &str, label: Option<&str>) -> Markup {
    html! { td.gain[value > 0.0].loss[value < 0.0] data-label=[label] { (text) } }
}

fn result(value: Decimal) -> Markup {
    gain(value.to_double(), &signed(value.to_double()), None)
}

pub fn symbols(sheet: &Sheet<'_>) -> Markup {
    let shown = sheet.largest(MAX_ROWS);
    html! {
        @if sheet.names.len() > 1 {
            section.symbols {
                h2 { "Symbols" }
                p {
                    "Each p-value is for its symbol alone. Among many symbols, some will be low by chance."
                    @if shown.len() < sheet.names.len() { " Only the " (shown.len()) " largest results are listed." }
                }
                table {
                    thead { tr {
                        th { "Symbol" } th { "Result" } th { "Holding" } th.wide { "Perfect play" }
                        th.wide { "Drawdown" } th.wide { "Round trips" } th { "p" }
                    } }
                    tbody {
                        @for at in shown {
                            @let review = &sheet.reviews[at];
                            tr {
                                td.name { (sheet.name(at)) }
                                (result(review.achieved_profit))
                                td { (signed(review.benchmark_profit)) }
                                td.wide { (money(review.profit)) }
                                td.wide { (money(review.max_drawdown)) }
                                td.wide { (count(review.round_trip_count)) }
                                td { (p_value(review.luck.p_value)) }
                            }
                        }
                    }
                }
            }
        }
    }
}

pub fn months(sheet: &Sheet<'_>, supervisor: &mut dyn Supervisor) -> Result<Markup, Error> {
    let calendar = sheet.inquiry.calendar("1mo", sheet.time_zone);
    // For each year, the value before and after each month, and last the same for the whole year.
    let mut years: BTreeMap<String, [Option<[f64; 2]>; 13]> = BTreeMap::new();
    let mut before = 0.0;
    for (name, value) in period_ends(sheet.accounts, &calendar, supervisor)? {
        let (year, month) = name.split_once('-').expect("a month is named as in 2025-03");
        let row = years.entry(year.into()).or_default();
        let after = value.to_double();
        row[month.parse::<usize>().expect("a month has a number") - 1] = Some([before, after]);
        row[12].get_or_insert([before; 2])[1] = after;
        before = after;
    }
    let cell = |[before, after]: [f64; 2], label: &str| {
        let growth = after - before;
        let text = match sheet.capital.map(|capital| capital + before).filter(|&equity| equity > 0.0) {
            Some(equity) => format!("{}{}", if growth > 0.0 { "+" } else { "" }, percentage(growth / equity)),
            // Thirteen columns have no room for the cents of larger amounts.
            None if (100.0..10_000.0).contains(&growth.abs()) => signed(growth.round()).replace(".00", ""),
            None => signed(growth),
        };
        gain(growth, &text, Some(label))
    };
    let headings = || MONTHS.into_iter().chain(["Year"]);
    Ok(html! {
        @if !years.is_empty() {
            section.months {
                h2 { "Months" }
                table {
                    thead { tr { th {} @for heading in headings() { th { (heading) } } } }
                    tbody {
                        @for (year, row) in &years {
                            tr {
                                th { (year) }
                                @for (values, label) in row.iter().zip(headings()) {
                                    @if let Some(values) = values { (cell(*values, label)) } @else { td {} }
                                }
                            }
                        }
                    }
                }
            }
        }
    })
}

pub fn periods(sheet: &Sheet<'_>) -> Result<Markup, Error> {
    let periods = &sheet.whole.periods;
    let Some(schedule) = sheet.inquiry.check()? else { return Ok(html! {}) };
    Ok(html! {
        section.periods {
            h2 { "Periods" }
            @if periods.len() > MAX_ROWS { p { "These are the last " (MAX_ROWS) " of " (count(periods.len() as u64)) "." } }
            table {
                thead { tr { th { "Period" } th { "Result" } th { "Perfect play" } th { "Share" } } }
                tbody {
                    @for period in &periods[periods.len().saturating_sub(MAX_ROWS)..] {
                        tr {
                            td { (schedule.name(period.start_time)) }
                            (result(period.achieved_profit.unwrap_or_default()))
                            td { (money(period.profit)) }
                            td { (period.capture_ratio().map(percentage).unwrap_or_default()) }
                        }
                    }
                }
            }
        }
    })
}

pub fn round_trips(sheet: &Sheet<'_>) -> Markup {
    let of_each = sheet.reviews.iter().enumerate();
    let all =
        of_each.flat_map(|(at, review)| review.round_trips.iter().map(move |trip| (trip.profit.to_double(), at, trip)));
    let mut all = Vec::from_iter(all);
    all.sort_by(|a, b| b.0.total_cmp(&a.0));
    let list = |title, trips: &mut dyn Iterator<Item = &(f64, usize, &RoundTrip)>| {
        listed(sheet, title, &Vec::from_iter(trips.map(|&(_, at, trip)| (at, trip))))
    };
    if all.len() <= 2 * LISTED_ROUND_TRIPS {
        return list("Round trips, best first", &mut all.iter());
    }
    html! {
        (list("Best round trips", &mut all.iter().take(LISTED_ROUND_TRIPS)))
        (list("Worst round trips", &mut all.iter().rev().take(LISTED_ROUND_TRIPS)))
    }
}

fn listed(sheet: &Sheet<'_>, title: &str, trips: &[(usize, &RoundTrip)]) -> Markup {
    let when = |end: Execution| match end.time.map(|time| local_time(sheet, time)) {
        Some(time) if time.time() == Time::midnight() => time.date().to_string(),
        Some(time) => time.strftime(if time.second() == 0 { "%F %H:%M" } else { "%F %T" }).to_string(),
        None => format!("tick {}", end.index),
    };
    let has_symbols = sheet.names.len() > 1;
    html! {
        section.round-trips {
            h2 { (title) }
            table {
                thead { tr {
                    th { "Position" } th.time { "Entry" } th.time.wide { "Exit" }
                    th { "Result" } th { "At worst" } th.wide { "At best" }
                } }
                tbody {
                    @for &(at, trip) in trips {
                        tr {
                            td.name {
                                @if has_symbols { bdi { (sheet.name(at)) } " " }
                                (side_name(trip.side)) " " (trip.quantity) @if trip.is_open { ", still open" }
                            }
                            td.time { (unbroken(&when(trip.entry))) }
                            td.time.wide { (when(trip.exit)) }
                            (result(trip.profit))
                            td { (signed(trip.most_adverse.to_double())) }
                            td.wide { (signed(trip.most_favorable.to_double())) }
                        }
                    }
                }
            }
        }
    }
}
