//! What the fuzz targets need of the service.

use crate::model::Decimal;
pub use crate::{
    store::format::{
        Contents, Edition, Unreadable, decode_block, decode_rules, decode_totals, encode_block,
        seal::{place, seal},
    },
    wire::ticks::WireTicks,
};

/// A price in grid units, and whether it was rounded.
pub fn to_grid(price: Decimal, scale: u32) -> Option<(i64, bool)> {
    price.to_grid(scale).map(|price| (price.units, price.rounded))
}
