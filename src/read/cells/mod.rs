//! What one cell of text means.

mod clock;
mod date;
pub mod kind;
pub mod names;
pub mod number;
pub mod record;
pub mod time;
pub mod units;
