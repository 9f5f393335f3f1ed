//! What one cell of text means.

pub mod clock;
mod date;
pub mod kind;
pub mod number;
pub mod time;
pub mod units;
pub mod zone;
