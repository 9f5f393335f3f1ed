//! Borrows NumPy columns as ticks, without a copy.

use numpy::{Element, PyArray1, PyArrayMethods, PyReadonlyArray1};
use profit_service::{Fill, Ticks};
use pyo3::prelude::*;

use crate::setup::decimal;

pub type Column<'py, T> = Option<PyReadonlyArray1<'py, T>>;

/// `Ticks` of `_ticks.py`.
#[derive(FromPyObject)]
pub struct Columns<'py> {
    #[pyo3(attribute("bids"), from_py_with = if_of_this_type)]
    double_bids: Column<'py, f64>,
    #[pyo3(attribute("asks"), from_py_with = if_of_this_type)]
    double_asks: Column<'py, f64>,
    #[pyo3(attribute("bids"), from_py_with = if_of_this_type)]
    fixed_bids: Column<'py, i64>,
    #[pyo3(attribute("asks"), from_py_with = if_of_this_type)]
    fixed_asks: Column<'py, i64>,
    times: Column<'py, i64>,
    positions: Column<'py, i32>,
    bid_sizes: Column<'py, f64>,
    ask_sizes: Column<'py, f64>,
    /// Each has its tick, quantity, price and fee.
    fills: Vec<(u64, String, Option<String>, Option<String>)>,
}

fn if_of_this_type<'py, T: Element>(column: &Bound<'py, PyAny>) -> PyResult<Column<'py, T>> {
    Ok(column.cast::<PyArray1<T>>().ok().map(|array| array.try_readonly()).transpose()?)
}

pub fn slice<'a, T: Element>(column: &'a Column<'_, T>) -> PyResult<&'a [T]> {
    Ok(column.as_ref().map_or(Ok(&[][..]), |column| column.as_slice())?)
}

impl Columns<'_> {
    pub fn ticks(&self) -> PyResult<Ticks<'_>> {
        let prices = match (&self.fixed_bids, self.double_asks.is_some() || self.fixed_asks.is_some()) {
            (None, false) => Ticks::prices(slice(&self.double_bids)?),
            (None, true) => Ticks::quotes(slice(&self.double_bids)?, slice(&self.double_asks)?),
            (Some(_), false) => Ticks::fixed_prices(slice(&self.fixed_bids)?),
            (Some(_), true) => Ticks::fixed_quotes(slice(&self.fixed_bids)?, slice(&self.fixed_asks)?),
        };
        let mut fills = Vec::with_capacity(self.fills.len());
        for (index, quantity, price, fee) in &self.fills {
            let optional = |text: &Option<String>| text.as_deref().map(|text| decimal("fills", text)).transpose();
            let mut fill = Fill::new(*index, decimal("fills", quantity)?);
            (fill.price, fill.fee) = (optional(price)?, optional(fee)?);
            fills.push(fill);
        }
        Ok(prices
            .with_times(slice(&self.times)?)
            .with_positions(slice(&self.positions)?)
            .with_sizes(slice(&self.bid_sizes)?, slice(&self.ask_sizes)?)
            .with_fills(fills))
    }
}
