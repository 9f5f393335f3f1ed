//! Ticks in, best profit and trades out. Synchronous and free of I/O.

mod algorithms;
mod curves;
mod deferred_cap;
mod grid_ticks;
mod intake;
mod machine;
mod packed;
mod scan;
mod score;
mod select;
mod skipper;
mod solver;
mod supervisor;
#[cfg(test)]
mod tests;
mod trades;
mod valuation;

pub use curves::{Curves, curves};
pub use intake::{check_columns, on_grid};
#[cfg(test)]
use scan::Backend;
pub use solver::{Outcome, Solver};
pub use supervisor::{Limits, Supervisor};
pub use trades::Trades;
