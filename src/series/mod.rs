//! Named series with durable ticks. The store orders appends; what is in memory is only a cache of it.

mod appender;
mod catalog;
mod committer;
mod cursor;
mod error;
pub mod format;
mod open;
mod store;
mod watchers;

pub use appender::{Receipt, Receipts};
pub use catalog::{Catalog, Series};
pub use cursor::Span;
pub use error::{SeriesError, StoreError};
pub use store::Location;
