//! The API's messages as bytes, which Python's client sends and receives.

use prost::Message;

use crate::{
    driver::Event,
    model::{Decimal, Include, Labels, Rules, Terms, Ticks, Totals},
    review::{Change, Inquiry, Review},
    table::{Booking, Destination},
    wire::{
        books,
        events::decode_piece,
        labels::add_piece,
        pb, review, rules,
        ticks::{WireTicks, time_and_position_after},
    },
};

pub use crate::wire::books::stray_refusals;

/// What a server sent cannot be read.
pub type Unreadable = Box<dyn std::error::Error + Send + Sync>;

pub fn encode_rules(rules: &Rules) -> Vec<u8> {
    pb::Rules::from(rules).encode_to_vec()
}

pub fn encode_include(include: &Include) -> Vec<u8> {
    pb::Include::from(include).encode_to_vec()
}

/// The prices go as doubles where those hold them exactly, since a stored series gives them back in that form.
/// With them comes the name of their form, since only batches of one form can be joined.
pub fn encode_ticks(mut ticks: Ticks<'_>, rules: &Rules) -> (String, Vec<u8>) {
    if let Ok(doubles) = ticks.prices.to_doubles(rules.grid_scale()) {
        ticks.prices = doubles;
    }
    let form = format!("{} {}", ticks.column_names()[0], ticks.positions.is_empty());
    (form, WireTicks::from(ticks).encode_to_vec())
}

/// The last time in a response of `ReadTicks`, and what the caller holds after it.
pub fn decode_latest(bytes: &[u8]) -> Result<(Option<i64>, Decimal), Unreadable> {
    Ok(time_and_position_after(pb::ReadTicksResponse::decode(bytes)?)?)
}

pub fn decode_terms(bytes: &[u8]) -> Result<Terms, Unreadable> {
    Ok(rules::decode_terms(&pb::Rules::decode(bytes)?)?)
}

/// The last event has the totals.
pub fn decode_solution(bytes: &[u8]) -> Result<Vec<Event>, Unreadable> {
    Ok(decode_piece(&pb::Solution::decode(bytes)?, true)?)
}

pub fn decode_totals(solution: &[u8]) -> Result<Totals, Unreadable> {
    Ok((&pb::Solution::decode(solution)?).try_into()?)
}

pub fn decode_labels(pieces: &[Vec<u8>]) -> Result<Event, Unreadable> {
    let mut labels = Box::<Labels>::default();
    for piece in pieces {
        add_piece(&mut labels, pb::Labels::decode(&piece[..])?);
    }
    Ok(Event::Labels(labels))
}

pub fn encode_review_opening(rules: &Rules, inquiry: &Inquiry) -> Vec<u8> {
    review::encode_opening(rules, inquiry).encode_to_vec()
}

pub fn encode_review_batch(ticks: Ticks<'_>) -> Vec<u8> {
    pb::ReviewTradingRequest::from(ticks).encode_to_vec()
}

pub fn decode_review(pieces: &[Vec<u8>]) -> Result<Review, Unreadable> {
    let mut whole = Review::default();
    for (at, piece) in pieces.iter().enumerate() {
        review::add_piece(&mut whole, pb::Review::decode(&piece[..])?, at + 1 == pieces.len())?;
    }
    Ok(whole)
}

pub fn encode_what_if(change: Change) -> Vec<u8> {
    pb::WhatIf::from(change).encode_to_vec()
}

pub fn encode_asking_for_rules(account: Option<&str>, series: Option<&str>) -> Vec<u8> {
    books::asking_for_rules(account, series).encode_to_vec()
}

/// The lists hold encoded `Series` and `BookScore`s.
pub fn decode_destination(
    account: Option<String>,
    series: Option<String>,
    known_series: &[Vec<u8>],
    known_books: &[Vec<u8>],
) -> Result<Destination, Unreadable> {
    fn all<M: Message + Default>(list: &[Vec<u8>]) -> Result<Vec<M>, prost::DecodeError> {
        list.iter().map(|bytes| M::decode(&bytes[..])).collect()
    }
    Ok(books::destination(account, series, all(known_series)?, all(known_books)?)?)
}

pub fn encode_booking(booking: &Booking) -> Vec<(Vec<u64>, Vec<u8>)> {
    books::requests(booking).map(|(lines, request)| (lines, request.encode_to_vec())).collect()
}
