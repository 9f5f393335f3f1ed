//! The stored format, and SQLite and PostgreSQL behind one interface. Series and books both keep their data here.

mod error;
pub mod format;
mod interface;
mod location;
mod postgres;
mod sqlite;
mod statements;

pub use error::StoreError;
pub use interface::{Held, Merges, Row, Store, StoreResult, Version, Write};
pub use location::Location;
pub use statements::{Block, Checkpoint, Rewrite};
