//! Large caps: the uncapped algorithm answers until the cap binds, and only then is the capped one run.
//!
//! Under a cap the general machine costs ticks times cap. So ticks wait in a backlog, and a cap that never binds costs
//! nothing like that.

use serde::{Deserialize, Serialize};

use super::{
    grid::GridTicks,
    select::{Algorithm, Problem},
    skipper::Context,
    valuation::Valuation,
};
use crate::model::{Error, Field, Include, wording};

/// Up to this cap the general machine is cheap enough to run from the start, for any number of ticks.
const EAGER_LAYERS: u32 = 64;
/// The largest cap that may bind, and the longest frontier, under the general machine.
pub const MAX_LAYERS: u32 = 10_000;
/// The largest cap that may bind under any other.
const MAX_SWINGS: u32 = 2_000_000;
/// A longer backlog is solved under the cap whether or not that binds, so that memory stays bounded.
const MAX_BACKLOG_TICKS: usize = 1 << 21;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct Backlog {
    /// Where each run of consecutive ticks starts, here and in the series. Turning points come with gaps between them.
    runs: Vec<(usize, u64)>,
    bids: Vec<i64>,
    asks: Vec<i64>,
    times: Vec<i64>,
}

impl Backlog {
    fn bytes(&self) -> usize {
        8 * (2 * self.runs.capacity() + self.bids.capacity() + self.asks.capacity() + self.times.capacity())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct DeferredCap {
    /// `None` where running it would pass a limit. The series then goes on uncapped, and is refused if the cap binds.
    capped: Option<Algorithm>,
    /// The ticks times trades at which `capped` was given up, if the limit on work was the reason.
    refused_work: Option<u64>,
    backlog: Backlog,
    /// Whether the backlog has been solved once. From then on it is solved after every batch.
    running: bool,
    cap: u64,
    max_cap: u32,
    keeps_times: bool,
    /// The general machine has a frontier only under a cap, so one that is asked for always comes from `capped`.
    with_frontier: bool,
}

impl DeferredCap {
    /// `None` where one algorithm serves the rules directly.
    pub fn new(problem @ Problem { rules, include, .. }: Problem<'_>, valuation: &Valuation) -> Option<Self> {
        let (general, max_trades) = (problem.needs_general(), rules.terms().max_trades);
        let (direct_cap, max_cap) = if general { (EAGER_LAYERS, MAX_LAYERS) } else { (MAX_SWINGS, MAX_SWINGS) };
        let with_frontier = general && include.frontier;
        if max_trades.map_or(!with_frontier, |cap| cap <= direct_cap) {
            return None;
        }
        let may_bind = max_trades.filter(|&cap| cap <= max_cap);
        let include =
            Include { trades: include.trades && may_bind.is_some(), frontier: with_frontier, ..Include::default() };
        let layers = may_bind.or(with_frontier.then_some(max_cap));
        Some(Self {
            capped: layers.map(|cap| Algorithm::new(Problem { include: &include, ..problem }, Some(cap), valuation)),
            refused_work: None,
            backlog: Backlog::default(),
            running: false,
            cap: max_trades.map_or(u64::MAX, u64::from),
            max_cap,
            keeps_times: include.trades || rules.shortest_hold().1 > 0,
            with_frontier,
        })
    }

    pub fn remember(&mut self, ticks: GridTicks<'_>) {
        if self.capped.is_some() {
            let (length, runs) = (self.backlog.bids.len(), &mut self.backlog.runs);
            if runs.last().is_none_or(|&(start, index)| index + (length - start) as u64 != ticks.first_index) {
                runs.push((length, ticks.first_index));
            }
            self.backlog.bids.extend(ticks.bids);
            self.backlog.asks.extend(ticks.asks);
            self.backlog.times.extend(ticks.times.iter().filter(|_| self.keeps_times));
        }
    }

    /// Ends a batch, after which the uncapped plan has `uncapped_trades`.
    pub fn catch_up(&mut self, uncapped_trades: u64, tick_count: u64, context: &mut Context<'_>) -> Result<(), Error> {
        let needed = self.with_frontier || uncapped_trades > self.cap;
        let layers = if self.with_frontier { self.cap.min(uncapped_trades) } else { self.cap };
        let max_work = context.supervisor.max_work();
        let (work, too_many) = (layers.saturating_mul(tick_count), layers > self.max_cap.into());
        if self.capped.is_some() && (too_many || (layers > EAGER_LAYERS.into() && work > max_work)) {
            self.refused_work = (!too_many).then_some(work);
            (self.capped, self.backlog) = (None, Backlog::default());
        }
        let Some(capped) = &mut self.capped else {
            return if needed { Err(self.refusal(layers, tick_count, max_work)) } else { Ok(()) };
        };
        self.running |= needed || self.backlog.bids.len() >= MAX_BACKLOG_TICKS;
        if self.running {
            context.other_bytes += self.backlog.bytes();
            let Backlog { ref runs, ref bids, ref asks, ref times } = std::mem::take(&mut self.backlog);
            let ends = runs.iter().skip(1).map(|run| run.0).chain([bids.len()]);
            for (&(start, first_index), end) in runs.iter().zip(ends) {
                let ticks = GridTicks { bids, asks, times, ..GridTicks::default() }.slice(start..end);
                capped.feed(GridTicks { first_index, ..ticks }, context)?;
            }
        }
        Ok(())
    }

    fn refusal(&self, layers: u64, tick_count: u64, max_work: u64) -> Error {
        let (cap, frontier) = (Field::Rule("max_trades"), Field::Include("frontier"));
        let (what, remedy) = match self.with_frontier {
            true => ("the frontier", wording!["set a lower ", cap, " or leave out ", frontier]),
            false => ("a cap that binds", wording!["lower ", cap, " or leave it out"]),
        };
        let limit = match layers > self.max_cap.into() {
            true => format!("{} trades, not {layers}", self.max_cap),
            false => format!("{max_work} ticks times trades, not {tick_count} times {layers}"),
        };
        Error::limit(wording![format!("under these rules {what} is limited to {limit}; "), remedy])
    }

    /// Whether a solver that had always had `max_work` would have given up as much.
    pub fn suits(&self, max_work: u64) -> bool {
        self.refused_work.is_none_or(|work| work > max_work)
    }

    /// The capped algorithm, when the uncapped plan has too many trades.
    pub fn binding(&self, uncapped_trades: u64) -> Option<&Algorithm> {
        self.capped.as_ref().filter(|_| uncapped_trades > self.cap)
    }

    /// The algorithm that holds the frontier, when the uncapped one cannot.
    pub fn frontier_source(&self) -> Option<&Algorithm> {
        self.capped.as_ref().filter(|_| self.with_frontier)
    }

    /// The states that the capped algorithm updates for each tick: now, and if the cap began to bind.
    pub fn layers(&self) -> (u64, u64) {
        let layers = self.capped.as_ref().map_or(0, |_| self.cap.min(self.max_cap.into()));
        (if self.running { layers } else { 0 }, layers)
    }

    pub fn backlog_ticks(&self) -> u64 {
        self.backlog.bids.len() as u64
    }

    pub fn heap_bytes(&self) -> usize {
        self.backlog.bytes() + self.capped.as_ref().map_or(0, Algorithm::heap_bytes)
    }
}
