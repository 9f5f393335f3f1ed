//! All that a solver remembers of its ticks, and how a batch moves that on.
//!
//! The engine knows nothing of calendars. A batch is cut at their boundaries: a session is a new planner whose totals
//! are added on, and a period is a note of the totals at its start.

use serde::{Deserialize, Serialize};

use super::{events::Events, history::History, setup::Setup};
use crate::{
    engine::{Limits, Planner, Score, Supervisor, to_grid},
    model::{
        Decimal, Error, Field, Fill, Period, SavedDecimal, Schedule, Ticks, Totals,
        quantity::{self, Units},
    },
};

/// What a checkpoint saves.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct State {
    pub(super) history: History,
    /// For the current session.
    pub(super) planner: Planner,
    pub(super) score: Option<Box<Score>>,
    /// What the caller held before the first tick, until that tick comes.
    pub(super) carried: Units,
    rounded_count: u64,
    session_end: Boundary,
    /// The sums over the sessions before the current one.
    #[serde(with = "SavedDecimal")]
    earlier_profit: Decimal,
    earlier_trades: u64,
    earlier_volume: Units,
    /// Periods are asked for by one call, so they are no part of a checkpoint.
    #[serde(skip)]
    period: Option<Box<OpenPeriod>>,
}

/// The last time of a session or a period. `None` until there has been a tick.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Boundary(Option<i64>);

impl Boundary {
    /// Moves on to the period of `time` if that is another one, and then returns its start.
    pub fn pass(&mut self, schedule: &Schedule, time: i64) -> Option<i64> {
        let period = self.0.is_none_or(|last| time > last).then(|| schedule.period_of(time))?;
        // The last period of all includes its end, which has been cut off.
        self.0 = Some(period.end - i64::from(period.end < i64::MAX));
        Some(period.start)
    }

    /// How many of `times` lie before it.
    pub fn count(self, times: &[i64]) -> usize {
        self.0
            .filter(|last| times.last() > Some(last))
            .map_or(times.len(), |last| times.partition_point(|&time| time <= last))
    }
}

#[derive(Clone, Debug, Default)]
struct OpenPeriod {
    start_time: i64,
    end: Boundary,
    /// As they stood before its first tick.
    totals: Totals,
}

impl State {
    /// Names the serialised form. It changes whenever a saved state would be read differently.
    pub const VERSION: u32 = 11;

    pub(super) fn new(setup: &Setup) -> Self {
        Self {
            history: History::default(),
            planner: setup.planner(),
            score: None,
            carried: 0,
            rounded_count: 0,
            session_end: Boundary::default(),
            earlier_profit: Decimal::default(),
            earlier_trades: 0,
            earlier_volume: 0,
            period: None,
        }
    }

    /// Whether it can go on under `limits`. One that was saved under lower limits may have given up its cap.
    pub fn suits(&self, limits: &Limits) -> bool {
        self.planner.suits(limits.work)
    }

    pub(super) fn feed(
        &mut self,
        ticks: &Ticks<'_>,
        setup: &Setup,
        supervisor: &mut dyn Supervisor,
    ) -> Result<Events, Error> {
        let (first_index, counted) = (self.history.next_index(), self.history.tick_count);
        self.history.admit(ticks, setup)?;
        if setup.session.is_none() && setup.periods.is_none() {
            self.solve(ticks, first_index, setup, supervisor)?;
            return Ok(Events::new(self.planner.take_settled(), self.totals(setup)?));
        }
        let (mut events, mut start) = (Events::new(self.planner.take_settled(), Totals::default()), 0);
        while start < ticks.len() {
            let (index, times) = (first_index + start as u64, &ticks.times[start..]);
            self.history.tick_count = counted + start as u64;
            self.pass_boundaries(times[0], setup, &mut events)?;
            let period_end = self.period.as_ref().map_or(Boundary::default(), |period| period.end);
            let end = start + self.session_end.count(times).min(period_end.count(times));
            self.solve(&ticks.slice(first_index, start..end), index, setup, supervisor)?;
            events.plan.append(self.planner.take_settled());
            start = end;
        }
        self.history.tick_count = counted + ticks.len() as u64;
        events.totals = self.totals(setup)?;
        Ok(events)
    }

    pub(super) fn finish(mut self, setup: &Setup) -> Result<Events, Error> {
        let totals = self.totals(setup)?;
        let trades = if setup.needs_plan() { self.planner.take_unsettled() } else { self.planner.take_settled() };
        let mut events = Events::new(trades, Totals { current_period: None, ..totals });
        events.periods.extend(totals.current_period);
        if setup.include.frontier {
            events.frontier = self.planner.frontier().into();
        }
        Ok(events.into_end())
    }

    /// Closes the period and the session that end before the next tick, whose time is `time`.
    fn pass_boundaries(&mut self, time: i64, setup: &Setup, events: &mut Events) -> Result<(), Error> {
        let mut end = self.period.as_ref().map_or(Boundary::default(), |period| period.end);
        if let Some(start_time) = setup.periods.as_ref().and_then(|schedule| end.pass(schedule, time)) {
            let totals = self.totals(setup)?;
            events.periods.extend(totals.current_period);
            **self.period.get_or_insert_default() = OpenPeriod { start_time, end, totals };
        }
        if setup.session.as_ref().and_then(|schedule| self.session_end.pass(schedule, time)).is_some() {
            let totals = self.totals(setup)?;
            (self.earlier_profit, self.earlier_trades) = (totals.profit, totals.trade_count);
            self.earlier_volume += self.planner.volume().unwrap_or(0);
            let mut ended = std::mem::replace(&mut self.planner, setup.planner());
            if setup.needs_plan() {
                let mut trades = ended.take_unsettled();
                trades.settle(self.history.next_index());
                events.plan.append(trades);
            }
            self.score.iter_mut().for_each(|score| score.begin_session());
        }
        Ok(())
    }

    /// `ticks` lie within one session and one period.
    #[inline]
    fn solve(
        &mut self,
        ticks: &Ticks<'_>,
        first_index: u64,
        setup: &Setup,
        supervisor: &mut dyn Supervisor,
    ) -> Result<(), Error> {
        if ticks.is_empty() {
            return Ok(());
        }
        let Self { planner, score, rounded_count, carried, .. } = self;
        let mut batch = planner.begin_batch(setup.backend, supervisor);
        // Positions say what is held whatever came before, so nothing is carried into them.
        let carried = Some(std::mem::take(carried)).filter(|&units| units != 0 && ticks.positions.is_empty());
        let opening = carried.map(|units| Fill::new(first_index, quantity::from_units(units)));
        let position = score.as_ref().map_or(0, |score| score.position());
        let mut fills = (opening.is_some() || ticks.has_own_trading())
            .then(|| opening.into_iter().chain(ticks.own_fills(first_index, position)).peekable());
        *rounded_count += to_grid(ticks, first_index, &setup.rules, setup.backend, |ticks| {
            planner.feed(ticks, &setup.rules, &mut batch)?;
            let is_here = |fill: &Fill| fill.index < ticks.first_index + ticks.bids.len() as u64;
            while let Some(fill) = fills.as_mut().and_then(|fills| fills.next_if(is_here)) {
                score.get_or_insert_default().fill(&fill, ticks, planner.valuation(), &setup.rules)?;
            }
            score.iter_mut().for_each(|score| score.note_last_quote(ticks));
            Ok(())
        })?;
        planner.end_batch(&mut batch)
    }

    #[inline]
    fn totals(&self, setup: &Setup) -> Result<Totals, Error> {
        let too_large = |field| Error::total_too_large(field, self.history.next_index().saturating_sub(1));
        let best_too_large = || {
            too_large(Field::Rule(if setup.rules.terms().max_position.is_some() { "max_position" } else { "scale" }))
        };
        let (profit, trade_count) = self.planner.best().ok_or_else(best_too_large)?;
        let mut totals = Totals {
            profit: if setup.session.is_some() {
                profit.plus(self.earlier_profit).ok_or_else(best_too_large)?
            } else {
                profit
            },
            trade_count: trade_count + self.earlier_trades,
            volume: self.planner.volume().map(|volume| quantity::from_units(volume + self.earlier_volume)),
            tick_count: self.history.tick_count,
            rounded_count: self.rounded_count,
            ..Totals::default()
        };
        let own_too_large = || too_large(Field::Column("fills"));
        if let Some(score) = &self.score {
            totals.achieved_profit =
                Some(score.achieved(self.planner.valuation(), &setup.rules).ok_or_else(own_too_large)?);
            totals.broken_rules = score.broken_rules(&setup.rules);
            totals.held = score.held();
            totals.is_unlike = totals.held.is_some_and(|held| held.is_unlike(setup.rules.terms()));
        }
        if let Some(OpenPeriod { start_time, totals: before, .. }) = self.period.as_deref() {
            let achieved =
                |now: Decimal| now.minus(before.achieved_profit.unwrap_or_default()).ok_or_else(own_too_large);
            totals.current_period = Some(Period {
                start_time: *start_time,
                tick_count: totals.tick_count - before.tick_count,
                profit: totals.profit.minus(before.profit).ok_or_else(best_too_large)?,
                achieved_profit: totals.achieved_profit.map(achieved).transpose()?,
                is_unlike: totals.is_unlike,
            });
        }
        Ok(totals)
    }
}
