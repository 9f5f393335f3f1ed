//! Parquet: one job for each row group, which reads only the columns in use.

mod column;
mod file;
mod meaning;
mod typed;

use std::sync::Arc;

use anyhow::{Context, ensure};
use column::Slice;
use file::SharedFile;
use meaning::Meaning;
use parquet::{
    column::reader::ColumnReader,
    file::reader::{FileReader, SerializedFileReader},
};

use super::{guard::guarded, table::Table};
use crate::read::{
    batch::BATCH_ROWS,
    cells::record::{MAX_COLUMNS, Record, Sample},
    layout::Layout,
    parallel::Job,
    rows::{self, Emit},
    source::Seekable,
};

/// No price, time or symbol is longer, so the sample keeps no more of a value.
const SAMPLED_CELL_BYTES: usize = 256;
/// Values read at a time for the sample, before they are cut to that length.
const SAMPLED_AT_ONCE: usize = 64;
/// Values in one batch, over all its columns.
const BATCH_VALUES: usize = 1 << 19;

struct Column {
    /// Its place among all the file's columns, nested ones too.
    leaf: usize,
    name: String,
    meaning: Meaning,
}

struct Parquet {
    reader: SerializedFileReader<SharedFile>,
    /// Those that are not nested.
    columns: Vec<Column>,
    /// The rows in each row group.
    group_rows: Vec<usize>,
}

pub fn open(file: Box<dyn Seekable>) -> anyhow::Result<Table> {
    let file = SharedFile::new(file)?;
    let reader = guarded(|| SerializedFileReader::new(file))?;
    let leaves = reader.metadata().file_metadata().schema_descr().columns().iter().enumerate();
    let columns: Vec<Column> = leaves
        .filter(|(_, column)| column.path().parts().len() == 1 && column.max_rep_level() == 0)
        .map(|(leaf, column)| Column { leaf, name: column.name().into(), meaning: Meaning::of(column) })
        .collect();
    ensure!(!columns.is_empty(), "every column is nested; save the prices as a column of their own");
    ensure!(columns.len() <= MAX_COLUMNS, "a file is limited to {MAX_COLUMNS} columns");
    let group_rows =
        reader.metadata().row_groups().iter().map(|group| u32::try_from(group.num_rows()).map(|rows| rows as usize));
    let group_rows = group_rows.collect::<Result<_, _>>().context("the Parquet file is damaged")?;
    let parquet = Arc::new(Parquet { reader, columns, group_rows });
    let row_count: usize = parquet.group_rows.iter().sum();
    Ok(Table {
        sample: parquet.sample(row_count)?,
        is_large: row_count > BATCH_ROWS,
        body: Box::new(|layout, used| {
            let (used, mut next_row): (Arc<[usize]>, _) = (used.unwrap_or_default().into(), 1);
            Box::new((0..parquet.group_rows.len()).map(move |group| {
                let (parquet, layout, used, first_row) = (parquet.clone(), layout.clone(), used.clone(), next_row);
                next_row += parquet.group_rows[group];
                Ok(Box::new(move |emit: Emit<'_>| parquet.decode(group, first_row, &used, &layout, emit)) as Job)
            }))
        }),
    })
}

impl Parquet {
    fn column_reader(&self, group: usize, column: &Column) -> anyhow::Result<ColumnReader> {
        guarded(|| self.reader.get_row_group(group)?.get_column_reader(column.leaf))
    }

    fn sample(&self, row_count: usize) -> anyhow::Result<Sample> {
        let count = row_count.min(Sample::room(self.columns.len()));
        // A column that cannot be read shows no values. That matters only if it is chosen, and fails then.
        let cells: Vec<_> =
            self.columns.iter().map(|column| self.first_cells(column, count).unwrap_or_default()).collect();
        let mut sample = Sample::default();
        for row in 0..count {
            let cells = cells.iter().map(|column| column.get(row).map_or(&b"null"[..], Vec::as_slice));
            if !sample.add(&Record { cells: cells.collect(), line: row as u64 + 1 })? {
                break;
            }
        }
        sample.names = Some(self.columns.iter().map(|column| vec![column.name.clone()]).collect());
        sample.kinds = self.columns.iter().map(|column| column.meaning.kind()).collect();
        Ok(sample)
    }

    fn first_cells(&self, column: &Column, count: usize) -> anyhow::Result<Vec<Vec<u8>>> {
        let (mut cells, mut buffer) = (Vec::new(), Vec::new());
        for (group, &rows) in self.group_rows.iter().enumerate() {
            let end = count.min(cells.len() + rows);
            if cells.len() == count || self.holds_documents(group, column) {
                break;
            }
            let mut reader = self.column_reader(group, column)?;
            while cells.len() < end {
                let count = SAMPLED_AT_ONCE.min(end - cells.len());
                let slice = Slice::read(&mut reader, column.meaning, count)?;
                cells.extend(
                    (0..count)
                        .map(|row| slice.spell(row, &mut buffer).iter().copied().take(SAMPLED_CELL_BYTES).collect()),
                );
            }
        }
        Ok(cells)
    }

    /// Whether a column's values are so long, or so repetitive, that one page of them could fill the memory.
    fn holds_documents(&self, group: usize, column: &Column) -> bool {
        let chunk = self.reader.metadata().row_group(group).column(column.leaf);
        let bytes = chunk.uncompressed_size();
        column.meaning == Meaning::Text
            && bytes > 16 << 20
            && (bytes / 1024 > chunk.num_values() || bytes / 200 > chunk.compressed_size())
    }

    fn decode(
        &self,
        group: usize,
        first_row: usize,
        used: &[usize],
        layout: &Layout,
        emit: Emit<'_>,
    ) -> anyhow::Result<()> {
        let (columns, row_count) = (Vec::from_iter(used.iter().map(|&at| &self.columns[at])), self.group_rows[group]);
        let mut readers =
            columns.iter().map(|column| self.column_reader(group, column)).collect::<anyhow::Result<Vec<_>>>()?;
        let batch_rows = (BATCH_VALUES / columns.len()).min(BATCH_ROWS);
        for start in (0..row_count).step_by(batch_rows) {
            let (count, line) = (batch_rows.min(row_count - start), first_row + start);
            let read = |(reader, column): (_, &&Column)| {
                Slice::read(reader, column.meaning, count)
                    .with_context(|| format!("column {:?}, from row {line} on", column.name))
            };
            let slices = readers.iter_mut().zip(&columns).map(read).collect::<anyhow::Result<Vec<_>>>()?;
            match typed::decode(&slices, layout, line as i64..(line + count) as i64) {
                Some(decoded) => emit(decoded)?,
                None => rows::decode(layout, 0, emit, &mut |visit| {
                    let (mut record, mut buffer) = (Record::default(), Vec::new());
                    (0..count).try_for_each(|row| {
                        record.cells.clear();
                        slices.iter().for_each(|slice| record.cells.push_field(slice.spell(row, &mut buffer)));
                        record.line = (line + row) as u64;
                        visit(&record).map(drop)
                    })
                })?,
            }
        }
        Ok(())
    }
}
