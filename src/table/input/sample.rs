//! A table's headings and its first rows, on which its layout is judged.

use jiff::tz::TimeZone;

use super::{texts::Texts, values::Values};
use crate::{model::Wording, table::cells::kind::Kind};

/// Far above the widest real tables, which have a column for each of some ten thousand shares.
pub const MAX_COLUMNS: usize = 100_000;
pub const SAMPLE_ROWS: usize = 4000;
/// Wide rows end the sample sooner.
const SAMPLE_BYTES: usize = 16 << 20;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Heading {
    /// Its names from top to bottom, or the keys that lead to it. None is empty.
    pub parts: Vec<String>,
    /// Whether the parts are keys of nested records.
    pub is_path: bool,
    /// What its type says that it holds.
    pub kind: Option<Kind>,
    /// The zone that its type gives its times.
    pub zone: Option<TimeZone>,
    /// Whether its values cannot be read, or not in the memory that a row deserves.
    pub is_opaque: bool,
}

impl Heading {
    pub fn new(parts: impl IntoIterator<Item = String>) -> Self {
        Self { parts: parts.into_iter().filter(|part| !part.is_empty()).collect(), ..Self::default() }
    }
}

#[derive(Clone, Default)]
pub struct Sample {
    pub headings: Vec<Heading>,
    /// Rows of data only. A row may have fewer cells than there are headings.
    pub rows: Vec<Texts>,
    /// Set for delimited text, whose numbers may be in any style.
    pub separator: Option<u8>,
    /// What the format has chosen.
    pub notes: Vec<Wording>,
    bytes: usize,
}

impl Sample {
    pub fn new(headings: Vec<Heading>) -> Self {
        Self { headings, ..Self::default() }
    }

    pub fn is_full(&self) -> bool {
        Self::is_full_at(self.rows.len(), self.bytes)
    }

    pub fn is_full_at(row_count: usize, bytes: usize) -> bool {
        row_count >= SAMPLE_ROWS || bytes >= SAMPLE_BYTES
    }

    pub fn add(&mut self, row: Texts) {
        self.bytes += row.bytes.len() + size_of_val(&*row.ends);
        self.rows.push(row);
    }

    /// Adds as many of the first `row_count` rows of `columns` as there is room for.
    pub fn add_columns(&mut self, columns: &[Values], row_count: usize) {
        let mut buffer = Vec::new();
        for row in 0..row_count {
            if self.is_full() {
                return;
            }
            let mut cells = Texts::default();
            columns.iter().for_each(|column| cells.push(column.spell(row, &mut buffer)));
            self.add(cells);
        }
    }

    /// The most rows of `width` typed columns that are worth reading for it. One column leaves nothing to choose.
    pub fn room(width: usize) -> usize {
        if width == 1 { 1 } else { (SAMPLE_BYTES / (16 * width.max(1))).clamp(1, SAMPLE_ROWS) }
    }
}
