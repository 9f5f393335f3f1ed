//! The passes over many ticks, written once and run with the CPU's widest vectors.

mod backend;
mod bounds;
mod clamps;
mod doubles;
mod logs;
mod picks;
mod prefetch;
mod products;
mod search;

pub use backend::Backend;
pub use clamps::BLOCK_LINKS;
pub use search::Bounds;
