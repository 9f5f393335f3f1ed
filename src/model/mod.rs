//! The vocabulary that every other module shares.

mod book;
mod calendar;
mod costs;
mod decimal;
mod error;
mod field;
mod fill;
mod held;
mod include;
mod labels;
pub mod packing;
pub mod quantity;
mod rules;
mod small_prices;
mod solution;
pub mod span;
mod ticks;
mod variation;
pub mod words;

pub use book::{BookExecution, MAX_EXECUTIONS_A_REQUEST};
pub use calendar::{Calendar, PERIOD_FIELDS, SESSION_FIELDS, Schedule};
pub use costs::Costs;
pub use decimal::{Decimal, MAX_GRID_UNITS, NotDecimal, SavedDecimal};
pub(crate) use error::wording;
pub use error::{Error, ErrorKind, Phrase, Wording};
pub use field::Field;
pub use fill::{Execution, Fill, check_fills};
pub use held::{Held, Holding};
pub use include::Include;
pub use labels::Labels;
pub use rules::{
    DEFAULT_SCALE, Direction, MAX_SCALE, Objective, RATE_DECIMALS, Rules, RulesBuilder, Terms, beyond_grid,
};
pub use small_prices::{SMALL_PRICE, SmallPrices};
pub use solution::{BrokenRules, Period, Side, Solution, Totals, Trade};
pub use ticks::{BAR_COLUMNS, Prices, Quotes, Ticks, Trust, mistaken_unit};
pub use variation::{Variation, Varied};
