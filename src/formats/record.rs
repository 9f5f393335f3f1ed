//! A row of text cells.

use csv::ByteRecord;

use crate::table::Result;

/// One row, and its line.
#[derive(Clone, Debug, Default)]
pub struct Record {
    pub cells: ByteRecord,
    pub line: u64,
}

impl Record {
    /// Trimmed, and empty where the row is too short.
    #[inline(always)]
    pub fn cell(&self, column: usize) -> &[u8] {
        self.cells.get(column).unwrap_or_default().trim_ascii()
    }

    pub fn filled(&self) -> impl Iterator<Item = &[u8]> {
        self.cells.iter().map(<[u8]>::trim_ascii).filter(|cell| !cell.is_empty())
    }
}

/// Takes one row after another, and says whether it wants more.
pub type Visit<'a> = &'a mut dyn FnMut(&Record) -> Result<bool>;
/// Visits some rows.
pub type Records<'a> = &'a mut dyn FnMut(Visit<'_>) -> Result<()>;
