//! Workbooks: one sheet is written out as tab-separated text, with a line for each of its rows.

mod sheet_text;

use std::io::BufReader;

use calamine::{Data, Dimensions, Ods, Range, Reader, SheetType, SheetVisible, Xls, Xlsx};
use sheet_text::SheetText;
use tempfile::SpooledTempFile;

use super::{guard::guarded, source::Seekable};
use crate::table::{Result, refusal, setting::SHEET};

pub type File = BufReader<Box<dyn Seekable>>;

pub enum Workbook {
    Xlsx,
    Xlsb,
    Xls,
    Ods,
}

enum Opened {
    Xlsx(Xlsx<File>),
    Xls(Xls<File>),
    Ods(Ods<File>),
}

/// Takes a cell with its row and column, and says whether it wants more.
type VisitCell<'a> = &'a mut dyn FnMut((u32, u32), &Data) -> Result<bool>;

/// Without a `wanted` sheet, only one visible sheet may hold numbers.
pub fn to_text(workbook: Workbook, file: File, wanted: Option<&str>) -> Result<SpooledTempFile> {
    let mut opened = match workbook {
        Workbook::Xlsx => Opened::Xlsx(guarded(|| Xlsx::new(file))?),
        Workbook::Xls => Opened::Xls(guarded(|| Xls::new(file))?),
        Workbook::Ods => Opened::Ods(guarded(|| Ods::new(file))?),
        Workbook::Xlsb => {
            return Err(refusal!("this is a binary Excel workbook, which cannot be read; save it as .xlsx or CSV"));
        }
    };
    let name = opened.choose(wanted)?;
    opened.sheet_text(&name).map_err(|refusal| refusal.after(format!("sheet {name:?}: ")))
}

impl Opened {
    fn choose(&mut self, wanted: Option<&str>) -> Result<String> {
        let mut sheets = match self {
            Self::Xlsx(workbook) => workbook.sheets_metadata(),
            Self::Xls(workbook) => workbook.sheets_metadata(),
            Self::Ods(workbook) => workbook.sheets_metadata(),
        }
        .to_vec();
        sheets.retain(|sheet| sheet.typ == SheetType::WorkSheet);
        let all = Vec::from_iter(sheets.iter().map(|sheet| sheet.name.clone()));
        if let Some(wanted) = wanted {
            let found = all.iter().find(|name| name.to_lowercase() == wanted.to_lowercase());
            return found
                .cloned()
                .ok_or_else(|| refusal!(SHEET.to(format!("{wanted:?}")), format!(" is no sheet; there are {all:?}")));
        }
        if sheets.len() > 1 {
            sheets.retain(|sheet| sheet.visible == SheetVisible::Visible && self.holds_numbers(&sheet.name));
        }
        match &sheets[..] {
            [only] => Ok(only.name.clone()),
            _ => Err(refusal!(format!("the workbook has the sheets {all:?}; name one with "), SHEET)),
        }
    }

    fn holds_numbers(&mut self, sheet: &str) -> bool {
        let mut found = false;
        let _ = self.cells(sheet, &mut |_, cell| {
            found = matches!(cell, Data::Int(_) | Data::Float(_))
                || matches!(cell, Data::String(text) if text.parse::<f64>().is_ok());
            Ok(!found)
        });
        found
    }

    fn sheet_text(&mut self, sheet: &str) -> Result<SpooledTempFile> {
        let mut text = self.write(sheet, &[])?;
        // Merged cells are listed after all the rows, so they are looked for only where they could have left a hole.
        if text.has_holes {
            let merged = match self {
                Self::Xlsx(workbook) => guarded(|| workbook.merge_cells_by_sheet_name(sheet))?,
                Self::Xls(workbook) => guarded(|| workbook.merge_cells_by_sheet_name(sheet))?,
                Self::Ods(_) => Vec::new(),
            };
            if merged.iter().any(|region| region.start.0 < region.end.0) {
                text = self.write(sheet, &merged)?;
            }
        }
        Ok(text.finish()?)
    }

    fn write(&mut self, sheet: &str, merged: &[Dimensions]) -> Result<SheetText> {
        let mut text = SheetText::new(merged);
        self.cells(sheet, &mut |place, cell| text.add(place, cell).map(|()| true))?;
        text.end_row()?;
        Ok(text)
    }

    /// Visits a sheet's cells, row by row.
    fn cells(&mut self, sheet: &str, visit: VisitCell<'_>) -> Result<()> {
        let workbook = match self {
            Self::Xlsx(workbook) => workbook,
            Self::Xls(workbook) => return visit_range(&guarded(|| workbook.worksheet_range(sheet))?, visit),
            Self::Ods(workbook) => return visit_range(&guarded(|| workbook.worksheet_range(sheet))?, visit),
        };
        let mut reader = guarded(|| workbook.worksheet_cells_reader(sheet))?;
        while let Some(cell) = guarded(|| reader.next_cell())?
            && visit(cell.get_position(), &cell.get_value().clone().into())?
        {}
        Ok(())
    }
}

fn visit_range(range: &Range<Data>, visit: VisitCell<'_>) -> Result<()> {
    let (top, left) = range.start().unwrap_or_default();
    for (row, column, cell) in range.used_cells() {
        if !visit((top + row as u32, left + column as u32), cell)? {
            break;
        }
    }
    Ok(())
}
