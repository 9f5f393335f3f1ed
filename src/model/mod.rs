//! The vocabulary that every other module shares.

mod decimal;
mod error;
mod rules;
mod solution;
mod ticks;

pub use decimal::{Decimal, NotDecimal};
pub use error::Error;
pub use rules::{DEFAULT_SCALE, Direction, Include, MAX_SCALE, Objective, RATE_DECIMALS, Rules, Terms, beyond_grid};
pub use solution::{Execution, Side, Summary, Trade};
pub use ticks::{MAX_GRID_UNITS, Prices, Quotes, Ticks};
