//! Keeps what labels need of each tick, and makes them at the end.

use super::{
    events::Events,
    setup::Setup,
    state::{Boundary, State},
};
use crate::{
    engine::{Advantages, Beside, GridTicks, Supervisor, to_grid},
    model::{
        Decimal, Error, Field, Labels, Rules, Ticks,
        quantity::{self, Units},
    },
};

const MAX_TICKS: u64 = 200_000_000;
/// The prices and the usual columns. The others exist only for a moment at the end, which the budget leaves room for.
const BYTES_A_TICK: usize = 64;

#[derive(Clone, Debug, Default)]
pub struct Labeler {
    /// Its positions and known indices reach as far as the plan has settled.
    labels: Labels,
    tick_count: usize,
    /// What the plan holds after its last settled move.
    held: Units,
    /// Where there are advantages: the bids and, once any differs from its bid, the asks.
    quotes: Option<[Vec<i64>; 2]>,
    session_end: Boundary,
    session_starts: Vec<usize>,
}

impl Labeler {
    pub fn new(rules: &Rules) -> Self {
        Self { quotes: Advantages::exist_under(rules).then(Default::default), ..Self::default() }
    }

    pub fn bytes(&self) -> usize {
        BYTES_A_TICK * self.tick_count
    }

    pub fn feed(
        &mut self,
        state: &mut State,
        ticks: &Ticks<'_>,
        setup: &Setup,
        supervisor: &mut dyn Supervisor,
    ) -> Result<Events, Error> {
        let first = self.tick_count;
        ticks.check_shape(first as u64)?;
        self.tick_count += ticks.len();
        if self.tick_count as u64 > MAX_TICKS {
            return Err(Error::limit(format!("labels are limited to {MAX_TICKS} ticks; label the series in parts")));
        }
        let supervisor = &mut Beside(supervisor, self.bytes());
        let is_scored = state.score.is_some() || ticks.has_own_trading();
        // Only the two tables give a profit for every tick without a batch for every tick.
        let needs_totals = self.quotes.is_none() || is_scored;
        let mut events =
            state.feed(&ticks.slice(first as u64, 0..if needs_totals { 0 } else { ticks.len() }), setup, supervisor)?;
        for at in (0..ticks.len()).filter(|_| needs_totals) {
            events = events.followed_by(state.feed(&ticks.slice(first as u64, at..at + 1), setup, supervisor)?);
            if self.quotes.is_none() {
                self.labels.profits.push(events.totals.profit.to_double());
            }
            if let Some(achieved) = events.totals.achieved_profit {
                self.labels.achieved_profits.resize(first + at, 0.0);
                self.labels.achieved_profits.push(achieved.to_double());
            }
        }
        self.keep_quotes(ticks, first, setup)?;
        let mut at = 0;
        while let Some((schedule, &time)) = setup.session.as_ref().zip(ticks.times.get(at)) {
            self.session_starts.extend(self.session_end.pass(schedule, time).map(|_| first + at));
            at += self.session_end.count(&ticks.times[at..]);
        }
        self.follow_plan(&mut events, setup);
        Ok(events)
    }

    pub fn finish(mut self, mut events: Events, setup: &Setup) -> Result<Events, Error> {
        self.follow_plan(&mut events, setup);
        self.hold_until(self.tick_count, self.tick_count as u64);
        let mut advantages = Advantages { rules: &setup.rules, backend: setup.backend, profit: Decimal::default() };
        let mut start = 0;
        for end in self.session_starts.iter().copied().chain([self.tick_count]).filter(|&end| end > 0) {
            // Nothing after a session's end can change it.
            self.labels.known_indices[start..end].iter_mut().for_each(|known| *known = (end as u64).min(*known));
            if let Some([bids, asks]) = &self.quotes {
                let (bids, asks) = (&bids[start..end], &if asks.is_empty() { bids } else { asks }[start..end]);
                let ticks = GridTicks { first_index: start as u64, bids, asks, ..GridTicks::default() };
                let too_large = || Error::total_too_large(Field::Rule("max_position"), end as u64 - 1);
                advantages.add(ticks, &mut self.labels).ok_or_else(too_large)?;
            }
            start = end;
        }
        events.labels = Some(Box::new(self.labels));
        Ok(events)
    }

    fn keep_quotes(&mut self, ticks: &Ticks<'_>, first: usize, setup: &Setup) -> Result<(), Error> {
        let Some([bids, asks]) = self.quotes.as_mut().filter(|_| !ticks.is_empty()) else { return Ok(()) };
        bids.reserve(ticks.len());
        let keep = |ticks: GridTicks<'_>| {
            ticks.append_to(bids, asks);
            Ok(())
        };
        to_grid(ticks, first as u64, &setup.rules, setup.backend, keep).map(drop)
    }

    /// A row's position is certain once the next move after it has settled.
    fn follow_plan(&mut self, events: &mut Events, setup: &Setup) {
        self.labels.positions.reserve(self.tick_count - self.labels.positions.len());
        self.labels.known_indices.reserve(self.tick_count - self.labels.known_indices.len());
        for next in events.plan.moves() {
            self.hold_until(next.index as usize, next.settled_index.unwrap_or(u64::MAX));
            self.held += next.units;
        }
        if !setup.include.trades {
            events.drop_trades();
        }
    }

    fn hold_until(&mut self, end: usize, known_index: u64) {
        self.labels.positions.resize(end, quantity::from_units(self.held).to_double());
        self.labels.known_indices.resize(end, known_index);
    }
}
