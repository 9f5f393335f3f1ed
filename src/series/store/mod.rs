//! SQLite and PostgreSQL, behind one interface.

mod interface;
mod location;
mod postgres;
mod sqlite;
mod statements;

pub use interface::{Held, Merges, Row, Store, StoreResult, Version, Write};
pub use location::Location;
pub use statements::{Block, Checkpoint, Rewrite};
