//! Gathers events into the attributes of a `Solution`.

use std::mem::take;

use numpy::IntoPyArray;
use profit_service::{Decimal, Direction, Event, Labels, Period, Side, Totals, internals::Terms};
use pyo3::{
    intern,
    prelude::*,
    sync::PyOnceLock,
    types::{IntoPyDict, PyDict, PyType},
};

use crate::clock::{CallersClock, MISSING};

/// Says where and when a tick is in the caller's own data.
pub trait Places {
    fn row(&mut self, tick: u64) -> u64 {
        tick
    }

    /// `time` is the one that the solver had.
    fn time(&mut self, _tick: u64, time: Option<i64>) -> Option<i64> {
        time
    }
}

/// For ticks that are the caller's rows as they stand.
pub struct AsSolved;

impl Places for AsSolved {}

/// The columns of whole numbers, and then those of doubles.
fn column_names(table: &str) -> [&'static [&'static str]; 2] {
    match table {
        "trades" => [
            &["side", "entry_index", "exit_index", "entry_time", "exit_time", "settled_index"],
            &["entry_price", "exit_price", "profit", "quantity"],
        ],
        "round_trips" => [
            &["side", "entry_index", "exit_index", "entry_time", "exit_time", "is_open"],
            &["entry_price", "exit_price", "quantity", "profit", "most_favorable", "most_adverse"],
        ],
        "fills" => [&["tick_index", "time", "settled_index"], &["quantity", "price"]],
        _ => [&["start_time", "tick_count"], &["profit", "achieved_profit", "capture_ratio"]],
    }
}

#[derive(Default)]
pub struct Table {
    whole_numbers: [Vec<i64>; 6],
    doubles: [Vec<f64>; 6],
}

/// Whether trades have a quantity, and whether there are times.
type Shape = (bool, bool);

impl Table {
    pub fn push<const N: usize, const M: usize>(&mut self, whole_numbers: [i64; N], doubles: [Option<f64>; M]) {
        self.whole_numbers.iter_mut().zip(whole_numbers).for_each(|(column, value)| column.push(value));
        self.doubles.iter_mut().zip(doubles).for_each(|(column, value)| column.push(value.unwrap_or(f64::NAN)));
    }

    /// Nothing was made in the periods before the first fill.
    pub fn of_periods(
        periods: impl IntoIterator<Item = Period>,
        is_scored: bool,
        clock: Option<&CallersClock>,
    ) -> Self {
        let mut table = Self::default();
        for mut period in periods {
            period.achieved_profit = period.achieved_profit.or(is_scored.then(Decimal::default));
            let start = clock.map_or(MISSING, |clock| clock.show(Some(period.start_time)));
            let [best, achieved] = doubles([Some(period.profit), period.achieved_profit]);
            table.push([start, period.tick_count as i64], [best, achieved, period.capture_ratio()]);
        }
        table
    }

    pub fn into_columns<'py>(
        self,
        py: Python<'py>,
        name: &str,
        (has_quantity, has_times): Shape,
    ) -> PyResult<Bound<'py, PyDict>> {
        let [whole_names, double_names] = column_names(name);
        let whole_numbers = whole_names.iter().zip(self.whole_numbers.map(|column| column.into_pyarray(py).into_any()));
        let doubles = double_names.iter().zip(self.doubles.map(|column| column.into_pyarray(py).into_any()));
        let mut named = Vec::from_iter(whole_numbers.chain(doubles));
        named.retain(|&(&column, _)| {
            (has_times || !column.ends_with("time")) && (has_quantity || (name, column) != ("trades", "quantity"))
        });
        // A fill's settled index comes last, as in the command line's CSV.
        named.sort_by_key(|&(&column, _)| (name, column) == ("fills", "settled_index"));
        named.into_py_dict(py)
    }
}

/// The columns of a table that has no rows, and so is left out of an answer.
#[pyfunction]
pub fn empty_table<'py>(
    py: Python<'py>,
    name: &str,
    has_quantity: bool,
    has_times: bool,
) -> PyResult<Bound<'py, PyDict>> {
    Table::default().into_columns(py, name, (has_quantity, has_times))
}

fn doubles<const N: usize>(amounts: [Option<Decimal>; N]) -> [Option<f64>; N] {
    amounts.map(|amount| amount.map(Decimal::to_double))
}

pub fn decimal(py: Python<'_>, value: Decimal) -> PyResult<Bound<'_, PyAny>> {
    static DECIMAL: PyOnceLock<Py<PyType>> = PyOnceLock::new();
    DECIMAL.import(py, "decimal", "Decimal")?.call1((String::from(value),))
}

#[derive(Default)]
pub struct Answer {
    pub clock: Option<CallersClock>,
    /// The table layer puts prices on the grid, so it counts those that were rounded, and the solver sees none.
    pub rounded_count: u64,
    pub labels: Option<Box<Labels>>,
    has_quantity: bool,
    pub totals: Totals,
    trades: Table,
    fills: Table,
    periods: Vec<Period>,
    frontier: Vec<Decimal>,
}

impl Answer {
    pub fn new(terms: &Terms, clock: Option<CallersClock>) -> Self {
        Self { clock, has_quantity: terms.max_position.is_some(), ..Self::default() }
    }

    pub fn extend(&mut self, events: impl IntoIterator<Item = Event>, places: &mut impl Places) {
        for event in events {
            let mut time =
                |tick, time| self.clock.as_ref().map_or(MISSING, |clock| clock.show(places.time(tick, time)));
            match event {
                Event::Trade(trade) => {
                    let [entry_time, exit_time] = [trade.entry, trade.exit].map(|end| time(end.index, end.time));
                    let [entry, exit] = [trade.entry, trade.exit].map(|end| places.row(end.index) as i64);
                    let settled = trade.settled_index.map_or(MISSING, |tick| places.row(tick) as i64);
                    self.trades.push(
                        [(trade.side == Side::Long).into(), entry, exit, entry_time, exit_time, settled],
                        doubles([Some(trade.entry.price), Some(trade.exit.price), Some(trade.profit), trade.quantity]),
                    );
                }
                Event::Fill(fill) => {
                    let time = time(fill.index, fill.time);
                    let settled = fill.settled_index.map_or(MISSING, |tick| places.row(tick) as i64);
                    self.fills.push(
                        [places.row(fill.index) as i64, time, settled],
                        doubles([Some(fill.quantity), fill.price]),
                    );
                }
                Event::Period(period) => self.periods.push(period),
                Event::Frontier(profit) => self.frontier.push(profit),
                Event::Labels(labels) => self.labels = Some(labels),
                Event::Totals(totals) | Event::Done(totals) => self.totals = totals,
                _ => {}
            }
        }
    }

    /// The totals, and whatever else has come since it was last taken. What is empty or unset is left out.
    pub fn take<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let answer = PyDict::new(py);
        let totals = &self.totals;
        answer.set_item(intern!(py, "profit"), decimal(py, totals.profit)?)?;
        answer.set_item(intern!(py, "trade_count"), totals.trade_count)?;
        answer.set_item(intern!(py, "tick_count"), totals.tick_count)?;
        answer.set_item(intern!(py, "rounded_count"), totals.rounded_count + self.rounded_count)?;
        if let Some(volume) = totals.volume {
            answer.set_item("volume", decimal(py, volume)?)?;
        }
        if let Some(achieved) = totals.achieved_profit {
            answer.set_item("achieved_profit", decimal(py, achieved)?)?;
            answer.set_item("capture_ratio", totals.capture_ratio())?;
            answer.set_item("broken_rules", Vec::from_iter(totals.broken_rules.names()))?;
        }
        if let Some(held) = totals.held {
            let rules = PyDict::new(py);
            rules.set_item("max_position", decimal(py, held.max_position)?)?;
            rules.set_item("direction", Direction::NAMES[held.direction as usize].0)?;
            answer.set_item("held", rules)?;
        }
        if !self.frontier.is_empty() {
            let frontier = self.frontier.drain(..).map(|profit| decimal(py, profit));
            answer.set_item("frontier", frontier.collect::<PyResult<Vec<_>>>()?)?;
        }
        if self.has_quantity {
            answer.set_item("_has_quantity", true)?;
        }
        if let Some(clock) = &self.clock {
            answer.set_item("_clock", clock.describe(py)?)?;
        }
        let is_scored = totals.achieved_profit.is_some();
        let tables = [
            ("trades", take(&mut self.trades)),
            ("fills", take(&mut self.fills)),
            ("periods", Table::of_periods(self.periods.drain(..), is_scored, self.clock.as_ref())),
            ("current_period", Table::of_periods(totals.current_period, is_scored, self.clock.as_ref())),
        ];
        for (name, table) in tables.into_iter().filter(|(_, table)| !table.doubles[0].is_empty()) {
            answer.set_item(
                format!("_{name}"),
                table.into_columns(py, name, (self.has_quantity, self.clock.is_some()))?,
            )?;
        }
        Ok(answer)
    }
}
