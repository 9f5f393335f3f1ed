//! The best plan for consecutive ticks under one set of rules.

use serde::{Deserialize, Serialize};

use super::{
    deferred_cap::{DeferredCap, MAX_LAYERS},
    grid::GridTicks,
    machine::{Best, vec_bytes},
    packed::{PackedExecution, PackedFill, PackedTrade},
    plan::Plan,
    scan::Backend,
    select::{Algorithm, Problem},
    skipper::Context,
    supervisor::Supervisor,
    valuation::Valuation,
};
use crate::model::{
    Decimal, Direction, Error, Include, Rules,
    quantity::{self, Units},
};

/// Adding and removing a tick's lots takes about as long as this many steps of the general machine.
const STEPS_A_LOT: u64 = 4;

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
    /// The settled trades of an uncapped `main`, withheld because the deferred cap may yet undo them. Without a cap,
    /// those that the zigzag had not yet handed over when it was replaced.
    withheld: Vec<PackedTrade>,
    cap: Option<u32>,
    /// What each trade holds, where the rules say.
    max_position: Option<Units>,
    /// What was made before a crossed tick, where `main` then started afresh.
    before_crossing: Best,
    with_trades: bool,
    with_frontier: bool,
    is_general: bool,
    is_short_only: bool,
    has_times: bool,
    tick_count: u64,
}

impl Planner {
    pub fn new(rules: &Rules, include: &Include) -> Self {
        Self::for_problem(Problem { rules, include, has_crossed: false })
    }

    fn for_problem(problem @ Problem { rules, include, .. }: Problem<'_>) -> Self {
        let (valuation, cap) = (Valuation::new(rules), rules.terms().max_trades);
        let deferred_cap = DeferredCap::new(problem, &valuation).map(Box::new);
        Self {
            main: Algorithm::new(problem, cap.filter(|_| deferred_cap.is_none()), &valuation),
            valuation,
            deferred_cap,
            withheld: Vec::new(),
            cap,
            max_position: rules.terms().max_position.map(|_| rules.position_units()),
            before_crossing: Best::default(),
            with_trades: include.trades,
            with_frontier: include.frontier,
            is_general: problem.needs_general(),
            is_short_only: rules.terms().sides() == Direction::Short,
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
    pub fn feed(&mut self, ticks: GridTicks<'_>, rules: &Rules, context: &mut Context<'_>) -> Result<(), Error> {
        let Some(at) = self.main.zigzag().and_then(|_| self.valuation.first_crossed(ticks, context.backend)) else {
            return self.take(ticks, context);
        };
        self.take(ticks.slice(0..at), context)?;
        self.cross(rules, !ticks.times.is_empty(), context)?;
        self.take(ticks.slice(at..ticks.bids.len()), context)
    }

    /// Goes over to the general machine, which is first given the turning points that the zigzag has kept.
    fn cross(&mut self, rules: &Rules, has_times: bool, context: &mut Context<'_>) -> Result<(), Error> {
        let (points, before_latest) = self.main.zigzag().expect("only it is replaced").turning_points();
        let include = &Include { trades: self.with_trades, frontier: self.with_frontier, ..Include::default() };
        let mut general = Self::for_problem(Problem { rules, include, has_crossed: true });
        general.withheld = std::mem::take(&mut self.withheld).into_iter().chain(self.main.take_settled()).collect();
        // Without a cap the legs before the latest are final, and only the frontier has any use for them.
        let is_uncapped = self.cap.is_none() || self.deferred_cap.is_some();
        let final_count = if is_uncapped { points.len().saturating_sub(2) } else { 0 };
        general.before_crossing = if is_uncapped { before_latest } else { Best::default() };
        let legal = self.valuation.legal_prices();
        for (number, (PackedExecution { index, price, time }, is_valley)) in points.into_iter().enumerate() {
            // The other side of each is as bad as a price can be, so nothing trades there.
            let (bids, asks) = if is_valley { (&[legal.low], &[price]) } else { (&[price], &[legal.high]) };
            let tick = GridTicks {
                first_index: index,
                bids,
                asks,
                times: &[time][..has_times.into()],
                ..GridTicks::default()
            };
            match &mut general.deferred_cap {
                _ if number >= final_count => general.take(tick, context)?,
                Some(deferred) => deferred.remember(tick),
                None => {}
            }
        }
        *self = general;
        Ok(())
    }

    #[inline]
    fn take(&mut self, ticks: GridTicks<'_>, context: &mut Context<'_>) -> Result<(), Error> {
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
        let uncapped_trades = self.main_best().trades;
        let Some(deferred) = &mut self.deferred_cap else { return Ok(()) };
        if let Some(cap) = self.cap {
            // Once the uncapped plan has one trade more than the cap, it can never be the answer.
            let room = (cap as usize).saturating_add(1).saturating_sub(self.withheld.len());
            self.withheld.extend(self.main.take_settled().into_iter().take(room));
        }
        context.other_bytes = self.main.heap_bytes();
        deferred.catch_up(uncapped_trades, self.tick_count, context)?;
        context.supervisor.allow(self.heap_bytes())
    }

    /// The best profit so far, and the fewest trades that make it.
    /// `None` is past 37 digits.
    #[inline]
    pub fn best(&self) -> Option<(Decimal, u64)> {
        let best = self.binding().map_or_else(|| self.main_best(), Algorithm::best);
        Some((self.money(best.profit)?, best.trades))
    }

    /// Under order limits, the quantity that the best plan buys.
    #[inline]
    pub fn volume(&self) -> Option<Units> {
        self.main.volume()
    }

    #[inline]
    fn main_best(&self) -> Best {
        let (before, since) = (self.before_crossing, self.main.best());
        Best { profit: before.profit + since.profit, trades: before.trades + since.trades }
    }

    /// What a worth for one unit makes on the whole position.
    #[inline]
    fn money(&self, worth: i128) -> Option<Decimal> {
        // Under order limits, the quantities are already in it.
        self.valuation
            .money_on(worth, if self.volume().is_some() { Some(quantity::from_units(1)) } else { self.quantity() })
    }

    #[inline]
    fn quantity(&self) -> Option<Decimal> {
        self.max_position.map(|units| quantity::from_units(units).trimmed())
    }

    /// For a planner that was made with trades and no cap. While it is off, it is as quick as it can be and still
    /// know the trade that is open.
    pub fn keep_settled(&mut self, keeps: bool) {
        self.main.keep_settled(keeps);
    }

    /// From now on nobody reads the trades, so the totals may be found in a faster way.
    pub fn forget_trades(&mut self) {
        self.main.forget_trades();
    }

    /// Removes the trades that settled since the last call. None settles under a cap.
    pub fn take_settled(&mut self) -> Plan {
        let mut settled = self.main.take_settled();
        if self.cap.is_none() && !self.withheld.is_empty() {
            settled.splice(..0, std::mem::take(&mut self.withheld));
        }
        let fills = self.main.take_fills(false);
        self.unpacking(settled, fills)
    }

    /// The trades that are left once the settled ones were taken, if the input ends here. Call it once.
    pub fn take_unsettled(&mut self) -> Plan {
        let mut packed: Vec<PackedTrade> = match self.binding() {
            Some(capped) => capped.unsettled(),
            None => std::mem::take(&mut self.withheld).into_iter().chain(self.main.unsettled()).collect(),
        };
        // A deferred cap could have undone any of them.
        packed.iter_mut().for_each(|trade| trade.settled_index = None);
        let fills = self.main.take_fills(true);
        self.unpacking(packed, fills)
    }

    /// The best profit with at most 1, 2, ... trades.
    pub fn frontier(&self) -> Vec<Decimal> {
        let source = self.deferred_cap.as_ref().and_then(|deferred| deferred.frontier_source()).unwrap_or(&self.main);
        source.frontier().into_iter().map(|profit| self.money(profit).expect("it is at most the total")).collect()
    }

    /// `may_cross` is for ticks that have both bids and asks.
    pub fn steps(&self, tick_count: usize, may_cross: bool) -> Steps {
        let ticks = tick_count as u64;
        if self.volume().is_some() {
            return Steps { usual: STEPS_A_LOT * ticks, most: STEPS_A_LOT * ticks, are_general: true };
        } else if may_cross && self.main.zigzag().is_some() {
            let layers = self.cap.map_or(if self.with_frontier { MAX_LAYERS } else { 1 }, |cap| cap.min(MAX_LAYERS));
            let kept = if layers > 1 { self.main.best().trades } else { 0 };
            return Steps { usual: ticks, most: u64::from(layers) * (ticks + kept), are_general: true };
        }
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
        self.deferred_cap.as_ref()?.binding(self.main_best().trades)
    }

    fn unpacking(&self, packed: Vec<PackedTrade>, fills: Vec<PackedFill>) -> Plan {
        Plan {
            packed: packed.into(),
            fills: fills.into(),
            valuation: self.valuation,
            mirrored: self.is_short_only,
            timed: self.has_times,
            quantity: self.quantity(),
        }
    }
}
