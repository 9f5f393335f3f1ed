//! SQLite and PostgreSQL, behind one interface.

mod interface;
mod location;
mod postgres;
mod postgres_tls;
mod sqlite;

pub use interface::{Block, Row, Store, StoreResult, Write};
pub use location::Location;
