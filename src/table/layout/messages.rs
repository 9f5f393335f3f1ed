//! What a feed has beside its prices: heartbeats, other kinds of event, and ids that show a replay.

use std::collections::HashMap;

use super::{
    columns::{Column, resolve},
    filters::RowFilter,
};
use crate::table::{
    Options,
    cells::kind::Kind,
    input::{Sample, Texts},
    names,
    setting::{COLUMN, WHERE},
};

/// How the names of the messages begin that only keep a connection going.
const CONTROL_WORDS: &str =
    "heartbeat ping pong keepalive subscri ack info status system welcome hello connect auth success error";
/// A feed that has sent this many other messages without the price that we look for is judged as it stands.
const PATIENCE_ROWS: usize = 50;

/// The column whose cell names a row's trade or message.
#[derive(Clone, Copy)]
pub struct IdColumn {
    pub index: usize,
    /// Whether its name says so. A plain "id" may as well name an instrument, which shows when it comes with another row.
    pub is_certain: bool,
}

pub fn id_column(unused: &[&Column<'_>], symbols: &[usize], rows: &[&Texts]) -> Option<IdColumn> {
    let filled = || unused.iter().filter(|column| !column.values.is_empty());
    if let Some(column) = filled().find(|column| column.has_name(names::is_message_id)) {
        return Some(IdColumn { index: column.index, is_certain: true });
    }
    let names_one_row_each = |column: &Column<'_>| {
        let mut first_rows = HashMap::new();
        rows.iter().filter(|row| !row.cell(column.index).is_empty()).all(|row| {
            let key = Vec::from_iter(symbols.iter().chain([&column.index]).map(|&at| row.cell(at)));
            first_rows.entry(key).or_insert(row).iter().eq(row.iter())
        })
    };
    let may_be_one =
        |column: &Column<'_>| column.is_named("id tid uuid i") || (column.is_named("t a u") && column.is_whole());
    let column = filled().find(|column| may_be_one(column) && names_one_row_each(column))?;
    Some(IdColumn { index: column.index, is_certain: false })
}

pub fn is_kind(column: &Column<'_>) -> bool {
    column.kind == Kind::Text && column.is_named(names::KIND)
}

/// Whether a cell of such a column says that its row is a trade.
pub fn means_trade(kind: &[u8]) -> bool {
    let words = "trade trades match matches fill fills execution executions exec print deal deals";
    names::has_word(&String::from_utf8_lossy(kind), words)
}

pub fn mixes_trades_with_others(column: &Column<'_>) -> bool {
    is_kind(column)
        && column.values.iter().any(|kind| means_trade(kind))
        && !column.values.iter().all(|kind| means_trade(kind))
}

/// Tells the rows that have a price from those that do not, before any column has been chosen.
pub struct PricedRows {
    /// The columns that the user named as prices, or else those whose names are of prices.
    pub named: Vec<usize>,
    kinds: Vec<usize>,
    /// Those whose name alone makes a message one of control, as in `{"ping": 17}`.
    controls: Vec<usize>,
}

fn is_control_word(text: &str) -> bool {
    let text = text.to_lowercase();
    CONTROL_WORDS.split(' ').any(|word| text.starts_with(word))
}

fn asked_prices(options: &Options) -> impl Iterator<Item = &String> {
    [&options.column, &options.bid_column, &options.ask_column].into_iter().flatten()
}

impl PricedRows {
    pub fn new(columns: &[Column<'_>], options: &Options) -> Self {
        let having = |test: &dyn Fn(&Column<'_>) -> bool| {
            Vec::from_iter(columns.iter().filter(|column| test(column)).map(|column| column.index))
        };
        let named = match asked_prices(options).next() {
            Some(_) => asked_prices(options).filter_map(|wanted| resolve(columns, COLUMN, wanted).ok()).collect(),
            None if options.all_columns => Vec::new(),
            None => having(&|column| column.has_name(names::is_price_key)),
        };
        let kinds = having(&|column| column.is_named(names::KIND));
        Self { named, kinds, controls: having(&|column| column.is_named("heartbeat ping pong")) }
    }

    fn is_control(&self, row: &Texts) -> bool {
        self.controls.iter().any(|&at| !row.cell(at).is_empty())
            || self.kinds.iter().any(|&at| is_control_word(&String::from_utf8_lossy(row.cell(at))))
    }

    pub fn has_price(&self, row: &Texts) -> bool {
        match self.named[..] {
            [] => !self.is_control(row),
            _ => self.named.iter().any(|&at| Kind::of(row.cell(at)) == Kind::Number),
        }
    }
}

/// Whether the first rows of a feed are enough to choose its columns, or to say what is wrong with them.
pub fn has_a_price(sample: &Sample, options: &Options) -> bool {
    let headings = Column::all(sample, &[]);
    let priced = PricedRows::new(&headings, options);
    let filters = RowFilter::all(&options.filters, &headings, WHERE);
    let messages = || sample.rows.iter().filter(|row| !priced.is_control(row));
    // A later record may bring a key that none has had so far, but a header has named all its columns.
    let is_patience_over = sample.separator.is_some() || messages().count() >= PATIENCE_ROWS;
    let Some(filters) = filters.ok().filter(|_| priced.named.len() >= asked_prices(options).count()) else {
        return is_patience_over && !sample.rows.is_empty();
    };
    let rows =
        Vec::from_iter(sample.rows.iter().filter(|row| RowFilter::all_accept(&filters, row) && priced.has_price(row)));
    let columns = Column::all(sample, &rows);
    let has_side = |side| columns.iter().any(|column| column.has_name(|name| names::level(name, side).is_some()));
    let lacks_a_side = priced.named.len() == 1 && has_side(names::BID) != has_side(names::ASK);
    let may_be_a_price = |column: &Column<'_>| {
        let is_other = |name: &str| names::is_time(name) || names::is_id(name) || names::is_message_id(name);
        column.kind == Kind::Number && (priced.named.contains(&column.index) || !column.has_name(is_other))
    };
    !rows.is_empty() && (is_patience_over || (!lacks_a_side && columns.iter().any(may_be_a_price)))
}
