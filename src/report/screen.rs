//! What `profit watch` shows: events on stdout as they come, above a status line on a terminal.

use std::io::{self, BufWriter, Stdout, Write};

use super::{
    interface::{Report, Subject},
    json::{FillJson, PeriodJson, Tagged, TotalsJson, TradeJson, write_line},
    staged::Staged,
    stderr::show_status,
};
use crate::{
    driver::Event,
    model::{
        Period, Trade,
        words::{fill_side_name, fill_size, headline, percent, profit_name, profit_text, side_name, symbol_prefix},
    },
};

pub struct Screen {
    out: BufWriter<Stdout>,
    json: bool,
    /// The running totals mean something only for a feed. A file's batches are cut anywhere.
    shows_running_totals: bool,
    status: String,
}

impl Screen {
    pub fn new(json: bool, shows_running_totals: bool) -> Self {
        Self { out: BufWriter::new(io::stdout()), json, shows_running_totals, status: String::new() }
    }

    fn write_json(&mut self, event: &Event, subject: &mut Subject<'_>) -> io::Result<()> {
        let (out, symbol) = (&mut self.out, subject.symbol);
        let (name, totals) = match event {
            Event::Trade(trade) => {
                let body = TradeJson::from(&subject.timed(*trade)?);
                return write_line(out, &Tagged { event: Some("trade"), symbol, body });
            }
            Event::Fill(fill) => {
                let body = FillJson::from(&subject.timed_fill(*fill)?);
                return write_line(out, &Tagged { event: Some("fill"), symbol, body });
            }
            Event::Period(period) => {
                return write_line(out, &Tagged { event: Some("period"), symbol, body: PeriodJson::from(period) });
            }
            Event::Totals(totals) => ("profit", totals),
            Event::Done(totals) => ("done", totals),
            Event::Frontier(_) | Event::Labels(_) => return Ok(()),
        };
        write_line(out, &Tagged { event: Some(name), symbol, body: TotalsJson::new(subject.rules, totals) })
    }

    fn write_text(&mut self, event: &Event, subject: &mut Subject<'_>) -> io::Result<()> {
        // Lines must not land on the status line.
        if !std::mem::take(&mut self.status).is_empty() {
            show_status("");
        }
        match *event {
            Event::Trade(Trade { side, entry, exit, profit, settled_index, .. }) => {
                let (prefix, side) = (symbol_prefix(subject.symbol), side_name(side));
                let [entry, exit] =
                    [entry, exit].map(|end| subject.readable_time(&end).map(|time| format!("{} at {time}", end.price)));
                let settled = settled_index.map_or(String::new(), |index| format!(", settled at tick {index}"));
                let (name, profit) = (profit_name(subject.rules), profit_text(subject.rules, profit));
                writeln!(self.out, "{prefix}{side} from {} to {}: {name} {profit}{settled}", entry?, exit?)
            }
            Event::Period(period) => {
                writeln!(self.out, "{}{}", symbol_prefix(subject.symbol), period_line(&period, subject))
            }
            Event::Fill(fill) => {
                let (prefix, side, tick) = (symbol_prefix(subject.symbol), fill_side_name(&fill), fill.execution());
                let (size, time) = (fill_size(&fill), subject.readable_time(&tick)?);
                writeln!(self.out, "{prefix}{side} {size} for {} at {time}", tick.price)
            }
            Event::Totals(totals) => {
                self.status = headline(subject.symbol, subject.rules, &totals);
                self.status.extend(totals.current_period.map(|period| format!("; {}", period_line(&period, subject))));
                Ok(())
            }
            Event::Done(totals) => writeln!(self.out, "{}", headline(subject.symbol, subject.rules, &totals)),
            Event::Frontier(_) | Event::Labels(_) => Ok(()),
        }
    }
}

fn period_line(period: &Period, subject: &Subject<'_>) -> String {
    let money = |value| profit_text(subject.rules, value);
    let mut line = format!("{}: best {}", subject.period_name(period), money(period.profit));
    line.extend(period.achieved_profit.map(|achieved| format!(", achieved {}", money(achieved))));
    line.extend(period.capture_ratio().map(|ratio| format!(", {}% of perfect", percent(Some(ratio)))));
    line
}

impl Report for Screen {
    fn take(&mut self, event: &Event, subject: &mut Subject<'_>) -> anyhow::Result<()> {
        match event {
            Event::Totals(_) if !self.shows_running_totals => Ok(()),
            _ if self.json => Ok(self.write_json(event, subject)?),
            _ => Ok(self.write_text(event, subject)?),
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()?;
        if !self.status.is_empty() {
            show_status(&self.status);
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> anyhow::Result<Option<Staged>> {
        Ok(None)
    }
}

/// An error message must not land on the status line.
impl Drop for Screen {
    fn drop(&mut self) {
        if !self.status.is_empty() {
            show_status("");
        }
    }
}
