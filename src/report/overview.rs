//! What `profit solve` prints of several symbols: one row for each, and their periods and frontiers.

use std::io::{BufWriter, Write};

use super::{
    columns::write_columns,
    interface::{Report, Subject},
    periods::PeriodTable,
    staged::Staged,
};
use crate::{
    driver::Event,
    model::{
        Rules, Totals,
        words::{growth, percent, printable, profit_text},
    },
};

#[derive(Default)]
pub struct Overview {
    headings: Vec<&'static str>,
    rows: Vec<Vec<String>>,
    frontiers: Vec<Vec<String>>,
    frontier_length: usize,
    periods: PeriodTable,
    /// Each series' totals, if their sum is to come last.
    summed: Option<Vec<Totals>>,
}

impl Overview {
    pub fn new(has_total: bool) -> Self {
        Self { summed: has_total.then(Vec::new), ..Self::default() }
    }

    fn add_row(&mut self, symbol: String, rules: &Rules, totals: &Totals) {
        let growth = growth(rules, totals);
        let mut cells = vec![
            ("symbol", symbol),
            ("ticks", totals.tick_count.to_string()),
            totals.volume.map_or(("trades", totals.trade_count.to_string()), |volume| ("volume", volume.into())),
            (if growth.is_some() { "best log return" } else { "best profit" }, profit_text(rules, totals.profit)),
        ];
        cells.extend(growth.map(|growth| ("growth", growth)));
        if let Some(achieved) = totals.achieved_profit {
            cells.extend([
                ("achieved", profit_text(rules, achieved)),
                ("% of perfect", percent(totals.capture_ratio())),
            ]);
        }
        let (headings, row): (Vec<_>, _) = cells.into_iter().unzip();
        // A series without ticks has no score, so its row may be the shorter one.
        if headings.len() > self.headings.len() {
            self.headings = headings;
        }
        self.rows.push(row);
    }
}

impl Report for Overview {
    fn wants_trades(&self) -> bool {
        false
    }

    fn take(&mut self, event: &Event, subject: &mut Subject<'_>) -> anyhow::Result<()> {
        let symbol = || printable(subject.symbol.unwrap_or_default());
        match event {
            Event::Frontier(profit) => {
                self.frontier_length += 1;
                self.frontiers.push(vec![
                    symbol(),
                    self.frontier_length.to_string(),
                    profit_text(subject.rules, *profit),
                ]);
            }
            Event::Period(period) => self.periods.add(period, subject),
            Event::Done(totals) => {
                self.add_row(symbol(), subject.rules, totals);
                self.summed.iter_mut().for_each(|summed| summed.push(*totals));
                self.frontier_length = 0;
            }
            _ => {}
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> anyhow::Result<Option<Staged>> {
        if let Some(total) = self.summed.as_deref().and_then(Totals::sum) {
            self.add_row("total of those traded".into(), &Rules::default(), &total);
        }
        let (mut out, width) = (BufWriter::new(Staged::stdout()), self.headings.len());
        self.rows.iter_mut().for_each(|row| row.resize(width, String::new()));
        write_columns(&mut out, &self.headings, &Vec::from_iter(1..width), self.rows)?;
        self.periods.write(&mut out)?;
        if !self.frontiers.is_empty() {
            writeln!(out)?;
            write_columns(&mut out, &["symbol", "trades", self.headings[3]], &[1, 2], self.frontiers)?;
        }
        Ok(Some(Staged::unbuffer(out)?))
    }
}
