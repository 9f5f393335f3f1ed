//! Rules and what to include, from the dictionaries that also make the API's messages.

use profit_service::{Calendar, Decimal, Direction, Include, Objective, Rules, Solver};
use pyo3::{exceptions::PyValueError, prelude::*, types::PyDict};

use crate::refusal::refuse;

#[pyclass(frozen, module = "profit._native")]
pub struct Setup {
    pub rules: Rules,
    /// It has seen no ticks.
    pub solver: Solver,
}

pub fn decimal(name: &str, text: &str) -> PyResult<Decimal> {
    text.parse().map_err(|problem| PyValueError::new_err(format!("{name}: \"{text:.40}\" is {problem}")))
}

fn calendar(parts: &Bound<'_, PyAny>) -> PyResult<Calendar> {
    let part = |name: &str| parts.get_item(name)?.extract::<String>();
    Ok(Calendar::every(&part("every")?).in_zone(&part("time_zone")?).starting_at(&part("starts_at")?))
}

fn rules(terms: &Bound<'_, PyDict>) -> PyResult<Rules> {
    let mut rules = Rules::builder();
    for (name, value) in terms {
        let (name, text) = (name.to_string(), value.to_string());
        rules = match (&*name, &*text) {
            ("max_trades", _) => rules.max_trades(value.extract()?),
            ("fee", _) => rules.fee(decimal(&name, &text)?),
            ("fee_rate", _) => rules.fee_rate(decimal(&name, &text)?),
            ("reentry_delay", _) => rules.reentry_delay(value.extract()?),
            ("direction", "DIRECTION_LONG") => rules.direction(Direction::Long),
            ("direction", "DIRECTION_SHORT") => rules.direction(Direction::Short),
            ("direction", "DIRECTION_BOTH") => rules.direction(Direction::Both),
            ("objective", "OBJECTIVE_PROFIT") => rules.objective(Objective::Profit),
            ("objective", "OBJECTIVE_LOG_RETURN") => rules.objective(Objective::LogReturn),
            ("scale", _) => rules.scale(value.extract()?),
            ("max_position", _) => rules.max_position(decimal(&name, &text)?),
            ("session", _) => rules.session(calendar(&value)?),
            ("min_hold", _) => rules.min_hold(value.extract()?),
            ("min_hold_time", _) => rules.min_hold_time(&text),
            ("max_order", _) => rules.max_order(decimal(&name, &text)?),
            ("limit_to_sizes", "True") => rules.limit_to_sizes(),
            _ => return Err(PyValueError::new_err(format!("{name}: {text} is not a rule"))),
        };
    }
    rules.build().map_err(refuse)
}

#[pymethods]
impl Setup {
    #[new]
    fn new(terms: &Bound<'_, PyDict>, wanted: &Bound<'_, PyDict>) -> PyResult<Self> {
        let (rules, mut include) = (rules(terms)?, Include::default());
        for (name, value) in wanted {
            include = match &*name.to_string() {
                "trades" => include.with_trades(),
                "frontier" => include.with_frontier(),
                "periods" => include.with_periods(calendar(&value)?),
                "labels" => include.with_labels(),
                other => return Err(PyValueError::new_err(format!("{other} cannot be included"))),
            };
        }
        Ok(Self { solver: Solver::new(&rules, &include).map_err(refuse)?, rules })
    }
}
