//! What spans a table's batches: its symbols, its number style, its kinds of row, and the rows that were passed over.

use std::ops::Range;

use foldhash::HashMap;

use super::{
    Refusal, Result,
    batch::Batch,
    decode::{Decoded, Symbols},
    layout::Layout,
    quoted, refusal,
    refusal::{Example, Tally},
    replays::Replays,
    setting::{SYMBOL, SYMBOL_COLUMN, WHERE},
    style::Style,
};
use crate::model::{Phrase, Wording, wording};

const MAX_SYMBOLS: usize = 200_000;

#[derive(Clone)]
pub struct Survey {
    pub style: Style,
    /// Every symbol in the table, wanted or not, in the order of their first rows.
    pub symbols: Symbols,
    pub row_count: u64,
    /// Those that pass the user's filters.
    pub wanted_row_count: u64,
    kinds: Vec<[Option<Example>; 2]>,
    /// The first line that has a price and no symbol, and the first that has both.
    symbol_lines: [Option<u64>; 2],
    missing: Tally,
    one_sided: Tally,
    short: Tally,
    replayed: Tally,
    footer: Option<(u64, String)>,
}

/// Takes a series' number, its price columns, and its rows if those are not all of the batch's.
type TakeRows<'a> = &'a mut dyn FnMut(usize, Range<usize>, Option<&[usize]>) -> Result<()>;

/// A batch that ends before the first fault found in it so far.
pub struct Checked {
    pub batch: Batch,
    pub fault: Option<Refusal>,
}

impl Checked {
    /// `result` is that of a check of the batch.
    pub fn cut_at(&mut self, result: Result<()>) {
        if let Err(fault) = result {
            self.batch = self.batch.before(fault.line);
            self.fault = Some(fault);
        }
    }
}

pub fn not_a_row((line, text): &(u64, String)) -> Refusal {
    refusal!(at *line; format!("{text} is not a row of data"))
}

impl Survey {
    pub fn new(layout: &Layout) -> Self {
        let tally = Tally::default();
        Self {
            style: layout.style.clone(),
            symbols: Symbols::default(),
            row_count: 0,
            wanted_row_count: 0,
            kinds: Vec::new(),
            symbol_lines: [None; 2],
            missing: tally,
            one_sided: tally,
            short: tally,
            replayed: tally,
            footer: None,
        }
    }

    /// Takes the next batch. Its symbols then refer to the survey's, and its rows are numbered over the whole table.
    pub fn take(&mut self, decoded: Decoded, layout: &Layout, replays: &mut Replays) -> Checked {
        let Decoded {
            mut batch,
            row_count,
            symbols,
            mut evidence,
            kinds,
            fingerprints,
            skipped_short_rows,
            prose,
            fault,
        } = decoded;
        let after_footer = self.footer.as_ref().filter(|_| row_count > 0).map(not_a_row);
        self.footer = self.footer.take().or(prose);
        self.short.merge(skipped_short_rows);
        batch.rows.shift(self.row_count);
        self.row_count += row_count as u64;
        self.wanted_row_count += batch.len() as u64;
        let places = Vec::from_iter(symbols.into_iter().map(|symbol| self.symbols.insert_full(symbol).0 as i64));
        batch.symbols.iter_mut().for_each(|symbol| *symbol = places[*symbol as usize]);
        self.count_gaps(&batch, layout, skipped_short_rows);
        for (row, fingerprint) in fingerprints.into_iter().enumerate() {
            if fingerprint.is_some_and(|fingerprint| replays.is_replay(fingerprint, batch.rows.get(row))) {
                batch.blank(row);
                self.replayed.add(batch.lines.get(row));
            }
        }
        evidence.sort_by_key(|(_, cell)| cell.line);
        let faults = [
            after_footer,
            evidence.into_iter().try_for_each(|(evidence, cell)| self.style.observe(evidence, cell)).err(),
            self.check_kinds(kinds, layout).err(),
            self.check_symbols(&batch, layout).err(),
        ];
        let mut checked = Checked { batch, fault };
        checked.cut_at(faults.into_iter().flatten().min_by_key(|fault| fault.line).map_or(Ok(()), Err));
        checked
    }

    fn count_gaps(&mut self, batch: &Batch, layout: &Layout, skipped: Tally) {
        let mut missing = Tally::default();
        let has_gaps = batch.prices.iter().any(|column| column.has_missing());
        for row in 0..if has_gaps { batch.len() } else { 0 } {
            if !batch.is_priced(row) {
                missing.add(batch.lines.get(row));
            } else if layout.has_quotes() && batch.prices.iter().any(|column| column.is_missing(row)) {
                self.one_sided.add(batch.lines.get(row));
            }
        }
        // Those have been counted already.
        missing.count -= skipped.count;
        self.missing.merge(missing);
    }

    /// Orders and quotes among trades have prices at which nobody need have traded.
    fn check_kinds(&mut self, found: Vec<[Option<Example>; 2]>, layout: &Layout) -> Result<()> {
        self.kinds.resize(layout.kinds.len(), [None, None]);
        for ((known, found), &column) in self.kinds.iter_mut().zip(found).zip(&layout.kinds) {
            known.iter_mut().zip(found).for_each(|(known, found)| *known = known.take().or(found));
            if let [Some(trade), Some(other)] = known {
                let label = &layout.labels[column];
                let filter = format!("{}={}", label.trim_matches('"'), trade.text.trim_matches('"'));
                return Err(refusal!(
                    at trade.line.max(other.line);
                    format!("column {label} says that trades, "),
                    trade.wording(),
                    ", are mixed with other prices, ",
                    other.wording(),
                    "; list the kinds to read, as in ",
                    WHERE.to(format!("\"{filter}\""))
                ));
            }
        }
        Ok(())
    }

    fn check_symbols(&mut self, batch: &Batch, layout: &Layout) -> Result<()> {
        if self.symbols.len() * series_per_symbol(layout) > MAX_SYMBOLS {
            let cause = format!("the table has over {MAX_SYMBOLS} symbols; if the column is not one of symbols, add ");
            return Err(refusal!(cause, SYMBOL_COLUMN.to("none")));
        }
        let blank = self.symbols.get_index_of(&b""[..]).map(|place| place as i64);
        for (line, is_blank) in self.symbol_lines.iter_mut().zip([true, false]) {
            if line.is_none() && (blank.is_some() || !is_blank) {
                let is_such = |&row: &usize| (Some(batch.symbols[row]) == blank) == is_blank && batch.is_priced(row);
                *line = (0..batch.symbols.len()).find(is_such).map(|row| batch.lines.get(row));
            }
        }
        match self.symbol_lines {
            [Some(blank), Some(named)] => Err(refusal!(
                at blank.max(named);
                "some prices have a symbol and others none, as on ",
                Phrase::Line(blank),
                "; fill the symbols in, or if all rows are one series, add ",
                SYMBOL_COLUMN.to("none")
            )),
            _ => Ok(()),
        }
    }

    /// The rows of a batch that count, in the table's order, for each series that has any row. A row without a price
    /// counts if it has a size or a position, which then stands until the next price. Each series comes with its number
    /// and its price columns. A table without symbols has only symbol 0.
    pub fn sort_out(&self, batch: &Batch, layout: &Layout, take: TakeRows<'_>) -> Result<()> {
        let is_one_symbol = batch.symbols.iter().all(|&symbol| symbol == batch.symbols[0]);
        let has_gaps = batch.prices.iter().any(|column| column.has_missing());
        if is_one_symbol && !has_gaps {
            let mut series = self.series_of(batch.symbol(0), layout).filter(|_| batch.len() > 0);
            return series.try_for_each(|(number, columns)| take(number, columns, None));
        }
        let mut rows_by_symbol = HashMap::<usize, Vec<usize>>::default();
        let usual_count = batch.len().div_ceil(self.symbols.len().max(1));
        for row in 0..batch.len() {
            rows_by_symbol.entry(batch.symbol(row)).or_insert_with(|| Vec::with_capacity(usual_count)).push(row);
        }
        let mut symbols = Vec::from_iter(rows_by_symbol.keys().copied());
        symbols.sort_unstable();
        for symbol in symbols {
            let rows = &rows_by_symbol[&symbol];
            for (number, columns) in self.series_of(symbol, layout) {
                let counts = |&row: &usize| {
                    batch.prices[columns.clone()]
                        .iter()
                        .chain(batch.carried_extras())
                        .any(|column| !column.is_missing(row))
                };
                let counting = if has_gaps { &Vec::from_iter(rows.iter().copied().filter(counts)) } else { rows };
                // A heartbeat has neither a price nor a symbol, and is no series.
                if !counting.is_empty() || self.symbols.get_index(symbol).is_none_or(|symbol| !symbol.is_empty()) {
                    take(number, columns, Some(counting))?;
                }
            }
        }
        Ok(())
    }

    /// The series that take a symbol's rows: each one's number, and its price columns.
    pub fn series_of(&self, symbol: usize, layout: &Layout) -> impl Iterator<Item = (usize, Range<usize>)> + use<> {
        let count = series_per_symbol(layout);
        let width = layout.prices.len() / count;
        (0..count).map(move |at| (symbol * count + at, at * width..(at + 1) * width))
    }

    /// The place in the table of the first row that a batch has for a series.
    pub fn first_row_of(&self, series: usize, batch: &Batch, layout: &Layout) -> u64 {
        let symbol = series / series_per_symbol(layout);
        batch.rows.get((0..batch.len()).find(|&row| batch.symbol(row) == symbol).unwrap_or(0))
    }

    /// What a series is called: by its column where every column is one, and by its symbol if `with_symbol`.
    pub fn name_of(&self, series: usize, layout: &Layout, with_symbol: bool) -> Option<String> {
        let count = series_per_symbol(layout);
        let symbol = self.symbols.get_index(series / count).filter(|_| with_symbol);
        let parts = symbol.map(|symbol| String::from_utf8_lossy(symbol).into_owned()).into_iter();
        parts
            .chain(layout.series_names.get(series % count).cloned())
            .reduce(|symbol, column| format!("{symbol} {column}"))
    }

    /// What the series whose symbols differ only in case have in common.
    pub fn twin_key(&self, series: usize, layout: &Layout) -> (Vec<u8>, usize) {
        let count = series_per_symbol(layout);
        let symbol = self.symbols.get_index(series / count).cloned().unwrap_or_default();
        (
            String::from_utf8(symbol).map_or_else(|stray| stray.into_bytes(), |text| text.to_lowercase().into()),
            series % count,
        )
    }

    /// Says what was passed over, and refuses a symbol or a filter that no row had.
    pub fn conclude(&self, layout: &Layout, notes: &mut Vec<Wording>) -> Result<()> {
        let tallies = [
            (self.missing, "skipped for a missing price"),
            (self.one_sided, "with one side empty, taken as unchanged"),
            (self.short, "skipped for too few fields"),
            (self.replayed, "skipped as sent twice"),
        ];
        notes.extend(tallies.into_iter().filter_map(|(tally, what)| tally.describe(what)));
        notes.extend(
            self.footer
                .as_ref()
                .map(|(line, _)| wording!["the text from ", Phrase::Line(*line), " on was skipped as a footer"]),
        );
        if let Some(wanted) = layout.wanted_symbol.as_ref().filter(|_| !layout.symbols.is_empty())
            && !self.symbols.iter().any(|symbol| layout.wants(symbol))
        {
            let some = Vec::from_iter(self.symbols.iter().take(40).map(|symbol| quoted(symbol))).join(", ");
            return Err(refusal!("no row has ", SYMBOL.to(format!("{wanted:?}")), "; the symbols include ", some));
        }
        if self.wanted_row_count == 0 && self.row_count > 0 {
            return Err(refusal!("no row has the values that ", WHERE, " asks for"));
        }
        Ok(())
    }
}

fn series_per_symbol(layout: &Layout) -> usize {
    layout.series_names.len().max(1)
}
