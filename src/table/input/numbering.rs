//! A number for each row, such as its line. Mostly they count up by one, and then take no memory.

use std::ops::Range;

#[derive(Clone, Debug)]
pub enum Numbering {
    Run(Range<i64>),
    List(Vec<i64>),
}

impl Default for Numbering {
    fn default() -> Self {
        Self::Run(0..0)
    }
}

impl Numbering {
    pub fn starting_at(first: u64, count: usize) -> Self {
        Self::Run(first as i64..first as i64 + count as i64)
    }

    pub fn count(&self) -> usize {
        match self {
            Self::Run(run) => (run.end - run.start) as usize,
            Self::List(list) => list.len(),
        }
    }

    #[inline]
    pub fn get(&self, row: usize) -> u64 {
        match self {
            Self::Run(run) => run.start as u64 + row as u64,
            Self::List(list) => list[row] as u64,
        }
    }

    /// Where `number` stands, if the numbers rise.
    pub(in crate::table) fn place_of(&self, number: u64) -> Option<usize> {
        match self {
            Self::Run(run) => run.contains(&(number as i64)).then(|| (number as i64 - run.start) as usize),
            Self::List(list) => list.binary_search(&(number as i64)).ok(),
        }
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = u64> {
        (0..self.count()).map(|row| self.get(row))
    }

    #[inline]
    pub fn push(&mut self, number: u64) {
        let number = number as i64;
        match self {
            Self::Run(run) if run.end == number => run.end += 1,
            Self::Run(run) if run.is_empty() => *run = number..number + 1,
            Self::Run(run) => *self = Self::List(run.chain([number]).collect()),
            Self::List(list) => list.push(number),
        }
    }

    pub fn extend_from(&mut self, other: &Self, rows: &[usize]) {
        let numbers = rows.iter().map(|&row| other.get(row));
        match self {
            Self::Run(_) => numbers.for_each(|number| self.push(number)),
            Self::List(list) => list.extend(numbers.map(u64::cast_signed)),
        }
    }

    pub(in crate::table) fn pick(&self, rows: &[usize]) -> Self {
        let mut picked = Self::default();
        picked.extend_from(self, rows);
        picked
    }

    /// Adds `offset` to each.
    pub(in crate::table) fn shift(&mut self, offset: u64) {
        let offset = offset as i64;
        match self {
            Self::Run(run) => *run = run.start + offset..run.end + offset,
            Self::List(list) => list.iter_mut().for_each(|number| *number += offset),
        }
    }
}
