//! The one driver: batches of ticks in, events out.
//!
//! A [`Solver`] takes one batch at a time. [`drive`] is the loop around it, which every RPC, every stored series and
//! the command line share: each brings only a [`Source`] of batches and a [`Sink`] for events.

mod curves;
mod drive;
mod events;
mod history;
mod labeler;
mod setup;
mod solver;
mod state;
#[cfg(test)]
mod tests;

pub use curves::{Curves, curves};
pub use drive::{Host, OneBatch, PART_TICKS, Sink, Source, catch_up, drive};
pub use events::{Event, Events};
pub use history::Admission;
pub use solver::{Solver, solve};
pub use state::{Boundary, State};
