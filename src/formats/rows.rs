//! Makes a sample and chunks of rows of text. What is no row of data stays out: titles, headers, comments and prose.

use super::{
    header,
    record::{Record, Records},
};
use crate::{
    model::{Phrase, wording},
    table::{
        Result,
        cells::kind::Kind,
        input::{Chunk, Emit, Heading, MAX_COLUMNS, Sample, Texts, Values},
        not_a_row, quoted, refusal,
    },
};

/// What a table's rows look like.
#[derive(Clone, Default)]
pub struct RowShape {
    width: usize,
    /// Set where the headings are the first rows, and not keys or a list of their own.
    header: Option<HeaderRows>,
    /// The columns that are read, each with its place in a record.
    picks: Vec<(usize, usize)>,
}

#[derive(Clone, Default)]
struct HeaderRows {
    /// They may be repeated where files were joined.
    rows: Vec<Record>,
    /// The first cell of each, which is all that most rows are compared with.
    first_cells: Vec<Vec<u8>>,
    /// The records before the data.
    rows_above: usize,
    /// The fields of the first row of data. Some writers end every row with a separator.
    padded_width: usize,
}

/// What a record is, if it is no row of data.
enum Aside {
    Nothing,
    Prose,
}

/// The first records of a table.
pub fn first_records(records: Records<'_>) -> Result<Vec<Record>> {
    let mut first = Vec::new();
    let mut bytes = 0;
    records(&mut |record| {
        if record.cells.len() > MAX_COLUMNS {
            return Err(refusal!(at record.line; format!("a row is limited to {MAX_COLUMNS} columns")));
        }
        // A clone would keep the spare room of the reader's buffer, which follows its longest row.
        first.push(Record { cells: record.cells.iter().collect(), line: record.line });
        bytes += record.cells.as_slice().len() + size_of::<usize>() * record.cells.len();
        Ok(!Sample::is_full_at(first.len(), bytes))
    })?;
    Ok(first)
}

/// Without `headings`, the header is looked for among the records.
pub fn sample(mut records: Vec<Record>, headings: Option<Vec<Heading>>) -> Result<(Sample, RowShape)> {
    let mut shape = RowShape::default();
    let mut sample = match headings {
        Some(headings) => Sample::new(headings),
        None => take_header(&mut records, shape.header.insert(HeaderRows::default()))?,
    };
    shape.width = sample.headings.len();
    records.retain(|record| shape.header.as_ref().is_none_or(|header| header.aside(record, shape.width).is_none()));
    records.iter().for_each(|record| sample.add(record.cells.iter().collect()));
    Ok((sample, shape))
}

/// Leaves only what follows the header in `records`.
fn take_header(records: &mut Vec<Record>, kept: &mut HeaderRows) -> Result<Sample> {
    let count = records.len();
    let filled = Vec::from_iter((0..count).filter(|&at| records[at].filled().next().is_some()));
    records.retain(|record| record.filled().next().is_some());
    let header = header::find(records);
    let is_only_a_header = records.len() == 1 && !header.rows.is_empty();
    if header.data_start >= records.len() && !records.is_empty() && !is_only_a_header {
        return Err(refusal!("no row holds a number"));
    }
    records.drain(..header.data_start);
    let mut sample = Sample::new(header.names.into_iter().map(Heading::new).collect());
    let has_titles = header.data_start > header.rows.len() || header.rows.len() > 1;
    sample.notes.extend(
        records.first().filter(|_| has_titles).map(|first| wording!["the data begin on ", Phrase::Line(first.line)]),
    );
    *kept = HeaderRows {
        first_cells: header.rows.iter().map(|row| row.cell(0).into()).collect(),
        rows: header.rows,
        rows_above: filled.get(header.data_start).copied().unwrap_or(count),
        padded_width: records.first().map_or(0, |first| first.cells.len()),
    };
    Ok(sample)
}

impl HeaderRows {
    #[inline(always)]
    fn aside(&self, record: &Record, width: usize) -> Option<Aside> {
        let first = record.cell(0);
        let is_usual = record.cells.len() >= width
            && first.first().is_some_and(|&byte| byte != b'#')
            && (width == 1 || !record.cell(1).is_empty())
            && self.first_cells.iter().all(|heading| heading != first);
        if is_usual { None } else { self.unusual_aside(record, width) }
    }

    #[cold]
    fn unusual_aside(&self, record: &Record, width: usize) -> Option<Aside> {
        let Some(first) = record.filled().next() else {
            // In a list, an empty cell is a missing price and not a blank row.
            return (width != 1 || !record.cells.as_slice().is_empty()).then_some(Aside::Nothing);
        };
        if record.cell(0).starts_with(b"# ") || self.rows.iter().any(|header| header.filled().eq(record.filled())) {
            return Some(Aside::Nothing);
        }
        let is_prose = width > 1
            && (record.cells.len() < width || record.filled().count() == 1)
            && first.contains(&b' ')
            && record.filled().all(|cell| Kind::of(cell) == Kind::Text);
        is_prose.then_some(Aside::Prose)
    }

    #[inline(always)]
    fn check_width(&self, record: &Record, width: usize) -> Result<()> {
        let fields = record.cells.len();
        if fields > width
            && (fields > self.padded_width || (width..fields).any(|column| !record.cell(column).is_empty()))
        {
            let cause = format!("the row has {fields} fields where {width} are expected");
            return Err(refusal!(at record.line; cause, "; put numbers that hold the separator in quotes"));
        }
        Ok(())
    }
}

impl RowShape {
    /// Whether the records that are [read](Self::read) must leave out the columns that are not wanted.
    pub fn has_only_wanted_cells(&self) -> bool {
        self.header.is_none()
    }

    #[must_use]
    pub fn reading(mut self, wanted: &[bool]) -> Self {
        let columns = (0..wanted.len()).filter(|&column| wanted[column]).enumerate();
        self.picks =
            columns.map(|(place, column)| (column, if self.header.is_some() { column } else { place })).collect();
        self
    }

    /// Hands on the rows that `records` visits. Those before a faulty one are handed on before its error is.
    pub fn read(&self, is_start: bool, emit: Emit<'_>, records: Records<'_>) -> Result<()> {
        let mut rows_above = self.header.as_ref().filter(|_| is_start).map_or(0, |header| header.rows_above);
        let mut chunk = Chunk::default();
        let mut columns = vec![Texts::default(); self.picks.len()];
        let full_rows = Chunk::rows_for(self.picks.len());
        let mut hand_on = |chunk: &mut Chunk, columns: &mut [Texts]| {
            chunk.columns = vec![Values::Unread; self.width];
            for (&(column, _), texts) in self.picks.iter().zip(columns) {
                chunk.columns[column] = Values::Text(std::mem::take(texts));
            }
            emit(std::mem::take(chunk))
        };
        let result = records(&mut |record| {
            if rows_above > 0 {
                rows_above -= 1;
            } else if self.is_data(record, &mut chunk)? {
                chunk.lines.push(record.line);
                columns
                    .iter_mut()
                    .zip(&self.picks)
                    .for_each(|(texts, &(_, place))| texts.push(record.cells.get(place).unwrap_or_default()));
                if chunk.row_count() == full_rows {
                    hand_on(&mut chunk, &mut columns)?;
                }
            }
            Ok(true)
        });
        hand_on(&mut chunk, &mut columns).and(result)
    }

    /// Notes in `chunk` what is odd about the record, which is to be its next row.
    #[inline(always)]
    fn is_data(&self, record: &Record, chunk: &mut Chunk) -> Result<bool> {
        let Some(header) = &self.header else { return Ok(true) };
        match (header.aside(record, self.width), &chunk.prose) {
            (None, None) => {}
            (None, Some(prose)) => return Err(not_a_row(prose)),
            (Some(Aside::Prose), None) => {
                chunk.prose = record.filled().next().map(|text| (record.line, quoted(text)));
                return Ok(false);
            }
            (Some(_), _) => return Ok(false),
        }
        header.check_width(record, self.width)?;
        if record.cells.len() < self.width {
            chunk.short_rows.push((chunk.row_count(), record.cells.len()));
        }
        Ok(true)
    }
}
