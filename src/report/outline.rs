//! What the outputs that are files need to know of the input.

use crate::model::{Decimal, Rules};

pub struct Outline<'a> {
    /// There is at least one.
    pub series: Vec<SeriesOutline<'a>>,
    pub has_times: bool,
    pub has_quotes: bool,
    /// An IANA name, or empty for UTC.
    pub time_zone: &'a str,
    pub rows: &'a dyn InputRows,
}

pub struct SeriesOutline<'a> {
    /// Set where the input has several.
    pub symbol: Option<&'a str>,
    pub rules: &'a Rules,
    pub tick_count: usize,
}

/// One row of the input, for writing labels beside it.
pub struct Row<'a> {
    pub series: usize,
    /// As written.
    pub time: &'a [u8],
    /// The price, or the bid and the ask.
    pub prices: &'a [Option<Decimal>],
    /// Its tick. For a row that is no tick, the last one before it in time, if that is known.
    pub tick: Option<usize>,
    pub is_tick: bool,
    /// Given a label's known index, says when it was known. Empty if only the end of the input settled it.
    pub known_time: &'a mut dyn FnMut(u64) -> anyhow::Result<String>,
}

pub type VisitRow<'a> = &'a mut dyn FnMut(Row<'_>) -> anyhow::Result<()>;

pub trait InputRows {
    /// Visits every row of data in the input's order, those without a price too.
    fn for_each(&self, visit: VisitRow<'_>) -> anyhow::Result<()>;
}
