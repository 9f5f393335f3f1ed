//! Gathers events into columns. `Answer` of `_answer.py` describes the result.

use std::mem::take;

use numpy::{IntoPyArray, PyArrayMethods};
use profit_service::{Decimal, Event, Events, Labels, Period, Side, Totals};
use pyo3::{intern, prelude::*, types::PyDict};

/// NumPy's own mark for a missing time, which serves for a missing index too.
const MISSING: i64 = i64::MIN;

/// Rows of whole numbers and of doubles. Python gives the columns their names.
#[derive(Default)]
struct Table {
    row_count: usize,
    whole_numbers: Vec<i64>,
    doubles: Vec<f64>,
}

impl Table {
    fn push<const N: usize, const M: usize>(&mut self, whole_numbers: [i64; N], money: [Option<Decimal>; M]) {
        self.row_count += 1;
        self.whole_numbers.extend(whole_numbers);
        self.doubles.extend(money.map(|money| money.map_or(f64::NAN, Decimal::to_double)));
    }

    fn push_period(&mut self, period: &Period) {
        self.push([period.start_time, period.tick_count as i64], [Some(period.profit), period.achieved_profit]);
    }

    fn move_into(&mut self, answer: &Bound<'_, PyDict>, name: &str) -> PyResult<()> {
        let Self { row_count, whole_numbers, doubles } = take(self);
        if row_count == 0 {
            return Ok(());
        }
        let (py, shape) = (answer.py(), |length: usize| [row_count, length / row_count]);
        let (whole_shape, double_shape) = (shape(whole_numbers.len()), shape(doubles.len()));
        let whole_numbers = whole_numbers.into_pyarray(py).reshape(whole_shape)?;
        answer.set_item(name, (whole_numbers, doubles.into_pyarray(py).reshape(double_shape)?))
    }
}

#[derive(Default)]
pub struct Answer {
    totals: Totals,
    trades: Table,
    fills: Table,
    periods: Table,
    frontier: Vec<String>,
    labels: Option<Box<Labels>>,
}

impl Answer {
    pub fn extend(&mut self, events: Events) {
        for event in events {
            match event {
                Event::Trade(trade) => {
                    let (entry, exit, sign) = (trade.entry, trade.exit, if trade.side == Side::Long { 1 } else { -1 });
                    let [entry_time, exit_time] = [entry.time, exit.time].map(|time| time.unwrap_or(MISSING));
                    let settled_index = trade.settled_index.map_or(MISSING, |index| index as i64);
                    self.trades.push(
                        [sign, entry.index as i64, exit.index as i64, entry_time, exit_time, settled_index],
                        [Some(entry.price), Some(exit.price), Some(trade.profit), trade.quantity],
                    );
                }
                Event::Fill(fill) => {
                    let settled_index = fill.settled_index.map_or(MISSING, |index| index as i64);
                    let whole_numbers = [fill.index as i64, fill.time.unwrap_or(MISSING), settled_index];
                    self.fills.push(whole_numbers, [Some(fill.quantity), fill.price]);
                }
                Event::Period(period) => self.periods.push_period(&period),
                Event::Frontier(profit) => self.frontier.push(profit.into()),
                Event::Labels(labels) => self.labels = Some(labels),
                Event::Totals(totals) | Event::Done(totals) => self.totals = totals,
                _ => {}
            }
        }
    }

    /// The totals, and whatever else has come since it was last taken.
    pub fn take<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (answer, totals) = (PyDict::new(py), &self.totals);
        answer.set_item(intern!(py, "profit"), String::from(totals.profit))?;
        answer.set_item(intern!(py, "counts"), (totals.trade_count, totals.tick_count, totals.rounded_count))?;
        if let Some(volume) = totals.volume {
            answer.set_item("volume", String::from(volume))?;
        }
        if let Some(achieved) = totals.achieved_profit {
            answer.set_item("achieved_profit", String::from(achieved))?;
            answer.set_item("broken_rules", Vec::from_iter(totals.broken_rules.names()))?;
        }
        let mut current_period = Table::default();
        totals.current_period.iter().for_each(|period| current_period.push_period(period));
        current_period.move_into(&answer, "current_period")?;
        self.trades.move_into(&answer, "trades")?;
        self.fills.move_into(&answer, "fills")?;
        self.periods.move_into(&answer, "periods")?;
        if !self.frontier.is_empty() {
            answer.set_item("frontier", take(&mut self.frontier))?;
        }
        if let Some(labels) = self.labels.take() {
            let Labels {
                positions, long_advantages, short_advantages, known_indices, profits, achieved_profits, ..
            } = *labels;
            let doubles = [positions, long_advantages, short_advantages, profits, achieved_profits];
            answer
                .set_item("labels", (known_indices.into_pyarray(py), doubles.map(|column| column.into_pyarray(py))))?;
        }
        Ok(answer)
    }
}
