//! Tells titles and header rows from the rows of data.

use super::record::Record;
use crate::table::{cells::kind::Kind, names};

/// How far down a header is looked for.
const MAX_PREAMBLE_ROWS: usize = 100;

pub struct Header {
    /// For each column, its names from top to bottom.
    pub names: Vec<Vec<String>>,
    /// The rows of the header, which may be repeated where files were joined.
    pub rows: Vec<Record>,
    /// Where the data begin in the sample.
    pub data_start: usize,
}

fn kinds(row: &Record) -> Vec<Kind> {
    row.cells.iter().map(Kind::of).collect()
}

fn is_typed(row: &Record) -> bool {
    row.cells.iter().any(|cell| Kind::of(cell).is_typed())
}

/// Whether two rows are as wide, and of the same kinds where both have a value.
fn is_alike(a: &Record, b: &Record) -> bool {
    let agree = |(a, b): (Kind, Kind)| a == b || a == Kind::Missing || b == Kind::Missing;
    a.cells.len() == b.cells.len() && is_typed(a) && kinds(a).into_iter().zip(kinds(b)).all(agree)
}

/// `sample` has no blank rows.
pub fn find(sample: &[Record]) -> Header {
    let top = &sample[..sample.len().min(MAX_PREAMBLE_ROWS)];
    let model = model_row(sample);
    let width = model.map_or(0, |model| model.cells.len());
    let first_like_data = model.and_then(|model| top.iter().position(|row| is_alike(row, model))).unwrap_or(top.len());
    // Tickers may be numbers ("Date,7203"), but "Date,2024-01-16" and "Close,12.5" belong to a title.
    let is_name = |cell: &[u8]| !Kind::of(cell).is_typed() || cell.iter().all(u8::is_ascii_digit);
    let is_named = |row: &Record| {
        row.filled().all(is_name) && row.filled().any(names::is_known) && row.cells.len() >= width.min(2)
    };
    let (last, data_start) = match top[..first_like_data].iter().rposition(is_named) {
        Some(named) => {
            (Some(named), named + 1 + top[named + 1..].iter().take_while(|row| width > 1 && !is_typed(row)).count())
        }
        None => {
            // A row that begins as data does is data, even if it is faulty further on.
            let begins_as_data = |row: &Record| {
                model.is_some_and(|model| kinds(model)[0].is_typed() && kinds(row)[0] == kinds(model)[0])
            };
            let mistyped =
                |row: &Record| width == 1 && matches!(row.cell(0), [b'0'..=b'9', rest @ ..] if !rest.contains(&b' '));
            let start = top[..first_like_data]
                .iter()
                .position(|row| begins_as_data(row) || mistyped(row))
                .unwrap_or(first_like_data);
            // pandas heads a series without a name with ",0".
            let start =
                start + usize::from(top.get(start).is_some_and(|row| row.cell(0).is_empty() && row.cell(1) == b"0"));
            (start.checked_sub(1).filter(|&above| top[above].cells.len() == width || width == 0), start)
        }
    };
    let rows: Vec<Record> = last.map_or(Vec::new(), |last| {
        let belongs =
            |row: &&Record| row.cells.len() == top[last].cells.len() && row.filled().count() > 1 && !is_typed(row);
        let first = last - top[..last].iter().rev().take_while(belongs).count();
        top[first..data_start].to_vec()
    });
    let names = (0..last.map_or(width, |last| top[last].cells.len())).map(|column| {
        let cells = rows.iter().map(|row| String::from_utf8_lossy(row.cell(column)).trim().to_owned());
        let mut names = Vec::from_iter(cells.filter(|name| !name.is_empty()));
        // A workbook's heading may be merged over several rows.
        names.dedup();
        names
    });
    let mut names: Vec<Vec<String>> = names.collect();
    if model.is_some_and(|model| lacks_index_name(&names, model)) {
        names.insert(0, Vec::new());
    }
    Header { names, rows, data_start }
}

/// R leaves the column of row names out of the header. The time shows it, by standing one column too far right.
fn lacks_index_name(header: &[Vec<String>], model: &Record) -> bool {
    let named = header.iter().position(|column| column.iter().any(|name| names::is_time(name)));
    let found = kinds(model).into_iter().position(|kind| kind == Kind::Time);
    model.filled().count() == header.len() + 1 && found == Some(named.map_or(0, |at| at + 1))
}

/// A row of the commonest shape among those with a number. Of equally common ones, the last.
fn model_row(sample: &[Record]) -> Option<&Record> {
    let rows = sample.iter().map(|row| (row, kinds(row))).filter(|(_, kinds)| kinds.contains(&Kind::Number));
    let rows: Vec<_> = rows.take(2 * MAX_PREAMBLE_ROWS).collect();
    rows.iter().max_by_key(|(_, shape)| rows.iter().filter(|(_, other)| other == shape).count()).map(|(row, _)| *row)
}
