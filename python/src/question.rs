//! The rules and what to include, checked once for any number of calls.

use std::{collections::HashMap, sync::OnceLock, thread};

use numpy::{PyArray1, PyArrayMethods};
use profit_service::{
    Calendar, Include, Rules, Solver, Ticks,
    internals::{
        DEFAULT_SCALE, Terms, Variation,
        messages::{self, Unreadable},
        table::{self, Clock, Purpose, Scaling, are_plainly_ordinary},
    },
};
use pyo3::{exceptions::PyValueError, prelude::*, types::PyDict};

use crate::{
    answer::{Answer, AsSolved},
    clock::CallersClock,
    keywords::{GivenRules, varied},
    patience::Patience,
    spelling::refuse,
};

/// A bare array that is longer than this is looked over on another thread while it is solved, in parts of this length.
const PART_TICKS: usize = 1 << 18;

#[derive(Clone)]
#[pyclass(frozen, module = "profit._native")]
pub struct Question {
    pub table: table::Question,
    /// Without the periods, whose zone may come from the data.
    include: Include,
    /// As they are sent to a stored series.
    rules: Rules,
    /// It has seen no ticks.
    solver: Solver,
    pub variation: Option<Variation>,
    /// The zone and the start of the day that were given.
    calendar: Calendar,
}

pub fn unreadable(error: Unreadable) -> PyErr {
    PyValueError::new_err(format!("the server's answer cannot be read: {error}"))
}

fn with_periods(include: &Include, periods: Option<&Calendar>) -> Include {
    periods.into_iter().cloned().fold(include.clone(), Include::with_periods)
}

impl Question {
    pub fn include(&self, periods: Option<&Calendar>) -> Include {
        with_periods(&self.include, periods)
    }
}

#[pymethods]
impl Question {
    /// `stored` has the encoded rules of a stored series, over which `keywords` are laid. `by_symbol` has the
    /// keywords of each symbol, where they differ.
    #[new]
    #[pyo3(signature = (keywords, *, trades=false, frontier=false, periods=None, purpose="solve", stored=None, by_symbol=HashMap::new()))]
    fn new(
        keywords: &Bound<'_, PyDict>,
        trades: bool,
        frontier: bool,
        periods: Option<&str>,
        purpose: &str,
        stored: Option<&[u8]>,
        by_symbol: HashMap<String, Bound<'_, PyDict>>,
    ) -> PyResult<Self> {
        let base = stored.map(messages::decode_terms).transpose().map_err(unreadable)?.unwrap_or_default();
        let given = GivenRules::over(base, keywords)?;
        let rules = given.terms.clone().check().map_err(refuse)?;
        let periods = periods.map(|every| given.calendar(every));
        let calendar = given.calendar("");
        let mut include = Include::default();
        let adders = [Include::with_trades, Include::with_frontier, Include::with_labels];
        for (_, add) in
            [trades, frontier, purpose == "label"].into_iter().zip(adders).filter(|(is_wanted, _)| *is_wanted)
        {
            include = add(include);
        }
        let solver = Solver::new(&rules, &with_periods(&include, periods.as_ref())).map_err(refuse)?;
        let mut table = table::Question {
            terms: given.terms,
            periods,
            time_zone: given.time_zone,
            scaling: Scaling::Usual,
            purpose: match purpose {
                "label" => Purpose::Label,
                "review" => Purpose::Review,
                _ => Purpose::Solve,
            },
            ..table::Question::default()
        };
        for (symbol, keywords) in by_symbol {
            let terms = GivenRules::over(Terms::default(), &keywords)?.terms;
            terms.clone().check().map_err(refuse)?;
            table.terms_by_symbol.insert(symbol, terms);
        }
        if stored.is_some() {
            // A stored series has its grid and its calendar, whatever its ticks turn out to be.
            table.scaling = Scaling::Fixed(table.terms.scale.unwrap_or(DEFAULT_SCALE));
            table.purpose = Purpose::Store;
            table.time_zone = table.time_zone.or(table.terms.session.as_ref().map(|_| table::TimeZone::UTC));
            let states_scale = keywords.get_item("scale")?.is_some_and(|scale| !scale.is_none());
            table.terms = Terms { scale: table.terms.scale.filter(|_| states_scale), ..table.terms };
        }
        Ok(Self { table, include, rules, solver, variation: None, calendar })
    }

    /// The same question under each combination of some rules' values.
    fn varied(&self, vary: &Bound<'_, PyDict>) -> PyResult<Self> {
        let variation = Variation::new(varied(vary)?, self.calendar.clone()).map_err(refuse)?;
        Ok(Self {
            table: self.table.clone().varied(&variation).map_err(refuse)?,
            variation: Some(variation),
            ..self.clone()
        })
    }

    /// The IANA name of the zone that was given, or of the session's.
    #[getter]
    fn time_zone(&self) -> Option<&str> {
        self.table.time_zone.as_ref()?.iana_name()
    }

    /// The encoded rules and include.
    fn encode(&self) -> (Vec<u8>, Vec<u8>) {
        (messages::encode_rules(&self.rules), messages::encode_include(&self.include(self.table.periods.as_ref())))
    }

    /// The answer in an encoded solution of a stored series.
    fn decode<'py>(&self, py: Python<'py>, solution: &[u8]) -> PyResult<Bound<'py, PyDict>> {
        let clock = CallersClock::new(Clock::Moments(self.table.time_zone.clone()), &[], &[]);
        let mut answer = Answer::new(&self.table.terms, Some(clock));
        answer.extend(messages::decode_solution(solution).map_err(unreadable)?, &mut AsSolved);
        answer.take(py)
    }

    /// Solves a bare array at once if the table layer would leave it as it stands. Otherwise it gives `None`.
    fn solve_plain<'py>(&self, py: Python<'py>, data: &Bound<'py, PyAny>) -> PyResult<Option<Bound<'py, PyDict>>> {
        let Ok(Ok(prices)) = data.cast_exact::<PyArray1<f64>>().map(PyArrayMethods::try_readonly) else {
            return Ok(None);
        };
        let Some(prices) = prices.as_slice().ok().filter(|prices| !prices.is_empty()) else { return Ok(None) };
        let is_plain = OnceLock::new();
        let look_over = || *is_plain.get_or_init(|| are_plainly_ordinary(prices));
        let solve = || {
            let mut solver = self.solver.clone();
            let mut patience = Patience::new(None);
            let mut answer = Answer::new(&self.table.terms, None);
            for part in prices.chunks(PART_TICKS).take_while(|_| is_plain.get() != Some(&false)) {
                let Ok(events) = patience.try_feed(&mut solver, &Ticks::prices(part))? else { return Ok(None) };
                answer.extend(events, &mut AsSolved);
            }
            answer.extend(solver.finish().map_err(refuse)?, &mut AsSolved);
            PyResult::Ok(look_over().then_some(answer))
        };
        let answer = py.detach(|| match prices.len() > PART_TICKS {
            true => thread::scope(|scope| {
                scope.spawn(look_over);
                solve()
            }),
            false if look_over() => solve(),
            false => Ok(None),
        });
        answer?.map(|mut answer| answer.take(py)).transpose()
    }
}
