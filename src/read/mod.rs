//! Price files to ticks, as `docs/files.md` describes.
//!
//! [`records`] turns any format into rows of text, [`layout`] picks columns from the first rows,
//! and [`rows`] reads them. [`load`] keeps a whole file in a [`spool`] until its number style,
//! order and scale are known; [`live`] decides as it goes.

mod extent;
mod layout;
mod live;
mod load;
pub mod number;
mod options;
mod reader;
mod records;
mod row_log;
mod rows;
mod source;
mod spool;
mod style;
pub mod time;

pub use live::{Live, LiveTick};
pub use load::{Loaded, Series, load};
pub use options::Options;
pub use reader::SeriesReader;
pub use row_log::InputRow;
pub use source::Source;

/// Remarks for the user on how a file was read.
pub type Notes = Vec<String>;

/// A cell as an error quotes it.
fn quoted(cell: &[u8]) -> String {
    format!("{:?}", String::from_utf8_lossy(cell).chars().take(60).collect::<String>())
}
