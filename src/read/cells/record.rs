//! Rows of text cells.

use csv::ByteRecord;

use super::kind::Kind;

/// Far above the widest real files, which have a column for each of some ten thousand shares.
pub const MAX_COLUMNS: usize = 100_000;
pub const SAMPLE_ROWS: usize = 4000;
/// Wide rows end the sample sooner.
const SAMPLE_BYTES: usize = 16 << 20;

/// One row, and where it stands.
#[derive(Clone, Debug, Default)]
pub struct Record {
    pub cells: ByteRecord,
    /// A line of text, or a row of Parquet.
    pub line: u64,
}

impl Record {
    /// Its first byte rules out nearly every row, which spares trimming a cell.
    #[inline]
    pub fn is_comment(&self) -> bool {
        self.cells.as_slice().first().is_some_and(|&byte| byte <= b'#') && self.cell(0).starts_with(b"# ")
    }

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
pub type Visit<'a> = &'a mut dyn FnMut(&Record) -> anyhow::Result<bool>;

/// The first rows of a file, on which its layout is judged.
#[derive(Default)]
pub struct Sample {
    pub rows: Vec<Record>,
    /// Each column's name, or the path of a nested one, where the format has names apart from its rows.
    pub names: Option<Vec<Vec<String>>>,
    /// What each column holds, where the format says so.
    pub kinds: Vec<Kind>,
    /// Set for delimited text, whose numbers may be in any style.
    pub separator: Option<u8>,
    bytes: usize,
}

impl Sample {
    /// Returns whether there is room for another row.
    pub fn add(&mut self, record: &Record) -> anyhow::Result<bool> {
        anyhow::ensure!(
            record.cells.len() <= MAX_COLUMNS,
            "line {}: a row is limited to {MAX_COLUMNS} columns",
            record.line
        );
        // A clone would keep the spare room of the reader's buffer, which follows its longest row.
        self.rows.push(Record { cells: record.cells.iter().collect(), line: record.line });
        self.bytes += record.cells.as_slice().len() + size_of::<usize>() * record.cells.len();
        Ok(self.rows.len() < SAMPLE_ROWS && self.bytes < SAMPLE_BYTES)
    }

    /// The most rows of `width` columns that are worth reading for it.
    pub fn room(width: usize) -> usize {
        (SAMPLE_BYTES / (16 * width.max(1))).clamp(1, SAMPLE_ROWS)
    }
}
