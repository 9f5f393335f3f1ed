//! The chosen columns of a table of fills, read whole.

use std::{collections::BTreeMap, hash::BuildHasher};

use foldhash::quality::FixedState;

use super::{clocks::Clock, roles::Roles};
use crate::{
    model::{Decimal, Wording},
    table::{
        Options, Refusal, Result, Table,
        batch::{Numbers, Times},
        cells::number::{self, Evidence, Mark},
        decode::{Symbols, not_a_number, symbols_of},
        input::{Chunk, Numbering, Texts, Values, side_by_side},
        not_a_row, quoted, refusal,
        refusal::Example,
    },
};

/// Everything is kept until the table has ended, at some hundreds of bytes a row.
const MAX_ROWS: usize = 50_000_000;

/// A column in which few different texts come again and again.
#[derive(Clone, Default)]
pub struct Words {
    /// For each row, a place in `known`. Rows past its end are blank.
    places: Vec<u32>,
    pub known: Symbols,
}

impl Words {
    fn read(columns: &[usize], chunk: &Chunk) -> Self {
        let mut known = Symbols::default();
        let places = symbols_of(columns, chunk, &mut known).into_iter().map(|place| place as u32).collect();
        Self { places, known }
    }

    /// `later` begins at `row`.
    fn append(&mut self, row: usize, later: Self) {
        if later.places.is_empty() {
            return;
        } else if self.places.len() < row {
            self.places.resize(row, self.known.insert_full(Vec::new()).0 as u32);
        }
        let places = Vec::from_iter(later.known.into_iter().map(|text| self.known.insert_full(text).0 as u32));
        self.places.extend(later.places.iter().map(|&place| places[place as usize]));
    }

    #[inline]
    pub fn place(&self, row: usize) -> Option<usize> {
        self.places.get(row).map(|&place| place as usize)
    }

    #[inline]
    pub fn text(&self, row: usize) -> &[u8] {
        self.place(row).map_or(&[], |place| &self.known[place])
    }

    /// Works out `meaning` once for each different text. The result gives it by row.
    pub fn explained<T: Copy>(&self, meaning: impl Fn(&[u8]) -> T) -> impl Fn(usize) -> T {
        let meanings = Vec::from_iter(self.known.iter().map(|text| meaning(text)));
        let blank = meaning(b"");
        move |row| self.place(row).map_or(blank, |place| meanings[place])
    }
}

#[derive(Clone, Default)]
struct Amounts {
    numbers: Numbers,
    /// The currency or the asset that is written beside each number.
    units: Words,
    /// The cells that are no numbers, by row. They matter only in rows that count.
    unreadable: BTreeMap<usize, Vec<u8>>,
    evidence: Vec<(Evidence, Example)>,
}

/// A cell such as "0.002BNB" or "USD 4.10", as its number and its unit.
pub fn split_unit(cell: &[u8]) -> (&[u8], &[u8]) {
    let leading = cell.iter().take_while(|byte| byte.is_ascii_uppercase()).count();
    let trailing = cell.iter().rev().take_while(|byte| byte.is_ascii_uppercase()).count();
    let (number, unit) = match (leading, trailing) {
        (0, 2..) => cell.split_at(cell.len() - trailing),
        (3.., 0) if cell[leading] == b' ' => (&cell[leading..], &cell[..leading]),
        _ => return (cell, &[]),
    };
    (number.trim_ascii(), unit)
}

impl Amounts {
    fn read(chunk: &Chunk, column: usize) -> Self {
        let values = &chunk.columns[column];
        let mut amounts = Self::default();
        let mut bare = None;
        if let Values::Text(texts) = values
            && texts.bytes.iter().any(u8::is_ascii_uppercase)
        {
            let units = Chunk {
                lines: chunk.lines.clone(),
                columns: vec![Values::Text(texts.iter().map(|cell| split_unit(cell).1).collect())],
                ..Chunk::default()
            };
            amounts.units = Words::read(&[0], &units);
            bare = Some(Values::Text(Texts::from_iter(texts.iter().map(|cell| split_unit(cell).0))));
        }
        let read = Numbers::read(bare.as_ref().unwrap_or(values), chunk.row_count(), false);
        let cell = |row| values.spell(row, &mut Vec::new()).to_vec();
        let example = |(evidence, row)| (evidence, Example::new(chunk.lines.get(row), &cell(row)));
        amounts.evidence = read.evidence.into_iter().map(example).collect();
        amounts.unreadable = read.unreadable.into_iter().map(|row| (row, cell(row))).collect();
        Self { numbers: read.numbers, ..amounts }
    }

    fn append(&mut self, row: usize, later: Self) {
        self.numbers.append(&later.numbers);
        self.units.append(row, later.units);
        self.unreadable.extend(later.unreadable.into_iter().map(|(at, cell)| (row + at, cell)));
    }
}

/// Each list has a place for every column of the table, and those that are not read are empty.
#[derive(Default)]
struct Columns {
    amounts: Vec<Amounts>,
    words: Vec<Words>,
    symbols: Words,
    times: Vec<Times>,
    /// A hash of each row's id, or 0 where it has none.
    ids: Vec<u64>,
    /// The ids themselves, where the roles keep them.
    id_texts: Texts,
}

impl Columns {
    fn read(chunk: &Chunk, roles: &Roles) -> Self {
        let width = chunk.columns.len();
        let mut read =
            Self { amounts: vec![Amounts::default(); width], words: vec![Words::default(); width], ..Self::default() };
        roles.numbers().into_iter().for_each(|at| read.amounts[at] = Amounts::read(chunk, at));
        roles.words().into_iter().for_each(|at| read.words[at] = Words::read(&[at], chunk));
        read.symbols = Words::read(&roles.symbols, chunk);
        read.times = roles.times.iter().map(|time| time.read(chunk)).collect();
        if let Some(id) = roles.id {
            let is_none = |id: &[u8]| number::is_missing(id) || (id == b"0" && !roles.is_zero_an_id);
            let hash = |id: &[u8]| if is_none(id) { 0 } else { FixedState::default().hash_one(id) };
            let ids = chunk.columns[id].as_text(chunk.row_count());
            read.ids = ids.iter().map(hash).collect();
            read.id_texts = ids.iter().filter(|_| roles.keeps_ids).collect();
        }
        read
    }
}

pub struct Cells {
    pub lines: Numbering,
    pub mark: Mark,
    /// One for each of the roles' times.
    pub clocks: Vec<Clock>,
    /// The rows that lack a field which most have, in order.
    pub short_rows: Vec<usize>,
    columns: Columns,
}

impl Cells {
    pub fn read(table: Table, roles: &Roles, options: &Options, notes: &mut Vec<Wording>) -> Result<Self> {
        let width = table.sample.headings.len();
        let mut wanted = vec![false; width];
        let times = roles.times.iter().flat_map(|time| time.columns.clone());
        let others = roles.symbols.iter().copied().chain(roles.id).chain(times);
        roles.numbers().into_iter().chain(roles.words()).chain(others).for_each(|at| wanted[at] = true);
        let mut all = Columns {
            amounts: vec![Amounts::default(); width],
            words: vec![Words::default(); width],
            ..Columns::default()
        };
        let mut cells = Self {
            lines: Numbering::default(),
            mark: Mark::Point,
            clocks: Vec::new(),
            short_rows: Vec::new(),
            columns: Columns::default(),
        };
        let mut times = vec![Vec::new(); roles.times.len()];
        let mut style = roles.style.clone();
        let mut footer = None;
        let decode = |mut chunk: Chunk| {
            let columns = if chunk.row_count() > 0 { Columns::read(&chunk, roles) } else { Columns::default() };
            chunk.columns.clear();
            (columns, chunk)
        };
        side_by_side((table.body)(wanted)?, table.is_large, &decode, &mut |(columns, chunk)| {
            footer.as_ref().filter(|_| chunk.row_count() > 0).map_or(Ok(()), |footer| Err(not_a_row(footer)))?;
            footer = footer.take().or(chunk.prose);
            let row = cells.lines.count();
            if row + chunk.lines.count() > MAX_ROWS {
                return Err(refusal!(format!("a table of fills is limited to {MAX_ROWS} rows")));
            }
            chunk.lines.iter().for_each(|line| cells.lines.push(line));
            let short = chunk.short_rows.iter().filter(|short| short.1 < roles.least_fields);
            cells.short_rows.extend(short.map(|short| row + short.0));
            for (at, (amounts, mut later)) in all.amounts.iter_mut().zip(columns.amounts).enumerate() {
                // A column that is only tried as a cost may be in any style.
                for (evidence, cell) in later.evidence.drain(..).filter(|_| !roles.possible_fees.contains(&at)) {
                    style.observe(evidence, cell)?;
                }
                amounts.append(row, later);
            }
            all.words.iter_mut().zip(columns.words).for_each(|(words, later)| words.append(row, later));
            all.symbols.append(row, columns.symbols);
            all.ids.extend(columns.ids);
            columns.id_texts.iter().for_each(|id| all.id_texts.push(id));
            times.iter_mut().zip(columns.times).for_each(|(parts, later)| parts.push(later));
            Ok(())
        })?;
        cells.mark = style.decide(notes)?;
        for (parts, columns) in times.into_iter().zip(&roles.times) {
            cells.clocks.push(Clock::read(&parts, columns, options.date_order)?);
        }
        Ok(Self { columns: all, ..cells })
    }

    pub fn row_count(&self) -> usize {
        self.lines.count()
    }

    /// `None` if it is blank, or no number.
    #[inline]
    pub fn number(&self, column: usize, row: usize) -> Option<Decimal> {
        self.columns.amounts[column].numbers.get(row, self.mark)
    }

    /// A double that is near it, or else 0.
    #[inline]
    pub fn size(&self, column: usize, row: usize) -> f64 {
        self.number(column, row).map_or(0.0, number::approximately)
    }

    /// The decimals that the numbers of a column need.
    pub fn decimals(&self, column: usize) -> u32 {
        (0..self.row_count())
            .filter_map(|row| self.number(column, row))
            .fold(0, |most, number| if number.written_decimals() > most { most.max(number.decimals()) } else { most })
    }

    /// The refusal of the first of these cells that is no number.
    #[inline]
    pub fn fault(&self, columns: &[usize], row: usize) -> Option<Refusal> {
        let cell = columns.iter().find_map(|&column| self.columns.amounts[column].unreadable.get(&row))?;
        Some(not_a_number(self.lines.get(row), cell))
    }

    #[inline]
    pub fn is_heading(&self, column: usize, row: usize, labels: &[String]) -> bool {
        self.columns.amounts[column].unreadable.get(&row).is_some_and(|cell| quoted(cell) == labels[column])
    }

    pub fn unit(&self, column: usize, row: usize) -> &[u8] {
        self.columns.amounts[column].units.text(row)
    }

    pub fn words(&self, column: usize) -> &Words {
        &self.columns.words[column]
    }

    pub fn symbols(&self) -> &Words {
        &self.columns.symbols
    }

    pub fn has_ids(&self) -> bool {
        !self.columns.ids.is_empty()
    }

    pub fn id_text(&self, row: usize) -> Option<&[u8]> {
        self.id(row).map(|_| self.columns.id_texts.cell(row))
    }

    pub fn id(&self, row: usize) -> Option<u64> {
        self.columns.ids.get(row).copied().filter(|&id| id != 0)
    }
}
