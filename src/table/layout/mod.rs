//! Gives the columns their roles: prices, times, symbols, sizes and positions.

mod chosen;
mod columns;
mod filters;
mod messages;
mod prices;
mod symbols;
mod times;
mod zones;

use std::collections::HashSet;

pub use chosen::Layout;
pub use columns::{Column, list, resolve};
pub use filters::{RowFilter, prefer};
use messages::PricedRows;
pub use messages::{has_a_price, means_trade};
use prices::Choice;
pub use symbols::by_name as symbol_by_name;
pub use times::{Clock, TimeColumns, holds_clocks, holds_dates};

use super::{
    Options, Purpose, Question, Result, Scaling, bars,
    batch::Extra,
    cells::kind::Kind,
    input::{Sample, Texts},
    names, refusal,
    setting::{
        ASK_COLUMN, ASK_SIZE_COLUMN, BID_COLUMN, BID_SIZE_COLUMN, COLUMN, ENCODING, POSITION_COLUMN, SORT,
        SYMBOL_COLUMN, Setting, TIME_COLUMN, WHERE,
    },
    style::Style,
};
use crate::model::{Wording, wording};

/// Also puts the question's calendars in the zone that the table names.
pub fn detect(sample: &Sample, options: &Options, question: &mut Question, notes: &mut Vec<Wording>) -> Result<Layout> {
    notes.extend(sample.notes.iter().cloned());
    if sample.rows.is_empty() {
        return Ok(Layout { prices: vec![0], wanted: vec![true; sample.headings.len()], ..Layout::default() });
    }
    let headings = Column::all(sample, &[]);
    let filters = RowFilter::all(&options.filters, &headings, WHERE)?;
    let priced = PricedRows::new(&headings, options);
    let mut rows = Vec::from_iter(&sample.rows);
    prefer(&mut rows, |row| RowFilter::all_accept(&filters, row));
    prefer(&mut rows, |row| priced.has_price(row));
    let columns = Column::all(sample, &rows);
    // A record may hold the same facts again further in, as its sender wrote them.
    let filled_prices = priced.named.iter().map(|&at| &columns[at]).filter(|column| column.kind == Kind::Number);
    let depth = filled_prices.map(Column::depth).min().unwrap_or(usize::MAX);
    let layout = Layout {
        filters,
        wanted_symbol: options.symbol.clone(),
        labels: columns.iter().map(Column::label).collect(),
        keeps_doubles: question.scaling != Scaling::AsWritten || question.terms.scale.is_some(),
        may_hide_series: !options.symbol_columns.iter().any(|wanted| wanted == "none"),
        least_fields: least_fields(&rows),
        ..Layout::default()
    };
    let mut chooser = Chooser { layout, columns: &columns, rows: &rows, options, depth };
    chooser.choose(question, notes).map_err(|refusal| refusal.before(encoding_hint(sample)))?;
    let mut layout = chooser.layout;
    layout.time.settle_zone(&columns, &rows, options.file_time_zone.as_ref(), question.time_zone.as_ref(), notes);
    layout.time.data_zone.iter().for_each(|zone| question.follow_zone(zone));
    layout.unzoned_schedules = question.schedules_without_a_zone()?;
    layout.style = Style::new(options.decimal, sample, &columns, &layout.prices, &layout.time.columns);
    layout.wanted = vec![false; columns.len()];
    for column in Vec::from_iter(used(&layout)).into_iter().chain(layout.kinds.clone()) {
        layout.wanted[column] = true;
    }
    layout.filters.iter().for_each(|filter| layout.wanted[filter.column] = true);
    if layout.id.is_some() {
        layout.wanted.iter_mut().zip(&sample.headings).for_each(|(wanted, heading)| *wanted |= !heading.is_opaque);
    }
    Ok(layout)
}

/// Up to the last column that most rows fill. Some writers leave the empty fields at the end of a row out.
pub fn least_fields(rows: &[&Texts]) -> usize {
    let last_filled = |row: &&Texts| (0..row.count()).rfind(|&at| !row.cell(at).is_empty()).map_or(0, |at| at + 1);
    let mut counts = Vec::from_iter(rows.iter().map(last_filled));
    counts.sort_unstable();
    counts.get(counts.len() / 2).copied().unwrap_or(0)
}

/// Headings in another encoding match no name, which is then the real cause.
pub fn encoding_hint(sample: &Sample) -> Wording {
    let is_garbled = sample.headings.iter().flat_map(|heading| &heading.parts).any(|part| part.contains('\u{fffd}'));
    if !is_garbled && sample.rows.iter().flat_map(Texts::iter).all(|cell| str::from_utf8(cell).is_ok()) {
        return Wording::default();
    }
    wording!["; the file is not UTF-8, so it may need ", ENCODING, ", such as windows-1252 or shift_jis"]
}

/// The columns that have a role.
fn used(layout: &Layout) -> impl Iterator<Item = usize> {
    let extras = layout.extras.iter().map(|extra| &extra.1);
    layout.prices.iter().chain(extras).chain(&layout.symbols).chain(&layout.time.columns).copied()
}

struct Chooser<'a> {
    layout: Layout,
    columns: &'a [Column<'a>],
    rows: &'a [&'a Texts],
    options: &'a Options,
    /// Columns that lie deeper get a role only from the user.
    depth: usize,
}

impl<'a> Chooser<'a> {
    /// What the user asks for comes first. Then the time, the symbol and the price are chosen from what is left.
    fn choose(&mut self, question: &Question, notes: &mut Vec<Wording>) -> Result<()> {
        let options = self.options;
        self.take_asked_columns(question.terms.limit_to_sizes)?;
        let asked_time = self.asked(TIME_COLUMN, options.time_column.as_slice())?.pop();
        if asked_time.is_some_and(|at| used(&self.layout).any(|column| column == at)) {
            return Err(refusal!(TIME_COLUMN, " names a column that is already in use; name another"));
        }
        if self.columns.len() > 1 {
            let mut free = self.free();
            free.extend(asked_time.map(|at| &self.columns[at]).filter(|column| column.depth() > self.depth));
            self.layout.time = TimeColumns::choose(&free, asked_time, self.rows);
            if options.symbol_columns.is_empty() {
                self.layout.symbols.extend(symbols::by_name(&self.free()));
            }
        }
        self.choose_prices(notes)?;
        let unused = self.free();
        self.choose_witnesses(&unused);
        if let ([price], Purpose::Review, false) = (&self.layout.prices[..], question.purpose, options.all_columns) {
            let bars = bars::choose(&self.columns[*price], &unused, self.rows);
            self.layout.extras.extend(bars.into_iter().flat_map(|columns| bars::EXTRAS.into_iter().zip(columns)));
        }
        // Orders among trades would look like several series too, and the survey names them for what they are.
        let has_mixed_kinds = unused.iter().any(|column| messages::mixes_trades_with_others(column));
        if self.layout.may_hide_series && !has_mixed_kinds {
            symbols::check_is_one_series(&self.layout, &unused, self.columns, self.rows)?;
            self.layout.possible_symbols =
                unused.iter().filter(|column| column.may_identify()).map(|column| column.index).collect();
        }
        if options.time_column.as_deref() == Some("none") {
            self.layout.time = TimeColumns::default();
        } else {
            self.check_is_oldest_first()?;
        }
        if options.sort && !self.layout.has_times() {
            return Err(refusal!(SORT, " needs times; name their column with ", TIME_COLUMN));
        }
        self.describe(notes);
        Ok(())
    }

    fn asked(&self, setting: Setting, wanted: &[String]) -> Result<Vec<usize>> {
        let may_be_none = [TIME_COLUMN, SYMBOL_COLUMN].contains(&setting);
        let named = wanted.iter().filter(|&wanted| !may_be_none || wanted != "none");
        named.map(|wanted| resolve(self.columns, setting, wanted)).collect()
    }

    /// The columns that are still to be had.
    fn free(&self) -> Vec<&'a Column<'a>> {
        let taken: HashSet<usize> = used(&self.layout).collect();
        self.columns.iter().filter(|column| !taken.contains(&column.index) && column.depth() <= self.depth).collect()
    }

    fn take_asked_columns(&mut self, needs_sizes: bool) -> Result<()> {
        let options = self.options;
        for (setting, wanted) in
            [(COLUMN, &options.column), (BID_COLUMN, &options.bid_column), (ASK_COLUMN, &options.ask_column)]
        {
            let asked = self.asked(setting, wanted.as_slice())?;
            self.layout.prices.extend(asked);
        }
        let position = self.asked(POSITION_COLUMN, options.position_column.as_slice())?.pop();
        self.layout.extras.extend(position.map(|column| (Extra::Position, column)));
        let sizes = [
            (Extra::BidSize, BID_SIZE_COLUMN, &options.bid_size_column, names::BID_SIZE),
            (Extra::AskSize, ASK_SIZE_COLUMN, &options.ask_size_column, names::ASK_SIZE),
        ];
        for &(extra, setting, wanted, names) in
            sizes.iter().filter(|_| needs_sizes || sizes.iter().any(|side| side.2.is_some()))
        {
            let by_name = || prices::best_level(&self.free(), names).map(|column| column.index);
            let column = self.asked(setting, wanted.as_slice())?.pop().or_else(by_name);
            let lack = || refusal!(format!("no column holds sizes; name one of {} with ", list(self.columns)), setting);
            self.layout.extras.push((extra, column.ok_or_else(lack)?));
        }
        self.layout.symbols = self.asked(SYMBOL_COLUMN, &options.symbol_columns)?;
        Ok(())
    }

    fn choose_prices(&mut self, notes: &mut Vec<Wording>) -> Result<()> {
        let choice = Choice { free: &self.free(), all: self.columns, rows: self.rows, symbols: &self.layout.symbols };
        if self.options.all_columns {
            let name = |column: &Column<'_>| {
                Some(column.full_name()).filter(|name| !name.is_empty()).unwrap_or(column.label())
            };
            (self.layout.prices, self.layout.series_names) =
                choice.all_prices()?.into_iter().map(|column| (column.index, name(column))).unzip();
        } else if self.layout.prices.is_empty() && self.columns.len() == 1 {
            self.layout.prices = vec![0];
        } else if self.layout.prices.is_empty() {
            self.layout.prices = choice.prices(notes)?.iter().map(|column| column.index).collect();
            self.layout.has_guessed_quotes = self.layout.has_quotes();
        }
        Ok(())
    }

    /// The columns that are read only because they can show a fault in the prices.
    fn choose_witnesses(&mut self, unused: &[&Column<'_>]) {
        let layout = &mut self.layout;
        let price = &self.columns[layout.prices[0]];
        let is_of_a_bar =
            [names::CLOSE, names::PRICE, names::LAST, "open high low"].iter().any(|list| price.is_named(list));
        let number_named = |list| {
            let mut candidates = [price].into_iter().chain(unused.iter().copied());
            candidates.find(|column| column.is_named(list) && column.kind == Kind::Number).map(|column| column.index)
        };
        let close =
            number_named(names::CLOSE).or_else(|| number_named(names::PRICE)).or_else(|| number_named(names::LAST));
        if let (Some(close), Some(adjusted)) = (close, number_named(names::ADJUSTED))
            && is_of_a_bar
            && layout.prices.len() == 1
        {
            layout.extras.extend([(Extra::Close, close), (Extra::Adjusted, adjusted)]);
        }
        if layout.may_hide_series && layout.series_names.is_empty() {
            let contract = symbols::contract_column(unused, price, layout.symbols.iter().map(|&at| &self.columns[at]));
            layout.extras.extend(contract.map(|column| (Extra::Contract, column)));
        }
        let is_filtered = |column: usize| layout.filters.iter().any(|filter| filter.column == column);
        let kinds = unused.iter().filter(|column| messages::is_kind(column) && !is_filtered(column.index));
        layout.kinds = kinds.map(|column| column.index).collect();
        layout.id = messages::id_column(unused, &layout.symbols, self.rows);
    }

    /// A table without times is taken as oldest first, which a falling count of its rows would contradict.
    fn check_is_oldest_first(&self) -> Result<()> {
        let first = &self.columns[0];
        let counts_down = first.is_monotonic(false) && first.values.len() > 2 && !first.has_name(names::is_amount);
        if counts_down && !self.layout.has_times() && used(&self.layout).all(|column| column != 0) {
            return Err(refusal!(
                "the first column counts down, as if the rows were newest first; if they are, add ",
                TIME_COLUMN.to(first.label()),
                ", and otherwise ",
                TIME_COLUMN.to("none")
            ));
        }
        Ok(())
    }

    fn describe(&self, notes: &mut Vec<Wording>) {
        let layout = &self.layout;
        if self.columns.len() == 1 && self.columns[0].names.is_empty() {
            return;
        }
        let labels = |chosen: &[usize]| layout.labels_of(chosen).join(" and ");
        let mut note = match layout.prices.len() {
            1 => format!("prices from column {}", labels(&layout.prices)),
            _ if layout.has_quotes() => format!("bids and asks from columns {}", labels(&layout.prices)),
            count => format!("prices from {count} columns"),
        };
        if let Some((bid, ask)) = layout.column_of(Extra::BidSize).zip(layout.column_of(Extra::AskSize)) {
            note += &format!(", sizes from {}", labels(&[bid, ask]));
        }
        if let Some((high, low)) = layout.column_of(Extra::High).zip(layout.column_of(Extra::Low)) {
            note += &format!(", highs and lows from {}", labels(&[high, low]));
        }
        note += &match layout.has_times() {
            true => format!(", times from {}", labels(&layout.time.columns)),
            false => ", rows taken as oldest first".into(),
        };
        notes.push(note.into());
    }
}
