//! Reads each row's cells as the layout says, and refuses rows that do not fit it.

use anyhow::{Context, anyhow, bail};
use indexmap::IndexSet;

use super::{
    Notes, Options, Source,
    layout::{self, Kind, Layout},
    number::{self, Number},
    quoted,
    records::{self, Record, Records},
};

const MAX_SYMBOLS: usize = 200_000;

/// One row of data.
pub struct Row<'a> {
    pub line: u64,
    /// Counts the symbols in the order of their first rows.
    pub series: usize,
    /// As written.
    pub time: &'a [u8],
    /// The price, or the bid and the ask. Empty where one is missing.
    pub prices: &'a [Number],
    pub position: i8,
}

/// How many rows were of some kind, and the line of the first.
#[derive(Default)]
struct Tally(u64, u64);

impl Tally {
    fn add(&mut self, line: u64) {
        *self = Self(self.0 + 1, if self.0 == 0 { line } else { self.1 });
    }

    fn note(&self, what: &str) -> Option<String> {
        let Self(count, line) = *self;
        (count > 0).then(|| format!("{count} {} {what}, first on line {line}", if count == 1 { "row" } else { "rows" }))
    }
}

pub struct Rows {
    pub layout: Layout,
    /// Every symbol in the file, wanted or not.
    pub symbols: IndexSet<Vec<u8>>,
    wanted_symbol: Option<String>,
    sample: std::vec::IntoIter<Record>,
    records: Box<dyn Records>,
    record: Record,
    prices: Vec<Number>,
    joined_time: Vec<u8>,
    last_series: usize,
    missing: Tally,
    short: Tally,
    /// Lines of prose, which are allowed only after the last row.
    footer: Option<(u64, String)>,
}

impl Rows {
    pub fn open(source: Source, options: &Options, live: bool, notes: &mut Notes) -> anyhow::Result<Self> {
        let mut table = records::open(source, options, live)?;
        Ok(Self {
            layout: layout::detect(&mut table, options, notes)?,
            symbols: IndexSet::new(),
            wanted_symbol: options.symbol.clone(),
            sample: table.sample.into_iter(),
            records: table.records,
            record: Record::default(),
            prices: Vec::new(),
            joined_time: Vec::new(),
            last_series: 0,
            missing: Tally::default(),
            short: Tally::default(),
            footer: None,
        })
    }

    /// Hands each row to `visit`, with the layout, whose parser and style it may use.
    pub fn for_each(
        &mut self,
        mut visit: impl FnMut(Row<'_>, &mut Layout, &IndexSet<Vec<u8>>) -> anyhow::Result<()>,
    ) -> anyhow::Result<()> {
        while self.advance()? {
            let line = self.record.line;
            let at_line = |error: anyhow::Error| anyhow!("line {line}: {error}");
            let complete = self.parse_prices();
            if !complete && self.is_aside() {
                continue;
            }
            if let Some((line, text)) = &self.footer {
                bail!("line {line}: {text} is not a row of prices");
            }
            self.check_width().map_err(at_line)?;
            let Some(series) = self.series().map_err(at_line)? else { continue };
            if complete { self.observe_style() } else { self.skip_missing() }.map_err(at_line)?;
            let position = if complete { self.position().map_err(at_line)? } else { 0 };
            let time = self.layout.time.text(&self.record, &mut self.joined_time);
            visit(Row { line, series, time, prices: &self.prices, position }, &mut self.layout, &self.symbols)?;
        }
        Ok(())
    }

    /// Says what was skipped, and refuses a `--symbol` that no row had.
    pub fn conclude(&self, notes: &mut Notes) -> anyhow::Result<()> {
        notes.extend(self.missing.note("skipped for a missing price"));
        notes.extend(self.short.note("with fewer fields than the header").map(|note| format!("warning: {note}")));
        notes.extend(
            self.footer.as_ref().map(|(line, _)| format!("the text from line {line} on was skipped as a footer")),
        );
        if let Some(wanted) =
            self.wanted_symbol.as_ref().filter(|_| !self.symbols.iter().any(|symbol| self.wants(symbol)))
        {
            let some: Vec<_> = self.symbols.iter().take(40).map(|symbol| quoted(symbol)).collect();
            bail!("no row has --symbol {wanted:?}; the symbols include {}", some.join(", "));
        }
        Ok(())
    }

    #[inline(always)]
    fn advance(&mut self) -> anyhow::Result<bool> {
        match self.sample.next() {
            Some(record) => self.record = record,
            None => return self.records.read(&mut self.record),
        }
        Ok(true)
    }

    /// Whether a row without a price is blank, a comment, a repeated header or prose.
    #[cold]
    fn is_aside(&mut self) -> bool {
        let record = &self.record;
        let Some(first) = record.filled().next() else {
            // In a list, an empty cell is a missing price and not a blank row.
            return self.layout.width != 1 || record.cells.as_slice() != b"";
        };
        let is_comment = first.starts_with(b"# ") && !record.cell(0).is_empty();
        if is_comment || self.layout.header_rows.iter().any(|header| header.filled().eq(record.filled())) {
            return true;
        }
        let has_cells =
            self.layout.prices.iter().any(|&column| {
                column > 0 && !record.cell(column).is_empty() && record.cells.len() >= self.layout.width
            });
        let is_prose = self.layout.width > 1
            && !has_cells
            && first.contains(&b' ')
            && record.filled().all(|cell| Kind::of(cell) == Kind::Text);
        if is_prose {
            self.footer.get_or_insert_with(|| (record.line, quoted(first)));
        }
        is_prose
    }

    #[inline(always)]
    fn check_width(&mut self) -> anyhow::Result<()> {
        let (fields, Layout { width, padded_width, .. }) = (self.record.cells.len(), &self.layout);
        if fields > *width
            && (fields > *padded_width || (*width..fields).any(|column| !self.record.cell(column).is_empty()))
        {
            bail!(
                "the row has {fields} fields where {width} are expected; put numbers that hold the separator in quotes"
            );
        }
        if fields < *width.min(padded_width) {
            self.short.add(self.record.line);
        }
        Ok(())
    }

    fn wants(&self, symbol: &[u8]) -> bool {
        self.wanted_symbol.as_ref().is_none_or(|wanted| wanted.as_bytes().eq_ignore_ascii_case(symbol))
    }

    /// `None` for a symbol that is not wanted.
    #[inline(always)]
    fn series(&mut self) -> anyhow::Result<Option<usize>> {
        let Some(symbol) = self.layout.symbol.map(|column| self.record.cell(column)) else { return Ok(Some(0)) };
        if self.symbols.get_index(self.last_series).is_none_or(|last| last != symbol) {
            self.last_series =
                self.symbols.get_index_of(symbol).unwrap_or_else(|| self.symbols.insert_full(symbol.to_vec()).0);
            if self.symbols.len() > MAX_SYMBOLS {
                bail!(
                    "the file has over {MAX_SYMBOLS} symbols; if the column is not one of symbols, add --symbol-column none"
                );
            }
        }
        Ok(self.wants(symbol).then_some(self.last_series))
    }

    /// Returns whether every price is a number.
    #[inline(always)]
    fn parse_prices(&mut self) -> bool {
        self.prices.clear();
        for &column in &self.layout.prices {
            let Some(number) = number::parse(self.record.cell(column)) else { return false };
            self.prices.push(number);
        }
        true
    }

    #[inline(always)]
    fn observe_style(&mut self) -> anyhow::Result<()> {
        let Self { record, layout, prices, .. } = self;
        for (number, &column) in prices.iter().zip(&layout.prices) {
            layout.style.observe(number.evidence, record.line, || record.cell(column))?;
        }
        Ok(())
    }

    /// Refuses a price that is neither a number nor missing.
    #[cold]
    fn skip_missing(&mut self) -> anyhow::Result<()> {
        self.prices.clear();
        self.missing.add(self.record.line);
        let mut cells = self.layout.prices.iter().map(|&column| self.record.cell(column));
        match cells.find(|cell| !number::is_missing(cell) && number::parse(cell).is_none()) {
            Some(cell) if str::from_utf8(cell).is_err() => {
                bail!("{} is not UTF-8 text; save the file as UTF-8", quoted(cell))
            }
            Some(cell) => bail!("{} is not a number", quoted(cell)),
            None => Ok(()),
        }
    }

    #[inline(always)]
    fn position(&self) -> anyhow::Result<i8> {
        let Some(cell) = self.layout.position.map(|column| self.record.cell(column)) else { return Ok(0) };
        let units = number::parse(cell).and_then(|number| number.value.to_units(0)).filter(|units| units.abs() <= 1);
        units.map(|units| units as i8).with_context(|| format!("{} is not a position; use -1, 0 or 1", quoted(cell)))
    }
}
