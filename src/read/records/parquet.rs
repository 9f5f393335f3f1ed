//! Parquet, with each value spelled as the shortest text that means it.

use std::{
    fs::File,
    io::{self, Write},
};

use anyhow::Context;
use jiff::{SignedDuration, Timestamp, civil::date};
use parquet::{
    basic::{LogicalType, TimeUnit},
    file::reader::{FileReader, SerializedFileReader},
    record::{Field, reader::RowIter},
};

use super::{Bytes, Record, Records, SAMPLE_ROWS, Table, take_sample};
use crate::model::Decimal;

struct Parquet {
    rows: RowIter<'static>,
    /// For each column, its logical type where it has one.
    types: Vec<Option<LogicalType>>,
    row: u64,
    cell: Vec<u8>,
}

impl Records for Parquet {
    fn read(&mut self, record: &mut Record) -> anyhow::Result<bool> {
        self.row += 1;
        let Some(row) = self.rows.next().transpose().with_context(|| format!("row {}", self.row))? else {
            return Ok(false);
        };
        record.cells.clear();
        record.line = self.row;
        for ((_, field), logical) in row.get_column_iter().zip(&self.types) {
            self.cell.clear();
            spell(field, logical.as_ref(), &mut self.cell).with_context(|| format!("row {}", self.row))?;
            record.cells.push_field(&self.cell);
        }
        Ok(true)
    }
}

fn spell(field: &Field, logical: Option<&LogicalType>, cell: &mut Vec<u8>) -> anyhow::Result<()> {
    let moment = |cell: &mut Vec<u8>, nanoseconds: i128| -> anyhow::Result<()> {
        let text = Timestamp::from_nanosecond(nanoseconds)?.to_string();
        let local = matches!(logical, Some(LogicalType::Timestamp(time)) if !time.is_adjusted_to_u_t_c);
        Ok(cell.write_all(text.strip_suffix('Z').filter(|_| local).unwrap_or(&text).as_bytes())?)
    };
    let in_nanoseconds = matches!(logical, Some(LogicalType::Timestamp(time)) if time.unit == TimeUnit::NANOS);
    match field {
        Field::Null => cell.extend(b"null"),
        Field::Double(value) => cell.extend(zmij::Buffer::new().format(*value).as_bytes()),
        Field::Float(value) => cell.extend(zmij::Buffer::new().format(*value).as_bytes()),
        Field::Str(text) => cell.extend(text.as_bytes()),
        Field::Bytes(bytes) => cell.extend(bytes.data()),
        Field::Decimal(value) => {
            let unsigned = |byte: &u8| i128::from(*byte);
            let sign = -i128::from(value.data().first().is_some_and(|byte| *byte >= 0x80));
            let digits =
                value.data().iter().try_fold(sign, |digits, byte| digits.checked_mul(256)?.checked_add(unsigned(byte)));
            let digits =
                digits.filter(|_| (0..=76).contains(&value.scale())).context("a decimal has over 38 digits")?;
            write!(cell, "{}", Decimal::from_parts(digits, -value.scale()))?;
        }
        Field::Date(days) => {
            write!(cell, "{}", date(1970, 1, 1).checked_add(SignedDuration::from_hours(24 * i64::from(*days)))?)?
        }
        Field::TimestampMillis(count) => moment(cell, i128::from(*count) * 1_000_000)?,
        Field::TimestampMicros(count) => moment(cell, i128::from(*count) * 1_000)?,
        Field::Long(count) if in_nanoseconds => moment(cell, (*count).into())?,
        Field::Group(_) | Field::ListInternal(_) | Field::MapInternal(_) => cell.extend(b"(nested)"),
        other => write!(cell, "{other}")?,
    }
    Ok(())
}

/// Parquet is read from its end, so bytes that are not in a `file` are first copied to one.
pub fn open(mut bytes: Bytes, file: Option<File>) -> anyhow::Result<Table> {
    let file = file
        .map_or_else(|| tempfile::tempfile().and_then(|mut file| io::copy(&mut bytes, &mut file).map(|_| file)), Ok)?;
    let reader = SerializedFileReader::new(file)?;
    let fields = reader.metadata().file_metadata().schema().get_fields();
    let (names, types) = fields
        .iter()
        .map(|field| (field.name().to_owned(), field.get_basic_info().logical_type_ref().cloned()))
        .unzip();
    let mut records = Parquet { rows: reader.into_iter(), types, row: 0, cell: Vec::new() };
    let sample = take_sample(&mut records, |rows| rows.len() < SAMPLE_ROWS)?;
    Ok(Table { records: Box::new(records), sample, names: Some(names), separator: None })
}
