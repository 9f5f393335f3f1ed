//! The product as users meet it: the real binary, real sockets and real databases.
//!
//! Tests that need PostgreSQL, PgBouncer or a namespace of their own are ignored by default. With `POSTGRES_BIN` set
//! to the folder of PostgreSQL's programs and `pgbouncer` on the path, `cargo test -- --ignored` runs them.

#![cfg(unix)]

mod access;
mod amendments;
mod answers;
mod authority;
mod book_commands;
mod book_model;
mod books;
mod budget;
mod calls;
mod command_line;
mod curves;
mod durability;
mod events;
mod faults;
mod file_bounds;
mod file_doubts;
mod file_formats;
mod file_messages;
mod file_parquet;
mod file_times;
mod file_traps;
mod files;
mod fill_tables;
mod full_disk;
mod history;
mod lifecycle;
mod limits;
mod live;
mod observability;
mod operation;
mod order_limits;
mod outputs;
mod postgres_faults;
mod postgres_settings;
mod profit_service;
mod protocols;
mod record;
mod review;
mod revocation;
mod scoring;
mod series_service;
mod slips;
mod store_operation;
mod stores;
#[path = "../support/mod.rs"]
mod support;
mod token_limits;
