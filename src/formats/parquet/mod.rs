//! Parquet: one job for each row group, which reads only the wanted columns.

mod column;
mod file;
mod meaning;
mod zones;

use std::sync::Arc;

use file::SharedFile;
use meaning::Meaning;
use parquet::{
    column::reader::ColumnReader,
    file::reader::{FileReader, SerializedFileReader},
};

use super::{guard::guarded, source::Seekable};
use crate::table::{
    Result, Table,
    input::{Chunk, Emit, Heading, Job, Jobs, MAX_COLUMNS, Numbering, Sample, Texts, Values},
    refusal, zone_or_offset,
};

/// No price, time or symbol is longer, so the sample keeps no more of a value.
const SAMPLED_CELL_BYTES: usize = 256;
/// Values read at a time for the sample, before they are cut to that length.
const SAMPLED_AT_ONCE: usize = 64;

struct Column {
    /// Its place among all the file's columns, nested ones too.
    leaf: usize,
    name: String,
    meaning: Meaning,
    zone: Option<String>,
}

struct Parquet {
    reader: SerializedFileReader<SharedFile>,
    /// Those that are not nested.
    columns: Vec<Column>,
    /// The rows in each row group.
    group_rows: Vec<usize>,
}

pub fn open(file: Box<dyn Seekable>) -> Result<Table> {
    let file = SharedFile::new(file)?;
    let reader = guarded(|| SerializedFileReader::new(file))?;
    let metadata = reader.metadata();
    let mut zones = zones::of(metadata.file_metadata());
    let leaves = metadata.file_metadata().schema_descr().columns().iter().enumerate();
    let flat = leaves.filter(|(_, column)| column.path().parts().len() == 1 && column.max_rep_level() == 0);
    let columns = Vec::from_iter(flat.map(|(leaf, column)| {
        let zone = zones.remove(column.name());
        Column { leaf, name: column.name().into(), meaning: Meaning::of(column, zone.is_some()), zone }
    }));
    if columns.is_empty() {
        return Err(refusal!("every column is nested; save the prices as a column of their own"));
    } else if columns.len() > MAX_COLUMNS {
        return Err(refusal!(format!("a file is limited to {MAX_COLUMNS} columns")));
    }
    let group_rows =
        metadata.row_groups().iter().map(|group| u32::try_from(group.num_rows()).map(|rows| rows as usize));
    let group_rows = group_rows.collect::<Result<_, _>>().map_err(|_| refusal!("the Parquet file is damaged"))?;
    let parquet = Arc::new(Parquet { reader, columns, group_rows });
    let row_count: usize = parquet.group_rows.iter().sum();
    Ok(super::table(
        parquet.sample(row_count),
        row_count > Chunk::rows_for(1),
        Box::new(|wanted| Ok(parquet.jobs(&wanted))),
    ))
}

impl Parquet {
    fn column_reader(&self, group: usize, column: &Column) -> Result<ColumnReader> {
        guarded(|| self.reader.get_row_group(group)?.get_column_reader(column.leaf))
    }

    fn sample(&self, row_count: usize) -> Sample {
        let count = row_count.min(Sample::room(self.columns.len()));
        let mut sample = Sample::default();
        let mut columns = Vec::new();
        for column in &self.columns {
            // A column that cannot be read shows no values. That matters only if it is chosen, and fails then.
            let cells = if self.holds_documents(column) { None } else { self.first_cells(column, count).ok() };
            sample.headings.push(Heading {
                kind: Some(column.meaning.kind()),
                zone: column.zone.as_deref().and_then(zone_or_offset),
                is_opaque: cells.is_none(),
                ..Heading::new([column.name.clone()])
            });
            columns.push(cells.map_or(Values::Unread, Values::Text));
        }
        sample.add_columns(&columns, count);
        sample
    }

    fn first_cells(&self, column: &Column, count: usize) -> Result<Texts> {
        let mut cells = Texts::default();
        let mut buffer = Vec::new();
        for (group, &rows) in self.group_rows.iter().enumerate() {
            let end = count.min(cells.count() + rows);
            if cells.count() == count {
                break;
            }
            let mut reader = self.column_reader(group, column)?;
            while cells.count() < end {
                let count = SAMPLED_AT_ONCE.min(end - cells.count());
                let values = column::read(&mut reader, column.meaning, count)?;
                for row in 0..count {
                    let cell = values.spell(row, &mut buffer);
                    cells.push(&cell[..cell.len().min(SAMPLED_CELL_BYTES)]);
                }
            }
        }
        Ok(cells)
    }

    /// Whether a column's values are so long, or so repetitive, that one page of them could fill the memory.
    fn holds_documents(&self, column: &Column) -> bool {
        let mut chunks =
            self.reader.metadata().row_groups().iter().filter_map(|group| group.columns().get(column.leaf));
        column.meaning == Meaning::Text
            && chunks.any(|chunk| {
                let bytes = chunk.uncompressed_size();
                bytes > 16 << 20 && (bytes / 1024 > chunk.num_values() || bytes / 200 > chunk.compressed_size())
            })
    }

    fn jobs(self: Arc<Self>, wanted: &[bool]) -> Jobs {
        let wanted: Arc<[usize]> = (0..wanted.len()).filter(|&at| wanted[at]).collect();
        let mut next_row = 1;
        Box::new((0..self.group_rows.len()).map(move |group| {
            let parquet = self.clone();
            let wanted = wanted.clone();
            let first_row = next_row;
            next_row += parquet.group_rows[group];
            Ok(Box::new(move |emit: Emit<'_>| parquet.read_group(group, first_row, &wanted, emit)) as Job)
        }))
    }

    fn read_group(&self, group: usize, first_row: usize, wanted: &[usize], emit: Emit<'_>) -> Result<()> {
        let mut readers =
            wanted.iter().map(|&at| self.column_reader(group, &self.columns[at])).collect::<Result<Vec<_>>>()?;
        let row_count = self.group_rows[group];
        let chunk_rows = Chunk::rows_for(wanted.len());
        for start in (0..row_count).step_by(chunk_rows) {
            let count = chunk_rows.min(row_count - start);
            let row = first_row + start;
            let mut columns = vec![Values::Unread; self.columns.len()];
            for (&at, reader) in wanted.iter().zip(&mut readers) {
                let Column { name, meaning, .. } = &self.columns[at];
                columns[at] = column::read(reader, *meaning, count)
                    .map_err(|refusal| refusal.after(format!("column {name:?}, from row {row} on: ")))?;
            }
            emit(Chunk { lines: Numbering::starting_at(row as u64, count), columns, ..Chunk::default() })?;
        }
        Ok(())
    }
}
