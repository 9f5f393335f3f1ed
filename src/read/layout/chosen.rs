//! The columns that were chosen, and how their cells are read.

use indexmap::IndexSet;
use jiff::tz::TimeZone;

use super::times::TimeColumns;
use crate::read::{
    batch::Extra,
    cells::{record::Record, time::Parser},
    style::Style,
};

#[derive(Default)]
pub struct Layout {
    /// The price, or the bid and the ask, or under `--all-columns` each series' price.
    pub prices: Vec<usize>,
    /// Under `--all-columns`, the name of each price column. Otherwise empty.
    pub series_names: Vec<String>,
    /// An adjusted close beside the price, and how messages name it.
    pub adjusted: Option<(usize, String)>,
    pub time: TimeColumns,
    /// Together they name a row's series.
    pub symbols: Vec<usize>,
    pub extras: Vec<(Extra, usize)>,
    pub parser: Parser,
    /// The zone of times that have none. Without one they count as UTC.
    pub zone: Option<TimeZone>,
    pub style: Style,
    /// The fields that a row may fill, and those that it may have with trailing separators. `width` is `usize::MAX`
    /// where the format names its columns apart from its rows.
    pub width: usize,
    pub padded_width: usize,
    pub header_rows: Vec<Record>,
    /// The rows above the data, blank ones too.
    pub rows_above: usize,
    /// For messages: the unused columns that could tell series apart.
    pub possible_symbols: String,
    /// From `--symbol`.
    pub wanted_symbol: Option<String>,
}

impl Layout {
    /// For formats that can leave columns unread: returns those in use, and renumbers them to their places in that list.
    pub fn project(&mut self) -> Vec<usize> {
        let others = self
            .symbols
            .iter_mut()
            .chain(self.extras.iter_mut().map(|extra| &mut extra.1))
            .chain(self.adjusted.iter_mut().map(|adjusted| &mut adjusted.0));
        let mut used = IndexSet::new();
        for column in self.prices.iter_mut().chain(&mut self.time.columns).chain(others) {
            *column = used.insert_full(*column).0;
        }
        self.padded_width = used.len();
        used.into_iter().collect()
    }

    /// Only delimited text can have comments and prose among its rows.
    #[inline]
    pub fn is_delimited(&self) -> bool {
        self.width != usize::MAX
    }

    pub fn has(&self, wanted: Extra) -> bool {
        self.extras.iter().any(|(extra, _)| *extra == wanted)
    }

    pub fn has_quotes(&self) -> bool {
        self.series_names.is_empty() && self.prices.len() == 2
    }

    /// A row's symbol, if the file has them. `buffer` is used only where it has several parts.
    #[inline(always)]
    pub fn symbol<'a>(&self, record: &'a Record, buffer: &'a mut Vec<u8>) -> Option<&'a [u8]> {
        match self.symbols[..] {
            [] => None,
            [only] => Some(record.cell(only)),
            _ => {
                *buffer = Vec::from_iter(self.symbols.iter().map(|&column| record.cell(column))).join(&b' ');
                Some(buffer)
            }
        }
    }

    pub fn wants(&self, symbol: &[u8]) -> bool {
        self.wanted_symbol.as_ref().is_none_or(|wanted| wanted.as_bytes().eq_ignore_ascii_case(symbol))
    }
}
