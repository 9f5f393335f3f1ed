//! Decodes rows of text to batches as the layout says, and refuses rows that do not fit it.

use anyhow::{Context, anyhow, bail};
use indexmap::IndexSet;

use super::{
    batch::{BATCH_ROWS, Batch, Extra},
    cells::{
        kind::Kind,
        number::{self, Evidence, Number},
        record::{Record, Visit},
        time::Parser,
    },
    layout::Layout,
    notes::{Tally, quoted},
    style::Witness,
};
use crate::model::Side;

/// A batch, with what was learnt of the file while it was decoded.
#[derive(Default)]
pub struct Decoded {
    pub batch: Batch,
    /// Every symbol that was met, wanted or not. The batch refers to them by place.
    pub symbols: IndexSet<Vec<u8>>,
    pub witnesses: Vec<Witness>,
    pub short_rows: Tally,
    /// The first line of prose after the rows, which is a footer if no more rows follow.
    pub prose: Option<(u64, String)>,
}

impl Decoded {
    pub fn new(layout: &Layout) -> Self {
        Self { batch: Batch::new(layout.prices.len(), layout.extras.iter().map(|extra| extra.0)), ..Self::default() }
    }

    #[inline]
    pub fn place_of(&mut self, symbol: &[u8]) -> i64 {
        // Consecutive rows often share their symbol, which spares hashing it.
        let last = self.batch.symbols.last().copied().filter(|&last| self.symbols[last as usize] == symbol);
        last.unwrap_or_else(|| {
            self.symbols.get_index_of(symbol).unwrap_or_else(|| self.symbols.insert_full(symbol.to_vec()).0) as i64
        })
    }
}

/// Takes each batch as it is ready.
pub type Emit<'a> = &'a mut dyn FnMut(Decoded) -> anyhow::Result<()>;

pub fn not_a_row((line, text): &(u64, String)) -> anyhow::Error {
    anyhow!("line {line}: {text} is not a row of prices")
}

/// Decodes what `rows` visits, after the first `skip`. The rows before a faulty one are handed on before its error is.
pub fn decode(
    layout: &Layout,
    mut skip: usize,
    emit: Emit<'_>,
    rows: &mut dyn FnMut(Visit<'_>) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let mut decoder = Decoder {
        layout,
        parser: layout.parser.clone(),
        decoded: Decoded::new(layout),
        prices: Vec::new(),
        extras: Vec::new(),
        joined: Vec::new(),
    };
    let result = rows(&mut |record| {
        if skip > 0 {
            skip -= 1;
            return Ok(true);
        }
        decoder.add(record)?;
        if decoder.decoded.batch.len() == BATCH_ROWS {
            emit(std::mem::replace(&mut decoder.decoded, Decoded::new(layout)))?;
        }
        Ok(true)
    });
    emit(decoder.decoded).and(result)
}

struct Decoder<'a> {
    layout: &'a Layout,
    parser: Parser,
    decoded: Decoded,
    prices: Vec<Option<Number>>,
    extras: Vec<Option<Number>>,
    /// Holds a time or a symbol that has several parts.
    joined: Vec<u8>,
}

impl Decoder<'_> {
    #[inline(always)]
    fn add(&mut self, record: &Record) -> anyhow::Result<()> {
        if record.is_comment() && self.layout.is_delimited() {
            return Ok(());
        }
        self.prices.clear();
        self.prices.extend(self.layout.prices.iter().map(|&column| number::parse(record.cell(column))));
        let complete = self.prices.iter().all(Option::is_some);
        if !complete && self.is_aside(record) {
            return Ok(());
        }
        if let Some(prose) = &self.decoded.prose {
            return Err(not_a_row(prose));
        }
        self.add_data(record, complete).map_err(|error| anyhow!("line {}: {error}", record.line))
    }

    /// Nothing is added to the batch until the whole row has passed its checks.
    #[inline(always)]
    fn add_data(&mut self, record: &Record, complete: bool) -> anyhow::Result<()> {
        let layout = self.layout;
        self.check_width(record)?;
        let symbol = layout.symbol(record, &mut self.joined);
        let place = symbol.map(|symbol| self.decoded.place_of(symbol));
        if symbol.is_some_and(|symbol| !layout.wants(symbol)) {
            return Ok(());
        }
        if !complete {
            check_missing(layout, record)?;
        }
        let priced = complete || self.prices.iter().any(Option::is_some);
        self.extras.clear();
        for &(kind, column) in &layout.extras {
            self.extras
                .push(extra(kind, record.cell(column)).or_else(|error| if priced { Err(error) } else { Ok(None) })?);
        }
        let Decoded { batch, witnesses, .. } = &mut self.decoded;
        for ((numbers, &price), &column) in batch.prices.iter_mut().zip(&self.prices).zip(&layout.prices) {
            numbers.push(price);
            let evidence = price.map_or(Evidence::Neither, |price| price.evidence);
            if evidence != Evidence::Neither && witnesses.iter().all(|witness| witness.evidence != evidence) {
                witnesses.push(Witness { evidence, line: record.line, text: quoted(record.cell(column)) });
            }
        }
        for (((_, numbers), &value), &(_, column)) in batch.extras.iter_mut().zip(&self.extras).zip(&layout.extras) {
            numbers.push(value);
            // Only prices can prove the decimal mark, but an ambiguous cell here must still be reported.
            if let Some(evidence @ Evidence::Unsure(_)) = value.map(|value| value.evidence)
                && witnesses.iter().all(|witness| witness.evidence != evidence)
            {
                witnesses.push(Witness { evidence, line: record.line, text: quoted(record.cell(column)) });
            }
        }
        if let Some((column, _)) = layout.adjusted {
            batch.adjusted.push(number::parse(record.cell(column)));
        }
        if !layout.time.columns.is_empty() {
            let text = layout.time.text(record, &mut self.joined);
            batch.times.push(text, self.parser.parse(text));
        }
        batch.lines.push(record.line as i64);
        batch.symbols.extend(place);
        Ok(())
    }

    /// Whether a row without a price is blank, a repeated header or prose.
    #[cold]
    fn is_aside(&mut self, record: &Record) -> bool {
        let Some(first) = record.filled().next() else {
            // In a list, an empty cell is a missing price and not a blank row.
            return self.layout.width != 1 || record.cells.as_slice() != b"";
        };
        if self.layout.header_rows.iter().any(|header| header.filled().eq(record.filled())) {
            return true;
        }
        let has_cells =
            self.layout.prices.iter().any(|&column| {
                column > 0 && !record.cell(column).is_empty() && record.cells.len() >= self.layout.width
            });
        let is_prose = self.layout.is_delimited()
            && self.layout.width > 1
            && !has_cells
            && first.contains(&b' ')
            && record.filled().all(|cell| Kind::of(cell) == Kind::Text);
        if is_prose {
            self.decoded.prose.get_or_insert_with(|| (record.line, quoted(first)));
        }
        is_prose
    }

    #[inline(always)]
    fn check_width(&mut self, record: &Record) -> anyhow::Result<()> {
        let (fields, Layout { width, padded_width, .. }) = (record.cells.len(), self.layout);
        if fields > *width && (fields > *padded_width || (*width..fields).any(|column| !record.cell(column).is_empty()))
        {
            bail!(
                "the row has {fields} fields where {width} are expected; put numbers that hold the separator in quotes"
            );
        }
        if fields < *width.min(padded_width) {
            self.decoded.short_rows.add(record.line);
        }
        Ok(())
    }
}

/// Refuses a price that is neither a number nor missing.
#[cold]
fn check_missing(layout: &Layout, record: &Record) -> anyhow::Result<()> {
    let mut cells = layout.prices.iter().map(|&column| record.cell(column));
    match cells.find(|cell| !number::is_missing(cell) && number::parse(cell).is_none()) {
        Some(cell) if str::from_utf8(cell).is_err() => {
            bail!("{} is not UTF-8 text; name the encoding with --encoding", quoted(cell))
        }
        Some(cell) => bail!("{} is not a number", quoted(cell)),
        None => Ok(()),
    }
}

fn extra(kind: Extra, cell: &[u8]) -> anyhow::Result<Option<Number>> {
    if kind == Extra::Side {
        let side = Side::of_fill(&String::from_utf8_lossy(cell))
            .with_context(|| format!("{} is neither buy nor sell", quoted(cell)))?;
        return Ok(number::parse(if side == Side::Long { b"1" } else { b"-1" }));
    }
    match number::parse(cell) {
        None if !number::is_missing(cell) => bail!("{} is not a number", quoted(cell)),
        Some(size) if size.value.is_negative() && matches!(kind, Extra::BidSize | Extra::AskSize) => {
            bail!("{} is not a size; use 0 or more", quoted(cell))
        }
        value => Ok(value),
    }
}
