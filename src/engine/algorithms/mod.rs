//! The ways to find the best plan. Each file opens with its recurrence.
//!
//! They know only worths, and see short-only rules as long ones: `buy` is what buying costs at a tick, and `sell` what selling fetches.
//! Within a tick, each tries to exit before it tries to enter. So no one-unit trade opens and closes on one tick, even at a
//! crossed quote, and the next trade may open where the last one closed.

mod general;
mod lagged;
mod lot_list;
mod lots;
mod open_fills;
mod plan_tree;
mod ranked_legs;
mod ranked_trades;
mod swings;
mod trend;
mod two_trades;
mod uncapped;
mod zigzag;

pub use general::General;
pub use lagged::Lagged;
pub use lots::Lots;
pub use swings::Swings;
pub use two_trades::TwoTrades;
pub use uncapped::Uncapped;
pub use zigzag::Zigzag;
