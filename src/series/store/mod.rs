//! SQLite and PostgreSQL, behind one interface.

mod interface;
mod location;
mod postgres;
mod postgres_pool;
mod postgres_schema;
mod postgres_settings;
mod postgres_target;
mod postgres_tls;
mod sqlite;

pub use interface::{Block, Row, Store, StoreResult, Write};
pub use location::Location;
