//! A whole table that has been read, whose series can be solved here or sent to a server.

use std::sync::{Mutex, PoisonError};

use numpy::{Element, PyArray1, PyArrayMethods};
use profit_service::{
    Event, Include, Labels, Solver, Totals,
    internals::{
        Panel, draw,
        formats::open,
        messages, sum,
        table::{self, Loaded, Lookup, Refusal, Scaling, Series, Table},
        terms,
    },
};
use pyo3::{
    prelude::*,
    types::{IntoPyDict, PyDict},
};

use crate::{
    answer::{Answer, AsSolved, Places},
    clock::{CallersClock, Described, MISSING},
    keywords::GivenOptions,
    patience::{Patience, read_patiently},
    question::{Question, unreadable},
    source::Unopened,
    spelling::{Tables, refuse},
};

/// A batch of this many ticks with every column stays under gRPC's usual 4 MiB.
pub const BATCH_TICKS: usize = 1 << 15;

type LabelColumn = fn(&Labels) -> &[f64];

const LABEL_COLUMNS: [(&str, LabelColumn); 7] = [
    ("position", |labels| &labels.positions),
    ("long_advantage", |labels| &labels.long_advantages),
    ("short_advantage", |labels| &labels.short_advantages),
    ("profit", |labels| &labels.profits),
    ("achieved_profit", |labels| &labels.achieved_profits),
    ("long_entry_advantage", |labels| &labels.long_entry_advantages),
    ("short_entry_advantage", |labels| &labels.short_entry_advantages),
];

/// One series' labels, until all are put together.
#[pyclass(frozen)]
struct SeriesLabels(Box<Labels>);

/// One of the API's messages.
type Encoded = Vec<u8>;

#[pyclass(frozen, module = "profit._native")]
pub struct Reading {
    pub loaded: Loaded,
    include: Include,
    needs_times: bool,
    /// `None` if results have no times.
    pub clock: Option<CallersClock>,
    #[pyo3(get)]
    notes: Vec<String>,
    /// Those of each series that has been solved.
    totals: Mutex<Vec<Totals>>,
}

/// After a table has been read, only its temporary file can fail.
pub fn failed(refusal: Refusal) -> PyErr {
    std::io::Error::other(refusal.to_string()).into()
}

/// NumPy asks the system for large pages, so its fresh memory costs far less than ours.
fn filled<T: Element + Copy>(py: Python<'_>, length: usize, value: T) -> PyResult<Bound<'_, PyArray1<T>>> {
    let array = PyArray1::zeros(py, length, false);
    array.readwrite().as_slice_mut()?.fill(value);
    Ok(array)
}

impl Places for Lookup<'_> {
    fn row(&mut self, tick: u64) -> u64 {
        Lookup::row(self, tick as usize).expect("the temporary file has just been read")
    }

    fn time(&mut self, tick: u64, _: Option<i64>) -> Option<i64> {
        Lookup::time(self, tick as usize).expect("the temporary file has just been read")
    }
}

#[pymethods]
impl Reading {
    /// `variants` are tables of fills to compare, in place of `fills`.
    #[new]
    #[pyo3(signature = (question, data, fills, keywords, variants=Vec::new()))]
    fn new(
        question: &Question,
        data: &Bound<'_, PyAny>,
        fills: Option<&Bound<'_, PyAny>>,
        keywords: &Bound<'_, PyDict>,
        variants: Vec<Py<PyAny>>,
    ) -> PyResult<Self> {
        let options = &GivenOptions::new(keywords)?;
        let tables = Tables { data: Some(data), fills, first_row: 0 };
        let prices = Unopened::new(data)?;
        let fills = fills.map(Unopened::new).transpose()?;
        let asked = &match prices {
            Unopened::File(_) => table::Question { scaling: Scaling::AsWritten, ..question.table.clone() },
            Unopened::Frame(_) => table::Question { indexes_rows: true, ..question.table.clone() },
        };
        let time_types = if let Unopened::Frame(frame) = &prices { frame.time_types.clone() } else { Vec::new() };
        let may_be_slow =
            prices.may_be_slow() || !variants.is_empty() || fills.as_ref().is_some_and(Unopened::may_be_slow);
        let variants = &variants;
        let load = move |stoppable: &dyn Fn(Table) -> Table| {
            let prices = stoppable(prices.open(|file| open(file, options.opening()))?);
            let open_fills = |fills: Unopened| fills.open(|file| options.open_fills(file)).map(stoppable);
            if variants.is_empty() {
                return table::load(prices, fills.map(open_fills).transpose()?, &options.table, asked);
            }
            let open_variant = |source: &Py<PyAny>| {
                let unopened =
                    Python::attach(|py| Unopened::new(source.bind(py)).map_err(|error| error.value(py).to_string()));
                open_fills(unopened.map_err(|problem| Refusal {
                    table: "fills".into(),
                    line: None,
                    problem: problem.into(),
                })?)
            };
            table::load_variants(prices, &mut variants.iter().map(open_variant), &options.table, asked)
        };
        let loaded = data.py().detach(|| if may_be_slow { read_patiently(load) } else { Ok(load(&|table| table)) })?;
        let loaded = loaded.map_err(|refusal| {
            let mut sources = variants.iter().map(|source| source.bind(data.py()));
            let at_fault =
                sources.find(|source| source.getattr("name").is_ok_and(|name| name.to_string() == refusal.table));
            Tables { fills: at_fault.or(tables.fills), ..tables }.refuse(refusal)
        })?;
        // A counter of the rows is shown as their time only if the caller has named it as that.
        let has_times = options.table.time_column.is_some() || loaded.series.iter().any(Series::has_moments);
        Ok(Self {
            include: question.include(loaded.periods.as_ref()),
            needs_times: asked.needs_times(),
            clock: loaded
                .clock()
                .filter(|_| has_times)
                .map(|clock| CallersClock::new(clock.clone(), &time_types, loaded.columns()[0])),
            notes: loaded.notes.iter().map(|note| tables.spell(note, "")).collect(),
            totals: Mutex::default(),
            loaded,
        })
    }

    /// For each series that has a row: what the table calls it, and the place of its first row.
    #[getter]
    fn series(&self) -> Vec<(Option<String>, u64)> {
        let all = self.loaded.series.iter().filter(|_| self.loaded.row_count() > 0);
        all.map(|series| (self.loaded.name(series), series.first_row)).collect()
    }

    /// The places of the columns that hold the symbols.
    #[getter]
    fn symbol_columns(&self) -> &[usize] {
        self.loaded.columns()[1]
    }

    /// The labels of every row as columns, and how their times are written. There is an answer for each series.
    fn labels<'py>(
        &self,
        py: Python<'py>,
        answers: &Bound<'py, PyAny>,
    ) -> PyResult<(Bound<'py, PyDict>, Option<Described>)> {
        let row_count = self.loaded.row_count() as usize;
        let doubles = LABEL_COLUMNS.iter().map(|_| filled(py, row_count, f64::NAN)).collect::<PyResult<Vec<_>>>()?;
        let known_at = filled(py, row_count, MISSING)?;
        let mut writers = Vec::from_iter(doubles.iter().map(PyArrayMethods::readwrite));
        let mut slices = writers.iter_mut().map(|writer| writer.as_slice_mut()).collect::<Result<Vec<_>, _>>()?;
        let mut known_writer = known_at.readwrite();
        let known_slice = known_writer.as_slice_mut()?;
        for (series, answer) in self.loaded.series.iter().zip(answers.try_iter()?) {
            let labels = answer?.get_item("labels")?.cast_into::<SeriesLabels>()?;
            let labels = &labels.get().0;
            py.detach(|| self.place_labels(series, labels, &mut slices, known_slice)).map_err(failed)?;
        }
        let names = LABEL_COLUMNS.into_iter().map(|(name, _)| name);
        let mut columns = Vec::from_iter(names.zip(doubles.into_iter().map(Bound::into_any)));
        columns.insert(3, ("known_at", known_at.into_any()));
        Ok((columns.into_py_dict(py)?, self.clock.as_ref().map(|clock| clock.describe(py)).transpose()?))
    }

    /// The sum of the series that have been solved, unless that would mislead.
    fn total<'py>(&self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyDict>>> {
        let total = sum(&self.totals.lock().unwrap_or_else(PoisonError::into_inner)).filter(|_| self.loaded.has_total);
        let mut answer = Answer::default();
        answer.extend(total.map(Event::Done), &mut AsSolved);
        total.map(|_| answer.take(py)).transpose()
    }

    /// The Unix nanoseconds of the first tick.
    fn first_time(&self) -> PyResult<Option<i64>> {
        self.loaded.lookup(&self.loaded.series[0]).time(0).map_err(failed)
    }

    /// Stops at Ctrl-C, or once the event `abandoned` is set.
    fn solve<'py>(&self, py: Python<'py>, at: usize, abandoned: Option<Py<PyAny>>) -> PyResult<Bound<'py, PyDict>> {
        let series = &self.loaded.series[at];
        let answer = py.detach(|| {
            let mut solver = Solver::new(&series.rules, &self.include).map_err(refuse)?;
            let mut reader = self.loaded.ticks(series, self.needs_times);
            let mut patience = Patience::new(abandoned);
            let mut answer = Answer::new(terms(&series.rules), self.clock.clone());
            let places = &mut self.loaded.lookup(series);
            while let Some(ticks) = reader.next_ticks(BATCH_TICKS).map_err(failed)? {
                answer.extend(patience.feed(&mut solver, &ticks)?, places);
            }
            answer.extend(solver.finish().map_err(refuse)?, places);
            answer.rounded_count = reader.rounded_count;
            PyResult::Ok(answer)
        });
        self.conclude(py, answer?)
    }

    /// The encoded rules and include of a series, its batches of encoded ticks, and how many prices were rounded.
    fn encode(&self, py: Python<'_>, at: usize) -> PyResult<(Encoded, Encoded, Vec<Encoded>, u64)> {
        let series = &self.loaded.series[at];
        py.detach(|| {
            let mut reader = self.loaded.ticks(series, self.needs_times);
            let mut batches = Vec::new();
            while let Some(ticks) = reader.next_ticks(BATCH_TICKS).map_err(failed)? {
                batches.push(messages::encode_ticks(ticks, &series.rules).1);
            }
            Ok((
                messages::encode_rules(&series.rules),
                messages::encode_include(&self.include),
                batches,
                reader.rounded_count,
            ))
        })
    }

    /// The answer in a server's encoded pieces of a solution, or of labels.
    fn decode<'py>(
        &self,
        py: Python<'py>,
        at: usize,
        pieces: Vec<Encoded>,
        are_labels: bool,
        rounded_count: u64,
    ) -> PyResult<Bound<'py, PyDict>> {
        let series = &self.loaded.series[at];
        let mut answer = Answer::new(terms(&series.rules), self.clock.clone());
        answer.rounded_count = rounded_count;
        let places = &mut self.loaded.lookup(series);
        match are_labels {
            true => answer.extend([messages::decode_labels(&pieces).map_err(unreadable)?], places),
            false => {
                for piece in pieces {
                    answer.extend(messages::decode_solution(&piece).map_err(unreadable)?, places);
                }
            }
        }
        self.conclude(py, answer)
    }
}

impl Reading {
    fn conclude<'py>(&self, py: Python<'py>, mut answer: Answer) -> PyResult<Bound<'py, PyDict>> {
        self.totals.lock().unwrap_or_else(PoisonError::into_inner).push(answer.totals);
        let result = answer.take(py)?;
        answer.labels.map(|labels| result.set_item("labels", SeriesLabels(labels))).transpose()?;
        Ok(result)
    }

    /// Puts a series' labels at its rows. When one was known is a time, or without times a row.
    fn place_labels(
        &self,
        series: &Series,
        labels: &Labels,
        doubles: &mut [&mut [f64]],
        known_at: &mut [i64],
    ) -> table::Result<()> {
        let mut lookup = self.loaded.lookup(series);
        let rows =
            (0..series.tick_count()).map(|tick| Lookup::row(&mut lookup, tick)).collect::<table::Result<Vec<_>>>()?;
        for (column, (_, values)) in doubles.iter_mut().zip(LABEL_COLUMNS) {
            rows.iter().zip(values(labels)).for_each(|(&row, &value)| column[row as usize] = value);
        }
        for (&row, &index) in rows.iter().zip(&labels.known_indices) {
            known_at[row as usize] = match &self.clock {
                Some(clock) => match self.loaded.known_tick(series, index) {
                    Some(tick) => clock.show(Lookup::time(&mut lookup, tick)?),
                    None => MISSING,
                },
                None => rows.get(index as usize).map_or(MISSING, |&row| row as i64),
            };
        }
        Ok(())
    }

    /// Solves a series again, since a chart needs the running totals.
    fn panel(&self, at: usize, name: Option<&str>) -> PyResult<Panel> {
        let series = &self.loaded.series[at];
        let zone = self.loaded.zone_name();
        let mut panel = Panel::new(name, &series.rules, series.tick_count(), zone);
        let mut solver = Solver::new(&series.rules, &Include::default().with_trades()).map_err(refuse)?;
        let mut reader = self.loaded.ticks(series, true);
        let mut patience = Patience::new(None);
        while let Some(ticks) = reader.next_ticks(Panel::batch_ticks(series.tick_count())).map_err(failed)? {
            panel.add_ticks(&ticks);
            patience.feed(&mut solver, &ticks)?.for_each(|event: Event| panel.add_event(&event));
        }
        solver.finish().map_err(refuse)?.for_each(|event| panel.add_event(&event));
        Ok(panel)
    }
}

/// A panel for each named series of a reading, as SVG.
#[pyfunction]
pub fn chart(py: Python<'_>, series: Vec<(Option<String>, Py<Reading>, usize)>) -> PyResult<String> {
    let panels = py.detach(|| {
        series.iter().map(|(name, reading, at)| reading.get().panel(*at, name.as_deref())).collect::<PyResult<Vec<_>>>()
    });
    Ok(draw(&panels?))
}
