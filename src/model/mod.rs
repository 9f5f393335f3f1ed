//! The vocabulary that every other module shares.

mod decimal;
mod error;
mod field;
mod include;
mod rules;
mod solution;
mod ticks;

pub use decimal::{Decimal, MAX_GRID_UNITS, NotDecimal};
pub(crate) use error::wording;
pub use error::{Error, ErrorKind, Wording};
pub use field::Field;
pub use include::Include;
pub use rules::{
    DEFAULT_SCALE, Direction, MAX_SCALE, Objective, RATE_DECIMALS, Rules, RulesBuilder, Terms, beyond_grid,
};
pub use solution::{Execution, Side, Solution, Totals, Trade};
pub use ticks::{Prices, Quotes, Ticks};
