//! The API's messages as bytes, which Python's client sends and receives.

use prost::Message;

use crate::{
    driver::Event,
    model::{Include, Labels, Rules, Terms, Ticks},
    wire::{events::decode_piece, labels::add_piece, pb, rules, ticks::WireTicks},
};

/// What a server sent cannot be read.
pub type Unreadable = Box<dyn std::error::Error + Send + Sync>;

pub fn encode_rules(rules: &Rules) -> Vec<u8> {
    pb::Rules::from(rules).encode_to_vec()
}

pub fn encode_include(include: &Include) -> Vec<u8> {
    pb::Include::from(include).encode_to_vec()
}

/// The prices go as doubles where those hold them exactly, since a stored series gives them back in that form.
/// The name of their field comes with them.
pub fn encode_ticks(mut ticks: Ticks<'_>, rules: &Rules) -> (&'static str, Vec<u8>) {
    if let Ok(doubles) = ticks.prices.to_doubles(rules.grid_scale()) {
        ticks.prices = doubles;
    }
    (ticks.column_names()[0], WireTicks::from(ticks).encode_to_vec())
}

pub fn decode_terms(bytes: &[u8]) -> Result<Terms, Unreadable> {
    Ok(rules::decode_terms(&pb::Rules::decode(bytes)?)?)
}

/// The last event has the totals.
pub fn decode_solution(bytes: &[u8]) -> Result<Vec<Event>, Unreadable> {
    Ok(decode_piece(&pb::Solution::decode(bytes)?, true)?)
}

pub fn decode_labels(pieces: &[Vec<u8>]) -> Result<Event, Unreadable> {
    let mut labels = Box::<Labels>::default();
    for piece in pieces {
        add_piece(&mut labels, pb::Labels::decode(&piece[..])?);
    }
    Ok(Event::Labels(labels))
}
