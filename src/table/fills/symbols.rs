//! Which series of the prices each fill belongs to.

use foldhash::HashMap;

use super::{headings, options::Role, read::Market, roles::Picker};
use crate::table::{
    cells::kind::Kind,
    layout::{Column, symbol_by_name},
    names,
};

/// A symbol without its case and its punctuation, so that ETH/USDT is ETH-USDT and ethusdt.
pub fn plain(symbol: &str) -> String {
    symbol.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Finds the series that a symbol names.
pub struct Directory(HashMap<String, usize>);

impl Directory {
    pub fn new<'a>(names: impl Iterator<Item = Option<&'a str>> + Clone) -> Self {
        let named = || names.clone().enumerate().filter_map(|(at, name)| Some((name?, at)));
        // The later entries win: an exact spelling over a plain one, and that over one without its exchange.
        let unlisted = named().map(|(name, at)| (plain(without_exchange(name)), at));
        let plainly = named().map(|(name, at)| (plain(name), at));
        Self(unlisted.chain(plainly).chain(named().map(|(name, at)| (name.to_owned(), at))).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn find(&self, symbol: &[u8]) -> Option<usize> {
        let symbol = String::from_utf8_lossy(symbol);
        let spellings = [symbol.to_string(), plain(&symbol), plain(without_exchange(&symbol))];
        spellings.iter().find_map(|spelling| self.0.get(spelling)).copied()
    }
}

/// QRS for NYSE:QRS. After a pair, a colon is followed by the currency of settlement, as in ETH/USDT:USDT.
fn without_exchange(symbol: &str) -> &str {
    match symbol.split_once(':') {
        Some((pair, _)) if pair.contains('/') => pair,
        Some((_, listed)) => listed,
        None => symbol,
    }
}

/// The columns that together name a fill's symbol.
pub fn choose(picker: &mut Picker<'_>, market: &Market<'_>) -> Vec<usize> {
    let like_the_prices = |label: &String| picker.free().find(|column| column.label() == *label);
    let same: Option<Vec<_>> = market.symbol_labels.iter().map(like_the_prices).collect();
    if let Some(same) = same.filter(|same| same.len() > 1 && !picker.is_asked(Role::Symbol)) {
        return same.into_iter().filter_map(|column| picker.take(Some(column))).collect();
    }
    let is_named = |column: &&Column<'_>| {
        column.is_named(names::SYMBOL)
            || column.is_named(headings::SYMBOL)
            || market.symbol_labels.contains(&column.label())
    };
    let has_a_known_one = |column: &&Column<'_>| column.values.iter().any(|cell| market.directory.find(cell).is_some());
    let is_text = |column: &Column<'_>| column.kind == Kind::Text || column.is_whole();
    // A number that never changes is a backtester's count of its one column, and no symbol.
    let is_telling = |column: &Column<'_>| is_text(column) && (column.varies() || !column.is_named("column"));
    let guess = picker
        .named("series", |column| market.is_for_books && has_a_known_one(&column))
        .or_else(|| picker.free().filter(is_named).find(has_a_known_one))
        .or_else(|| symbol_by_name(&Vec::from_iter(picker.free())).map(|at| &picker.columns[at]))
        .or_else(|| picker.named(headings::SYMBOL, is_telling))
        .or_else(|| picker.named("series", |_| market.is_for_books));
    picker.pick(Role::Symbol, guess).into_iter().collect()
}
