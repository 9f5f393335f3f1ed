//! Tells numbers, times and text apart.

use super::{number, time::Parser};

/// What a cell holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Missing,
    Number,
    Time,
    Text,
}

impl Kind {
    pub fn of(cell: &[u8]) -> Self {
        match cell.trim_ascii() {
            cell if !cell.iter().any(u8::is_ascii_digit) && number::is_missing(cell) => Self::Missing,
            cell if !cell.iter().any(u8::is_ascii_digit) => Self::Text,
            cell if number::parse(cell).is_some() => Self::Number,
            cell if Parser::default().parse(cell).is_some() => Self::Time,
            _ => Self::Text,
        }
    }

    pub fn is_typed(self) -> bool {
        matches!(self, Self::Number | Self::Time)
    }
}
