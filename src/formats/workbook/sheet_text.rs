//! Writes a sheet's cells as tab-separated text.

use std::{
    collections::HashMap,
    io::{self, BufWriter, Read, Seek, Write},
};

use calamine::{Data, Dimensions, ExcelDateTime};
use jiff::SignedDuration;
use tempfile::SpooledTempFile;

use crate::{
    formats::source::IN_MEMORY_BYTES,
    table::{
        Result,
        input::{MAX_COLUMNS, clock_text},
        refusal,
    },
};

/// Text that is longer is no price, time or symbol, so it is not repeated in the rows that it is merged over.
const MAX_MERGED_BYTES: usize = 256;

pub struct SheetText {
    out: BufWriter<SpooledTempFile>,
    /// Whether a cell was empty below one that was not.
    pub has_holes: bool,
    /// The last row of each merged region, by its first cell.
    merged: HashMap<(u32, u32), u32>,
    /// The row and the column of the latest cell.
    place: (u32, u32),
    /// For each column so far: its latest text, and the last row that has it. A sheet leaves empty cells out.
    columns: Vec<(String, Option<u32>)>,
}

impl SheetText {
    pub fn new(merged: &[Dimensions]) -> Self {
        Self {
            out: BufWriter::new(SpooledTempFile::new(IN_MEMORY_BYTES)),
            has_holes: false,
            merged: merged.iter().map(|region| (region.start, region.end.0)).collect(),
            place: (0, 0),
            columns: Vec::new(),
        }
    }

    pub fn add(&mut self, place @ (row, column): (u32, u32), cell: &Data) -> Result<()> {
        let text = match cell {
            Data::Empty => return Ok(()),
            _ if place < self.place || column as usize >= MAX_COLUMNS => {
                return Err(refusal!(at u64::from(row) + 1; "its cells are out of order"));
            }
            Data::Float(value) if value.fract() != 0.0 => zmij::Buffer::new().format(*value).into(),
            Data::DateTime(time) => spell_time(time),
            // OpenDocument writes a time of day as the time since midnight.
            Data::DurationIso(text) if let Ok(span) = text.parse::<SignedDuration>() => clock_text(span.as_nanos()),
            Data::String(text) => format!("\"{}\"", text.replace('"', "\"\"").replace(['\r', '\n'], " ")),
            other => other.to_string(),
        };
        if row > self.place.0 {
            self.end_row()?;
            io::copy(&mut io::repeat(b'\n').take((row - self.place.0 - 1).into()), &mut self.out)?;
        }
        self.place = place;
        self.columns.resize(self.columns.len().max(column as usize + 1), Default::default());
        let last_row = self.merged.get(&place).copied().filter(|_| text.len() <= MAX_MERGED_BYTES);
        self.columns[column as usize] = (text, Some(last_row.unwrap_or(row).max(row)));
        Ok(())
    }

    /// Writes the row of the latest cell.
    pub fn end_row(&mut self) -> io::Result<()> {
        for (column, (text, last_row)) in self.columns.iter().enumerate() {
            let is_filled = *last_row >= Some(self.place.0);
            self.has_holes |= !is_filled && last_row.is_some();
            write!(self.out, "{}{}", if column > 0 { "\t" } else { "" }, if is_filled { text } else { "" })?;
        }
        self.out.write_all(b"\n")
    }

    pub fn finish(self) -> io::Result<SpooledTempFile> {
        let mut text = self.out.into_inner().map_err(io::IntoInnerError::into_error)?;
        text.rewind().map(|()| text)
    }
}

/// A workbook has one type for dates, times of day and both together. Its number tells them apart, and 1 is 24:00.
fn spell_time(time: &ExcelDateTime) -> String {
    let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
    let date = format!("{year:04}-{month:02}-{day:02}");
    let clock =
        format!("{hour:02}:{minute:02}:{second:02}") + &if milli > 0 { format!(".{milli:03}") } else { String::new() };
    match time.as_f64() {
        ..1.0 => clock,
        1.0 => "24:00:00".into(),
        days if days.fract() == 0.0 => date,
        _ => format!("{date} {clock}"),
    }
}
