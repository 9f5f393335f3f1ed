//! Builds the single reply of `MaxProfit` and `StreamMaxProfit`, within what stock clients accept.

use prost::Message;

use super::wire::pb;
use crate::{
    engine::{Curves, Outcome, Trades},
    model::{Decimal, Error},
};

/// 4 MiB, less room for the totals.
const MAX_LIST_BYTES: usize = (4 << 20) - 256;
/// A one-digit profit in each of the two tables.
const MIN_CURVE_BYTES_A_TICK: usize = 6;

#[derive(Default)]
pub struct Reply {
    trades: Vec<pb::Trade>,
    wire_bytes: usize,
}

fn too_large(remedy: &str) -> Error {
    Error::Limit(format!("the reply would pass 4 MiB, which stock clients refuse; {remedy}"))
}

const USE_WATCH: &str = "call WatchMaxProfit, which sends trades and frontier in pieces";
const FEWER_CURVES: &str = "send fewer ticks with include.curves, or call WatchMaxProfit for a running profit";

impl Reply {
    /// Refuses curves that cannot fit, before any work is spent on them.
    pub fn check_curves(tick_count: usize) -> Result<(), Error> {
        if tick_count * MIN_CURVE_BYTES_A_TICK > MAX_LIST_BYTES { Err(too_large(FEWER_CURVES)) } else { Ok(()) }
    }

    /// The memory that it holds.
    pub fn bytes(&self) -> usize {
        self.trades.capacity() * size_of::<pb::Trade>() + self.wire_bytes
    }

    pub fn add_trades(&mut self, trades: Trades) -> Result<(), Error> {
        for trade in trades.map(pb::Trade::from) {
            self.count(trade.encoded_len(), USE_WATCH)?;
            self.trades.push(trade);
        }
        Ok(())
    }

    pub fn finish(mut self, outcome: Outcome, curves: Curves) -> Result<pb::Solution, Error> {
        self.add_trades(outcome.trades)?;
        Ok(pb::Solution {
            frontier: self.list(outcome.frontier, USE_WATCH)?,
            forward: self.list(curves.forward, FEWER_CURVES)?,
            reverse: self.list(curves.reverse, FEWER_CURVES)?,
            trades: self.trades,
            ..outcome.summary.into()
        })
    }

    fn list(&mut self, profits: Vec<Decimal>, remedy: &str) -> Result<Vec<String>, Error> {
        profits.into_iter().map(String::from).map(|text| self.count(text.len(), remedy).map(|()| text)).collect()
    }

    fn count(&mut self, item_bytes: usize, remedy: &str) -> Result<(), Error> {
        self.wire_bytes += 1 + prost::length_delimiter_len(item_bytes) + item_bytes;
        if self.wire_bytes > MAX_LIST_BYTES { Err(too_large(remedy)) } else { Ok(()) }
    }
}
