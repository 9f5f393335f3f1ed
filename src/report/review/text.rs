//! Reviews for a terminal: the verdict first, and then the tables.

use std::io::{self, Write};

use super::Reviews;
use crate::{
    model::words::{percent, printable},
    page::{
        numbers::{amount, count, money, p_value, percentage, signed},
        verdict,
    },
    report::write_columns,
    review::{Review, Standing, WhatIf},
};

const LINE_CHARS: usize = 100;

fn write_wrapped(out: &mut impl Write, text: &str) -> io::Result<()> {
    let mut length = 0;
    for word in text.split(' ') {
        let width = word.chars().count();
        let gap = match length {
            0 => "",
            _ if length + 1 + width > LINE_CHARS => "\n",
            _ => " ",
        };
        length = width + if gap == " " { length + 1 } else { 0 };
        write!(out, "{gap}{word}")?;
    }
    writeln!(out)
}

fn write_table(out: &mut impl Write, headings: &[&str], rows: Vec<Vec<String>>) -> io::Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    writeln!(out)?;
    let numeric = Vec::from_iter((1..headings.len()).filter(|&column| !headings[column].is_empty()));
    write_columns(out, headings, &numeric, rows)
}

/// `capital` comes with the worst fall of the equity, as a share of it.
pub fn write_text(out: &mut impl Write, reviews: &Reviews<'_>, capital: Option<(f64, f64)>) -> io::Result<()> {
    let whole = if let [(_, only)] = reviews.each[..] { Some(only) } else { reviews.total };
    if let Some(whole) = whole {
        writeln!(out, "{}.\n", verdict::headline(whole))?;
        for sentence in verdict::sentences(whole, capital.map(|(capital, _)| capital)) {
            write_wrapped(out, &sentence)?;
        }
        writeln!(out)?;
        for (name, value, remark) in verdict::figures(whole, capital.map(|(_, fall)| fall)) {
            writeln!(out, "{name}: {value}{}{remark}", if remark.is_empty() { "" } else { ", " })?;
        }
    }
    let headings = ["symbol", "achieved", "holding", "best profit", "drawdown", "round trips", "p alone"];
    let several = reviews.each.iter().filter(|_| reviews.each.len() > 1);
    write_table(
        out,
        &headings,
        several.map(|(symbol, review)| symbol_row(symbol.unwrap_or_default(), review)).collect(),
    )?;
    let Some(whole) = whole else { return Ok(()) };
    write_table(
        out,
        &["what if", "gain", "beyond drift", "error", "p", ""],
        whole.what_ifs.iter().map(what_if_row).collect(),
    )?;
    let periods = whole.periods.iter().map(|period| {
        vec![
            reviews.periods.map(|schedule| schedule.name(period.start_time)).unwrap_or_default(),
            money(period.achieved_profit.unwrap_or_default()),
            money(period.profit),
            percent(period.capture_ratio()),
        ]
    });
    write_table(out, &["period", "achieved", "best profit", "% of perfect"], periods.collect())
}

fn symbol_row(symbol: &str, review: &Review) -> Vec<String> {
    vec![
        printable(symbol),
        money(review.achieved_profit),
        amount(review.benchmark_profit),
        money(review.profit),
        money(review.max_drawdown),
        count(review.round_trip_count),
        p_value(review.luck.p_value),
    ]
}

fn what_if_row(&WhatIf { kind, change, evidence, advised }: &WhatIf) -> Vec<String> {
    vec![
        kind.to_string(),
        signed(change.to_double()),
        signed(evidence.excess),
        amount(evidence.error),
        p_value(evidence.p_value),
        if advised { "advised" } else { "" }.into(),
    ]
}

/// `names` are in the order in which the variants were given, and there is at least one.
pub fn write_standings(
    out: &mut impl Write,
    standings: &[Standing],
    names: &[String],
    capital: Option<f64>,
) -> io::Result<()> {
    write_wrapped(out, &verdict::of_sweep(standings, &names[standings[0].variant]))?;
    let row = |standing: &Standing| {
        let cells = [
            printable(&names[standing.variant]),
            money(standing.achieved_profit),
            money(standing.max_drawdown),
            count(standing.round_trip_count),
            signed(standing.luck.excess),
            amount(standing.luck.error),
            p_value(standing.luck.p_value),
        ];
        let share = capital.map(|capital| percentage(standing.achieved_profit.to_double() / capital));
        cells.into_iter().chain(share).collect()
    };
    let headings = ["variant", "achieved", "drawdown", "round trips", "beyond holding", "error", "p", "return"];
    write_table(out, &headings[..7 + usize::from(capital.is_some())], standings.iter().map(row).collect())
}
