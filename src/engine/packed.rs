//! Trades in the compact form that the algorithms keep.

use serde::{Deserialize, Serialize};

use crate::model::{Side, quantity::Units};

/// A purchase or a sale. Its price is in grid units, and its time is 0 where the ticks have none.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct PackedExecution {
    pub index: u64,
    pub price: i64,
    pub time: i64,
}

/// A trade, with its side as the algorithm saw it: under short-only rules that is long, on negated prices.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct PackedTrade {
    #[serde(with = "SavedSide")]
    pub side: Side,
    pub entry: PackedExecution,
    pub exit: PackedExecution,
    pub settled_index: Option<u64>,
}

/// A fill of a plan under order limits, as the algorithm saw it: under short-only rules its sign is reversed.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct PackedFill {
    pub execution: PackedExecution,
    pub units: Units,
    pub settled_index: Option<u64>,
}

/// Lets a checkpoint hold a [`Side`] without making serde a part of the public API.
#[derive(Serialize, Deserialize)]
#[serde(remote = "Side")]
pub enum SavedSide {
    Long,
    Short,
}
