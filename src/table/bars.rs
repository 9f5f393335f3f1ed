//! The opens, highs and lows of bars, which a review uses for the best and the worst moment of each round trip.

use std::{ops::Range, sync::Arc};

use super::{
    Result, SuspectRows,
    batch::{Batch, Extra},
    cells::{kind::Kind, number::Mark},
    input::Texts,
    layout::Column,
    names, refusal,
    setting::SUSPECT_ROWS,
};

pub const EXTRAS: [Extra; 3] = [Extra::Open, Extra::High, Extra::Low];

/// Real closes stray a little beyond their bar, where the two come from different sources. This share is too much.
const STRAY_SHARE: f64 = 0.1;

/// The columns of opens, highs and lows, if `price` is their close.
pub fn choose(price: &Column<'_>, unused: &[&Column<'_>], rows: &[&Texts]) -> Option<[usize; 3]> {
    let is_close = [names::CLOSE, names::LAST, names::PRICE, "c"].iter().any(|list| price.is_named(list))
        || price.has_name(names::is_qualified_close);
    let only = |list: &str| {
        let is_such = |name: &str| {
            let words = names::words(name);
            let is_qualified = words.last().is_some_and(|word| word.len() > 1 && names::in_list(word, list));
            names::is(name, list)
                || (is_qualified && !price.is_named(names::CLOSE) && price.has_name(names::is_qualified_close))
        };
        let mut found = unused.iter().filter(|column| column.kind == Kind::Number && column.has_name(is_such));
        found.next().filter(|_| found.next().is_none())
    };
    let [Some(open), Some(high), Some(low)] = names::BAR.map(only) else { return None };
    // A ticker repeats the day's open, high and low beside each price. Those may be from before a trade's entry.
    let changes = |column: &Column<'_>| {
        rows.windows(2).filter(|pair| pair[0].cell(column.index) != pair[1].cell(column.index)).count()
    };
    let are_its_own = [open, high, low].iter().all(|column| 2 * changes(column) >= changes(price));
    (is_close && are_its_own).then_some([open.index, high.index, low.index])
}

/// Refuses a bar that cannot be right, or with `skip` makes it blank.
pub fn vet(mut ticks: Arc<Batch>, mark: Mark, suspect_rows: Option<SuspectRows>) -> Result<Arc<Batch>> {
    let [Some(highs), Some(lows)] = [Extra::High, Extra::Low].map(|extra| ticks.extra(extra)) else { return Ok(ticks) };
    let [closes, highs, lows] = [&ticks.prices[0], highs, lows].map(|column| column.approximations(mark).into_owned());
    let is_suspect = |&row: &usize| {
        let [close, high, low] = [closes[row], highs[row], lows[row]];
        let slack = STRAY_SHARE * close.abs();
        let is_a_placeholder = close > 0.0 && (low == 0.0 || (low > 0.0 && high > 100.0 * close));
        high < low || close > high + slack || close < low - slack || is_a_placeholder
    };
    for row in (0..closes.len()).filter(|_| suspect_rows != Some(SuspectRows::Keep)).filter(is_suspect) {
        if suspect_rows.is_none() {
            let [close, high, low] = [closes[row], highs[row], lows[row]];
            return Err(refusal!(
                at ticks.lines.get(row);
                format!("a high of {high} and a low of {low} do not fit a close of {close}; mend the bar, or add "),
                SUSPECT_ROWS.to("skip"),
                " to go by its close alone, or ",
                SUSPECT_ROWS.to("keep")
            ));
        }
        Arc::make_mut(&mut ticks).blank_bar(row);
    }
    Ok(ticks)
}

/// The opens, highs and lows of `rows`, where the table has them. A bar with a blank is only its close.
pub fn columns(ticks: &Batch, rows: Range<usize>, mark: Mark) -> Option<[Vec<f64>; 3]> {
    let [Some(opens), Some(highs), Some(lows)] = EXTRAS.map(|extra| ticks.extra(extra)) else { return None };
    let is_whole = |row: usize| [opens, highs, lows].iter().all(|column| !column.is_missing(row));
    Some([opens, highs, lows].map(|column| {
        let value = |row| if is_whole(row) { column } else { &ticks.prices[0] }.nearest_double(row, mark);
        rows.clone().map(|row| value(row).expect("every tick has a price")).collect()
    }))
}
