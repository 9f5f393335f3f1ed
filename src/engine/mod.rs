//! Ticks in, best profit and trades out. Synchronous and free of I/O.
//!
//! [`intake`] checks a batch and puts it on the grid, [`valuation`] says what buying and selling
//! are worth at a tick, and the [`feeder`] runs one of the [`machines`] over the ticks that the
//! vector [`scan`] cannot rule out. [`Solver`] ties them together.

mod curves;
mod feeder;
mod intake;
mod machines;
mod plan;
mod scan;
mod score;
mod solver;
mod standby;
mod supervisor;
#[cfg(test)]
mod tests;
mod track;
mod valuation;

pub use curves::{Curves, curves};
pub use intake::{check_columns, on_grid};
pub use plan::Trades;
use scan::Backend;
pub use solver::{Outcome, Solver};
pub use supervisor::{Limits, Supervisor};
