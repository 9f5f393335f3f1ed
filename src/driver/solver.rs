//! One series under one set of rules, from its first batch to its answer.

use super::{events::Events, history::History, labeler::Labeler, setup::Setup, state::State};
use crate::{
    engine::{Backend, Limits, Plan, Steps, Supervisor},
    model::{Decimal, Error, Include, Period, Rules, Solution, Ticks, quantity},
};

/// Solves a whole series at once.
///
/// ```
/// use profit_service::{Include, Rules, Ticks, solve};
///
/// let rules = Rules::builder().max_trades(2).build()?;
/// let solution = solve(&rules, &Include::default().with_frontier(), &Ticks::prices(&[3., 2., 6., 5., 0., 3.]))?;
/// assert_eq!(solution.frontier, [4.into(), 7.into()]);
/// # Ok::<(), profit_service::Error>(())
/// ```
pub fn solve(rules: &Rules, include: &Include, ticks: &Ticks<'_>) -> Result<Solution, Error> {
    let mut solver = Solver::new(rules, include)?;
    Ok(Solution::of(solver.feed(ticks)?.chain(solver.finish()?)))
}

/// Solves a series batch by batch. How the ticks are cut into batches never changes the answer.
///
/// ```
/// use profit_service::{Event, Include, Rules, Solver, Ticks};
///
/// let mut solver = Solver::new(&Rules::builder().fee(2.into()).build()?, &Include::default().with_trades())?;
/// assert_eq!(solver.feed(&Ticks::prices(&[1., 3., 2., 8.]))?.totals().profit, 5.into());
///
/// // A fall of more than the fee settles the trade from 1 to 8.
/// let first = solver.feed(&Ticks::prices(&[4., 9.]))?.next();
/// assert!(matches!(first, Some(Event::Trade(trade)) if trade.exit.index == 3));
/// assert_eq!(solver.finish()?.totals().profit, 8.into());
/// # Ok::<(), profit_service::Error>(())
/// ```
///
/// A batch that is refused may have been solved in part. So after an error the solver gives no more answers: every
/// later call returns that error again. To be able to go back, keep a clone from before the batch.
#[derive(Clone, Debug)]
pub struct Solver {
    setup: Setup,
    state: State,
    labeler: Option<Box<Labeler>>,
    tells_trades: bool,
    failure: Option<Error>,
}

impl Solver {
    /// A solver that has seen no ticks. It is an error if the rules cannot give what is to be included.
    pub fn new(rules: &Rules, include: &Include) -> Result<Self, Error> {
        let setup = Setup::new(rules, include)?;
        let labeler = include.labels.then(|| Box::new(Labeler::new(rules)));
        Ok(Self { state: State::new(&setup), setup, labeler, tells_trades: include.trades, failure: None })
    }

    /// Takes the next batch. The events are the trades that it settled and the periods that it closed, where those are
    /// included, and then the totals.
    pub fn feed(&mut self, ticks: &Ticks<'_>) -> Result<Events, Error> {
        self.feed_supervised(ticks, &mut { Limits::OWN_PROCESS })
    }

    /// Ends the input. The events are all else that was included, and then the totals.
    pub fn finish(self) -> Result<Events, Error> {
        self.failure.map_or(Ok(()), Err)?;
        let events = self.state.finish(&self.setup)?;
        match self.labeler {
            Some(labeler) => labeler.finish(events, &self.setup),
            None => Ok(events),
        }
    }

    /// [`Self::feed`] under the caller's limits.
    pub(crate) fn feed_supervised(
        &mut self,
        ticks: &Ticks<'_>,
        supervisor: &mut dyn Supervisor,
    ) -> Result<Events, Error> {
        self.failure.clone().map_or(Ok(()), Err)?;
        let events = match &mut self.labeler {
            Some(labeler) => labeler.feed(&mut self.state, ticks, &self.setup, supervisor),
            None => self.state.feed(ticks, &self.setup, supervisor),
        };
        events.inspect_err(|error| self.failure = Some(error.clone()))
    }

    /// Goes on from the state of a solver that had the same rules.
    pub(crate) fn resuming(self, state: State) -> Self {
        Self { state, ..self }
    }

    /// What a checkpoint saves. `None` once the solver has failed.
    pub(crate) fn state(&self) -> Option<&State> {
        self.failure.is_none().then_some(&self.state)
    }

    /// For a new solver that is given part of a series: numbers ticks from `first_index`, where the caller's fills held
    /// `position`. That counts as opened at the first tick.
    pub(crate) fn starting_at(mut self, first_index: u64, position: Decimal) -> Self {
        self.state.carried = quantity::to_units(position).unwrap_or_default();
        self.state.history = History::starting_at(first_index);
        self
    }

    /// For benchmarks: keeps to AVX2, as most CPUs must. `None` if this one has no AVX2.
    #[doc(hidden)]
    pub fn on_avx2(self) -> Option<Self> {
        Backend::avx2().map(|backend| self.with_backend(backend))
    }

    pub(super) fn with_backend(mut self, backend: Backend) -> Self {
        self.setup.backend = backend;
        self
    }

    pub(crate) fn rules(&self) -> &Rules {
        &self.setup.rules
    }

    /// The index that the next tick will have.
    pub(crate) fn next_index(&self) -> u64 {
        self.state.history.next_index()
    }

    /// What the caller holds now.
    pub(crate) fn position(&self) -> Decimal {
        quantity::from_units(self.state.score.as_ref().map_or(self.state.carried, |score| score.position()))
    }

    /// For a solver with trades and no cap: whether it tells of those that settle from now on.
    pub(crate) fn telling_trades(mut self, tells: bool) -> Self {
        self.state.planner.keep_settled(tells);
        self.tells_trades = tells;
        self
    }

    /// Says that nobody will read any more trades. Those that still come may have gaps.
    pub(crate) fn forget_trades(&mut self) {
        if self.labeler.is_none() && std::mem::take(&mut self.setup.include.trades) {
            self.state.planner.forget_trades();
        }
    }

    /// Whether a batch can give events that then take memory until somebody reads them.
    pub(crate) fn piles_up_events(&self) -> bool {
        self.setup.periods.is_some() || self.settles_trades()
    }

    fn settles_trades(&self) -> bool {
        self.tells_trades && (self.rules().terms().max_trades.is_none() || self.setup.session.is_some())
    }

    /// The most memory that the events of `ticks` can add. Lists grow by doubling, so each item counts twice.
    pub(crate) fn most_event_bytes(&self, ticks: &Ticks<'_>) -> usize {
        let period_count = self.setup.periods.as_ref().map_or(0, |_| self.cuts(ticks) as usize + 2);
        let plan_bytes = if self.settles_trades() { Plan::most_bytes(self.rules(), ticks.len()) } else { 0 };
        2 * (period_count * size_of::<Period>() + plan_bytes)
    }

    /// The same for the events of [`Self::finish`]. Labels are part of the state.
    pub(crate) fn most_final_bytes(&self) -> usize {
        let planner = &self.state.planner;
        let trade_count = || planner.best().map_or(0, |(_, count)| count as usize);
        let frontier_bytes = if self.setup.include.frontier { trade_count() * size_of::<Decimal>() } else { 0 };
        let plan_bytes = match self.rules().terms().max_trades {
            _ if !self.setup.needs_plan() => 0,
            Some(_) => trade_count() * Plan::TRADE_BYTES,
            // What has not settled is still in the state.
            None => planner.heap_bytes(),
        };
        2 * (frontier_bytes + plan_bytes)
    }

    pub(crate) fn makes_labels(&self) -> bool {
        self.labeler.is_some()
    }

    /// The work in a batch of `tick_count` ticks.
    pub(crate) fn steps(&self, tick_count: usize, has_quotes: bool) -> Steps {
        self.state.planner.steps(tick_count, has_quotes)
    }

    /// About how many pieces a batch is cut into beyond the first. Each costs as much as a small batch.
    pub(crate) fn cuts(&self, ticks: &Ticks<'_>) -> u64 {
        let elapsed = ticks.times.last().zip(ticks.times.first()).map_or(0, |(last, first)| last.abs_diff(*first));
        let schedules = [&self.setup.session, &self.setup.periods].into_iter().flatten();
        let boundaries = schedules.map(|schedule| elapsed / schedule.shortest().unsigned_abs()).sum();
        (ticks.len() as u64).min(if self.makes_labels() { u64::MAX } else { boundaries })
    }

    /// The memory that grows with the input.
    pub(crate) fn heap_bytes(&self) -> usize {
        self.state.planner.heap_bytes() + self.labeler.as_ref().map_or(0, |labeler| labeler.bytes())
    }
}
