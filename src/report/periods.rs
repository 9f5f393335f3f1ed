//! The table of periods, and of those where most was missed.

use std::io::{self, Write};

use super::{columns::write_columns, interface::Subject};
use crate::model::{
    Decimal, Period,
    words::{percent, printable, profit_name, profit_text},
};

const MOST_MISSED: usize = 3;

#[derive(Default)]
pub struct PeriodTable {
    rows: Vec<Vec<String>>,
    /// What was missed in each row, as a number and as text.
    missed: Vec<(f64, usize, String)>,
    has_symbols: bool,
    is_scored: bool,
    best_heading: String,
}

impl PeriodTable {
    pub fn add(&mut self, period: &Period, subject: &Subject<'_>) {
        let money = |value: Decimal| profit_text(subject.rules, value);
        let achieved = period.achieved_profit.unwrap_or_default();
        if let Some(missed) = period.profit.minus(achieved) {
            self.missed.push((missed.to_double(), self.rows.len(), money(missed)));
        }
        let ratio = Period { achieved_profit: Some(achieved), ..*period }.capture_ratio();
        let cells = [
            subject.period_name(period),
            period.tick_count.to_string(),
            money(period.profit),
            money(achieved),
            percent(ratio),
        ];
        self.rows.push(subject.symbol.map(printable).into_iter().chain(cells).collect());
        self.has_symbols = subject.symbol.is_some();
        self.is_scored |= period.achieved_profit.is_some();
        self.best_heading = format!("best {}", profit_name(subject.rules));
    }

    pub fn write(mut self, out: &mut impl Write) -> io::Result<()> {
        if self.rows.is_empty() {
            return Ok(());
        }
        let mut headings = vec!["symbol", "period", "ticks", &self.best_heading, "achieved", "% of perfect"];
        headings.truncate(if self.is_scored { 6 } else { 4 });
        headings.drain(..usize::from(!self.has_symbols));
        let names = 1 + usize::from(self.has_symbols);
        self.missed.retain(|missed| missed.0 > 0.0 && self.is_scored && self.rows.len() > 1);
        self.missed.sort_by(|a, b| b.0.total_cmp(&a.0));
        let worst = |(_, row, missed): &(f64, usize, String)| {
            [&self.rows[*row][..names], std::slice::from_ref(missed)].concat()
        };
        let worst: Vec<_> = self.missed.iter().take(MOST_MISSED).map(worst).collect();
        self.rows.iter_mut().for_each(|row| row.truncate(headings.len()));
        writeln!(out)?;
        write_columns(out, &headings, &Vec::from_iter(names..headings.len()), self.rows)?;
        if !worst.is_empty() {
            writeln!(out, "\nMost was missed in:")?;
            write_columns(out, &[&headings[..names], &["missed"]].concat(), &[names], worst)?;
        }
        Ok(())
    }
}
