//! What a format or a frame hands over: a sample of its first rows, and then the columns that are wanted.

mod numbering;
mod parallel;
mod sample;
mod shared;
mod texts;
mod values;

use std::{fs::File, io};

pub use numbering::Numbering;
pub use parallel::side_by_side;
pub use sample::{Heading, MAX_COLUMNS, SAMPLE_ROWS, Sample};
pub use shared::Shared;
pub use texts::Texts;
pub use values::{NULL, Spelling, Values, clock_text};

use super::refusal::Result;

/// Rows in one chunk: enough to make handing it on cheap, and few enough to stay in the cache.
const CHUNK_ROWS: usize = 1 << 15;
/// A chunk of many columns has fewer rows, so that it holds about this many cells.
const CHUNK_CELLS: usize = 1 << 19;

/// Takes each chunk as it is ready.
pub type Emit<'a> = &'a mut dyn FnMut(Chunk) -> Result<()>;
/// Reads one part of a table.
pub type Job = Box<dyn FnOnce(Emit<'_>) -> Result<()> + Send>;
/// Taking the next job may read that part's bytes, so only one thread at a time does.
pub type Jobs = Box<dyn Iterator<Item = Result<Job>> + Send>;
/// Makes the jobs that read a whole table from its first row, given for each column whether it is wanted.
pub type Body = Box<dyn FnOnce(Vec<bool>) -> Result<Jobs> + Send>;

pub struct Table {
    /// For messages.
    pub name: String,
    pub sample: Sample,
    pub body: Body,
    /// Whether reading it is worth more than one thread.
    pub is_large: bool,
    /// Makes a temporary file for the rows that do not fit in memory. A frame is in memory already, and has none.
    pub spill: Option<fn() -> io::Result<File>>,
}

/// Consecutive rows, as columns.
#[derive(Clone, Default)]
pub struct Chunk {
    /// Where each row stands: its line in a file, or its place in a frame.
    pub lines: Numbering,
    /// One for each heading.
    pub columns: Vec<Values>,
    /// The rows that have fewer fields than there are headings, each with its count of fields.
    pub short_rows: Vec<(usize, usize)>,
    /// The line and the text of the first prose after the rows. It is a footer if no more rows follow.
    pub prose: Option<(u64, String)>,
}

impl Chunk {
    /// The rows that a chunk should have, given how many columns are wanted.
    pub fn rows_for(column_count: usize) -> usize {
        (CHUNK_CELLS / column_count.max(1)).clamp(1, CHUNK_ROWS)
    }

    pub fn row_count(&self) -> usize {
        self.lines.count()
    }

    /// Only these rows, which are in rising order.
    pub(in crate::table) fn pick(&self, rows: &[usize]) -> Self {
        let columns = self.columns.iter().map(|column| column.gathered(rows.iter().copied().map(Some))).collect();
        Self { lines: self.lines.pick(rows), columns, ..Self::default() }
    }
}
