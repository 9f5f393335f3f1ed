//! The columns that were chosen, and how their cells are read.

use super::{filters::RowFilter, messages::IdColumn, times::TimeColumns};
use crate::{
    model::{Schedule, Wording},
    table::{batch::Extra, setting::SYMBOL_COLUMN, style::Style},
};

#[derive(Clone, Default)]
pub struct Layout {
    /// The price, or the bid and the ask, or each series' price where every column is one.
    pub prices: Vec<usize>,
    /// Where every column is a series, the name of each. Otherwise empty.
    pub series_names: Vec<String>,
    pub extras: Vec<(Extra, usize)>,
    pub time: TimeColumns,
    /// Together they name a row's series.
    pub symbols: Vec<usize>,
    pub wanted_symbol: Option<String>,
    pub filters: Vec<RowFilter>,
    pub id: Option<IdColumn>,
    /// The columns that say what kind of event a row is.
    pub kinds: Vec<usize>,
    /// For each column, whether it is needed.
    pub wanted: Vec<bool>,
    /// How messages name each column.
    pub labels: Vec<String>,
    pub style: Style,
    /// Whether doubles stay doubles. Otherwise they become decimals, whose length chooses the scale.
    pub keeps_doubles: bool,
    /// A row with fewer fields lacks a column that most rows fill.
    pub least_fields: usize,
    /// Whether the columns of quotes were taken by their names, and so may be the wrong way round.
    pub has_guessed_quotes: bool,
    /// False once the user has said that no other column tells series apart.
    pub may_hide_series: bool,
    /// The unused columns that could tell series apart.
    pub possible_symbols: Vec<usize>,
    /// The calendars that are cut in UTC only because nobody has named a zone.
    pub unzoned_schedules: Vec<Schedule>,
}

impl Layout {
    pub fn column_of(&self, wanted: Extra) -> Option<usize> {
        self.extras.iter().find(|(extra, _)| *extra == wanted).map(|&(_, column)| column)
    }

    pub fn has_times(&self) -> bool {
        !self.time.columns.is_empty()
    }

    pub fn has_quotes(&self) -> bool {
        self.series_names.is_empty() && self.prices.len() == 2
    }

    pub fn wants(&self, symbol: &[u8]) -> bool {
        self.wanted_symbol.as_ref().is_none_or(|wanted| wanted.as_bytes().eq_ignore_ascii_case(symbol))
    }

    pub fn labels_of(&self, columns: &[usize]) -> Vec<String> {
        columns.iter().map(|&at| self.labels[at].clone()).collect()
    }

    /// The setting that tells series apart by the present columns of symbols and by `other`.
    pub fn symbols_and(&self, other: String) -> Wording {
        SYMBOL_COLUMN.to_each([self.labels_of(&self.symbols), vec![other]].concat())
    }
}
