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
mod statements;

pub use interface::{Block, Checkpoint, Held, Merges, Row, Store, StoreResult, Version, Write};
pub use location::Location;
pub use statements::Rewrite;
