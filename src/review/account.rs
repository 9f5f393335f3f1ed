//! One series with the caller's trading in it, and its review.

use std::{slice, sync::Arc};

use super::{
    blocks::Span, broken::broken_rules, findings::Review, inquiry::Inquiry, ledger::Ledger, market::Market,
    periods::Periods, portfolio::weigh,
};
use crate::{
    driver::{Event, PART_TICKS, Solver},
    engine::{Beside, Supervisor, Valuation},
    model::{Decimal, Error, Execution, Field, Include, Period, Rules, Terms, Ticks, Totals, quantity},
};

pub struct Account {
    /// With the size and the sides that the caller held, where those were unset.
    pub(super) rules: Rules,
    pub(super) valuation: Valuation,
    pub(super) market: Arc<Market>,
    pub(super) ledger: Ledger,
    /// The tick after each session's last.
    session_ends: Vec<usize>,
}

impl Account {
    pub(super) fn new(rules: &Rules, market: Arc<Market>, ledger: Ledger) -> Result<Self, Error> {
        let held = ledger.holding.held();
        let terms = rules.terms();
        let session = rules.session_schedule()?;
        Ok(Self {
            rules: Terms {
                max_position: terms.max_position.or(held.map(|held| held.max_position)),
                direction: terms.direction.or(held.map(|held| held.direction)),
                ..terms.clone()
            }
            .check()?,
            valuation: Valuation::new(rules),
            session_ends: session.iter().flat_map(|schedule| market.cuts(schedule)).map(|(_, end)| end).collect(),
            market,
            ledger,
        })
    }

    pub(crate) fn rules(&self) -> &Rules {
        &self.rules
    }

    pub fn tick_count(&self) -> usize {
        self.market.len()
    }

    /// Some of its ticks, without the fills.
    pub(crate) fn ticks(&self, range: std::ops::Range<usize>) -> Ticks<'_> {
        self.market.ticks(range)
    }

    /// The caller's fills, each with whether it buys.
    pub(crate) fn fills(&self) -> impl Iterator<Item = (Execution, bool)> {
        self.ledger.fills.iter().map(|&(tick, price, is_purchase)| {
            let time = self.market.times.get(tick).copied();
            (Execution { index: tick as u64, price: self.valuation.price(price), time }, is_purchase)
        })
    }

    /// Whether all of `accounts` have times. Otherwise their ticks are lined up by their indices.
    pub fn are_timed(accounts: &[Self]) -> bool {
        Span::of(accounts.iter().map(|account| &*account.market)).is_timed
    }

    pub(crate) fn bytes(&self) -> usize {
        self.market.bytes_with(&Ticks::default()) + self.ledger.bytes() + size_of_val(&*self.session_ends)
    }

    pub(super) fn too_large(&self) -> Error {
        Error::total_too_large(Field::Column("fills"), self.market.len() as u64 - 1)
    }

    /// The tick after the last of the session that `tick` is in.
    pub(super) fn session_end(&self, tick: usize) -> usize {
        let later = self.session_ends.get(self.session_ends.partition_point(|&end| end <= tick));
        later.copied().unwrap_or(self.market.len())
    }

    /// The caller's result had the input ended at `tick`.
    pub(super) fn value_after(&self, tick: usize) -> Result<Decimal, Error> {
        self.ledger.step_at(tick).value_after(tick, &self.market, &self.valuation).ok_or_else(|| self.too_large())
    }

    /// Turns a sum of positions times exposures into the mean exposure of a tick, in money.
    pub(super) fn mean_exposure_of(&self, sum: f64) -> f64 {
        let tick_count = (self.market.len() - 1).max(1) as f64;
        sum / quantity::ONE_UNIT as f64 * self.rules.terms().point_value().to_double() / tick_count
    }

    pub(super) fn mean_exposure(&self) -> f64 {
        let steps = &self.ledger.steps;
        let ends = steps.iter().skip(1).map(|step| step.tick).chain([self.market.len()]);
        let exposures =
            steps.iter().zip(ends).map(|(step, end)| step.position as f64 * self.market.exposure(step.tick..end));
        self.mean_exposure_of(exposures.sum())
    }

    pub fn review(&self, inquiry: &Inquiry, supervisor: &mut dyn Supervisor) -> Result<Review, Error> {
        let Ledger { round_trips, achieved_profit, fees, max_drawdown, .. } = &self.ledger;
        let supervisor = &mut Beside(supervisor, self.bytes());
        let mut review = Review {
            rules: self.rules.clone(),
            achieved_profit: *achieved_profit,
            broken_rules: broken_rules(self),
            fees: *fees,
            max_drawdown: *max_drawdown,
            round_trip_count: round_trips.len() as u64,
            round_trips: round_trips.clone(),
            ..Review::default()
        };
        for trip in round_trips.iter().filter(|trip| !trip.profit.is_zero()) {
            let (count, sum) = match trip.profit.is_negative() {
                true => (&mut review.losing_count, &mut review.losing_profit),
                false => (&mut review.winning_count, &mut review.winning_profit),
            };
            *count += 1;
            *sum = sum.plus(trip.profit).ok_or_else(|| self.too_large())?;
        }
        weigh(slice::from_ref(self), inquiry, &mut review, supervisor)?;
        let Some(schedule) = inquiry.check()? else {
            let best = self.solve(&Include::default(), supervisor, &mut |_| Ok(()))?;
            return Ok(Review { profit: best.profit, ..review });
        };
        let cuts = Vec::from_iter(self.market.cuts(&schedule));
        let supervisor = &mut Beside(supervisor, cuts.len() * (size_of::<Period>() + size_of::<(i64, usize)>()));
        supervisor.allow(0)?;
        let mut periods = Periods::new(self, &cuts);
        let best = self.solve(&Include::default().with_trades(), supervisor, &mut |event| periods.follow(&event))?;
        periods.close_before(usize::MAX)?;
        Ok(Review { profit: best.profit, periods: periods.closed, ..review })
    }

    /// Finds the best plan under its rules.
    pub(crate) fn solve(
        &self,
        include: &Include,
        supervisor: &mut dyn Supervisor,
        visit: &mut dyn FnMut(Event) -> Result<(), Error>,
    ) -> Result<Totals, Error> {
        let rules = Terms { scale: Some(self.rules.grid_scale()), ..self.rules.terms().clone() }.check()?;
        let mut solver = Solver::new(&rules, include)?;
        for start in (0..self.market.len()).step_by(PART_TICKS) {
            let ticks = self.market.ticks(start..self.market.len().min(start + PART_TICKS));
            solver.feed_supervised(&ticks, supervisor)?.try_for_each(&mut *visit)?;
        }
        supervisor.allow(solver.heap_bytes() + solver.most_final_bytes())?;
        let mut events = solver.finish()?;
        events.try_for_each(visit).map(|()| events.totals())
    }
}
