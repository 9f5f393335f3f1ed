//! The stored format, and SQLite and PostgreSQL behind one interface. Series and books both keep their data here.

pub mod books;
mod error;
pub mod format;
mod groups;
mod interface;
mod location;
mod postgres;
pub mod series;
mod sqlite;
mod statement;

pub use error::StoreError;
pub use groups::{Groups, Queue};
pub use interface::{Merges, Row, Store, StoreResult, Transaction, Version, Write};
pub use location::Location;
pub use series::{Block, Checkpoint, Rewrite};
pub use statement::{Rows, Statement};
