//! A whole file: read once, kept compactly, and then read back one series at a time, oldest tick first.

mod extent;
mod fill_file;
mod gather;
mod input_rows;
mod load;
mod lookup;
mod own;
mod series;
mod sort;
mod spool;
mod steps;
mod suspects;
mod ticks;

pub use load::{Loaded, load};
pub use lookup::Lookup;
pub use own::PositionRange;
pub use series::Series;
pub use suspects::Suspect;
pub use ticks::TickReader;
