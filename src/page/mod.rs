//! What is drawn and written for people, for the command line and Python alike.
//!
//! The [`chart`] is an SVG of a best plan, and the [`sheet`] is the HTML page of a review. Both boil their series down
//! to a [`panel`], and place it in a [`plot`] along an [`axis`]. The [`verdict`] puts a review into sentences.

mod axis;
pub mod chart;
pub mod curve;
pub mod numbers;
mod panel;
mod plot;
pub mod sheet;
pub mod verdict;

pub use panel::Panel;
