//! The readable table of trades.

use std::io::{self, Write};

use super::{headline, readable_time, side_name};
use crate::{
    input::{Series, SeriesReader},
    model::{Decimal, Summary, Trade},
};

/// Few enough that the total above them stays on a small screen.
const MAX_ROWS: usize = 16;

#[derive(Default)]
pub struct Table(Vec<Vec<String>>);

impl Table {
    pub fn is_full(&self) -> bool {
        self.0.len() >= MAX_ROWS
    }

    pub fn add(&mut self, reader: &mut SeriesReader<'_>, trade: &Trade) -> io::Result<()> {
        let mut row = vec![side_name(trade.side).to_owned()];
        for end in [trade.entry, trade.exit] {
            row.extend([readable_time(reader, end.index as usize)?, end.price.into()]);
        }
        row.push(trade.profit.into());
        self.0.push(row);
        Ok(())
    }

    pub fn write(
        self,
        out: &mut impl Write,
        series: &Series,
        summary: &Summary,
        frontier: Option<&[Decimal]>,
    ) -> io::Result<()> {
        writeln!(out, "{}", headline(series.symbol.as_deref(), &series.rules, summary))?;
        let unlisted = summary.trade_count - self.0.len() as u64;
        if !self.0.is_empty() {
            writeln!(out)?;
            write_columns(out, &["side", "entry", "price", "exit", "price", "profit"], &[2, 4, 5], self.0)?;
            if unlisted > 0 {
                writeln!(out, "and {unlisted} more; --trades FILE or --json lists them all")?;
            }
        }
        if let Some(frontier) = frontier {
            writeln!(out)?;
            let rows = (1_u64..).zip(frontier).map(|(cap, &profit)| vec![cap.to_string(), profit.into()]);
            write_columns(out, &["trades", "best profit"], &[0, 1], rows.collect())?;
        }
        Ok(())
    }
}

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
