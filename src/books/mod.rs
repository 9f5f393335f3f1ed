//! Books: each is one account's executions in one series.
//!
//! [`recording`] stores executions, and the [`shelf`] finds, sets and deletes books. To [`score`] a book over a
//! [`window`] takes two things: a [`tally`] of its executions, and the [`market`]'s quotes and best result, from the
//! window's [`ticks`]. The [`scorer`] keeps both between calls, so that a later score reads only what is new.

mod error;
mod market;
mod recording;
mod score;
mod scorer;
mod shelf;
mod tally;
mod ticks;
mod trading;
mod window;

use std::sync::Arc;

pub use error::BookError;
pub use recording::{Entry, GROUP_EXECUTIONS, Outcome, Recording};
pub use score::{Figures, Money, Score, Total, totals};
pub use scorer::Scorer;
pub use shelf::{PAGE_BYTES, Shelf};
pub use trading::Trading;
pub use window::Window;

use crate::series::Opener;

/// The parts that serve one store's books.
#[derive(Clone)]
pub struct Books {
    pub shelf: Shelf,
    pub recording: Recording,
    pub scorer: Arc<Scorer>,
}

impl Books {
    /// Starts the background tasks, which end when the last clone is dropped.
    pub fn start(opener: &Opener) -> Self {
        let shelf = Shelf::new(opener.catalog.clone());
        Self {
            recording: Recording::start(opener.clone()),
            scorer: Scorer::start(shelf.clone(), opener.clone()),
            shelf,
        }
    }
}
