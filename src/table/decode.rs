//! Makes a batch of a chunk, as the layout says. Chunks are decoded side by side, so this remembers nothing.

use std::hash::{BuildHasher, Hasher};

use foldhash::{fast::RandomState, quality::FixedState};
use indexmap::IndexSet;

use super::{
    Refusal, Result, SuspectRows,
    batch::{Batch, Extra, Numbers},
    cells::{
        number::{self, Evidence, Mark, Number},
        time::small_whole,
    },
    input::{Chunk, Numbering, Values},
    layout::{Layout, RowFilter, means_trade},
    quoted, refusal,
    refusal::{Example, Tally},
    replays::Fingerprint,
    setting::{ENCODING, SUSPECT_ROWS},
};
use crate::model::Decimal;

pub type Symbols = IndexSet<Vec<u8>, RandomState>;

/// A batch, with what was learnt of the table while it was decoded.
#[derive(Default)]
pub struct Decoded {
    /// Its rows are numbered from the chunk's first, and its symbols are places in `symbols`.
    pub batch: Batch,
    /// The rows of the chunk, wanted or not.
    pub row_count: usize,
    /// Every symbol that was met, wanted or not.
    pub symbols: Symbols,
    pub evidence: Vec<(Evidence, Example)>,
    /// For each column of kinds, the first row with a price that is a trade, and the first that is not.
    pub kinds: Vec<[Option<Example>; 2]>,
    /// For each row, where the table has ids.
    pub fingerprints: Vec<Option<Fingerprint>>,
    pub skipped_short_rows: Tally,
    pub prose: Option<(u64, String)>,
    /// The first fault. The batch ends before it.
    pub fault: Option<Refusal>,
}

pub fn decode(layout: &Layout, suspect_rows: Option<SuspectRows>, mut chunk: Chunk) -> Decoded {
    let mut decoded = Decoded { row_count: chunk.row_count(), prose: chunk.prose.take(), ..Decoded::default() };
    if chunk.row_count() == 0 {
        return decoded;
    }
    let mut rows = Numbering::starting_at(0, chunk.row_count());
    let mut symbols = symbols_of(&layout.symbols, &chunk, &mut decoded.symbols);
    // A row with only a date says that there was no price, however many columns it leaves out.
    let is_short = |&(_, fields): &(usize, usize)| (2..layout.least_fields).contains(&fields);
    let short_rows = Vec::from_iter(chunk.short_rows.iter().copied().filter(is_short));
    let mut kept = wanted_rows(layout, &chunk, &symbols, &decoded.symbols);
    loop {
        if let Some(kept) = kept {
            chunk = chunk.pick(&kept);
            rows = rows.pick(&kept);
            symbols = kept.iter().map_while(|&row| symbols.get(row).copied()).collect();
        }
        let is_kept = |&(row, fields): &(usize, usize)| Some((rows.place_of(row as u64)?, fields));
        let short_rows = Vec::from_iter(short_rows.iter().filter_map(is_kept));
        let Err((row, fault)) = decoded.read(layout, &chunk, &short_rows, suspect_rows) else { break };
        // A feed still solves the rows before a fault, and they may have an earlier one in another column.
        decoded.fault = Some(fault);
        kept = Some((0..row).collect());
    }
    decoded.batch.rows = rows;
    decoded.batch.symbols = symbols;
    decoded
}

/// Each row's place among `known`, where the table has symbols. One of several columns is its cells with blanks between.
pub fn symbols_of(columns: &[usize], chunk: &Chunk, known: &mut Symbols) -> Vec<i64> {
    if columns.is_empty() {
        return Vec::new();
    }
    let parts = Vec::from_iter(columns.iter().map(|&at| chunk.columns[at].as_text(chunk.row_count())));
    let mut joined = Vec::new();
    let mut latest = 0_usize;
    let mut step = 0;
    let place_of = |row| {
        let symbol = match &parts[..] {
            [only] => only.cell(row),
            _ => {
                joined.clear();
                parts.iter().for_each(|part| joined.extend(part.cell(row).iter().chain(b" ")));
                joined.trim_ascii()
            }
        };
        // Most tables repeat a symbol, or go through all of them in a fixed order. Guessing so spares hashing it.
        let guess = Some(latest + step).filter(|&guess| known.get_index(guess).is_some_and(|other| other == symbol));
        let known_place = guess.or_else(|| known.get_index_of(symbol));
        let place = known_place.unwrap_or_else(|| known.insert_full(symbol.to_vec()).0);
        step = usize::from(place != latest);
        latest = place;
        place as i64
    };
    (0..chunk.row_count()).map(place_of).collect()
}

/// The rows that every filter accepts.
pub fn filtered_rows(filters: &[RowFilter], chunk: &Chunk) -> Vec<usize> {
    let mut rows = Vec::from_iter(0..chunk.row_count());
    let buffer = &mut Vec::new();
    for filter in filters {
        rows.retain(|&row| filter.accepts(chunk.columns[filter.column].spell(row, buffer)));
    }
    rows
}

/// `None` if all are wanted.
fn wanted_rows(layout: &Layout, chunk: &Chunk, symbols: &[i64], known: &Symbols) -> Option<Vec<usize>> {
    let is_wanted = Vec::from_iter(known.iter().map(|symbol| layout.wants(symbol)));
    if layout.filters.is_empty() && !is_wanted.contains(&false) {
        return None;
    }
    let mut rows = filtered_rows(&layout.filters, chunk);
    rows.retain(|&row| symbols.get(row).is_none_or(|&symbol| is_wanted[symbol as usize]));
    Some(rows)
}

pub fn not_a_number(line: u64, cell: &[u8]) -> Refusal {
    match str::from_utf8(cell) {
        Ok(_) => refusal!(at line; format!("{} is not a number", quoted(cell))),
        Err(_) => refusal!(at line; format!("{} is not UTF-8 text; name the encoding with ", quoted(cell)), ENCODING),
    }
}

fn cell(chunk: &Chunk, column: usize, row: usize) -> Vec<u8> {
    chunk.columns[column].spell(row, &mut Vec::new()).into()
}

fn hash<'a>(cells: impl IntoIterator<Item = &'a [u8]>) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    for cell in cells {
        hasher.write_usize(cell.len());
        hasher.write(cell);
    }
    hasher.finish()
}

fn whole(value: i64) -> Option<Number> {
    Some(Number { value: value.into(), evidence: Evidence::Neither })
}

/// A fault, and its row in the chunk.
type Fault = (usize, Refusal);

impl Decoded {
    fn read(
        &mut self,
        layout: &Layout,
        chunk: &Chunk,
        short_rows: &[(usize, usize)],
        suspect_rows: Option<SuspectRows>,
    ) -> Result<(), Fault> {
        if let (Some(&(row, fields)), None) = (short_rows.first(), suspect_rows) {
            let cause = format!(
                "the row has {fields} fields where others have {}, so it may be torn or shifted",
                layout.least_fields
            );
            let fault = refusal!(at chunk.lines.get(row); cause, "; mend it, or add ", SUSPECT_ROWS.to("skip"), " or ", SUSPECT_ROWS.to("keep"));
            return Err((row, fault));
        }
        let skipped =
            Vec::from_iter(short_rows.iter().filter(|_| suspect_rows == Some(SuspectRows::Skip)).map(|short| short.0));
        self.batch = Batch { lines: chunk.lines.clone(), times: layout.time.read(chunk), ..Batch::default() };
        self.evidence.clear();
        for &column in &layout.prices {
            let prices = self.numbers(layout, chunk, column, |_| true, |row| skipped.binary_search(&row).is_err())?;
            self.batch.prices.push(prices);
        }
        for &(extra, column) in &layout.extras {
            let numbers = self.extra(layout, chunk, extra, column)?;
            self.batch.extras.push((extra, numbers));
        }
        self.skipped_short_rows = Tally::default();
        for row in skipped {
            self.batch.blank(row);
            self.skipped_short_rows.add(chunk.lines.get(row));
        }
        self.kinds = layout.kinds.iter().map(|&column| self.kinds_of(chunk, column)).collect();
        self.fingerprints = self.fingerprints(layout, chunk);
        Ok(())
    }

    /// Keeps the evidence that `is_telling`, and refuses a cell that is no number in a row that `matters`.
    fn numbers(
        &mut self,
        layout: &Layout,
        chunk: &Chunk,
        column: usize,
        is_telling: fn(Evidence) -> bool,
        matters: impl Fn(usize) -> bool,
    ) -> Result<Numbers, Fault> {
        let read = Numbers::read(&chunk.columns[column], chunk.row_count(), layout.keeps_doubles);
        if let Some(row) = read.unreadable.into_iter().find(|&row| matters(row)) {
            return Err((row, not_a_number(chunk.lines.get(row), &cell(chunk, column, row))));
        }
        for (evidence, row) in read.evidence.into_iter().filter(|&(evidence, _)| is_telling(evidence)) {
            self.evidence.push((evidence, Example::new(chunk.lines.get(row), &cell(chunk, column, row))));
        }
        Ok(read.numbers)
    }

    fn extra(&mut self, layout: &Layout, chunk: &Chunk, extra: Extra, column: usize) -> Result<Numbers, Fault> {
        let from_text = |read: fn(&[u8]) -> Option<Number>| {
            let mut numbers = Numbers::default();
            chunk.columns[column].as_text(chunk.row_count()).iter().for_each(|cell| numbers.push(read(cell)));
            numbers
        };
        let is_truth = |cell: &[u8]| cell.eq_ignore_ascii_case(b"true") || cell.eq_ignore_ascii_case(b"false");
        match (extra, &chunk.columns[column]) {
            (Extra::Contract, _) => {
                Ok(from_text(|cell| whole((hash([cell]) >> 16) as i64).filter(|_| !number::is_missing(cell))))
            }
            (Extra::Open | Extra::High | Extra::Low, _) => self.numbers(layout, chunk, column, |_| false, |_| true),
            (Extra::Close | Extra::Adjusted, _) => self.numbers(layout, chunk, column, |_| false, |_| false),
            (Extra::Position, Values::Text(texts)) if texts.iter().all(|cell| cell.is_empty() || is_truth(cell)) => {
                Ok(from_text(|cell| cell.first().and_then(|first| whole(first.eq_ignore_ascii_case(&b't').into()))))
            }
            _ => {
                // Only prices can prove the decimal mark, but an ambiguous cell here must still be reported.
                let numbers =
                    self.numbers(layout, chunk, column, |evidence| matches!(evidence, Evidence::Unsure(_)), |_| true)?;
                let is_negative = |row: &usize| numbers.get(*row, Mark::Point).is_some_and(Decimal::is_negative);
                let has_negative =
                    extra != Extra::Position && numbers.extremes(Mark::Point).into_iter().any(Decimal::is_negative);
                match has_negative
                    .then(|| (0..chunk.row_count()).filter(|&row| self.batch.is_priced(row)).find(is_negative))
                    .flatten()
                {
                    Some(row) => Err((
                        row,
                        refusal!(at chunk.lines.get(row); format!("{} is not a size; use 0 or more", quoted(&cell(chunk, column, row)))),
                    )),
                    None => Ok(numbers),
                }
            }
        }
    }

    fn kinds_of(&self, chunk: &Chunk, column: usize) -> [Option<Example>; 2] {
        let kinds = chunk.columns[column].as_text(chunk.row_count());
        let mut found = [None, None];
        let mut seen = Symbols::default();
        for (row, kind) in kinds.iter().enumerate() {
            if !kind.is_empty() && self.batch.is_priced(row) && !seen.contains(kind) {
                seen.insert(kind.into());
                found[usize::from(!means_trade(kind))].get_or_insert_with(|| Example::new(chunk.lines.get(row), kind));
            }
        }
        found
    }

    fn fingerprints(&self, layout: &Layout, chunk: &Chunk) -> Vec<Option<Fingerprint>> {
        let Some(id) = layout.id else { return Vec::new() };
        let columns = Vec::from_iter(chunk.columns.iter().map(|column| column.as_text(chunk.row_count())));
        let fingerprint = |row: usize| {
            (self.batch.is_priced(row) && !number::is_missing(columns[id.index].cell(row))).then(|| {
                let cells = hash(columns.iter().map(|column| column.cell(row)));
                let id_cells = layout.symbols.iter().chain([&id.index]).map(|&at| columns[at].cell(row));
                Fingerprint {
                    cells,
                    number: small_whole(columns[id.index].cell(row)),
                    id: if id.is_certain { cells } else { hash(id_cells) },
                }
            })
        };
        (0..chunk.row_count()).map(fingerprint).collect()
    }
}
