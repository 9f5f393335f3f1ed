//! Which columns tell a file's series apart.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;

use super::{columns::Column, times::TimeColumns};
use crate::{
    names,
    read::cells::{kind::Kind, record::Record},
};

/// Values that say something of a trade or a quote, and never name a series.
const SIDES_AND_FLAGS: &str = "b s a n y t f buy sell bid ask true false none buyer seller";

pub fn by_name(free: &[&Column<'_>]) -> Option<usize> {
    let named = |name| {
        free.iter().find(|column| {
            column.is_named(name) && (column.kind == Kind::Text || !["stock", "t"].contains(&name) && column.is_whole())
        })
    };
    names::SYMBOL.split_whitespace().find_map(named).map(|column| column.index)
}

/// A row of the sample, with its symbol and its time as numbers that are equal where they are.
struct Row<'a> {
    record: &'a Record,
    symbol: usize,
    time: usize,
    price: f64,
}

/// A column whose values are series of their own, though the rows would be read as one.
pub fn hidden_column<'a>(
    unused: &[&'a Column<'a>],
    symbols: &[usize],
    time: &TimeColumns,
    price: &Column<'_>,
    sample: &[Record],
) -> Option<&'a Column<'a>> {
    let mut candidates = unused.iter().copied().filter(|column| column.may_identify() && !is_side(column)).peekable();
    candidates.peek()?;
    let (mut keys, mut times) = (IndexSet::new(), IndexSet::new());
    let row = |record| {
        let price = price.number(record)?;
        let symbol = keys.insert_full(Vec::from_iter(symbols.iter().map(|&at| record.cell(at)))).0;
        Some(Row {
            record,
            symbol,
            time: times.insert_full((symbol, time.text(record, &mut Vec::new()).to_vec())).0,
            price,
        })
    };
    let rows: Vec<Row<'_>> = sample.iter().filter_map(row).collect();
    let times_repeat = !time.columns.is_empty() && 3 * times.len() <= 2 * rows.len();
    let has_sizes = unused.iter().any(|column| column.names.iter().any(|name| names::is_amount(name)));
    let are_ticks = has_sizes && sample.iter().any(|row| time.text(row, &mut Vec::new()).len() > "2024-01-10".len());
    let first_time = rows.first().and_then(|row| time.parser(sample).parse(time.text(row.record, &mut Vec::new())));
    let is_undated = first_time.is_some_and(|stamp| stamp.shape.clocked && !stamp.shape.dated);
    candidates.find(|column| {
        let groups: HashSet<_> = rows.iter().map(|row| (row.symbol, row.record.cell(column.index))).collect();
        if groups.len() == keys.len() || 2 * groups.len() > rows.len() {
            return false;
        }
        let (within, between, switches) = jumps(&rows, column);
        // Beside times of day alone, values that each come in one run are the days.
        if is_undated && switches < groups.len() {
            return false;
        }
        let is_id = column.names.iter().any(|name| names::is_id(name));
        // Without times to go by, only prices that are far apart show that there are several series.
        let are_apart = between > 5.0 * within && between > if is_id { 0.002 } else { 0.05 };
        if are_apart && switches >= 3 && 10 * switches >= rows.len() {
            return true;
        }
        let cells: HashSet<_> = rows.iter().map(|row| (row.time, row.record.cell(column.index))).collect();
        let is_key = times_repeat && 50 * cells.len() >= 49 * rows.len();
        // Trades of one instrument on several venues share times too, at nearly one price.
        let are_one_market = are_ticks && between < 0.005;
        is_key
            && !are_one_market
            && (are_apart || is_id || (column.kind == Kind::Text && !numbers_the_day(&rows, column)))
    })
}

fn is_side(column: &Column<'_>) -> bool {
    let is_known = |cell: &&[u8]| SIDES_AND_FLAGS.split(' ').any(|side| side.as_bytes().eq_ignore_ascii_case(cell));
    let letters = |wanted: &[u8]| column.values.iter().any(|cell| cell.eq_ignore_ascii_case(wanted));
    // A column of just A and B may as well hold names.
    column.is_named("side aggressor aggressorside takerside direction")
        || (column.values.iter().all(is_known) && !(letters(b"a") && letters(b"b") && !letters(b"n")))
}

/// The mean relative move of the price among rows with the same value of `column`, the mean where that value changes from
/// one row to the next, and how often it does.
fn jumps(rows: &[Row<'_>], column: &Column<'_>) -> (f64, f64, usize) {
    let (mut by_symbol, mut by_group) = (HashMap::new(), HashMap::new());
    let (mut within, mut between) = (Vec::new(), Vec::new());
    for row in rows {
        let value = row.record.cell(column.index);
        let jump = |before: f64| (row.price - before).abs() / row.price.abs().max(before.abs()).max(f64::MIN_POSITIVE);
        within.extend(by_group.insert((row.symbol, value), row.price).map(jump));
        between.extend(
            by_symbol
                .insert(row.symbol, (value, row.price))
                .filter(|before| before.0 != value)
                .map(|before| jump(before.1)),
        );
    }
    let mean = |jumps: &[f64]| jumps.iter().sum::<f64>() / jumps.len().max(1) as f64;
    (mean(&within), mean(&between), between.len())
}

/// Whether a column's text holds a number that rises through each day, as "H01" to "H24" does.
fn numbers_the_day(rows: &[Row<'_>], column: &Column<'_>) -> bool {
    let number = |row: &Row<'_>| {
        let digits =
            row.record.cell(column.index).split(|byte| !byte.is_ascii_digit()).find(|digits| !digits.is_empty())?;
        str::from_utf8(digits).ok()?.parse::<u32>().ok()
    };
    let rises = |day: &[Row<'_>]| day.iter().all(|row| number(row).is_some()) && day.is_sorted_by_key(number);
    let days = || rows.chunk_by(|a, b| a.time == b.time);
    days().all(rises) && days().any(|day| day.len() >= 20)
}
