//! Consecutive rows, with each column in its role and read as numbers or times.

mod bytes;
mod numbers;
mod reading;
mod times;

use bytes::{put_column, put_numbering, take_column, take_numbering};
pub use numbers::Numbers;
pub use times::{TimeForm, Times};

use super::input::Numbering;
use crate::model::packing::array;

/// Stands among moments for a time that names none, or none that fits 64 bits.
pub const NO_MOMENT: i64 = i64::MIN;

/// A number that a row may have beside its prices.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extra {
    Position,
    BidSize,
    AskSize,
    /// The close and the adjusted close, which together show where the shares were split.
    Close,
    Adjusted,
    /// A hash of the cell that names the futures contract.
    Contract,
    Open,
    High,
    Low,
}

impl Extra {
    const ALL: [Self; 9] = [
        Self::Position,
        Self::BidSize,
        Self::AskSize,
        Self::Close,
        Self::Adjusted,
        Self::Contract,
        Self::Open,
        Self::High,
        Self::Low,
    ];

    /// Whether it reaches the solver. A blank then leaves it as it was.
    pub fn is_carried(self) -> bool {
        matches!(self, Self::Position | Self::BidSize | Self::AskSize)
    }
}

/// A column that the table lacks is empty.
#[derive(Clone, Default)]
pub struct Batch {
    pub lines: Numbering,
    /// Each row's place among the table's rows of data, from 0.
    pub rows: Numbering,
    /// The price, or the bid and the ask.
    pub prices: Vec<Numbers>,
    pub extras: Vec<(Extra, Numbers)>,
    pub times: Times,
    /// Unix nanoseconds, where they had to be worked out from the times.
    pub worked_moments: Vec<i64>,
    /// Each row's place in a list of symbols.
    pub symbols: Vec<i64>,
}

impl Batch {
    pub fn len(&self) -> usize {
        self.lines.count()
    }

    /// 0 where the table has no symbols.
    #[inline]
    pub fn symbol(&self, row: usize) -> usize {
        self.symbols.get(row).map_or(0, |&symbol| symbol as usize)
    }

    #[inline]
    pub fn extra(&self, wanted: Extra) -> Option<&Numbers> {
        self.extras.iter().find(|(extra, _)| *extra == wanted).map(|(_, column)| column)
    }

    #[inline]
    pub fn is_priced(&self, row: usize) -> bool {
        self.prices.iter().any(|column| !column.is_missing(row))
    }

    /// The columns in which a blank leaves the value before it standing.
    pub fn carried_extras(&self) -> impl Iterator<Item = &Numbers> {
        self.extras.iter().filter(|(extra, _)| extra.is_carried()).map(|(_, column)| column)
    }

    /// Its times as numbers, once the step has passed it. Empty where it has no times.
    pub fn moments(&self) -> &[i64] {
        match self.times.plain() {
            Some((nanoseconds, _)) if self.worked_moments.is_empty() => nanoseconds,
            _ => &self.worked_moments,
        }
    }

    /// The memory that its values take, roughly.
    pub fn bytes(&self) -> usize {
        self.len() * (32 + 9 * (self.prices.len() + self.extras.len())) + self.times.text_bytes()
    }

    /// Adds some rows of `other`, with the price columns `prices`, and without their symbols. Its times must be ones
    /// that these [accept](Times::accepts).
    pub fn extend_from(&mut self, other: &Self, prices: &[Numbers], rows: &[usize]) {
        self.lines.extend_from(&other.lines, rows);
        self.rows.extend_from(&other.rows, rows);
        self.prices.resize_with(prices.len(), Numbers::default);
        self.prices.iter_mut().zip(prices).for_each(|(column, other)| column.extend_from(other, rows));
        self.extras.extend(other.extras[self.extras.len()..].iter().map(|(extra, _)| (*extra, Numbers::default())));
        self.extras.iter_mut().zip(&other.extras).for_each(|(column, other)| column.1.extend_from(&other.1, rows));
        self.times.extend_from(&other.times, rows);
        self.worked_moments.extend(rows.iter().map_while(|&row| other.worked_moments.get(row)));
    }

    /// Only these rows, in this order.
    pub fn pick(&self, rows: &[usize]) -> Self {
        let symbols = rows.iter().map_while(|&row| self.symbols.get(row).copied()).collect();
        let mut picked = Self { symbols, ..Self::default() };
        picked.extend_from(self, &self.prices, rows);
        picked
    }

    /// The rows that stand before `line`, or none if a fault has no line.
    pub fn before(&self, line: Option<u64>) -> Self {
        self.pick(&Vec::from_iter((0..self.len()).filter(|&row| Some(self.lines.get(row)) < line)))
    }

    pub fn reversed(&self) -> Self {
        self.pick(&Vec::from_iter((0..self.len()).rev()))
    }

    /// Takes all numbers from a row. It then counts for nothing, but keeps its place among the rows to be labelled.
    pub fn blank(&mut self, row: usize) {
        let extras = self.extras.iter_mut().map(|(_, column)| column);
        self.prices.iter_mut().chain(extras).for_each(|column| column.blank(row));
    }

    /// Leaves a row with only its close, of a bar's four prices.
    pub fn blank_bar(&mut self, row: usize) {
        let highs = self.extras.iter_mut().filter(|(extra, _)| *extra == Extra::High);
        highs.for_each(|(_, column)| column.blank(row));
    }

    /// What solving needs, as bytes.
    pub fn pack_values(&self) -> Vec<u8> {
        let mut bytes = vec![self.extras.len() as u8];
        put_numbering(&mut bytes, &self.lines);
        for (extra, column) in &self.extras {
            bytes.push(*extra as u8);
            column.pack(&mut bytes);
        }
        self.prices.iter().for_each(|column| column.pack(&mut bytes));
        bytes
    }

    /// The rest: where and when each row is.
    pub fn pack_places(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        put_numbering(&mut bytes, &self.rows);
        put_column(&mut bytes, &self.symbols);
        put_column(&mut bytes, &self.worked_moments);
        self.times.pack(&mut bytes);
        bytes
    }

    pub fn unpack_values(&mut self, mut bytes: &[u8]) -> Option<()> {
        let [extra_count] = array(&mut bytes)?;
        self.lines = take_numbering(&mut bytes)?;
        for _ in 0..extra_count {
            let [extra] = array(&mut bytes)?;
            self.extras.push((*Extra::ALL.get(usize::from(extra))?, Numbers::unpack(&mut bytes)?));
        }
        while !bytes.is_empty() {
            self.prices.push(Numbers::unpack(&mut bytes)?);
        }
        Some(())
    }

    pub fn unpack_places(&mut self, mut bytes: &[u8], form: TimeForm) -> Option<()> {
        self.rows = take_numbering(&mut bytes)?;
        self.symbols = take_column(&mut bytes)?;
        self.worked_moments = take_column(&mut bytes)?;
        self.times = Times::unpack(&mut bytes, form)?;
        Some(())
    }
}
