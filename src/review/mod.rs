//! Reviews the caller's own trading: what it made, whether that was luck, and what would have helped.
//!
//! A [`Recorder`] keeps the ticks as a [`market`], while the [`bookkeeper`] turns the fills into a [`ledger`] of round
//! trips. Together they are an [`Account`]. Its earnings are cut into [`blocks`] of time, and so are those of its
//! [`what_ifs`]. One test, in [`evidence`], then says how often chance would do as well. A [`portfolio`] adds up the
//! blocks of several accounts, and a [`sweep`] tests those of many variants together.

mod account;
mod blocks;
mod bookkeeper;
mod broken;
mod course;
mod evidence;
mod findings;
mod inquiry;
mod ledger;
mod market;
mod periods;
mod portfolio;
mod recorder;
mod sweep;
#[cfg(test)]
mod tests;
mod what_ifs;
mod whole;

pub use account::Account;
pub use course::{follow, period_ends, worst_fall};
pub use findings::{Evidence, FEWEST_ROUND_TRIPS, Review, RoundTrip, SKILL_LEVEL, Standing, WhatIf};
pub use inquiry::{Change, Inquiry, MAX_WHAT_IFS};
pub use portfolio::total;
pub use recorder::Recorder;
pub use sweep::Sweep;
pub use whole::{compare, review, review_portfolio};
