//! Tables of fills as requests to record them, and a book's review.

use profit_service::internals::{
    messages,
    table::{self, Clock},
};
use pyo3::{prelude::*, types::PyDict};

use crate::{
    answer::AsSolved,
    clock::CallersClock,
    keywords::GivenOptions,
    patience::read_patiently,
    question::{Question, unreadable},
    review::{add_round_trips, all_attributes},
    source::Unopened,
    spelling::Tables,
};

/// One of the API's messages.
type Encoded = Vec<u8>;
/// The requests with the lines of their executions, the lines and messages of refusals, and the notes.
type Booking = (Vec<(Vec<u64>, Encoded)>, Vec<(u64, String)>, Vec<String>);

/// The request whose responses [`book`] takes as `known_books`.
#[pyfunction]
pub fn ask_for_rules(account: Option<&str>, series: Option<&str>) -> Encoded {
    messages::encode_asking_for_rules(account, series)
}

#[pyfunction]
pub fn book(
    fills: &Bound<'_, PyAny>,
    keywords: &Bound<'_, PyDict>,
    account: Option<String>,
    series: Option<String>,
    known_series: Vec<Encoded>,
    known_books: Vec<Encoded>,
) -> PyResult<Booking> {
    let destination = messages::decode_destination(account, series, &known_series, &known_books).map_err(unreadable)?;
    let options = GivenOptions::new(keywords)?;
    let unopened = Unopened::new(fills)?;
    let read = |stoppable: &dyn Fn(table::Table) -> table::Table| {
        table::Booking::read(stoppable(unopened.open(|file| options.open_fills(file))?), &options.table, &destination)
    };
    let tables = Tables { data: Some(fills), fills: None, first_row: 0 };
    let booking = fills.py().detach(|| read_patiently(read))?.map_err(|refusal| tables.refuse(refusal))?;
    let notes = booking.notes.iter().map(|note| tables.spell(note, "")).collect();
    Ok((messages::encode_booking(&booking), messages::stray_refusals(&booking), notes))
}

/// The encoded what-ifs, each given as the command line takes it.
#[pyfunction]
pub fn encode_what_ifs(what_ifs: Vec<String>) -> PyResult<Vec<Encoded>> {
    what_ifs.iter().map(|text| text.parse().map(messages::encode_what_if).map_err(crate::spelling::refuse)).collect()
}

/// The attributes of the review in `pieces`. Its times are shown in the zone of `question`.
#[pyfunction]
pub fn book_review<'py>(py: Python<'py>, question: &Question, pieces: Vec<Encoded>) -> PyResult<Bound<'py, PyDict>> {
    let review = messages::decode_review(&pieces).map_err(unreadable)?;
    let clock = CallersClock::new(Clock::Moments(question.table.time_zone.clone()), &[], &[]);
    let mut round_trips = Default::default();
    add_round_trips(&mut round_trips, &review, &mut AsSolved, Some(&clock));
    all_attributes(py, &review, true, round_trips, Some(&clock))
}
