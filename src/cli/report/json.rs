//! JSON with the API's field names: money as strings, counts and times as numbers.

use std::io::{self, BufWriter, Seek, Write};

use serde::Serialize;
use tempfile::SpooledTempFile;

use crate::{
    input::Series,
    model::{Decimal, Rules, Side, Summary, Trade},
};

const IN_MEMORY_BYTES: usize = 4 << 20;

#[derive(Serialize)]
pub struct TradeJson {
    side: &'static str,
    entry_index: u64,
    exit_index: u64,
    entry_price: String,
    exit_price: String,
    profit: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    entry_time: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    exit_time: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    settled_index: Option<u64>,
}

impl From<&Trade> for TradeJson {
    fn from(&Trade { side, entry, exit, profit, settled_index }: &Trade) -> Self {
        Self {
            side: if side == Side::Long { "SIDE_LONG" } else { "SIDE_SHORT" },
            entry_index: entry.index,
            exit_index: exit.index,
            entry_price: entry.price.into(),
            exit_price: exit.price.into(),
            profit: profit.into(),
            entry_time: entry.time,
            exit_time: exit.time,
            settled_index,
        }
    }
}

#[derive(Serialize)]
pub struct Totals {
    profit: String,
    trade_count: u64,
    tick_count: u64,
    rounded_count: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    growth: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    achieved_profit: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    capture_ratio: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    frontier: Option<Vec<String>>,
}

impl Totals {
    pub fn new(rules: &Rules, summary: &Summary) -> Self {
        Self {
            profit: summary.profit.into(),
            trade_count: summary.trade_count,
            tick_count: summary.tick_count,
            rounded_count: summary.rounded_count,
            growth: super::growth(rules, summary),
            achieved_profit: summary.achieved_profit.map(String::from),
            capture_ratio: summary.capture_ratio(),
            frontier: None,
        }
    }
}

/// `body`'s fields, after those that say what it is about.
#[derive(Serialize)]
pub struct Tagged<'a, T> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub symbol: Option<&'a str>,
    #[serde(flatten)]
    pub body: T,
}

pub fn write_line(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    serde_json::to_writer(&mut *out, value)?;
    writeln!(out)
}

/// One series' line. Its trades wait in a temporary file, since the totals go first.
#[derive(Default)]
pub struct Line(Option<BufWriter<SpooledTempFile>>);

impl Line {
    pub fn add_trade(&mut self, trade: &Trade) -> io::Result<()> {
        let separator = if self.0.is_some() { "," } else { "" };
        let trades = self.0.get_or_insert_with(|| BufWriter::new(SpooledTempFile::new(IN_MEMORY_BYTES)));
        trades.write_all(separator.as_bytes())?;
        Ok(serde_json::to_writer(trades, &TradeJson::from(trade))?)
    }

    pub fn write(
        self,
        out: &mut impl Write,
        series: &Series,
        summary: &Summary,
        with_trades: bool,
        frontier: Option<&[Decimal]>,
    ) -> anyhow::Result<()> {
        let frontier = frontier.map(|profits| profits.iter().map(|&profit| profit.into()).collect());
        let totals = Tagged {
            event: None,
            symbol: series.symbol.as_deref(),
            body: Totals { frontier, ..Totals::new(&series.rules, summary) },
        };
        if !with_trades {
            return Ok(write_line(out, &totals)?);
        }
        let object = serde_json::to_string(&totals)?;
        write!(out, "{},\"trades\":[", &object[..object.len() - 1])?;
        if let Some(trades) = self.0 {
            let mut trades = trades.into_inner().map_err(io::IntoInnerError::into_error)?;
            trades.rewind()?;
            io::copy(&mut trades, out)?;
        }
        Ok(writeln!(out, "]}}")?)
    }
}
