//! A table of the user's own fills: which columns it has, what its rows say, and on which ticks they fall.

mod layout;
mod placing;
mod read;

pub use placing::{PlacedFills, Placer};
pub use read::FillTable;
