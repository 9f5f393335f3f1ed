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
    model::{Include, Totals},
    words::{for_the_eye, headline, profit_name, side_name},
};

/// Few enough that the total above them stays on a small screen.
const MAX_ROWS: usize = 16;

pub struct Table {
    out: BufWriter<Staged>,
    shows: Include,
    trades: Vec<Vec<String>>,
    frontier: Vec<Vec<String>>,
    periods: PeriodTable,
}

impl Table {
    pub fn new(shows: Include) -> Self {
        Self {
            out: BufWriter::new(Staged::stdout()),
            shows,
            trades: Vec::new(),
            frontier: Vec::new(),
            periods: PeriodTable::default(),
        }
    }

    fn write(&mut self, subject: &Subject<'_>, totals: &Totals) -> io::Result<()> {
        let (out, trades) = (&mut self.out, std::mem::take(&mut self.trades));
        writeln!(out, "{}", headline(subject.symbol, subject.rules, totals))?;
        std::mem::take(&mut self.periods).write(out)?;
        let unlisted = totals.trade_count - trades.len() as u64;
        if !trades.is_empty() {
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
                writeln!(out, "and {unlisted} more; --trades FILE or --json lists them all")?;
            }
        }
        if self.shows.frontier {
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
        self.shows.trades && self.trades.len() < MAX_ROWS
    }

    fn take(&mut self, event: &Event, subject: &mut Subject<'_>) -> anyhow::Result<()> {
        match event {
            Event::Trade(trade) if self.wants_trades() => {
                let mut row = vec![side_name(trade.side).to_owned()];
                for end in [trade.entry, trade.exit] {
                    row.extend([subject.readable_time(&end)?, end.price.into()]);
                }
                row.push(for_the_eye(subject.rules, trade.profit));
                self.trades.push(row);
            }
            Event::Frontier(profit) => {
                self.frontier.push(vec![(self.frontier.len() + 1).to_string(), for_the_eye(subject.rules, *profit)])
            }
            Event::Period(period) => self.periods.add(period, subject),
            Event::Done(totals) => self.write(subject, totals)?,
            _ => {}
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> anyhow::Result<Option<Staged>> {
        Ok(Some(self.out.into_inner().map_err(io::IntoInnerError::into_error)?))
    }
}
