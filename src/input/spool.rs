//! Parsed rows, parked in a temporary file so that memory does not grow with the input.

use std::{
    io::{self, Read, Seek, SeekFrom, Write},
    ops::Range,
};

use anyhow::ensure;
use tempfile::SpooledTempFile;

use super::{
    Series,
    number::{Evidence, Mark, Number},
    rows::Row,
    time::{Direction, Parser, Verdict},
};
use crate::model::{Decimal, Prices, Quotes, Ticks};

/// A file smaller than this needs no temporary file.
const IN_MEMORY_BYTES: usize = 8 << 20;
/// The exponent that marks a price whose digits are kept in the chunk's list of long ones.
const LONG: i64 = i8::MIN as i64;

/// Consecutive rows of one series, in the file's order.
#[derive(Default)]
pub struct Chunk {
    /// One or two words a row: digits, then two bits for an unsure mark, then a byte of exponent.
    prices: Vec<u8>,
    long_prices: Vec<u8>,
    positions: Vec<u8>,
    time_ends: Vec<u8>,
    times: Vec<u8>,
    pub rows: usize,
}

impl Chunk {
    /// Returns the bytes that it added, roughly.
    #[inline(always)]
    pub fn push(&mut self, row: &Row<'_>) -> usize {
        for number in row.prices {
            let unsure = match number.evidence {
                Evidence::Unsure(mark) => 1 + mark as i64,
                _ => 0,
            };
            self.push_price(number.value, unsure);
        }
        self.positions.push(row.position as u8);
        self.times.extend_from_slice(row.time);
        self.time_ends.extend((self.times.len() as u32).to_le_bytes());
        self.rows += 1;
        8 * row.prices.len() + 5 + row.time.len()
    }

    #[inline(always)]
    fn push_price(&mut self, value: Decimal, unsure: i64) {
        let (digits, exponent) = match value.parts() {
            (digits, exponent) if digits.unsigned_abs() < 1 << 53 && exponent.unsigned_abs() < 128 => {
                (digits as i64, exponent.into())
            }
            (digits, exponent) => {
                self.long_prices.extend(digits.to_le_bytes().into_iter().chain(exponent.to_le_bytes()));
                (self.long_prices.len() as i64 / 20 - 1, LONG)
            }
        };
        self.prices.extend((digits << 10 | unsure << 8 | exponent & 0xff).to_le_bytes());
    }

    #[inline(always)]
    fn price(&self, at: usize, mark: Mark) -> Decimal {
        let word = i64::from_le_bytes(self.prices.as_chunks().0[at]);
        let value = match i64::from(word as i8) {
            LONG => {
                let [digits @ .., a, b, c, d] = self.long_prices.as_chunks::<20>().0[(word >> 10) as usize];
                Decimal::from_parts(i128::from_le_bytes(digits), i32::from_le_bytes([a, b, c, d]))
            }
            exponent => Decimal::from_parts((word >> 10).into(), exponent as i32),
        };
        let evidence =
            [Evidence::Neither, Evidence::Unsure(Mark::Point), Evidence::Unsure(Mark::Comma)][(word >> 8 & 3) as usize];
        Number { value, evidence }.under(mark)
    }

    fn time(&self, row: usize) -> &[u8] {
        let end = |row: usize| u32::from_le_bytes(self.time_ends.as_chunks().0[row]) as usize;
        &self.times[row.checked_sub(1).map_or(0, end)..end(row)]
    }

    fn columns(&mut self) -> [&mut Vec<u8>; 5] {
        [&mut self.prices, &mut self.long_prices, &mut self.positions, &mut self.time_ends, &mut self.times]
    }
}

/// Where a chunk is parked.
pub struct Parked {
    /// Its rows among its series' rows.
    pub rows: Range<usize>,
    offset: u64,
    lengths: [usize; 5],
}

pub struct Spool(SpooledTempFile);

impl Spool {
    pub fn new() -> Self {
        Self(SpooledTempFile::new(IN_MEMORY_BYTES))
    }

    pub fn park(&mut self, chunk: &mut Chunk, first_row: usize) -> io::Result<Parked> {
        let (offset, rows) = (self.0.seek(SeekFrom::End(0))?, first_row..first_row + std::mem::take(&mut chunk.rows));
        let lengths = chunk.columns().map(|column| column.len());
        for column in chunk.columns() {
            self.0.write_all(&std::mem::take(column))?;
        }
        Ok(Parked { rows, offset, lengths })
    }

    /// Times are most of the bytes, so they are read only `with_times`.
    fn fetch(&mut self, parked: &Parked, with_times: bool, chunk: &mut Chunk) -> io::Result<()> {
        self.0.seek(SeekFrom::Start(parked.offset))?;
        for (column, length) in chunk.columns().into_iter().zip(parked.lengths).take(if with_times { 5 } else { 3 }) {
            column.resize(length, 0);
            self.0.read_exact(column)?;
        }
        Ok(())
    }
}

/// One row of the file, for writing it out again.
pub struct InputRow<'a> {
    /// Its place in [`super::Loaded::series`].
    pub series: usize,
    /// As written.
    pub time: &'a [u8],
    /// The price, or the bid and the ask. Empty for a row that was skipped.
    pub prices: &'a [Decimal],
    /// Its tick; for a skipped row, the last tick before it in time, if that is known.
    pub tick: Option<usize>,
}

/// Reads one series by tick index, which is oldest first.
pub struct SeriesReader<'a> {
    pub(super) spool: &'a mut Spool,
    /// What is being read.
    pub series: &'a Series,
    pub(super) parser: Parser,
    /// Two chunks are kept, since trades are looked up some way behind the prices being solved.
    /// A sorted series jumps about, so all of its chunks are.
    pub(super) cache: Vec<(Option<usize>, Chunk)>,
    /// How many prices rounding has changed.
    pub rounded_count: u64,
}

impl SeriesReader<'_> {
    #[inline(always)]
    fn chunk_of(&mut self, row: usize, with_times: bool) -> io::Result<(&Chunk, usize)> {
        let (parked, sorted) = (&self.series.parked, self.series.verdict.direction == Direction::Mixed);
        let current = self
            .cache
            .get(usize::from(with_times))
            .and_then(|slot| slot.0)
            .filter(|&at| parked[at].rows.contains(&row));
        let at = current.unwrap_or_else(|| parked.partition_point(|parked| parked.rows.end <= row));
        let slot = if sorted { at } else { usize::from(with_times) };
        if self.cache.len() <= slot {
            self.cache.resize_with(slot + 1, Default::default);
        }
        let (held, chunk) = &mut self.cache[slot];
        if held.replace(at) != Some(at) {
            self.spool.fetch(&parked[at], with_times || sorted, chunk)?;
        }
        Ok((chunk, row - parked[at].rows.start))
    }

    /// The ticks in `range`, without times.
    pub fn ticks(&mut self, range: Range<usize>) -> io::Result<Ticks> {
        let Series { mark, price_columns, has_positions, .. } = *self.series;
        let (scale, mut rounded) = (self.series.rules.grid_scale(), 0);
        let mut columns = [(); 2].map(|()| Vec::with_capacity(range.len()));
        let mut positions = Vec::new();
        for tick in range {
            let (chunk, row) = self.chunk_of(self.series.row_of(tick), false)?;
            for (at, column) in columns.iter_mut().enumerate().take(price_columns) {
                let price =
                    chunk.price(row * price_columns + at, mark).to_grid(scale).expect("the scale was chosen to fit");
                rounded += u64::from(price.rounded);
                column.push(price.units);
            }
            positions.extend(has_positions.then(|| i32::from(chunk.positions[row] as i8)));
        }
        self.rounded_count += rounded;
        let [bids, asks] = columns;
        let prices = Prices::Fixed(Quotes { bids, asks: (price_columns == 2).then_some(asks) });
        Ok(Ticks { prices, times: Vec::new(), positions })
    }

    /// A tick's time as the file has it.
    pub fn time_text(&mut self, tick: usize) -> io::Result<String> {
        let (chunk, row) = self.chunk_of(self.series.row_of(tick), true)?;
        Ok(String::from_utf8_lossy(chunk.time(row)).into_owned())
    }

    /// A tick's time in Unix nanoseconds, where the file leaves no doubt of it.
    pub fn moment(&mut self, tick: usize) -> io::Result<Option<i64>> {
        let Verdict { readings, doubt: None, .. } = &self.series.verdict else { return Ok(None) };
        Ok(self.reading(self.series.row_of(tick), readings[0])?.and_then(|time| time.try_into().ok()))
    }

    fn reading(&mut self, row: usize, reading: usize) -> io::Result<Option<i128>> {
        let mut parser = std::mem::take(&mut self.parser);
        let (chunk, row) = self.chunk_of(row, true)?;
        let stamp = parser.parse(chunk.time(row));
        self.parser = parser;
        Ok(stamp.and_then(|stamp| stamp.readings[reading]))
    }

    /// The rows in the order of their times, which must be the same under every reading.
    pub(super) fn sorted_rows(&mut self) -> anyhow::Result<Vec<usize>> {
        let mut agreed = None;
        for &reading in &self.series.verdict.readings {
            let times =
                (0..self.series.tick_count).map(|row| self.reading(row, reading)).collect::<io::Result<Vec<_>>>()?;
            let mut rows: Vec<usize> = (0..times.len()).collect();
            rows.sort_by_key(|&row| times[row]);
            ensure!(agreed.is_none_or(|agreed| agreed == rows), Verdict::AMBIGUOUS);
            agreed = Some(rows);
        }
        Ok(agreed.unwrap_or_default())
    }
}
