//! What `profit review` and `profit compare` print and write.

mod json;
mod round_trips;
mod text;

pub use json::{write_json, write_standings_json};
pub use round_trips::write_round_trips;
pub use text::{write_standings, write_text};

use crate::{model::Schedule, review::Review};

/// The reviews of the symbols that were traded.
pub struct Reviews<'a> {
    /// Each with its symbol, if the table has several. There is at least one.
    pub each: Vec<(Option<&'a str>, &'a Review)>,
    /// That of several together, unless some have fills but no prices.
    pub total: Option<&'a Review>,
    pub periods: Option<&'a Schedule>,
}
