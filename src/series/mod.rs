//! Named series with durable ticks. The store orders appends; what is in memory is only a cache of it.

mod appender;
mod catalog;
mod committer;
mod error;
pub mod format;
mod reader;
mod repository;
mod store;
mod watchers;
mod writer;

pub use appender::{Appender, Receipt};
pub use catalog::{MAX_NAME_BYTES, Series};
pub use error::{SeriesError, StoreError};
pub use reader::Selection;
pub use repository::Repository;
pub use store::Location;
