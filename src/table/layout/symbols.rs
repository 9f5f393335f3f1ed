//! Which columns tell a file's series apart.

use std::collections::{HashMap, HashSet};

use indexmap::IndexSet;

use super::{chosen::Layout, columns::Column, times::TimeColumns};
use crate::table::{Result, cells::kind::Kind, input::Texts, names, refusal};

/// Values that say something of a trade or a quote, and never name a series.
const SIDES_AND_FLAGS: &str = "b s a n y t f buy sell bid ask true false none buyer seller";

pub fn by_name(free: &[&Column<'_>]) -> Option<usize> {
    // As numbers, these are more often a size, a time or an amount. As text, one letter may also name a side or a kind.
    let holds_symbols = |column: &Column<'_>, name: &str| match name {
        "s" | "t" => column.kind == Kind::Text && !is_side(column) && !column.values.iter().all(|cell| cell.len() == 1),
        "stock" => column.kind == Kind::Text,
        _ => column.kind == Kind::Text || column.is_whole(),
    };
    let named = |name| free.iter().find(|column| column.is_named(name) && holds_symbols(column, name));
    names::SYMBOL.split_whitespace().find_map(named).map(|column| column.index)
}

/// The column that names the futures contract of `price`, unless that already tells the series apart.
pub fn contract_column<'a>(
    unused: &[&Column<'_>],
    price: &Column<'_>,
    mut symbols: impl Iterator<Item = &'a Column<'a>>,
) -> Option<usize> {
    let names_contracts = |column: &Column<'_>| {
        let changes = column.values.windows(2).filter(|pair| pair[0] != pair[1]).count();
        let is_named = column.has_name(names::is_contract) || column.values.iter().all(|cell| is_contract_code(cell));
        is_named && !column.values.is_empty() && (changes < 2 || 2 * changes < column.values.len())
    };
    if symbols.any(|column| column.has_name(names::is_contract)) {
        return None;
    }
    let price_words = names::words(&price.names.join(" ")).join(" ");
    let is_of_the_price = |column: &Column<'_>| column.has_name(|name| names::has_word(name, &price_words));
    let candidates = unused.iter().filter(|column| names_contracts(column));
    candidates.min_by_key(|column| !is_of_the_price(column)).map(|column| column.index)
}

/// A root, the letter of a month and a year, such as ESH5 or CLZ2024.
fn is_contract_code(cell: &[u8]) -> bool {
    let digits = cell.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let [root @ .., month] = &cell[..cell.len() - digits] else { return false };
    [1, 2, 4].contains(&digits)
        && b"FGHJKMNQUVXZ".contains(month)
        && (1..=4).contains(&root.len())
        && root.iter().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
}

/// Rows of several series that are read as one would earn the gaps between them.
pub fn check_is_one_series(
    layout: &Layout,
    unused: &[&Column<'_>],
    columns: &[Column<'_>],
    rows: &[&Texts],
) -> Result<()> {
    // A row that was sent twice would make a series of each of its ids.
    let mut seen = HashSet::new();
    let rows = Vec::from_iter(rows.iter().copied().filter(|row| layout.id.is_none() || seen.insert(&row.bytes)));
    match hidden_column(unused, &layout.symbols, &layout.time, &columns[layout.prices[0]], &rows) {
        Some(hidden) => Err(refusal!(
            format!("column {} seems to tell several series apart; to solve each, give ", hidden.label()),
            layout.symbols_and(hidden.label()),
            "; if it does not, give ",
            layout.symbols_and("none".into())
        )),
        None => Ok(()),
    }
}

/// A row of the sample, with its symbol and its time as numbers that are equal where they are.
struct Row<'a> {
    record: &'a Texts,
    symbol: usize,
    time: usize,
    price: f64,
}

/// A column whose values are series of their own, though the rows would be read as one.
fn hidden_column<'a, 'c>(
    unused: &[&'a Column<'c>],
    symbols: &[usize],
    time: &TimeColumns,
    price: &Column<'_>,
    sample: &[&Texts],
) -> Option<&'a Column<'c>> {
    let mut candidates = unused.iter().copied().filter(|column| column.may_identify() && !is_side(column)).peekable();
    candidates.peek()?;
    let mut keys = IndexSet::new();
    let mut times = IndexSet::new();
    let row = |record| {
        let price = price.number(record)?;
        let symbol = keys.insert_full(Vec::from_iter(symbols.iter().map(|&at| record.cell(at)))).0;
        Some(Row { record, symbol, time: times.insert_full((symbol, time.text_of(record))).0, price })
    };
    let rows: Vec<Row<'_>> = sample.iter().copied().filter_map(row).collect();
    let times_repeat = !time.columns.is_empty() && 3 * times.len() <= 2 * rows.len();
    let has_sizes = unused.iter().any(|column| column.names.iter().any(|name| names::is_amount(name)));
    let are_ticks = has_sizes && sample.iter().any(|row| time.text_of(row).len() > "2024-01-10".len());
    let first_time = rows.first().and_then(|row| time.parser.clone().parse(&time.text_of(row.record)));
    let is_undated = first_time.is_some_and(|stamp| stamp.shape.is_time_of_day());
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
