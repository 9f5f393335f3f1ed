//! What `profit solve` prints of one series: the totals, the periods, the first trades and the frontier.

use std::io::{self, BufWriter, Write};

use super::{
    columns::write_columns,
    interface::{Report, Subject},
    periods::PeriodTable,
    staged::Staged,
};
use crate::{
    driver::Event,
    model::{
        Decimal, Include, Totals,
        words::{fill_side_name, fill_size, headline, profit_name, profit_text, side_name},
    },
};

/// Few enough that the total above them stays on a small screen.
const MAX_ROWS: usize = 16;

pub struct Table {
    out: BufWriter<Staged>,
    include: Include,
    trades: Vec<Vec<String>>,
    frontier: Vec<Vec<String>>,
    periods: PeriodTable,
    /// Under order limits, the rows of `trades` are fills. This is the position after the last of them.
    position: Decimal,
}

impl Table {
    pub fn new(include: Include) -> Self {
        Self {
            out: BufWriter::new(Staged::stdout()),
            include,
            trades: Vec::new(),
            frontier: Vec::new(),
            periods: PeriodTable::default(),
            position: Decimal::default(),
        }
    }

    fn write(&mut self, subject: &Subject<'_>, totals: &Totals) -> io::Result<()> {
        let (out, mut trades) = (&mut self.out, std::mem::take(&mut self.trades));
        writeln!(out, "{}", headline(subject.symbol, subject.rules, totals))?;
        std::mem::take(&mut self.periods).write(out)?;
        // Fills are not counted, so one more row than is shown tells that there are others.
        let has_more = trades.len() > MAX_ROWS;
        trades.truncate(MAX_ROWS);
        let unlisted = totals.trade_count.saturating_sub(trades.len() as u64);
        if !trades.is_empty() && totals.volume.is_some() {
            writeln!(out)?;
            write_columns(out, &["time", "side", "quantity", "price", "position"], &[2, 3, 4], trades)?;
            if has_more {
                writeln!(out, "and more; --json lists them all")?;
            }
        } else if !trades.is_empty() {
            writeln!(out)?;
            if unlisted > 0 {
                writeln!(out, "The first {} trades:", trades.len())?;
            }
            write_columns(
                out,
                &["side", "entry", "price", "exit", "price", profit_name(subject.rules)],
                &[2, 4, 5],
                trades,
            )?;
            if unlisted > 0 {
                writeln!(out, "and {unlisted} more; --json lists them all")?;
            }
        }
        if self.include.frontier {
            writeln!(out)?;
            write_columns(
                out,
                &["trades", &format!("best {}", profit_name(subject.rules))],
                &[0, 1],
                std::mem::take(&mut self.frontier),
            )?;
        }
        Ok(())
    }
}

impl Report for Table {
    fn wants_trades(&self) -> bool {
        self.include.trades && self.trades.len() <= MAX_ROWS
    }

    fn take(&mut self, event: &Event, subject: &mut Subject<'_>) -> anyhow::Result<()> {
        match event {
            Event::Trade(trade) if self.wants_trades() => {
                let mut row = vec![side_name(trade.side).to_owned()];
                for end in [trade.entry, trade.exit] {
                    row.extend([subject.readable_time(&end)?, end.price.into()]);
                }
                row.push(profit_text(subject.rules, trade.profit));
                self.trades.push(row);
            }
            Event::Fill(fill) if self.wants_trades() => {
                self.position = self.position.plus(fill.quantity).unwrap_or_default();
                let (tick, quantity) = (fill.execution(), fill_size(fill));
                let (time, side) = (subject.readable_time(&tick)?, fill_side_name(fill).into());
                self.trades.push(vec![time, side, quantity, tick.price.into(), self.position.into()]);
            }
            Event::Frontier(profit) => {
                self.frontier.push(vec![(self.frontier.len() + 1).to_string(), profit_text(subject.rules, *profit)])
            }
            Event::Period(period) => self.periods.add(period, subject),
            Event::Done(totals) => self.write(subject, totals)?,
            _ => {}
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> anyhow::Result<Option<Staged>> {
        Ok(Some(Staged::unbuffer(self.out)?))
    }
}
