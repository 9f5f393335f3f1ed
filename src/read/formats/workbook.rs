//! Workbooks: one sheet is written out as tab-separated text, with a line for each of its rows.

use std::io::{self, BufReader, BufWriter, Seek, Write};

use anyhow::{Context, bail};
use calamine::{Data, ExcelDateTime, Ods, Reader, SheetType, SheetVisible, Xls, Xlsx};
use tempfile::SpooledTempFile;

use super::guard::guarded;
use crate::read::{
    cells::record::MAX_COLUMNS,
    source::{IN_MEMORY_BYTES, Seekable},
};

pub type File = BufReader<Box<dyn Seekable>>;

pub enum Workbook {
    Xlsx,
    Xlsb,
    Xls,
    Ods,
}

/// Takes a cell with its row and column, and says whether it wants more.
type VisitCell<'a> = &'a mut dyn FnMut((u32, u32), &Data) -> anyhow::Result<bool>;
/// Visits the cells of the sheet of some name, row by row.
type Cells = Box<dyn FnMut(&str, VisitCell<'_>) -> anyhow::Result<()>>;

/// `wanted` is from `--sheet`. Without it, only one visible sheet may hold numbers.
pub fn to_text(workbook: Workbook, file: File, wanted: Option<&str>) -> anyhow::Result<SpooledTempFile> {
    guarded(|| {
        let (sheets, mut cells) = match workbook {
            Workbook::Xlsx => streamed(Xlsx::new(file)?),
            Workbook::Xls => held_whole(Xls::new(file)?),
            Workbook::Ods => held_whole(Ods::new(file)?),
            Workbook::Xlsb => bail!("this is a binary Excel workbook, which cannot be read; save it as .xlsx or CSV"),
        };
        let name = choose(sheets, &mut cells, wanted)?;
        let mut text =
            SheetText { out: BufWriter::new(SpooledTempFile::new(IN_MEMORY_BYTES)), place: (0, 0), width: 0 };
        cells(&name, &mut |place, cell| text.add(place, cell).map(|()| true))
            .with_context(|| format!("sheet {name:?}"))?;
        text.end_row()?;
        let mut text = text.out.into_inner().map_err(io::IntoInnerError::into_error)?;
        Ok(text.rewind().map(|()| text)?)
    })
}

/// Each sheet's name, and whether it is visible.
fn sheets(workbook: &impl Reader<File>) -> Vec<(String, bool)> {
    let sheets = workbook.sheets_metadata().iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    sheets.map(|sheet| (sheet.name.clone(), sheet.visible == SheetVisible::Visible)).collect()
}

fn streamed(mut workbook: Xlsx<File>) -> (Vec<(String, bool)>, Cells) {
    let sheets = sheets(&workbook);
    let cells = move |name: &str, visit: VisitCell<'_>| {
        let mut reader = workbook.worksheet_cells_reader(name)?;
        while let Some(cell) = reader.next_cell()? {
            if !visit(cell.get_position(), &cell.get_value().clone().into())? {
                break;
            }
        }
        Ok(())
    };
    (sheets, Box::new(cells))
}

fn held_whole<W: Reader<File, Error: std::error::Error + Send + Sync> + 'static>(
    mut workbook: W,
) -> (Vec<(String, bool)>, Cells) {
    let sheets = sheets(&workbook);
    let cells = move |name: &str, visit: VisitCell<'_>| {
        let range = workbook.worksheet_range(name)?;
        let (top, left) = range.start().unwrap_or_default();
        for (row, column, cell) in range.used_cells() {
            if !visit((top + row as u32, left + column as u32), cell)? {
                break;
            }
        }
        Ok(())
    };
    (sheets, Box::new(cells))
}

fn choose(mut sheets: Vec<(String, bool)>, cells: &mut Cells, wanted: Option<&str>) -> anyhow::Result<String> {
    let all: Vec<String> = sheets.iter().map(|sheet| sheet.0.clone()).collect();
    if let Some(wanted) = wanted {
        let found = all.iter().find(|name| name.to_lowercase() == wanted.to_lowercase());
        return found.cloned().with_context(|| format!("--sheet {wanted:?} is no sheet; there are {all:?}"));
    }
    let mut holds_numbers = |name: &str| {
        let mut found = false;
        let _ = cells(name, &mut |_, cell| {
            found = matches!(cell, Data::Int(_) | Data::Float(_))
                || matches!(cell, Data::String(text) if text.parse::<f64>().is_ok());
            Ok(!found)
        });
        found
    };
    if sheets.len() > 1 {
        sheets.retain(|(name, is_visible)| *is_visible && holds_numbers(name));
    }
    match &sheets[..] {
        [(only, _)] => Ok(only.clone()),
        _ => bail!("the workbook has the sheets {all:?}; name one with --sheet"),
    }
}

struct SheetText {
    out: BufWriter<SpooledTempFile>,
    /// The row and the column that the text has reached.
    place: (u32, u32),
    /// A sheet leaves empty cells out, so each row is filled up to the widest before it.
    width: u32,
}

impl SheetText {
    fn add(&mut self, place: (u32, u32), cell: &Data) -> anyhow::Result<()> {
        let text = match cell {
            Data::Empty => return Ok(()),
            _ if place < self.place || place.1 as usize >= MAX_COLUMNS => {
                bail!("row {}: its cells are out of order", place.0 + 1)
            }
            Data::Float(value) if value.fract() != 0.0 => zmij::Buffer::new().format(*value).into(),
            Data::DateTime(time) => spell_time(time),
            Data::String(text) => format!("\"{}\"", text.replace('"', "\"\"").replace(['\r', '\n'], " ")),
            other => other.to_string(),
        };
        if place.0 > self.place.0 {
            self.end_row()?;
            self.repeat(b'\n', place.0 - self.place.0)?;
        }
        self.repeat(b'\t', place.1 - self.place.1)?;
        (self.place, self.width) = (place, self.width.max(place.1));
        Ok(self.out.write_all(text.as_bytes())?)
    }

    fn end_row(&mut self) -> io::Result<()> {
        self.repeat(b'\t', self.width - self.place.1)?;
        self.place = (self.place.0 + 1, 0);
        self.out.write_all(b"\n")
    }

    fn repeat(&mut self, byte: u8, count: u32) -> io::Result<()> {
        (0..count).try_for_each(|_| self.out.write_all(&[byte]))
    }
}

/// A workbook has one type for dates, times of day and both together. Its number tells them apart.
fn spell_time(time: &ExcelDateTime) -> String {
    let (year, month, day, hour, minute, second, milli) = time.to_ymd_hms_milli();
    let date = format!("{year:04}-{month:02}-{day:02}");
    let clock =
        format!("{hour:02}:{minute:02}:{second:02}") + &if milli > 0 { format!(".{milli:03}") } else { String::new() };
    match time.as_f64() {
        ..1.0 => clock,
        days if days.fract() == 0.0 => date,
        _ => format!("{date} {clock}"),
    }
}
