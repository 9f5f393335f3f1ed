//! Finds the best plan for ticks that are on the grid. Synchronous and free of I/O.
//!
//! [`valuation`] says what buying and selling are worth at a tick, and [`select`] picks one of the [`algorithms`] for
//! the rules. The [`skipper`] gives it only the ticks that the vector [`scan`] cannot rule out. [`Planner`] ties them
//! together, and [`Score`] values the caller's own trading. [`advantages`] are for labels.

mod advantages;
mod algorithms;
mod deferred_cap;
mod grid;
mod machine;
mod packed;
mod plan;
mod planner;
mod scan;
mod score;
mod select;
mod skipper;
mod supervisor;
mod valuation;

pub use advantages::Advantages;
pub use grid::{GridTicks, bad_double, to_grid};
pub use plan::Plan;
pub use planner::{Planner, Steps};
pub use scan::Backend;
pub use score::{Score, paid, priced};
pub use skipper::check_prices;
pub use supervisor::{Beside, Limits, Supervisor};
pub use valuation::Valuation;
