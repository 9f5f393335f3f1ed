//! The library's errors, with each input under the name that it has in Python.

use profit_service::{Error, Field};
use pyo3::{create_exception, exceptions::PyValueError, prelude::*};

create_exception!(profit._native, Refusal, PyValueError, "Its arguments are the input, the tick and the problem.");

fn argument(field: Field) -> String {
    let name = match field.name() {
        "prices" | "fixed_prices" => "price",
        "bids" | "fixed_bids" => "bid",
        "asks" | "fixed_asks" => "ask",
        "times" => "time",
        "positions" => "position",
        "bid_sizes" => "bid_size",
        "ask_sizes" => "ask_size",
        "session.every" => "session",
        "periods.every" => "periods",
        "session.time_zone" | "periods.time_zone" => "time_zone",
        "session.starts_at" | "periods.starts_at" => "day_starts",
        same => same,
    };
    name.into()
}

pub fn refuse(error: Error) -> PyErr {
    Refusal::new_err((error.field().map(argument), error.index(), error.problem(argument)))
}
