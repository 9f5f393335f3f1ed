//! A whole table: read once, kept compactly, and then read back one series at a time, oldest tick first.

mod accounts;
mod arrange;
mod curve;
mod extent;
mod gather;
mod input_rows;
mod load;
mod lookup;
mod series;
mod settle;
mod spool;
mod suspects;
mod ticks;
mod trading;

pub use curve::CurvePoint;
pub use load::{Loaded, load, load_variants};
pub use lookup::Lookup;
pub use series::Series;
pub use ticks::TickReader;
