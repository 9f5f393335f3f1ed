//! Large caps: the uncapped machine answers until the cap binds, and only then is the capped one run.
//!
//! The layered machine costs ticks times cap. Ticks wait in a bounded backlog so that a cap which
//! never binds costs nothing like that.

use serde::{Deserialize, Serialize};

use super::{
    grid_ticks::GridTicks,
    select::{Algorithm, needs_general},
    skipper::Context,
    valuation::Valuation,
};
use crate::model::{Error, Include, Rules};

/// Up to this cap the layered machine is cheap enough to run from the start, for any number of ticks.
const EAGER_LAYERS: u32 = 64;
/// The largest cap that may bind, and the longest frontier, with a delay or both directions.
const MAX_LAYERS: u32 = 10_000;
/// The largest cap that may bind in one direction with no delay.
const MAX_SWINGS: u32 = 2_000_000;
const MAX_BACKLOG_TICKS: usize = 1 << 21;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Backlog {
    first_index: u64,
    bids: Vec<i64>,
    asks: Vec<i64>,
    times: Vec<i64>,
}

impl Backlog {
    fn bytes(&self) -> usize {
        8 * (self.bids.capacity() + self.asks.capacity() + self.times.capacity())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DeferredCap {
    /// `None` once it could only be refused.
    layered: Option<Algorithm>,
    backlog: Backlog,
    /// Once the backlog has been replayed, each batch is.
    running: bool,
    cap: u64,
    max_cap: u32,
    include: Include,
}

impl DeferredCap {
    /// `None` where one machine serves the rules directly.
    pub fn new(rules: &Rules, include: Include, valuation: &Valuation) -> Option<Self> {
        let general = needs_general(rules);
        let (direct_cap, max_cap) = if general { (EAGER_LAYERS, MAX_LAYERS) } else { (MAX_SWINGS, MAX_SWINGS) };
        let layered_frontier = general && include.frontier;
        if rules.max_trades.map_or(!layered_frontier, |cap| cap <= direct_cap) {
            return None;
        }
        let may_bind = rules.max_trades.filter(|&cap| cap <= max_cap);
        let include = Include { trades: include.trades && may_bind.is_some(), frontier: layered_frontier };
        let layers = may_bind.or(layered_frontier.then_some(max_cap));
        Some(Self {
            layered: layers.map(|cap| Algorithm::new(rules, Some(cap), include, valuation)),
            backlog: Backlog::default(),
            running: false,
            cap: rules.max_trades.map_or(u64::MAX, u64::from),
            max_cap,
            include,
        })
    }

    pub fn remember(&mut self, ticks: GridTicks<'_>) {
        if self.layered.is_some() {
            self.backlog.first_index = ticks.first_index - self.backlog.bids.len() as u64;
            self.backlog.bids.extend(ticks.bids);
            self.backlog.asks.extend(ticks.asks);
            self.backlog.times.extend(ticks.times.iter().filter(|_| self.include.trades));
        }
    }

    /// Ends a batch, after which the uncapped plan has `uncapped_trades`.
    pub fn catch_up(&mut self, uncapped_trades: u64, tick_count: u64, context: &mut Context<'_>) -> Result<(), Error> {
        let needed = self.include.frontier || uncapped_trades > self.cap;
        let layers = if self.include.frontier { self.cap.min(uncapped_trades) } else { self.cap };
        let max_work = context.supervisor.max_work();
        if layers > self.max_cap.into()
            || (layers > EAGER_LAYERS.into() && layers.saturating_mul(tick_count) > max_work)
        {
            (self.layered, self.backlog) = (None, Backlog::default());
        }
        let Some(layered) = &mut self.layered else {
            return if needed { Err(self.refusal(layers, tick_count, max_work)) } else { Ok(()) };
        };
        self.running |= needed || self.backlog.bids.len() >= MAX_BACKLOG_TICKS;
        if self.running {
            context.other_bytes += self.backlog.bytes();
            let Backlog { first_index, bids, asks, times } = std::mem::take(&mut self.backlog);
            layered.feed(
                GridTicks { first_index, bids: &bids, asks: &asks, times: &times, names: ["bids", "asks"] },
                context,
            )?;
        }
        Ok(())
    }

    fn refusal(&self, layers: u64, tick_count: u64, max_work: u64) -> Error {
        let (what, remedy) = match self.include.frontier {
            true => ("the frontier", "set a lower max_trades or leave out include.frontier"),
            false => ("a max_trades that binds", "lower it or leave it unset"),
        };
        Error::Limit(if layers > self.max_cap.into() {
            format!("under these rules {what} is limited to {} trades, not {layers}; {remedy}", self.max_cap)
        } else {
            format!(
                "under these rules {what} is limited to {max_work} ticks times trades, not {tick_count} times {layers}; {remedy}"
            )
        })
    }

    /// The capped machine, when the uncapped plan has too many trades.
    pub fn binding(&self, uncapped_trades: u64) -> Option<&Algorithm> {
        self.layered.as_ref().filter(|_| uncapped_trades > self.cap)
    }

    /// The machine that holds the frontier, when the uncapped one cannot.
    pub fn frontier_source(&self) -> Option<&Algorithm> {
        self.layered.as_ref().filter(|_| self.include.frontier)
    }

    /// The most state updates that a batch of `ticks` could set off.
    pub fn effort(&self, ticks: usize) -> u64 {
        let layers = self.layered.as_ref().map_or(0, |_| self.cap.min(self.max_cap.into()));
        layers * (self.backlog.bids.len() + ticks) as u64
    }

    /// The state updates that each further tick costs as things stand.
    pub fn running_layers(&self) -> u64 {
        if self.running { self.cap.min(self.max_cap.into()) } else { 0 }
    }

    pub fn heap_bytes(&self) -> usize {
        self.backlog.bytes() + self.layered.as_ref().map_or(0, Algorithm::heap_bytes)
    }
}
