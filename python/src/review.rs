//! Reviews and comparisons of tables that have been read.

use std::ops::Range;

use profit_service::{
    Calendar, Change, Decimal, Direction, Evidence, Inquiry, Review, Side,
    internals::{
        Terms, calendar_parts, messages,
        review::{self, Account, Sheet, verdict},
        table::{Refusal, Series},
        terms,
    },
};
use pyo3::{
    exceptions::PyValueError,
    prelude::*,
    types::{IntoPyDict, PyDict},
};

use crate::{
    answer::{Places, Table, decimal},
    clock::{CallersClock, MISSING},
    patience::Patience,
    question::unreadable,
    reading::{BATCH_TICKS, Reading, failed},
    spelling::{refuse, spell},
};

pub fn refuse_table(refusal: Refusal) -> PyErr {
    PyValueError::new_err(spell(&refusal.wording(), &|line| line.to_string()))
}

fn parts(evidence: Evidence) -> (f64, f64, f64) {
    (evidence.excess, evidence.error, evidence.p_value)
}

/// The series in which the caller traded. Each is then reviewed in turn, here or by a server.
#[pyclass(module = "profit._native")]
pub struct Accounts {
    reading: Py<Reading>,
    inquiry: Inquiry,
    /// The places of those series in the reading.
    #[pyo3(get)]
    traded: Vec<usize>,
    accounts: Vec<Account>,
    reviews: Vec<Review>,
    total: Option<Review>,
}

#[pymethods]
impl Accounts {
    #[new]
    fn new(py: Python<'_>, reading: Py<Reading>, what_ifs: Vec<String>) -> PyResult<Self> {
        let loaded = &reading.get().loaded;
        let changes: Vec<Change> =
            what_ifs.iter().map(|text| text.parse()).collect::<Result<_, _>>().map_err(refuse)?;
        let inquiry =
            loaded.periods.iter().cloned().fold(Inquiry::default().with_what_ifs(changes), Inquiry::with_periods);
        let recorded =
            py.detach(|| Patience::new(None).supervise(|supervisor| loaded.accounts(&inquiry, supervisor)))?;
        let (traded, accounts) = recorded.map_err(refuse_table)?;
        Ok(Self { reading, inquiry, traded, accounts, reviews: Vec::new(), total: None })
    }

    /// Reviews the next series here.
    fn review(&mut self, py: Python<'_>) -> PyResult<()> {
        let account = &self.accounts[self.reviews.len()];
        let review =
            py.detach(|| Patience::new(None).supervise(|supervisor| account.review(&self.inquiry, supervisor)))?;
        self.reviews.push(review.map_err(refuse)?);
        Ok(())
    }

    /// The requests with which a server would review the next series.
    fn encode(&self, py: Python<'_>) -> PyResult<Vec<Vec<u8>>> {
        let series = self.series(self.reviews.len());
        let mut reader = self.reading.get().loaded.ticks(series, true);
        let mut requests = vec![messages::encode_review_opening(&series.rules, &self.inquiry)];
        while let Some(ticks) = py.detach(|| reader.next_ticks(BATCH_TICKS)).map_err(failed)? {
            requests.push(messages::encode_review_batch(ticks));
        }
        Ok(requests)
    }

    /// Takes that server's pieces of the review.
    fn decode(&mut self, pieces: Vec<Vec<u8>>) -> PyResult<()> {
        self.reviews.push(messages::decode_review(&pieces).map_err(unreadable)?);
        Ok(())
    }

    /// Reviews them as one portfolio. Returns whether that is all of the caller's trading.
    fn add_up(&mut self, py: Python<'_>) -> PyResult<bool> {
        let Self { accounts, reviews, inquiry, .. } = &*self;
        let total = py.detach(|| {
            Patience::new(None).supervise(|supervisor| review::total(accounts, reviews, inquiry, supervisor))
        })?;
        self.total = Some(total.map_err(refuse)?);
        Ok(self.reading.get().loaded.has_total)
    }

    /// The attributes of one series' review, or with `None` those of the portfolio's. So it is for the methods below.
    fn attributes<'py>(&self, py: Python<'py>, at: Option<usize>) -> PyResult<Bound<'py, PyDict>> {
        let reading = self.reading.get();
        let (range, review) = self.select(at);
        let mut round_trips = Table::default();
        for at in range {
            let places = &mut reading.loaded.lookup(self.series(at));
            add_round_trips(&mut round_trips, &self.reviews[at], places, reading.clock.as_ref());
        }
        all_attributes(py, review, at.is_some(), round_trips, reading.clock.as_ref())
    }

    /// A whole document, or only what a notebook shows.
    fn html(&self, py: Python<'_>, at: Option<usize>, capital: Option<f64>, is_document: bool) -> PyResult<String> {
        let loaded = &self.reading.get().loaded;
        let (range, whole) = self.select(at);
        let sheet = Sheet {
            names: &Vec::from_iter(range.clone().map(|at| loaded.name(self.series(at)))),
            accounts: &self.accounts[range.clone()],
            reviews: &self.reviews[range],
            whole,
            is_partial: at.is_none() && !loaded.has_total,
            inquiry: &self.inquiry,
            capital,
            time_zone: loaded.zone_name(),
        };
        let render = if is_document { Sheet::document } else { Sheet::fragment };
        py.detach(|| Patience::new(None).supervise(|supervisor| render(&sheet, supervisor)))?.map_err(refuse)
    }

    /// Each day that has ticks, by its date, with the caller's result at its end.
    fn days(&self, py: Python<'_>, at: Option<usize>) -> PyResult<Vec<(String, f64)>> {
        let accounts = &self.accounts[self.select(at).0];
        let calendar = self.inquiry.calendar("1d", self.reading.get().loaded.zone_name());
        let days = py.detach(|| {
            Patience::new(None).supervise(|supervisor| review::period_ends(accounts, &calendar, supervisor))
        })?;
        Ok(days.map_err(refuse)?.into_iter().map(|(date, value)| (date, value.to_double())).collect())
    }
}

impl Accounts {
    fn series(&self, at: usize) -> &Series {
        &self.reading.get().loaded.series[self.traded[at]]
    }

    fn select(&self, at: Option<usize>) -> (Range<usize>, &Review) {
        match at {
            Some(at) => (at..at + 1, &self.reviews[at]),
            None => (0..self.reviews.len(), self.total.as_ref().expect("they have been added up")),
        }
    }
}

pub fn add_round_trips(table: &mut Table, review: &Review, places: &mut impl Places, clock: Option<&CallersClock>) {
    for trip in &review.round_trips {
        let [entry, exit] = [trip.entry, trip.exit].map(|end| places.row(end.index) as i64);
        let [entry_time, exit_time] = [trip.entry, trip.exit]
            .map(|end| clock.map_or(MISSING, |clock| clock.show(places.time(end.index, end.time))));
        let amounts =
            [trip.entry.price, trip.exit.price, trip.quantity, trip.profit, trip.most_favorable, trip.most_adverse];
        table.push(
            [(trip.side == Side::Long).into(), entry, exit, entry_time, exit_time, trip.is_open.into()],
            amounts.map(|amount| Some(amount.to_double())),
        );
    }
}

/// A portfolio has no rules of its own.
pub fn all_attributes<'py>(
    py: Python<'py>,
    review: &Review,
    has_rules: bool,
    round_trips: Table,
    clock: Option<&CallersClock>,
) -> PyResult<Bound<'py, PyDict>> {
    let shape = (true, clock.is_some());
    let periods = Table::of_periods(review.periods.iter().copied(), true, clock);
    let attributes = review_attributes(py, review)?;
    attributes.set_item("rules", has_rules.then(|| keywords(py, terms(&review.rules))).transpose()?)?;
    attributes.set_item("_round_trips", round_trips.into_columns(py, "round_trips", shape)?)?;
    attributes.set_item("_periods", periods.into_columns(py, "periods", shape)?)?;
    attributes.set_item("_clock", clock.map(|clock| clock.describe(py)).transpose()?)?;
    Ok(attributes)
}

/// All but its rules and its long lists.
fn review_attributes<'py>(py: Python<'py>, review: &Review) -> PyResult<Bound<'py, PyDict>> {
    let counts = [
        ("round_trip_count", review.round_trip_count),
        ("winning_count", review.winning_count),
        ("losing_count", review.losing_count),
    ];
    let attributes = counts.into_py_dict(py)?;
    for (name, amount) in [
        ("profit", review.profit),
        ("achieved_profit", review.achieved_profit),
        ("fees", review.fees),
        ("max_drawdown", review.max_drawdown),
        ("winning_profit", review.winning_profit),
        ("losing_profit", review.losing_profit),
    ] {
        attributes.set_item(name, decimal(py, amount)?)?;
    }
    let what_ifs = review.what_ifs.iter().map(|what_if| {
        let (excess, error, p_value) = parts(what_if.evidence);
        let size = (what_if.kind.ticks(), what_if.kind.fraction().map(Decimal::to_double));
        (what_if.kind.name(), size.0, size.1, what_if.change.to_double(), excess, error, p_value, what_if.advised)
    });
    attributes.set_item("carry_cost", review.carry_cost.map(|cost| decimal(py, cost)).transpose()?)?;
    attributes.set_item("capture_ratio", review.capture_ratio())?;
    attributes.set_item("broken_rules", &review.broken_rules)?;
    attributes.set_item("benchmark_profit", review.benchmark_profit)?;
    attributes.set_item(
        "verdict",
        format!("{}.\n{}", verdict::headline(review), verdict::sentences(review, None).join("\n")),
    )?;
    attributes.set_item("_luck", parts(review.luck))?;
    attributes.set_item("_what_ifs", Vec::from_iter(what_ifs))?;
    Ok(attributes)
}

/// The rules that are set, as keywords.
fn keywords<'py>(py: Python<'py>, terms: &Terms) -> PyResult<Bound<'py, PyDict>> {
    let cost = |cost: Decimal| Some(cost).filter(|&cost| cost != Decimal::default());
    let keywords = [("direction", Direction::NAMES[terms.sides() as usize].0)].into_py_dict(py)?;
    for (name, amount) in [
        ("max_position", terms.max_position),
        ("multiplier", terms.multiplier),
        ("fee", cost(terms.fee)),
        ("fee_rate", cost(terms.fee_rate)),
        ("max_order", terms.max_order),
    ] {
        amount.into_iter().try_for_each(|amount| keywords.set_item(name, decimal(py, amount)?))?;
    }
    let wait = |ticks: u32| Some(ticks).filter(|&ticks| ticks > 0);
    for (name, count) in [
        ("max_trades", terms.max_trades),
        ("reentry_delay", wait(terms.reentry_delay)),
        ("min_hold", wait(terms.min_hold)),
        ("scale", terms.scale),
    ] {
        count.into_iter().try_for_each(|count| keywords.set_item(name, count))?;
    }
    let no_session = Calendar::default();
    let session = ["session", "time_zone", "day_starts"]
        .into_iter()
        .zip(calendar_parts(terms.session.as_ref().unwrap_or(&no_session)));
    for (name, text) in session.chain(terms.min_hold_time.as_deref().map(|span| ("min_hold_time", span))) {
        Some(text).filter(|text| !text.is_empty()).into_iter().try_for_each(|text| keywords.set_item(name, text))?;
    }
    terms
        .limit_to_sizes
        .then_some(true)
        .into_iter()
        .try_for_each(|is_set| keywords.set_item("limit_to_sizes", is_set))?;
    Ok(keywords)
}

/// A variant's place among those given, its result, its drawdown, its round trips, and the three parts of its luck.
type Standing = (usize, f64, f64, u64, f64, f64, f64);

/// Compares the variants of `readings`, which all have the same prices.
#[pyfunction]
pub fn compare(py: Python<'_>, variant_count: usize, readings: &Bound<'_, PyAny>) -> PyResult<Vec<Standing>> {
    review::Sweep::check_count(variant_count).map_err(refuse)?;
    let mut sweep = None;
    let patience = &mut Patience::new(None);
    for reading in readings.try_iter()? {
        let reading = reading?.cast_into::<Reading>()?;
        let loaded = &reading.get().loaded;
        let add = |supervisor: &mut dyn review::Supervisor| {
            if sweep.is_none() {
                sweep = Some(loaded.sweep(supervisor)?);
            }
            sweep.iter_mut().try_for_each(|sweep| loaded.add_variants(sweep, supervisor))
        };
        py.detach(|| patience.supervise(add))?.map_err(refuse_table)?;
    }
    let Some(sweep) = sweep else { return Ok(Vec::new()) };
    let standings = py.detach(|| patience.supervise(|supervisor| sweep.finish(supervisor)))?.map_err(refuse)?;
    let row = |standing: profit_service::Standing| {
        let (excess, error, p_value) = parts(standing.luck);
        let [profit, drawdown] = [standing.achieved_profit, standing.max_drawdown].map(Decimal::to_double);
        (standing.variant, profit, drawdown, standing.round_trip_count, excess, error, p_value)
    };
    Ok(standings.into_iter().map(row).collect())
}
