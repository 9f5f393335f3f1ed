//! One series that arrives batch by batch, and is solved here or sent to a server.

use std::sync::{Mutex, MutexGuard, PoisonError};

use profit_service::{
    Solver, Ticks,
    internals::{
        DEFAULT_SCALE, messages,
        table::{self, Clock, Delivery, Feed, FeedTimes, Purpose, Scaling, input::Heading},
    },
};
use pyo3::{exceptions::PyValueError, prelude::*, sync::MutexExt, types::PyDict};

use crate::{
    answer::{Answer, Places},
    clock::CallersClock,
    keywords::GivenOptions,
    patience::Patience,
    question::{Question, unreadable},
    reading::BATCH_TICKS,
    source::{Frame, Unopened},
    spelling::{Tables, refuse},
};

/// A client's sender and its receiver are different threads, and both use the stream.
#[pyclass(frozen, module = "profit._native")]
pub struct Stream {
    question: Py<Question>,
    state: Mutex<State>,
}

/// `Batch` of `_feed.py`.
type Batch = (u64, usize, String, Vec<u8>);

struct State {
    feed: Feed,
    /// The headings and the options for which the columns were last chosen.
    chosen_for: (Vec<Heading>, String),
    is_stored: bool,
    /// The number and the symbol of the series that the first tick was of.
    series: Option<(usize, Option<String>)>,
    places: StreamPlaces,
    /// The index of the first of them, and the ticks that have passed the table layer and have not been taken.
    ready: Vec<(u64, Ticks<'static>)>,
    /// It is made at the first batch, which may give the calendars their zone.
    solver: Option<Solver>,
    has_finished: bool,
    answer: Answer,
}

#[derive(Default)]
struct StreamPlaces {
    /// From each of these ticks on, a row's place is that much more than its tick's.
    shifts: Vec<(u64, i64)>,
    times: FeedTimes,
}

impl Places for StreamPlaces {
    fn row(&mut self, tick: u64) -> u64 {
        let earlier = &self.shifts[..self.shifts.partition_point(|shift| shift.0 <= tick)];
        tick.wrapping_add_signed(earlier.last().map_or(0, |shift| shift.1))
    }

    fn time(&mut self, tick: u64, time: Option<i64>) -> Option<i64> {
        time.filter(|_| self.times.is_own(tick))
    }
}

impl Stream {
    fn state(&self, py: Python<'_>) -> MutexGuard<'_, State> {
        self.state.lock_py_attached(py).unwrap_or_else(PoisonError::into_inner)
    }
}

#[pymethods]
impl Stream {
    /// A stored series goes on at `first_index`, after the tick in the encoded response `latest`.
    #[new]
    #[pyo3(signature = (question, first_index=0, latest=b"".as_slice()))]
    fn new(question: Py<Question>, first_index: u64, latest: &[u8]) -> PyResult<Self> {
        let mut asked = question.get().table.clone();
        if asked.scaling == Scaling::Usual {
            asked.scaling = Scaling::Fixed(DEFAULT_SCALE);
        }
        let state = State {
            answer: Answer::new(&asked.terms, None),
            is_stored: asked.purpose == Purpose::Store,
            feed: Feed::new(asked).resuming(first_index, messages::decode_latest(latest).map_err(unreadable)?),
            chosen_for: Default::default(),
            series: None,
            places: StreamPlaces::default(),
            ready: Vec::new(),
            solver: None,
            has_finished: false,
        };
        Ok(Self { question, state: state.into() })
    }

    /// The rows so far, without those that have been skipped.
    #[getter]
    fn tick_count(&self, py: Python<'_>) -> u64 {
        let state = self.state(py);
        state.feed.row_count().saturating_sub(state.places.shifts.last().map_or(0, |shift| shift.1.max(0) as u64))
    }

    /// Takes a batch. One that is refused changes nothing, so the stream can go on.
    fn add(
        &self,
        data: &Bound<'_, PyAny>,
        fills: Option<&Bound<'_, PyAny>>,
        keywords: &Bound<'_, PyDict>,
    ) -> PyResult<()> {
        let state = &mut *self.state(data.py());
        if state.has_finished {
            return Err(finished());
        }
        let options = GivenOptions::new(keywords)?;
        let tables = Tables { data: Some(data), fills, first_row: state.feed.row_count() };
        let frame = Frame::new(data)?;
        let fills = fills.map(Unopened::new).transpose()?;
        let refuse = |refusal: table::Refusal| tables.refuse(refusal.in_table(&frame.name));
        if frame.row_count == 0 && fills.is_none() {
            return Ok(());
        }
        let choosing_for = (frame.sample.headings.clone(), format!("{:?}", options.table));
        let needs_a_choice = frame.row_count > 0 && (state.series.is_none() || choosing_for != state.chosen_for);
        let mut ready = Vec::new();
        let placed = state.feed.attempt(|feed| {
            if needs_a_choice {
                feed.choose_columns(&frame.sample, &options.table).map_err(refuse)?;
            }
            if frame.row_count > 0 {
                let chunk = frame.wanted(data.py(), &feed.wanted())?.chunk(0..frame.row_count, tables.first_row);
                data.py().detach(|| feed.take_batch(chunk?, state.is_stored, &mut ready)).map_err(refuse)?;
            }
            // Fills come with their ticks, so those cannot wait.
            let fills =
                fills.map(|fills| feed.release(&mut ready).and_then(|()| fills.open(|file| options.open_fills(file))));
            check_is_one_series(state.series.as_ref(), &ready)?;
            fills.map(|fills| feed.place(fills?, &ready)).transpose().map_err(refuse)
        })?;
        state.chosen_for = choosing_for;
        state.feed.notes.clear();
        let is_counter = matches!(state.feed.clock(), Some(Clock::Count(_))) && !ready.iter().any(Delivery::is_dated);
        if options.table.time_column.is_some() || !is_counter {
            let clock = state.feed.clock().filter(|_| frame.row_count > 0).cloned();
            let clock = clock.map(|clock| CallersClock::new(clock, &frame.time_types, state.feed.time_columns()));
            state.answer.clock = clock.or(state.answer.clock.take());
        }
        let first_new = state.ready.len();
        state.accept(ready);
        for (first_index, ticks) in &mut state.ready[first_new..] {
            if let Some(Some(fills)) = &placed {
                let range = *first_index..*first_index + ticks.len() as u64;
                *ticks = std::mem::take(ticks).with_fills(fills.within(range));
            }
        }
        Ok(())
    }

    /// Lets go of the ticks that wait to see whether they are placeholders. With `is_last`, no batch follows.
    fn release(&self, py: Python<'_>, is_last: bool) -> PyResult<()> {
        let state = &mut *self.state(py);
        let mut ready = Vec::new();
        let released =
            state.feed.attempt(|feed| if is_last { feed.finish(&mut ready) } else { feed.release(&mut ready) });
        released.map_err(|refusal| Tables { data: None, fills: None, first_row: 0 }.refuse(refusal))?;
        state.accept(ready);
        Ok(())
    }

    /// Solves the ticks that are ready. Returns the totals, and whatever else is new.
    fn solve<'py>(&self, py: Python<'py>, is_last: bool) -> PyResult<Bound<'py, PyDict>> {
        let State { feed, ready, solver, has_finished, answer, places, .. } = &mut *self.state(py);
        if std::mem::replace(has_finished, is_last) {
            *has_finished = true;
            return Err(finished());
        }
        py.detach(|| {
            let mut running = match solver.take() {
                Some(running) => running,
                None if ready.is_empty() && !is_last => return Ok(()),
                None => Solver::new(&rules(feed)?, &self.question.get().include(feed.periods())).map_err(refuse)?,
            };
            let mut patience = Patience::new(None);
            let fed = ready.drain(..).try_for_each(|(_, ticks)| {
                patience.feed(&mut running, &ticks).map(|events| answer.extend(events, places))
            });
            if is_last && fed.is_ok() {
                return running.finish().map(|events| answer.extend(events, places)).map_err(refuse);
            }
            *solver = Some(running);
            fed
        })?;
        answer.take(py)
    }

    /// The encoded rules and include.
    fn question(&self, py: Python<'_>) -> PyResult<(Vec<u8>, Vec<u8>)> {
        let feed = &self.state(py).feed;
        Ok((
            messages::encode_rules(&rules(feed)?),
            messages::encode_include(&self.question.get().include(feed.periods())),
        ))
    }

    /// Takes the ticks that are ready, as batches.
    fn encode(&self, py: Python<'_>) -> PyResult<Vec<Batch>> {
        let state = &mut *self.state(py);
        let rules = rules(&state.feed)?;
        let batch = |(offset, ticks): (u64, Ticks<'_>)| {
            let count = ticks.len();
            let (form, bytes) = messages::encode_ticks(ticks, &rules);
            (offset, count, form, bytes)
        };
        Ok(state.ready.drain(..).map(batch).collect())
    }

    /// The answer in a server's encoded piece of a solution.
    fn decode<'py>(&self, py: Python<'py>, solution: &[u8]) -> PyResult<Bound<'py, PyDict>> {
        let State { answer, places, .. } = &mut *self.state(py);
        answer.extend(messages::decode_solution(solution).map_err(unreadable)?, places);
        answer.take(py)
    }
}

fn finished() -> PyErr {
    PyValueError::new_err("this solver has finished; make a new one")
}

fn rules(feed: &Feed) -> PyResult<profit_service::Rules> {
    feed.rules().map_err(|refusal| Tables { data: None, fills: None, first_row: 0 }.refuse(refusal))
}

fn series_of(delivery: &Delivery) -> (usize, Option<String>) {
    (delivery.series, delivery.symbol.as_deref().map(String::from))
}

fn check_is_one_series(known: Option<&(usize, Option<String>)>, ready: &[Delivery]) -> PyResult<()> {
    let Some((number, symbol)) = known.cloned().or(ready.first().map(series_of)) else { return Ok(()) };
    let Some(other) = ready.iter().find(|delivery| delivery.series != number) else { return Ok(()) };
    let [was, is] = [symbol.as_deref(), other.symbol.as_deref()].map(Option::unwrap_or_default);
    Err(PyValueError::new_err(format!(
        "data: the symbol was {was:?} and is now {is:?}; give each symbol its own stream"
    )))
}

impl State {
    fn accept(&mut self, deliveries: Vec<Delivery>) {
        for delivery in deliveries {
            self.series.get_or_insert_with(|| series_of(&delivery));
            self.places.times.note(&delivery);
            let piece = delivery.piece;
            for (tick, row) in (piece.first_index..).zip(piece.rows()) {
                let shift = row.wrapping_sub(tick).cast_signed();
                if shift != self.places.shifts.last().map_or(0, |last| last.1) {
                    self.places.shifts.push((tick, shift));
                }
            }
            for start in (0..piece.tick_count()).step_by(BATCH_TICKS) {
                let (ticks, rounded_count) = piece.ticks(start..piece.tick_count().min(start + BATCH_TICKS));
                self.answer.rounded_count += rounded_count;
                self.ready.push((piece.first_index + start as u64, ticks));
            }
        }
    }
}
