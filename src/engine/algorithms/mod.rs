//! The four ways to find the best plan. Each file opens with its recurrence.
//!
//! They know only long trades on worths: `buy` is what buying costs at a tick, and `sell` what selling fetches.
//! Within a tick, each tries to exit before it tries to enter. So no trade opens and closes on one tick, even at a
//! crossed quote, and the next trade may open where the last one closed.

mod general;
mod plan_tree;
mod ranked_trades;
mod swings;
mod trend;
mod two_trades;
mod uncapped;

pub use general::General;
pub use swings::Swings;
pub use two_trades::TwoTrades;
pub use uncapped::Uncapped;
