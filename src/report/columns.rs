//! Text in aligned columns.

use std::io::{self, Write};

/// Text is set flush left, and the `numeric` columns by their decimal points.
pub fn write_columns(
    out: &mut impl Write,
    headings: &[&str],
    numeric: &[usize],
    mut rows: Vec<Vec<String>>,
) -> io::Result<()> {
    let tail = |number: &str| number.find('.').map_or(0, |at| number.len() - at);
    for &column in numeric {
        let longest = rows.iter().map(|row| tail(&row[column])).max().unwrap_or(0);
        for row in &mut rows {
            let padding = longest - tail(&row[column]);
            row[column].extend(std::iter::repeat_n(' ', padding));
        }
    }
    rows.insert(0, headings.iter().map(|&heading| heading.into()).collect());
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let widths: Vec<usize> = (0..headings.len()).map(width).collect();
    for row in &rows {
        let cells = row.iter().zip(&widths).enumerate().map(|(column, (cell, width))| {
            let padding = " ".repeat(width - cell.chars().count());
            if numeric.contains(&column) { padding + cell } else { format!("{cell}{padding}") }
        });
        writeln!(out, "{}", cells.collect::<Vec<_>>().join("  ").trim_end())?;
    }
    Ok(())
}
