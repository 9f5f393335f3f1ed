//! The library behind the `profit` binary, which finds the most that anyone could have made from a
//! series of prices. The supported interfaces are the gRPC API and the command line, and [`run`].
//!
//! Imports point one way: `cli` → `grpc` → `series` → `resources` → `engine` → `model`, with
//! `input` between `cli` and `model`.

mod cli;
mod engine;
mod grpc;
mod input;
mod model;
mod resources;
mod series;
mod text;

pub use cli::run;

/// For this package's own benchmarks and fuzz targets. It may change in any release.
#[cfg(feature = "internals")]
#[doc(hidden)]
pub mod internals {
    pub use crate::{
        engine::{Limits, Solver},
        grpc::wire::WireTicks,
        input::{Options, Source, load},
        model::{Decimal, Include, Prices, Quotes, Rules, Terms, Ticks},
        series::format::{decode_block, decode_rules, decode_totals, encode_block, place, seal},
    };
}
