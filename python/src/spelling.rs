//! Puts errors and notes in Python's words: each option is a keyword, and each place is a row's label.

use profit_service::{
    Error, Field,
    internals::{Phrase, Wording, table::Refusal},
};
use pyo3::{exceptions::PyValueError, prelude::*};

fn argument(field: Field) -> &'static str {
    match field.name() {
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
    }
}

fn keyword(setting: &str, values: &[String]) -> String {
    let name = match setting {
        "symbol_column" if values.iter().any(|value| value == "none") => return "symbol_column=\"none\"".into(),
        "sort" | "all_columns" => return format!("{setting}=True"),
        "symbol_column" => "by",
        "fills_column" => "fills_columns",
        "fills_side" => "fills_sides",
        "column" => "price",
        "from" => "from_",
        other => other.trim_end_matches("_column"),
    };
    let literal = |value: &str| {
        if value.starts_with('"') || value.parse::<f64>().is_ok() { value.to_owned() } else { format!("{value:?}") }
    };
    let pair = |value: &String| {
        let (key, value) = value.split_once('=').filter(|_| name.starts_with("fills_"))?;
        Some(format!("{}: {}", literal(key), literal(value)))
    };
    match values {
        [only] if let Some(pair) = pair(only) => format!("{name}={{{pair}}}"),
        [] => format!("{name}="),
        [only] => format!("{name}={}", literal(only)),
        _ => format!("{name}=[{}]", Vec::from_iter(values.iter().map(|value| literal(value))).join(", ")),
    }
}

/// `place` says what a line is called.
pub fn spell(wording: &Wording, place: &dyn Fn(u64) -> String) -> String {
    let spell_one = |phrase: &Phrase| match phrase {
        Phrase::Text(text) => text.clone(),
        Phrase::Field(field) => argument(*field).into(),
        Phrase::Setting(setting, values) => keyword(setting, values),
        Phrase::Line(line) => place(*line),
    };
    wording.phrases().iter().map(spell_one).collect()
}

pub fn refuse(error: Error) -> PyErr {
    PyValueError::new_err(spell(&error.into(), &|line| line.to_string()))
}

/// The caller's tables, which know what their rows are called.
#[derive(Clone, Copy)]
pub struct Tables<'a, 'py> {
    pub data: Option<&'a Bound<'py, PyAny>>,
    pub fills: Option<&'a Bound<'py, PyAny>>,
    /// In a stream, the rows before those of `data`.
    pub first_row: u64,
}

impl Tables<'_, '_> {
    /// `table` is the name of the table that the words are about.
    pub fn spell(self, wording: &Wording, table: &str) -> String {
        let fills = self.fills.filter(|fills| fills.getattr("name").is_ok_and(|name| name.to_string() == table));
        let first_row = if fills.is_some() { 0 } else { self.first_row };
        spell(wording, &|line| {
            let source = fills.or(self.data).zip(line.checked_sub(first_row));
            let label = source.and_then(|(source, row)| source.call_method1("row_name", (row,)).ok());
            label.map_or_else(|| format!("row {line} of the stream"), |label| label.to_string())
        })
    }

    pub fn refuse(self, refusal: Refusal) -> PyErr {
        PyValueError::new_err(self.spell(&refusal.wording(), &refusal.table))
    }
}
