//! JSON with the API's field names: money as strings, counts and times as numbers.

use std::io::{self, BufWriter, Seek, Write};

use serde::Serialize;
use serde_json::json;
use tempfile::SpooledTempFile;

use super::{
    interface::{Report, Subject},
    staged::{IN_MEMORY_BYTES, Staged},
};
use crate::{
    driver::Event,
    model::{
        Calendar, Decimal, Direction, Fill, Include, Objective, Period, Rules, Side, Totals, Trade, words::growth,
    },
};

#[derive(Serialize)]
pub struct TradeJson {
    side: &'static str,
    entry_index: u64,
    exit_index: u64,
    entry_price: String,
    exit_price: String,
    profit: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    quantity: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    entry_time: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    exit_time: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    settled_index: Option<u64>,
}

impl From<&Trade> for TradeJson {
    fn from(&Trade { side, entry, exit, quantity, profit, settled_index }: &Trade) -> Self {
        Self {
            side: if side == Side::Long { "SIDE_LONG" } else { "SIDE_SHORT" },
            entry_index: entry.index,
            exit_index: exit.index,
            entry_price: entry.price.into(),
            exit_price: exit.price.into(),
            profit: profit.into(),
            quantity: quantity.map(String::from),
            entry_time: entry.time,
            exit_time: exit.time,
            settled_index,
        }
    }
}

#[derive(Serialize)]
pub struct FillJson {
    index: u64,
    quantity: String,
    price: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    time: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    settled_index: Option<u64>,
}

impl From<&Fill> for FillJson {
    fn from(fill: &Fill) -> Self {
        Self {
            index: fill.index,
            quantity: fill.quantity.into(),
            price: fill.price.map(String::from),
            time: fill.time,
            settled_index: fill.settled_index,
        }
    }
}

#[derive(Serialize)]
pub struct PeriodJson {
    start_time: i64,
    tick_count: u64,
    profit: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    achieved_profit: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    capture_ratio: Option<f64>,
}

impl From<&Period> for PeriodJson {
    fn from(period: &Period) -> Self {
        Self {
            start_time: period.start_time,
            tick_count: period.tick_count,
            profit: period.profit.into(),
            achieved_profit: period.achieved_profit.map(String::from),
            capture_ratio: period.capture_ratio(),
        }
    }
}

#[derive(Serialize)]
struct HeldJson {
    max_position: String,
    direction: String,
}

#[derive(Serialize)]
pub struct TotalsJson {
    profit: String,
    trade_count: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    volume: Option<String>,
    tick_count: u64,
    rounded_count: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    growth: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    achieved_profit: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    capture_ratio: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    broken_rules: Option<Vec<&'static str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    held: Option<HeldJson>,
    #[serde(skip_serializing_if = "Option::is_none")]
    current_period: Option<PeriodJson>,
    #[serde(skip_serializing_if = "Option::is_none")]
    periods: Option<Vec<PeriodJson>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    frontier: Option<Vec<String>>,
}

impl TotalsJson {
    pub fn new(rules: &Rules, totals: &Totals) -> Self {
        Self {
            profit: totals.profit.into(),
            trade_count: totals.trade_count,
            volume: totals.volume.map(String::from),
            tick_count: totals.tick_count,
            rounded_count: totals.rounded_count,
            growth: growth(rules, totals),
            achieved_profit: totals.achieved_profit.map(String::from),
            capture_ratio: totals.capture_ratio(),
            broken_rules: totals.achieved_profit.map(|_| totals.broken_rules.names().collect()),
            held: totals.held.map(|held| HeldJson {
                max_position: held.max_position.into(),
                direction: direction_name(held.direction),
            }),
            current_period: totals.current_period.as_ref().map(Into::into),
            periods: None,
            frontier: None,
        }
    }
}

/// The first seven rules are always there, and the others where they are set.
pub fn rules_json(rules: &Rules) -> serde_json::Value {
    let terms = rules.terms();
    let mut json = json!({
        "max_trades": terms.max_trades,
        "fee": terms.fee.to_string(),
        "fee_rate": terms.fee_rate.to_string(),
        "reentry_delay": terms.reentry_delay,
        "direction": direction_name(terms.sides()),
        "objective": if terms.objective == Objective::LogReturn { "OBJECTIVE_LOG_RETURN" } else { "OBJECTIVE_PROFIT" },
        "scale": rules.grid_scale(),
    });
    let amount = |amount: Option<Decimal>| amount.map(|amount| json!(amount.to_string()));
    let session = |Calendar { every, time_zone, starts_at }: &Calendar| json!({ "every": every, "time_zone": time_zone, "starts_at": starts_at });
    let others = [
        ("session", terms.session.as_ref().map(session)),
        ("multiplier", amount(terms.multiplier)),
        ("max_position", amount(terms.max_position)),
        ("min_hold_time", terms.min_hold_time.as_ref().map(|span| json!(span))),
        ("max_order", amount(terms.max_order)),
        ("min_hold", (terms.min_hold > 0).then(|| json!(terms.min_hold))),
        ("limit_to_sizes", terms.limit_to_sizes.then_some(json!(true))),
    ];
    for (name, value) in others.into_iter().filter_map(|(name, value)| Some((name, value?))) {
        json[name] = value;
    }
    json
}

fn direction_name(direction: Direction) -> String {
    format!("DIRECTION_{}", direction.name().to_uppercase())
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

/// What `profit solve --json` prints: one line for each series.
pub struct JsonLines {
    out: BufWriter<Staged>,
    include: Include,
    /// The current series' trades or fills wait here, since its totals go first.
    trades: Option<BufWriter<SpooledTempFile>>,
    frontier: Vec<String>,
    periods: Vec<PeriodJson>,
    /// Each series' totals, if their sum is to come last.
    summed: Option<Vec<Totals>>,
}

impl JsonLines {
    pub fn new(include: Include, has_total: bool) -> Self {
        let out = BufWriter::new(Staged::stdout());
        Self { out, include, trades: None, frontier: Vec::new(), periods: Vec::new(), summed: has_total.then(Vec::new) }
    }

    fn add_to_plan(&mut self, item: &impl Serialize) -> io::Result<()> {
        let separator = if self.trades.is_some() { "," } else { "" };
        let trades = self.trades.get_or_insert_with(|| BufWriter::new(SpooledTempFile::new(IN_MEMORY_BYTES)));
        trades.write_all(separator.as_bytes())?;
        Ok(serde_json::to_writer(trades, item)?)
    }

    fn write(&mut self, subject: &Subject<'_>, totals: &Totals) -> io::Result<()> {
        let frontier = self.include.frontier.then(|| std::mem::take(&mut self.frontier));
        let periods = self.include.periods.as_ref().map(|_| std::mem::take(&mut self.periods));
        let body = TotalsJson { frontier, periods, ..TotalsJson::new(subject.rules, totals) };
        self.summed.iter_mut().for_each(|summed| summed.push(*totals));
        let has_fills = totals.volume.is_some();
        let totals = Tagged { event: None, symbol: subject.symbol, body };
        if !self.include.trades {
            return write_line(&mut self.out, &totals);
        }
        // The object is left open, so that the trades can be copied into it.
        let object = serde_json::to_string(&totals)?;
        let list = if has_fills { "\"trades\":[],\"fills\"" } else { "\"trades\"" };
        write!(self.out, "{},{list}:[", &object[..object.len() - 1])?;
        if let Some(trades) = self.trades.take() {
            let mut trades = trades.into_inner().map_err(io::IntoInnerError::into_error)?;
            trades.rewind()?;
            io::copy(&mut trades, &mut self.out)?;
        }
        writeln!(self.out, "]}}")
    }
}

impl Report for JsonLines {
    fn take(&mut self, event: &Event, subject: &mut Subject<'_>) -> anyhow::Result<()> {
        match event {
            Event::Trade(trade) if self.include.trades => {
                self.add_to_plan(&TradeJson::from(&subject.timed(*trade)?))?
            }
            Event::Fill(fill) if self.include.trades => {
                self.add_to_plan(&FillJson::from(&subject.timed_fill(*fill)?))?
            }
            Event::Period(period) => self.periods.push(period.into()),
            Event::Frontier(profit) => self.frontier.push(profit.to_string()),
            Event::Done(totals) => self.write(subject, totals)?,
            _ => {}
        }
        Ok(())
    }

    fn finish(mut self: Box<Self>) -> anyhow::Result<Option<Staged>> {
        if let Some(total) = self.summed.as_deref().and_then(Totals::sum) {
            write_line(&mut self.out, &json!({ "total": TotalsJson::new(&Rules::default(), &total) }))?;
        }
        Ok(Some(Staged::unbuffer(self.out)?))
    }
}
