//! Named series with durable ticks. The store orders appends; what is in memory is only a cache of it.

mod amendment;
mod appender;
mod catalog;
mod committer;
mod compactor;
mod comparison;
mod error;
mod follower;
mod holder;
mod idle;
mod names;
mod open;
mod reader;
mod repository;
mod reviser;
mod watchers;
mod writer;

pub use amendment::Amendment;
pub use appender::{Appender, Receipt, Refusal};
pub use catalog::{Catalog, MAX_NAME_BYTES, Series, check_name, check_prefix, clipped_name};
pub use committer::StoreMetrics;
pub use error::SeriesError;
pub use follower::{Follower, Handled};
pub use names::Names;
pub use open::Opener;
pub use reader::{Cursor, Reader, Selection};
pub use repository::Repository;
pub use reviser::{Correction, Cutoff};
