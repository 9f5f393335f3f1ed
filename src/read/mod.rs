//! Price files to ticks, as `docs/files.md` describes.
//!
//! [`formats`] opens a file and samples its first rows, from which [`layout`] picks the columns. Then the whole file is
//! decoded, in [`parallel`] and only for those columns, into typed [`batch`]es. [`whole`] keeps them until the number
//! style, the order and the scale are known, and [`live`] decides as it goes.

mod batch;
mod cells;
mod formats;
mod layout;
mod live;
mod notes;
mod options;
mod order;
mod parallel;
mod positions;
mod range;
mod rows;
mod source;
mod style;
mod survey;
mod whole;

pub use cells::{
    number::Mark,
    time::{Shape, Zone},
};
pub use live::{Live, LiveTick};
pub use notes::Note;
pub use options::{Options, time_zone};
pub use positions::PositionFills;
pub use range::RangeEnd;
pub use source::Source;
pub use whole::{Loaded, Lookup, PositionRange, Series, Suspect, TickReader, load};
