//! One series under one set of rules, from its first batch to its answer.

use serde::{Deserialize, Serialize};

use super::{events::Events, history::History};
use crate::{
    engine::{Backend, Limits, Planner, Score, Steps, Supervisor, to_grid},
    model::{Error, Field, Include, Rules, Solution, Ticks, Totals, wording},
};

/// Totals stay below this many of their smallest units. No batch can carry one from here to overflow.
const MAX_TOTAL: u128 = 10_u128.pow(37);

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
    rules: Rules,
    include: Include,
    state: State,
    backend: Backend,
    failure: Option<Error>,
}

/// All that a solver remembers of its ticks, which is what a checkpoint saves.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct State {
    history: History,
    planner: Planner,
    score: Option<Score>,
    rounded_count: u64,
}

impl State {
    /// Names the serialised form. It changes whenever a saved state would be read differently.
    pub const VERSION: u32 = 4;

    /// Whether it can go on under `limits`. One that was saved under lower limits may have given up its cap.
    pub fn suits(&self, limits: &Limits) -> bool {
        self.planner.suits(limits.work)
    }

    fn feed(
        &mut self,
        ticks: &Ticks<'_>,
        rules: &Rules,
        backend: Backend,
        supervisor: &mut dyn Supervisor,
    ) -> Result<Events, Error> {
        let Self { history, planner, score, rounded_count } = self;
        let first_index = history.next_index();
        history.admit(ticks, backend)?;
        if !ticks.is_empty() {
            let mut batch = planner.begin_batch(backend, supervisor);
            *rounded_count += to_grid(ticks, first_index, rules, backend, |ticks| {
                planner.feed(ticks, &mut batch)?;
                if !ticks.positions.is_empty() {
                    score.get_or_insert_default().feed(ticks, planner.valuation());
                }
                Ok(())
            })?;
            planner.end_batch(&mut batch)?;
        }
        let totals = self.totals();
        if [Some(totals.profit), totals.achieved_profit]
            .iter()
            .flatten()
            .any(|total| total.parts().0.unsigned_abs() >= MAX_TOTAL)
        {
            let problem =
                wording!["the total has reached 37 digits; lower ", Field::Rule("scale"), " or start a new series"];
            return Err(Error::limit(problem));
        }
        Ok(Events::of_batch(self.planner.take_settled(), totals))
    }

    #[inline]
    fn totals(&self) -> Totals {
        let ((profit, trade_count), valuation) = (self.planner.best(), self.planner.valuation());
        Totals {
            profit,
            trade_count,
            tick_count: self.history.tick_count,
            rounded_count: self.rounded_count,
            achieved_profit: self.score.as_ref().map(|score| valuation.money(score.achieved(valuation))),
        }
    }
}

impl Solver {
    /// A solver that has seen no ticks. It is an error if the rules cannot give what is to be included.
    pub fn new(rules: &Rules, include: &Include) -> Result<Self, Error> {
        let planner = Planner::new(rules, include);
        Ok(Self::resume(rules, include, State { history: History::default(), planner, score: None, rounded_count: 0 }))
    }

    /// Takes the next batch. The events are the trades that it settled, if trades are included, and then the totals.
    pub fn feed(&mut self, ticks: &Ticks<'_>) -> Result<Events, Error> {
        // A library's caller owns its process, so only the work is limited.
        self.feed_supervised(ticks, &mut Limits { state_bytes: usize::MAX, ..Limits::DEFAULT })
    }

    /// Ends the input. The events are the remaining trades and the frontier, where included, and then the totals.
    pub fn finish(mut self) -> Result<Events, Error> {
        self.failure.map_or(Ok(()), Err)?;
        let (totals, planner) = (self.state.totals(), &mut self.state.planner);
        let trades = if self.include.trades { planner.take_unsettled() } else { planner.take_settled() };
        let frontier = if self.include.frontier { planner.frontier() } else { Vec::new() };
        Ok(Events::of_batch(trades, totals).into_end(frontier))
    }

    /// [`Self::feed`] under the caller's limits.
    pub(crate) fn feed_supervised(
        &mut self,
        ticks: &Ticks<'_>,
        supervisor: &mut dyn Supervisor,
    ) -> Result<Events, Error> {
        self.failure.clone().map_or(Ok(()), Err)?;
        self.state
            .feed(ticks, &self.rules, self.backend, supervisor)
            .inspect_err(|error| self.failure = Some(error.clone()))
    }

    /// Goes on from the state of a solver that had the same `rules` and `include`.
    pub(crate) fn resume(rules: &Rules, include: &Include, state: State) -> Self {
        Self { rules: rules.clone(), include: include.clone(), state, backend: Backend::default(), failure: None }
    }

    /// `None` once it has failed.
    pub(crate) fn state(&self) -> Option<&State> {
        self.failure.is_none().then_some(&self.state)
    }

    /// Numbers ticks from `first_index`, for a new solver that is given part of a series.
    pub(crate) fn starting_at(mut self, first_index: u64) -> Self {
        self.state.history = History::starting_at(first_index);
        self
    }

    #[cfg(test)]
    pub(super) fn with_backend(self, backend: Backend) -> Self {
        Self { backend, ..self }
    }

    pub(crate) fn rules(&self) -> &Rules {
        &self.rules
    }

    /// The index that the next tick will have.
    pub(crate) fn next_index(&self) -> u64 {
        self.state.history.next_index()
    }

    /// Whether a batch can settle trades, which then take memory until somebody reads them.
    pub(crate) fn settles_trades(&self) -> bool {
        self.include.trades && self.rules.terms().max_trades.is_none()
    }

    /// The work in a batch of `tick_count` ticks.
    pub(crate) fn steps(&self, tick_count: usize) -> Steps {
        self.state.planner.steps(tick_count)
    }

    /// The memory that grows with the input.
    pub(crate) fn heap_bytes(&self) -> usize {
        self.state.planner.heap_bytes()
    }
}
