//! The best plan for consecutive ticks under one set of rules.

use serde::{Deserialize, Serialize};

use super::{
    deferred_cap::DeferredCap,
    grid::GridTicks,
    machine::vec_bytes,
    packed::PackedTrade,
    scan::Backend,
    select::{Algorithm, needs_general},
    skipper::Context,
    supervisor::Supervisor,
    trades::Trades,
    valuation::Valuation,
};
use crate::model::{
    Decimal, Direction, Error, Include, Rules,
    quantity::{self, Units},
};

/// How many states some ticks would update if none of them could be skipped.
#[derive(Clone, Copy, Debug)]
pub struct Steps {
    /// As things stand.
    pub usual: u64,
    /// If a deferred cap began to bind, and its backlog had to be solved too.
    pub most: u64,
    /// Whether they are steps of the general machine, which are slower than the others'.
    pub are_general: bool,
}

/// Its state is of no use after an error.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Planner {
    valuation: Valuation,
    /// It runs without the cap where that is deferred.
    main: Algorithm,
    deferred_cap: Option<Box<DeferredCap>>,
    /// The settled trades of an uncapped `main`, withheld because the deferred cap may yet undo them.
    withheld: Vec<PackedTrade>,
    cap: Option<u32>,
    /// What each trade holds, where the rules say.
    max_position: Option<Units>,
    is_general: bool,
    is_short_only: bool,
    has_times: bool,
    tick_count: u64,
}

impl Planner {
    pub fn new(rules: &Rules, include: &Include) -> Self {
        let (valuation, cap) = (Valuation::new(rules), rules.terms().max_trades);
        let deferred_cap = DeferredCap::new(rules, include, &valuation).map(Box::new);
        Self {
            main: Algorithm::new(rules, cap.filter(|_| deferred_cap.is_none()), include, &valuation),
            valuation,
            deferred_cap,
            withheld: Vec::new(),
            cap,
            max_position: rules.terms().max_position.map(|_| rules.position_units()),
            is_general: needs_general(rules),
            is_short_only: rules.terms().direction == Direction::Short,
            has_times: false,
            tick_count: 0,
        }
    }

    pub fn valuation(&self) -> &Valuation {
        &self.valuation
    }

    /// What [`Self::feed`] and [`Self::end_batch`] share during one batch.
    pub fn begin_batch<'a>(&self, backend: Backend, supervisor: &'a mut dyn Supervisor) -> Context<'a> {
        Context::new(self.valuation, backend, supervisor)
    }

    /// Takes the next ticks of a batch.
    pub fn feed(&mut self, ticks: GridTicks<'_>, context: &mut Context<'_>) -> Result<(), Error> {
        context.other_bytes = self.deferred_cap.as_ref().map_or(0, |deferred| deferred.heap_bytes());
        self.main.feed(ticks, context)?;
        if let Some(deferred) = &mut self.deferred_cap {
            deferred.remember(ticks);
        }
        self.has_times = !ticks.times.is_empty();
        self.tick_count += ticks.bids.len() as u64;
        context.supervisor.allow(self.heap_bytes())
    }

    /// Brings a deferred cap up to date. Only then are the totals right.
    pub fn end_batch(&mut self, context: &mut Context<'_>) -> Result<(), Error> {
        let Some(deferred) = &mut self.deferred_cap else { return Ok(()) };
        if let Some(cap) = self.cap {
            // Once the uncapped plan has one trade more than the cap, it can never be the answer.
            let room = (cap as usize).saturating_add(1) - self.withheld.len();
            self.withheld.extend(self.main.take_settled().into_iter().take(room));
        }
        context.other_bytes = self.main.heap_bytes();
        deferred.catch_up(self.main.best().trades, self.tick_count, context)?;
        context.supervisor.allow(self.heap_bytes())
    }

    /// The best profit so far, and the fewest trades that make it.
    /// `None` is past 37 digits.
    #[inline]
    pub fn best(&self) -> Option<(Decimal, u64)> {
        let best = self.binding().unwrap_or(&self.main).best();
        Some((self.money(best.profit)?, best.trades))
    }

    /// What a worth for one unit makes on the whole position.
    #[inline]
    fn money(&self, worth: i128) -> Option<Decimal> {
        self.valuation.money_on(worth, self.quantity())
    }

    #[inline]
    fn quantity(&self) -> Option<Decimal> {
        self.max_position.map(|units| quantity::from_units(units).trimmed())
    }

    /// Removes the trades that settled since the last call. None settles under a cap.
    pub fn take_settled(&mut self) -> Trades {
        let settled = self.main.take_settled();
        self.unpacking(settled)
    }

    /// The trades that are left once the settled ones were taken, if the input ends here. Call it once.
    pub fn take_unsettled(&mut self) -> Trades {
        let mut packed: Vec<PackedTrade> = match self.binding() {
            Some(capped) => capped.unsettled(),
            None => std::mem::take(&mut self.withheld).into_iter().chain(self.main.unsettled()).collect(),
        };
        // A deferred cap could have undone any of them.
        packed.iter_mut().for_each(|trade| trade.settled_index = None);
        self.unpacking(packed)
    }

    /// The best profit with at most 1, 2, ... trades.
    pub fn frontier(&self) -> Vec<Decimal> {
        let source = self.deferred_cap.as_ref().and_then(|deferred| deferred.frontier_source()).unwrap_or(&self.main);
        source.frontier().into_iter().map(|profit| self.money(profit).expect("it is at most the total")).collect()
    }

    pub fn steps(&self, tick_count: usize) -> Steps {
        let ticks = tick_count as u64;
        let (usual, most) = match &self.deferred_cap {
            Some(deferred) => {
                let (running, all) = deferred.layers();
                (ticks + running * ticks, ticks + all * (ticks + deferred.backlog_ticks()))
            }
            None => {
                let layers = self.cap.filter(|_| self.is_general).map_or(1, u64::from);
                (layers * ticks, layers * ticks)
            }
        };
        Steps { usual, most, are_general: self.is_general }
    }

    /// Whether nothing was given up under a lower limit on work than this.
    pub fn suits(&self, max_work: u64) -> bool {
        self.deferred_cap.as_ref().is_none_or(|deferred| deferred.suits(max_work))
    }

    /// The memory that grows with the input.
    pub fn heap_bytes(&self) -> usize {
        let deferred = self.deferred_cap.as_ref().map_or(0, |deferred| deferred.heap_bytes());
        self.main.heap_bytes() + deferred + vec_bytes(&self.withheld)
    }

    fn binding(&self) -> Option<&Algorithm> {
        self.deferred_cap.as_ref()?.binding(self.main.best().trades)
    }

    fn unpacking(&self, packed: Vec<PackedTrade>) -> Trades {
        Trades {
            packed: packed.into(),
            valuation: self.valuation,
            mirrored: self.is_short_only,
            timed: self.has_times,
            quantity: self.quantity(),
        }
    }
}
