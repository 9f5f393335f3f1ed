//! CSV, TSV and plain lists.

use std::io::{self, Read};

use super::{
    blocks::{Block, Blocks, Text, count_lines},
    dialect::{Dialect, NONE},
    record::{Record, Visit},
    rows::{first_records, sample},
    separator,
};
use crate::table::{Options, Result, Table, cells::kind::Kind, refusal, setting::COLUMN};

type Rows = fn(Dialect, &Block, Visit<'_>) -> Result<()>;

pub fn open(text: Text, options: &Options) -> Result<Table> {
    let dialect = Dialect::new(separator::detect(&text.head, options)?, &text.head);
    let takes_columns = options.column.is_some() || options.bid_column.is_some() || options.all_columns;
    if !text.is_live && !takes_columns && is_one_line_list(&text, dialect) {
        // With the two roles swapped, each price is a row, and the list can be cut into blocks like any file.
        let swapped = Dialect { separator: dialect.row_end, row_end: dialect.separator };
        return table(text, swapped, list_rows, dialect.row_end, Some(NONE));
    }
    table(text, dialect, rows, dialect.row_end, Some(dialect.separator))
}

/// A sheet as text. Its numbers had types, so no separator casts doubt on their decimal points.
pub fn open_sheet(text: Text) -> Result<Table> {
    table(text, Dialect { separator: b'\t', row_end: b'\n' }, rows, b'\n', None)
}

fn table(text: Text, dialect: Dialect, rows: Rows, line_end: u8, separator: Option<u8>) -> Result<Table> {
    let mut blocks = Blocks::new(text, line_end, Box::new(move |text| dialect.last_row_end(text)));
    let first = blocks.first()?;
    let (mut sample, shape) = sample(first_records(&mut |visit| rows(dialect, &first, visit))?, None)?;
    sample.separator = separator;
    let is_large = blocks.has_more();
    let rows = move |block: &Block, visit: Visit<'_>| rows(dialect, block, visit);
    Ok(super::table(
        sample,
        is_large,
        Box::new(move |wanted| Ok(blocks.into_jobs(first, shape.reading(&wanted), rows))),
    ))
}

fn rows(dialect: Dialect, block: &Block, visit: Visit<'_>) -> Result<()> {
    // A row end is added, so that the last row's line is counted like the others.
    let row_end = [dialect.row_end];
    let mut reader = dialect.reader(block.bytes.chain(&row_end[..]));
    let mut record = Record::default();
    loop {
        let before = reader.position().line();
        if !reader.read_byte_record(&mut record.cells).map_err(io::Error::from)? {
            return Ok(());
        }
        // The reader counts only line feeds.
        let last_line =
            if dialect.row_end == b'\n' { reader.position().line() - 1 } else { reader.position().record() };
        record.line = block.first_line - 1 + last_line;
        if dialect.row_end == b'\n' && (last_line > before || reader.position().byte() > block.bytes.len() as u64) {
            check_quotes(&mut record, dialect.separator)?;
        }
        dialect.tidy(&mut record.cells);
        if !visit(&record)? {
            return Ok(());
        }
    }
}

/// A cell may span lines, but one that holds whole rows comes from a stray quote. Moves the record to its first line.
#[cold]
fn check_quotes(record: &mut Record, separator: u8) -> Result<()> {
    let text = record.cells.as_slice();
    // A quote that is still open at the end has swallowed the last line end too.
    record.line = record.line + u64::from(text.ends_with(b"\n")) - count_lines(text, b'\n');
    let mut later_lines = record.cells.iter().flat_map(|cell| cell.split(|&byte| byte == b'\n').skip(1));
    // A swallowed row has numbers and times where this row has them. Prose may have as many commas, but not that.
    let kinds = record.cells.iter().map(Kind::of).enumerate();
    let typed: Vec<(usize, Kind)> =
        kinds.filter(|&(at, kind)| kind.is_typed() && !record.cells[at].contains(&b'\n')).collect();
    let is_row = |line: &[u8]| {
        let kinds: Vec<Kind> = line.split(|&byte| byte == separator).map(Kind::of).collect();
        kinds.len() >= record.cells.len()
            && kinds.iter().any(|kind| kind.is_typed())
            && typed.iter().all(|&(at, kind)| kinds[at] == kind || kinds[at] == Kind::Missing)
    };
    if later_lines.any(is_row) {
        return Err(refusal!(at record.line; "a quote is not closed, so the rows after it would be lost"));
    }
    Ok(())
}

/// Whether the text begins with a line of prices, and shows no other line.
fn is_one_line_list(text: &Text, dialect: Dialect) -> bool {
    let mut rows = dialect.reader(&*text.head).into_byte_records().flatten();
    let (Some(mut cells), None) = (rows.next(), rows.next()) else { return false };
    dialect.tidy(&mut cells);
    let row = Record { cells, line: 1 };
    // Two cells are a time and a price if the first is as long as an epoch.
    let begins_with_a_price =
        |first: &[u8]| Kind::of(first) == Kind::Number && (row.cells.len() > 2 || first.len() < 8);
    row.cells.len() > 1
        && row.filled().next().is_some_and(begins_with_a_price)
        && row.filled().all(|cell| Kind::of(cell) != Kind::Time)
}

/// `dialect` ends a row at each separator of the list, and a cell at each end of a line.
fn list_rows(dialect: Dialect, block: &Block, visit: Visit<'_>) -> Result<()> {
    let mut reader = dialect.reader(&*block.bytes);
    let mut pieces = Record::default();
    let mut record = Record { line: 1, ..Record::default() };
    while reader.read_byte_record(&mut pieces.cells).map_err(io::Error::from)? {
        if pieces.filled().nth(1).is_some() {
            return Err(
                refusal!(at 2; "a second line follows a list of prices; if these are rows, name a column with ", COLUMN),
            );
        }
        let Some(price) = pieces.filled().next() else { continue };
        record.cells.clear();
        record.cells.push_field(price);
        if !visit(&record)? {
            break;
        }
    }
    Ok(())
}
