//! `profit._native`: hands NumPy columns to the library, and its events back as columns. `_native.pyi` has the types.

mod answer;
mod refusal;
mod setup;
mod ticks;

use std::time::{Duration, Instant};

use answer::Answer;
use numpy::{IntoPyArray, PyArray1, PyReadonlyArray1};
use profit_service::{
    Side,
    bindings::{draw, feed_while, names, panel, suspects},
};
use pyo3::{
    exceptions::{PyInterruptedError, PyValueError},
    prelude::*,
    types::PyDict,
};
use refusal::refuse;
use setup::Setup;
use ticks::{Column, Columns, slice};

/// Looking for Ctrl-C needs the interpreter, which a busy thread gives up only every 5 ms.
const CHECK_INTERVAL: Duration = Duration::from_millis(100);

/// Gathers a solver's events until they are taken.
#[pyclass(module = "profit._native")]
struct Solver {
    solver: Option<profit_service::Solver>,
    answer: Answer,
}

fn finished() -> PyErr {
    PyValueError::new_err("this solver has finished; make a new one")
}

fn check_is_wanted(py: Python<'_>, abandoned: Option<&Py<PyAny>>) -> PyResult<()> {
    match abandoned {
        Some(event) if event.call_method0(py, "is_set")?.is_truthy(py)? => Err(PyInterruptedError::new_err(())),
        _ => py.check_signals(),
    }
}

#[pymethods]
impl Solver {
    #[new]
    fn new(setup: &Setup) -> Self {
        Self { solver: Some(setup.solver.clone()), answer: Answer::default() }
    }

    /// Stops at Ctrl-C, or once the event `abandoned` is set.
    fn feed(&mut self, py: Python<'_>, columns: Columns<'_>, abandoned: Option<Py<PyAny>>) -> PyResult<()> {
        let (solver, answer, ticks) = (self.solver.as_mut().ok_or_else(finished)?, &mut self.answer, columns.ticks()?);
        let (mut checked, mut interruption) = (Instant::now(), Ok(()));
        let is_wanted = || {
            if checked.elapsed() > CHECK_INTERVAL {
                interruption = Python::attach(|py| check_is_wanted(py, abandoned.as_ref()));
                checked = Instant::now();
            }
            interruption.is_ok()
        };
        let fed = py.detach(|| feed_while(solver, &ticks, is_wanted).map(|events| answer.extend(events)));
        interruption.and(fed.map_err(refuse))
    }

    fn take<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        self.answer.take(py)
    }

    fn finish<'py>(&mut self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        let (solver, answer) = (self.solver.take().ok_or_else(finished)?, &mut self.answer);
        py.detach(|| solver.finish().map(|events| answer.extend(events))).map_err(refuse)?;
        self.take(py)
    }
}

/// Solves each named series again, since a chart needs the running totals.
#[pyfunction]
fn chart(py: Python<'_>, setup: &Setup, series: Vec<(Option<String>, Columns<'_>)>, zone: &str) -> PyResult<String> {
    let solve = |(name, columns): &(Option<String>, Columns<'_>)| {
        let ticks = columns.ticks()?;
        py.detach(|| panel(name.as_deref(), &setup.rules, &ticks, zone)).map_err(refuse)
    };
    Ok(draw(&series.iter().map(solve).collect::<PyResult<Vec<_>>>()?))
}

/// The places of the columns that have the most usual name for `role`, by the lists that price files are read with.
#[pyfunction]
fn find_columns(role: &str, headings: Vec<String>) -> PyResult<Vec<usize>> {
    let having = |test: &dyn Fn(&str) -> bool| Vec::from_iter((0..headings.len()).filter(|&at| test(&headings[at])));
    let named = |list: &str| having(&|heading| names::is(heading, list));
    let in_order = |list: &str| Vec::from_iter(list.split_whitespace().map(named));
    let choices = match role {
        "price" => {
            vec![named(names::CLOSE), having(&names::is_qualified_close), named(names::PRICE), named(names::LAST)]
        }
        "adjusted" => vec![named(names::ADJUSTED)],
        "bid" => vec![named(names::BID)],
        "ask" => vec![named(names::ASK)],
        "bid_size" => vec![named(names::BID_SIZE)],
        "ask_size" => vec![named(names::ASK_SIZE)],
        "time" => vec![named(names::TIME), having(&names::is_time)],
        "symbol" => in_order(names::SYMBOL),
        "quantity" => in_order(names::FILL_QUANTITY),
        "fill_price" => in_order(names::FILL_PRICE),
        "fee" => vec![named(names::FILL_FEE)],
        "side" => in_order(names::FILL_SIDE),
        "tick_index" => vec![named(names::TICK_INDEX)],
        _ => return Err(PyValueError::new_err(format!("no column has the role {role}"))),
    };
    Ok(choices.into_iter().find(|found| !found.is_empty()).unwrap_or_default())
}

#[pyfunction]
fn find_suspects<'py>(
    py: Python<'py>,
    prices: Column<'py, f64>,
    times: Column<'py, i64>,
    adjusted: Column<'py, f64>,
) -> PyResult<Vec<(&'static str, usize, usize)>> {
    let (prices, times, adjusted) = (slice(&prices)?, slice(&times)?, slice(&adjusted)?);
    Ok(py.detach(|| suspects(prices, times, adjusted)))
}

#[pyfunction]
fn is_purchase(words: &str) -> Option<bool> {
    Side::of_fill(words).map(|side| side == Side::Long)
}

/// A single stands for the shortest decimal that prints it: 1.1, and not 1.100000024.
#[pyfunction]
fn widen<'py>(py: Python<'py>, singles: PyReadonlyArray1<'py, f32>) -> PyResult<Bound<'py, PyArray1<f64>>> {
    let (singles, mut buffer) = (singles.as_slice()?, zmij::Buffer::new());
    let widen = move |&single: &f32| buffer.format(single).parse().unwrap_or(single.into());
    Ok(py.detach(|| Vec::<f64>::from_iter(singles.iter().map(widen))).into_pyarray(py))
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Setup, Solver, chart, find_columns, find_suspects, is_purchase, refusal::Refusal, widen};
}
