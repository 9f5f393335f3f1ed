//! What is drawn, for the command line and Python alike.

pub mod chart;
