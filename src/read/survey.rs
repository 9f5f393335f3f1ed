//! What spans a file's batches: its symbols, its number style and the rows that were passed over.

use std::{collections::HashMap, ops::Range, sync::Arc};

use anyhow::{Context, anyhow, bail};
use indexmap::IndexSet;

use super::{
    batch::{Batch, Extra},
    cells::record::Sample,
    formats,
    layout::{self, Layout},
    notes::{Note, Tally, quoted},
    options::Options,
    parallel::Jobs,
    rows::{Decoded, not_a_row},
    source::Source,
    style::{Style, Witness},
};

const MAX_SYMBOLS: usize = 200_000;

pub struct Survey {
    pub layout: Arc<Layout>,
    pub style: Style,
    /// Every symbol in the file, wanted or not, in the order of their first rows.
    pub symbols: IndexSet<Vec<u8>>,
    /// Whether decoding is worth more than one thread.
    pub is_large: bool,
    missing: Tally,
    one_sided: Tally,
    short: Tally,
    unpriced_positions: Tally,
    has_blank_positions: bool,
    footer: Option<(u64, String)>,
}

impl Survey {
    /// Picks the columns, and lets `read` run the jobs that decode them. With `live`, they are picked from the first row
    /// of prices, without waiting for more. Errors name the source.
    pub fn run<T>(
        source: Source,
        options: &Options,
        live: bool,
        read: impl FnOnce(Self, Jobs, Vec<Note>) -> anyhow::Result<T>,
    ) -> anyhow::Result<T> {
        let (name, mut notes) = (source.name.clone(), Vec::new());
        Self::open(source, options, live, &mut notes).and_then(|(survey, jobs)| read(survey, jobs, notes)).context(name)
    }

    fn open(source: Source, options: &Options, live: bool, notes: &mut Vec<Note>) -> anyhow::Result<(Self, Jobs)> {
        let formats::Table { sample, is_large, body } = formats::open(source, options, live)?;
        let has_names = matches!(sample, Sample { names: Some(_), .. });
        let is_utf8 = sample.rows.iter().all(|row| str::from_utf8(row.cells.as_slice()).is_ok());
        let hint = "the file is not UTF-8, so it may need --encoding, such as windows-1252 or shift_jis";
        let mut layout = layout::detect(sample, options, notes)
            .map_err(|error| if is_utf8 { error } else { anyhow!("{error:#}; {hint}") })?;
        let used = has_names.then(|| layout.project());
        let (layout, [missing, one_sided, short, unpriced_positions]) = (Arc::new(layout), [Tally::default(); 4]);
        let (jobs, style) = (body(layout.clone(), used), layout.style.clone());
        Ok((
            Self {
                layout,
                style,
                symbols: IndexSet::new(),
                is_large,
                missing,
                one_sided,
                short,
                unpriced_positions,
                has_blank_positions: false,
                footer: None,
            },
            jobs,
        ))
    }

    /// Takes the next batch. Its symbols then refer to the survey's, and the caller must pass its witnesses to
    /// [`Style::observe`].
    pub fn take(&mut self, decoded: Decoded) -> anyhow::Result<(Batch, Vec<Witness>)> {
        let Decoded { mut batch, symbols, witnesses, short_rows, prose } = decoded;
        if let Some(footer) = self.footer.as_ref().filter(|_| batch.len() + symbols.len() > 0) {
            return Err(not_a_row(footer));
        }
        self.footer = self.footer.take().or(prose);
        self.short.merge(short_rows);
        let places: Vec<i64> = symbols.into_iter().map(|symbol| self.symbols.insert_full(symbol).0 as i64).collect();
        batch.symbols.iter_mut().for_each(|symbol| *symbol = places[*symbol as usize]);
        if self.symbols.len() * self.series_per_symbol() > MAX_SYMBOLS {
            bail!(
                "the file has over {MAX_SYMBOLS} symbols; if the column is not one of symbols, add --symbol-column none"
            );
        }
        let positions = batch.extra(Extra::Position);
        self.has_blank_positions |= positions.is_some_and(|column| column.has_missing());
        if batch.prices.iter().any(|column| column.has_missing()) {
            for row in 0..batch.len() {
                match batch.prices.iter().filter(|column| column.is_missing(row)).count() {
                    0 => {}
                    count if count == batch.prices.len() => {
                        self.missing.add(batch.lines[row] as u64);
                        if positions.is_some_and(|column| !column.is_missing(row)) {
                            self.unpriced_positions.add(batch.lines[row] as u64);
                        }
                    }
                    _ if self.layout.has_quotes() => self.one_sided.add(batch.lines[row] as u64),
                    _ => {}
                }
            }
        }
        Ok((batch, witnesses))
    }

    /// The series that take a symbol's rows: each one's number, and its price columns. A file without symbols has only
    /// symbol 0.
    pub fn series_of(&self, symbol: usize) -> impl Iterator<Item = (usize, Range<usize>)> + use<> {
        let is_wanted = self.symbols.get_index(symbol).is_none_or(|symbol| self.layout.wants(symbol));
        let (count, width) = (self.series_per_symbol(), self.layout.prices.len() / self.series_per_symbol());
        (0..count).filter(move |_| is_wanted).map(move |at| (symbol * count + at, at * width..(at + 1) * width))
    }

    /// What a series is called: by its column under `--all-columns`, and by its symbol if `with_symbol`.
    pub fn name_of(&self, series: usize, with_symbol: bool) -> Option<String> {
        let symbol = self.symbols.get_index(series / self.series_per_symbol()).filter(|_| with_symbol);
        let column = self.layout.series_names.get(series % self.series_per_symbol()).cloned();
        symbol
            .map(|symbol| String::from_utf8_lossy(symbol).into_owned())
            .into_iter()
            .chain(column)
            .reduce(|symbol, column| format!("{symbol} {column}"))
    }

    fn series_per_symbol(&self) -> usize {
        self.layout.series_names.len().max(1)
    }

    /// Says what was passed over, and refuses a `--symbol` that no row had.
    pub fn conclude(&self, notes: &mut Vec<Note>) -> anyhow::Result<()> {
        let footer =
            self.footer.as_ref().map(|(line, _)| format!("the text from line {line} on was skipped as a footer"));
        let one_sided = self.one_sided.describe("with one side empty, taken as unchanged");
        notes.extend(
            [self.missing.describe("skipped for a missing price"), one_sided, footer]
                .into_iter()
                .flatten()
                .map(Note::Remark),
        );
        notes.extend(self.short.describe("with fewer fields than the header").map(Note::Warning));
        // Where every row states its position, the next one with a price makes up for it.
        let lost = self.unpriced_positions.describe("with a position that does not count for lack of a price");
        notes.extend(lost.filter(|_| self.has_blank_positions).map(Note::Warning));
        let mut by_letters = HashMap::new();
        let mut twins = self.symbols.iter().filter_map(|symbol| {
            Some((by_letters.insert(str::from_utf8(symbol).ok()?.to_lowercase(), symbol)?, symbol))
        });
        if let Some((first, second)) = twins.find(|(symbol, _)| self.layout.wants(symbol)) {
            notes.push(Note::Warning(format!(
                "the symbols {} and {} differ only in case, and are solved apart",
                quoted(first),
                quoted(second)
            )));
        }
        if let Some(wanted) = self.layout.wanted_symbol.as_ref().filter(|_| !self.layout.symbols.is_empty())
            && !self.symbols.iter().any(|symbol| self.layout.wants(symbol))
        {
            let some: Vec<_> = self.symbols.iter().take(40).map(|symbol| quoted(symbol)).collect();
            bail!("no row has --symbol {wanted:?}; the symbols include {}", some.join(", "));
        }
        Ok(())
    }
}
