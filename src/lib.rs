//! The most that anyone could have made from a series of prices, and the trades that make it. Money is exact.
//!
//! ```
//! use profit_service::{Include, Rules, Ticks, solve};
//!
//! let prices = [1.0, 3.0, 2.0, 8.0, 4.0, 9.0];
//! let rules = Rules::builder().fee("1.5".parse()?).build()?;
//! let solution = solve(&rules, &Include::default().with_trades(), &Ticks::prices(&prices))?;
//!
//! assert_eq!(solution.totals.profit.to_string(), "9");
//! let trades: Vec<_> = solution.trades.iter().map(|trade| (trade.entry.index, trade.exit.index)).collect();
//! assert_eq!(trades, [(0, 3), (4, 5)]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! - [`Rules`] say what the trader may do and what it costs.
//! - [`Ticks`] borrow your columns: prices or quotes, and optionally times and your own positions or [`Fill`]s.
//! - [`Include`] asks for trades, the frontier, [`Period`]s or [`Labels`].
//! - [`solve`] answers for a whole series.
//! - A [`Solver`] takes a series batch by batch, and tells of each trade as an [`Event`] once it can no longer change.
//! - [`review()`] says whether your own trading was skill and what would have helped, and [`compare`] whether the best
//!   of many variants is luck.
//! - An [`Error`] names its field and its tick.
//!
//! # Features
//!
//! The default feature, `service`, adds the `profit` command: the gRPC server, stored series and the file reader. For
//! the library alone, which has no runtime, no database and no C code, set `default-features = false`.

// Much of the core is there for the service or for Python. The build with both still finds what nobody uses.
#![cfg_attr(not(all(feature = "service", feature = "internals")), allow(dead_code, unused_imports))]

// Each module imports only from those before it.
mod model;

mod engine;

mod driver;

#[allow(missing_docs, reason = "only `internals` exposes what has none")]
mod review;

#[allow(missing_docs, reason = "only `internals` exposes it")]
mod table;

#[allow(missing_docs, reason = "only `internals` exposes it")]
mod page;

#[cfg(feature = "files")]
#[allow(missing_docs, reason = "only `internals` exposes it")]
mod formats;

#[cfg(feature = "service")]
mod crypto;

#[cfg(feature = "service")]
mod report;

#[cfg(feature = "service")]
mod resources;

#[cfg(feature = "service")]
mod store;

#[cfg(feature = "service")]
mod series;

#[cfg(feature = "service")]
mod books;

#[cfg(feature = "messages")]
mod wire;

#[cfg(feature = "service")]
mod server;

#[cfg(feature = "service")]
mod cli;

#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals;

#[cfg(feature = "service")]
pub use cli::run;
pub use driver::{Event, Events, Solver, solve};
pub use model::{
    BrokenRules, Calendar, Decimal, Direction, Error, ErrorKind, Execution, Field, Fill, Held, Include, Labels,
    NotDecimal, Objective, Period, Rules, RulesBuilder, Side, Solution, Ticks, Totals, Trade,
};
pub use review::{Change, Evidence, Inquiry, Review, RoundTrip, Standing, WhatIf, compare, review, review_portfolio};
