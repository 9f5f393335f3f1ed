//! One series under one set of rules, from its first batch to its answer.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::{
    deferred_cap::DeferredCap,
    intake::Intake,
    packed::PackedTrade,
    scan::Backend,
    score::Score,
    select::{Algorithm, needs_general},
    skipper::Context,
    supervisor::Supervisor,
    trades::Trades,
    valuation::Valuation,
};
use crate::model::{Decimal, Direction, Error, Include, Rules, Summary, Ticks};

/// Totals stay below this many of their smallest units. No batch can carry one from here to overflow.
const MAX_TOTAL: u128 = 10_u128.pow(37);

/// Takes batches of ticks and knows the best profit after each. After an error it must be dropped.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Solver {
    rules: Rules,
    include: Include,
    valuation: Valuation,
    intake: Intake,
    /// Uncapped when there is a `deferred_cap`.
    main: Algorithm,
    deferred_cap: Option<Box<DeferredCap>>,
    /// The settled trades of an uncapped `main`, withheld because a cap may yet undo them.
    withheld: Vec<PackedTrade>,
    score: Option<Score>,
    #[serde(skip)]
    backend: Backend,
}

/// What is left when the input ends.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The totals.
    pub summary: Summary,
    /// The trades that were not taken as they settled.
    pub trades: Trades,
    /// The best profit with at most 1, 2, ... trades, if it was asked for.
    pub frontier: Vec<Decimal>,
}

impl Solver {
    /// Names the serialised form. It changes whenever a saved state would be read differently.
    pub const STATE_VERSION: u32 = 2;

    /// A solver that has seen no ticks.
    pub fn new(rules: Rules, include: Include) -> Self {
        let valuation = Valuation::new(&rules);
        let deferred_cap = DeferredCap::new(&rules, include, &valuation).map(Box::new);
        let main = Algorithm::new(&rules, rules.max_trades.filter(|_| deferred_cap.is_none()), include, &valuation);
        let (intake, backend) = (Intake::default(), Backend::default());
        Self { rules, include, valuation, intake, main, deferred_cap, withheld: Vec::new(), score: None, backend }
    }

    /// Numbers ticks from `first_index`, for a new solver that is given part of a series.
    pub fn starting_at(self, first_index: u64) -> Self {
        Self { intake: Intake::starting_at(first_index), ..self }
    }

    #[cfg(test)]
    pub(super) fn with_backend(self, backend: Backend) -> Self {
        Self { backend, ..self }
    }

    /// The rules that it was made with.
    pub fn rules(&self) -> &Rules {
        &self.rules
    }

    /// Whether trades pile up until [`Self::take_settled`] is called. A frontier needs them all anyway.
    pub fn streams_trades(&self) -> bool {
        self.include.trades && !self.include.frontier && self.rules.max_trades.is_none()
    }

    /// The ticks that it has taken.
    pub fn tick_count(&self) -> u64 {
        self.intake.tick_count
    }

    /// Takes the next batch.
    pub fn feed(&mut self, ticks: &Ticks, supervisor: &mut dyn Supervisor) -> Result<(), Error> {
        self.feed_part(ticks, 0..ticks.len(), supervisor)
    }

    /// Takes `range` of `ticks` as the next batch.
    pub fn feed_part(
        &mut self,
        ticks: &Ticks,
        range: Range<usize>,
        supervisor: &mut dyn Supervisor,
    ) -> Result<(), Error> {
        let Self { rules, valuation, intake, main, deferred_cap, score, backend, .. } = self;
        let deferred_bytes = deferred_cap.as_ref().map_or(0, |deferred_cap| deferred_cap.heap_bytes());
        let mut context = Context::new(valuation, *backend, supervisor, deferred_bytes);
        intake.admit(ticks, range, rules, *backend, |stretch, positions| {
            main.feed(stretch, &mut context)?;
            if let Some(deferred_cap) = deferred_cap {
                deferred_cap.remember(stretch);
                context.other_bytes = deferred_cap.heap_bytes();
            }
            if !positions.is_empty() {
                score.get_or_insert_default().feed(stretch, positions, valuation);
            }
            context.supervisor.allow(context.other_bytes + main.heap_bytes())
        })?;
        if let Some(deferred_cap) = deferred_cap {
            if let Some(cap) = rules.max_trades {
                // One more than the cap shows that the uncapped plan will never be the answer.
                let room = (cap as usize).saturating_add(1) - self.withheld.len();
                self.withheld.extend(main.take_settled().into_iter().take(room));
            }
            context.other_bytes = main.heap_bytes();
            deferred_cap.catch_up(main.best().trades, intake.tick_count, &mut context)?;
        }
        let achieved = score.as_ref().map_or(0, |score| score.achieved(valuation));
        if main.best().profit.unsigned_abs().max(achieved.unsigned_abs()) >= MAX_TOTAL {
            return Err(Error::Limit(
                "the total has reached 37 digits; lower rules.scale or start a new series".into(),
            ));
        }
        supervisor.allow(self.heap_bytes())
    }

    /// The totals so far.
    pub fn summary(&self) -> Summary {
        let best = self.binding().unwrap_or(&self.main).best();
        Summary {
            profit: self.valuation.money(best.profit),
            trade_count: best.trades,
            tick_count: self.intake.tick_count,
            rounded_count: self.intake.rounded_count,
            achieved_profit: self.score.as_ref().map(|score| self.valuation.money(score.achieved(&self.valuation))),
        }
    }

    /// Removes the trades that settled since the last call. None settles under a cap.
    pub fn take_settled(&mut self) -> Trades {
        let settled = self.main.take_settled();
        self.trades(settled)
    }

    /// Ends the input.
    pub fn finish(mut self) -> Outcome {
        let summary = self.summary();
        let packed = match self.binding() {
            _ if !self.include.trades => Vec::new(),
            Some(capped) => capped.unsettled(),
            None => {
                // Settled trades are either all withheld or all still in the machine.
                let mut packed = if self.withheld.is_empty() {
                    self.main.take_settled()
                } else {
                    std::mem::take(&mut self.withheld)
                };
                packed.append(&mut self.main.unsettled());
                packed
            }
        };
        let source =
            self.deferred_cap.as_ref().and_then(|deferred_cap| deferred_cap.frontier_source()).unwrap_or(&self.main);
        let frontier = if self.include.frontier { source.frontier() } else { Vec::new() };
        let frontier = frontier.into_iter().map(|profit| self.valuation.money(profit)).collect();
        Outcome { summary, trades: self.trades(packed), frontier }
    }

    /// An upper estimate of the work in a batch of `ticks`, in units of one tick of the simplest rules.
    pub fn effort(&self, ticks: usize) -> u64 {
        self.effort_with(ticks, self.deferred_cap.as_ref().map(|deferred_cap| deferred_cap.effort(ticks)))
    }

    /// The same, leaving out the backlog that a cap would replay if it began to bind.
    pub fn steady_effort(&self, ticks: usize) -> u64 {
        self.effort_with(
            ticks,
            self.deferred_cap.as_ref().map(|deferred_cap| deferred_cap.running_layers() * ticks as u64),
        )
    }

    fn effort_with(&self, ticks: usize, standby_steps: Option<u64>) -> u64 {
        // A step of the general machine costs about this many of the others'.
        const ROLLING_STEP: u64 = 4;
        let ticks = ticks as u64;
        match standby_steps {
            _ if !needs_general(&self.rules) => ticks,
            None => ROLLING_STEP * ticks * self.rules.max_trades.map_or(1, u64::from),
            Some(steps) => ROLLING_STEP * (ticks + steps),
        }
    }

    /// The memory that grows with the input.
    pub fn heap_bytes(&self) -> usize {
        let deferred_cap = self.deferred_cap.as_ref().map_or(0, |deferred_cap| deferred_cap.heap_bytes());
        self.main.heap_bytes() + deferred_cap + self.withheld.capacity() * size_of::<PackedTrade>()
    }

    fn binding(&self) -> Option<&Algorithm> {
        self.deferred_cap.as_ref()?.binding(self.main.best().trades)
    }

    fn trades(&self, packed: Vec<PackedTrade>) -> Trades {
        Trades {
            packed: packed.into(),
            valuation: self.valuation,
            mirrored: self.rules.direction == Direction::Short,
            timed: self.intake.last_time.is_some(),
            capped: self.rules.max_trades.is_some(),
        }
    }
}
