//! CSV, TSV and plain lists.

use std::io::{Chain, Read};

use anyhow::bail;
use csv::{ByteRecord, Reader, ReaderBuilder, Terminator};

use super::{
    Bytes, Record, Records, Table,
    separator::{self, BLANKS, NONE},
    take_sample,
};
use crate::read::{Options, layout::Kind};

/// A carriage return only in files that have no line feed. Before a line feed it is trimmed as padding.
fn line_end(head: &[u8]) -> &'static [u8] {
    if head.contains(&b'\r') && !head.contains(&b'\n') { b"\r" } else { b"\n" }
}

pub fn reader<R: Read>(text: R, separator: u8, head: &[u8]) -> Reader<R> {
    let mut builder = ReaderBuilder::new();
    builder.has_headers(false).flexible(true).buffer_capacity(1 << 16).terminator(Terminator::Any(line_end(head)[0]));
    builder.delimiter(separator).from_reader(text)
}

/// Drops the empty fields between consecutive blanks.
pub fn split_on_blanks(row: &ByteRecord) -> ByteRecord {
    row.iter().filter(|cell| !cell.trim_ascii().is_empty()).collect()
}

struct Delimited {
    /// A line end is added, so that the last row's line is counted like the others.
    reader: Reader<Chain<Bytes, &'static [u8]>>,
    separator: u8,
    /// The reader counts only line feeds.
    counts_lines: bool,
}

impl Records for Delimited {
    #[inline]
    fn read(&mut self, record: &mut Record) -> anyhow::Result<bool> {
        let before = self.reader.position().line();
        if !self.reader.read_byte_record(&mut record.cells)? {
            return Ok(false);
        }
        let after = self.reader.position();
        record.line = if self.counts_lines { after.line() - 1 } else { after.record() };
        if record.line > before && self.counts_lines {
            self.check_quotes(record)?;
        }
        if self.separator == BLANKS {
            record.cells = split_on_blanks(&record.cells);
        }
        Ok(true)
    }
}

impl Delimited {
    /// A cell may span lines, but one that holds whole rows comes from a stray quote.
    fn check_quotes(&self, record: &mut Record) -> anyhow::Result<()> {
        let mut later_lines = record.cells.iter().flat_map(|cell| cell.split(|&byte| byte == b'\n').skip(1));
        // A quote that is still open at the end has swallowed the last line end too.
        record.line =
            record.line + u64::from(record.cells.as_slice().ends_with(b"\n")) - later_lines.clone().count() as u64;
        let is_row = |line: &[u8]| {
            let cells = || line.split(|&byte| byte == self.separator);
            cells().count() >= record.cells.len() && cells().any(|cell| Kind::of(cell).is_typed())
        };
        if later_lines.any(is_row) {
            bail!("line {}: a quote is not closed, so the rows after it would be lost", record.line);
        }
        Ok(())
    }
}

/// The cells of a file's only row, one a row.
struct List(std::vec::IntoIter<Vec<u8>>);

impl Records for List {
    fn read(&mut self, record: &mut Record) -> anyhow::Result<bool> {
        Ok(self.0.next().map(|cell| *record = Record { cells: vec![cell].into(), line: 1 }).is_some())
    }
}

/// With no `sample_rows`, the sample is the head.
pub fn open(
    head: Vec<u8>,
    whole: impl FnOnce(Vec<u8>) -> Bytes,
    options: &Options,
    sample_rows: usize,
) -> anyhow::Result<Table> {
    let (separator, end) = (separator::detect(&head, options)?, line_end(&head));
    let head_rows = reader(&*head, separator, &head).byte_records().count();
    let reader = reader(whole(head).chain(end), separator, end);
    let mut records: Box<dyn Records> = Box::new(Delimited { reader, separator, counts_lines: end == b"\n" });
    let mut sample =
        take_sample(&mut *records, |rows| rows.len() < if sample_rows > 0 { sample_rows } else { head_rows })?;
    if let [only] = &sample[..]
        && sample_rows > 0
        && options.column.is_none()
        && options.bid_column.is_none()
        && only.filled().all(|cell| Kind::of(cell) != Kind::Time)
        && only
            .filled()
            .next()
            .is_some_and(|cell| Kind::of(cell) == Kind::Number && (only.cells.len() > 2 || cell.len() < 8))
    {
        records = Box::new(List(only.filled().map(<[u8]>::to_vec).collect::<Vec<_>>().into_iter()));
        sample = take_sample(&mut *records, |rows| rows.len() < sample_rows)?;
        return Ok(Table { records, sample, names: None, separator: Some(NONE) });
    }
    Ok(Table { records, sample, names: None, separator: Some(separator) })
}
