//! Parsed rows, parked in a temporary file so that memory does not grow with the input.

use std::{
    cell::RefCell,
    io::{self, Read, Seek, SeekFrom, Write},
    ops::Range,
};

use tempfile::SpooledTempFile;

use super::{
    number::{Evidence, Mark, Number},
    rows::Row,
};
use crate::model::Decimal;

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
    pub fn price(&self, at: usize, mark: Mark) -> Decimal {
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

    pub fn position(&self, row: usize) -> i32 {
        self.positions[row].cast_signed().into()
    }

    pub fn time(&self, row: usize) -> &[u8] {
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

pub struct Spool(RefCell<SpooledTempFile>);

impl Spool {
    pub fn new() -> Self {
        Self(SpooledTempFile::new(IN_MEMORY_BYTES).into())
    }

    pub fn park(&mut self, chunk: &mut Chunk, first_row: usize) -> io::Result<Parked> {
        let (offset, rows) =
            (self.0.get_mut().seek(SeekFrom::End(0))?, first_row..first_row + std::mem::take(&mut chunk.rows));
        let lengths = chunk.columns().map(|column| column.len());
        for column in chunk.columns() {
            self.0.get_mut().write_all(&std::mem::take(column))?;
        }
        Ok(Parked { rows, offset, lengths })
    }

    /// Times are most of the bytes, so they are read only `with_times`.
    pub fn fetch(&self, parked: &Parked, with_times: bool, chunk: &mut Chunk) -> io::Result<()> {
        let mut file = self.0.borrow_mut();
        file.seek(SeekFrom::Start(parked.offset))?;
        for (column, length) in chunk.columns().into_iter().zip(parked.lengths).take(if with_times { 5 } else { 3 }) {
            column.resize(length, 0);
            file.read_exact(column)?;
        }
        Ok(())
    }
}
