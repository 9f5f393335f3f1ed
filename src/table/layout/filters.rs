//! Which rows the user wants to be read.

use super::columns::{Column, resolve};
use crate::table::{Filter, Result, input::Texts, setting::Setting};

/// A filter whose column has been found.
#[derive(Clone)]
pub struct RowFilter {
    pub column: usize,
    /// In lower case.
    values: Vec<String>,
}

impl RowFilter {
    pub fn all(filters: &[Filter], columns: &[Column<'_>], setting: Setting) -> Result<Vec<Self>> {
        let found = |Filter { column, values }: &Filter| {
            let values = values.iter().map(|value| value.to_lowercase()).collect();
            Ok(Self { column: resolve(columns, setting, column)?, values })
        };
        filters.iter().map(found).collect()
    }

    #[inline]
    pub fn accepts(&self, cell: &[u8]) -> bool {
        match cell.is_ascii() {
            true => self.values.iter().any(|value| value.as_bytes().eq_ignore_ascii_case(cell)),
            false => self.values.contains(&String::from_utf8_lossy(cell).to_lowercase()),
        }
    }

    pub fn all_accept(filters: &[Self], row: &Texts) -> bool {
        filters.iter().all(|filter| filter.accepts(row.cell(filter.column)))
    }
}

/// Keeps the rows that pass `test`, unless none does. Columns are better judged on the wrong rows than on none.
pub fn prefer(rows: &mut Vec<&Texts>, test: impl Fn(&Texts) -> bool) {
    if rows.iter().any(|row| test(row)) {
        rows.retain(|row| test(row));
    }
}
