//! What `profit watch` shows: events on stdout, above a status line on a terminal.

use std::io::{self, BufWriter, IsTerminal, Write};

use super::{
    headline,
    json::{Tagged, Totals, TradeJson, write_line},
    printable, side_name, stderr,
};
use crate::model::{Rules, Summary, Trade};

pub struct Screen {
    json: bool,
    shows_status: bool,
}

impl Screen {
    pub fn new(json: bool) -> Self {
        Self { json, shows_status: !json && io::stderr().is_terminal() }
    }

    /// Rewrites the last line, without wrapping. A progress bar pads its line, so an echoed ^C would strand it.
    fn status(&self, text: &str) {
        if self.shows_status {
            let _ = io::stderr().write_all(format!("\r\x1b[2K\x1b[?7l{text}\x1b[?7h").as_bytes());
        }
    }

    pub fn note(&self, line: &str) {
        self.status("");
        stderr::note(line);
    }

    pub fn trades(&self, symbol: Option<&str>, trades: &mut dyn Iterator<Item = Trade>) -> anyhow::Result<()> {
        let subject = symbol.map_or(String::new(), |symbol| format!("{}: ", printable(symbol)));
        self.status("");
        let mut out = BufWriter::new(io::stdout().lock());
        for trade @ Trade { side, entry, exit, profit, settled_index } in trades {
            if self.json {
                write_line(&mut out, &Tagged { event: Some("trade"), symbol, body: TradeJson::from(&trade) })?;
                continue;
            }
            let [entry, exit] = [entry, exit].map(|end| format!("{} at tick {}", end.price, end.index));
            let settled = settled_index.map_or(String::new(), |index| format!(", settled at tick {index}"));
            writeln!(out, "{subject}{} from {entry} to {exit}: profit {profit}{settled}", side_name(side))?;
        }
        Ok(out.flush()?)
    }

    pub fn running(&self, symbol: Option<&str>, rules: &Rules, summary: &Summary) -> io::Result<()> {
        if self.json {
            return totals_event("profit", symbol, rules, summary);
        }
        self.status(&headline(symbol, rules, summary));
        Ok(())
    }

    pub fn done(&self, symbol: Option<&str>, rules: &Rules, summary: &Summary) -> anyhow::Result<()> {
        self.status("");
        Ok(match self.json {
            true => totals_event("done", symbol, rules, summary),
            false => writeln!(io::stdout(), "{}", headline(symbol, rules, summary)),
        }?)
    }
}

/// An error message must not land on the status line.
impl Drop for Screen {
    fn drop(&mut self) {
        self.status("");
    }
}

fn totals_event(event: &str, symbol: Option<&str>, rules: &Rules, summary: &Summary) -> io::Result<()> {
    write_line(&mut io::stdout(), &Tagged { event: Some(event), symbol, body: Totals::new(rules, summary) })
}
