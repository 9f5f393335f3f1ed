//! What a solver has to tell after a batch, or at the end.

use std::collections::VecDeque;

use crate::{
    engine::Plan,
    model::{Decimal, Fill, Labels, Period, Solution, Totals, Trade},
};

/// One thing that a [`Solver`](crate::Solver) has found out.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Event {
    /// The next trade of the best plan. No later price can change it.
    Trade(Trade),
    /// Under order limits, the next fill of the best plan. No later price can change it.
    Fill(Fill),
    /// A period has closed, since a later one has begun or the input has ended.
    Period(Period),
    /// The labels of the whole series. They come only at the end.
    Labels(Box<Labels>),
    /// The best profit with at most one trade, then two, and so on. These come only at the end.
    Frontier(Decimal),
    /// The totals over the ticks so far. This is the last event of each batch.
    Totals(Totals),
    /// The totals over the whole series. This is the last event of all.
    Done(Totals),
}

impl Solution {
    /// Gathers all the events of a series.
    pub(super) fn of(events: impl Iterator<Item = Event>) -> Self {
        let mut solution = Self::default();
        for event in events {
            match event {
                Event::Trade(trade) => solution.trades.push(trade),
                Event::Fill(fill) => solution.fills.push(fill),
                Event::Period(period) => solution.periods.push(period),
                Event::Labels(labels) => solution.labels = *labels,
                Event::Frontier(profit) => solution.frontier.push(profit),
                Event::Totals(totals) | Event::Done(totals) => solution.totals = totals,
            }
        }
        solution
    }
}

/// The events of one batch, or of the end of the input, in order. They stay compact until they are read.
#[derive(Clone, Debug)]
pub struct Events {
    pub(super) plan: Plan,
    pub(super) periods: VecDeque<Period>,
    pub(super) frontier: VecDeque<Decimal>,
    pub(super) labels: Option<Box<Labels>>,
    pub(super) totals: Totals,
    is_end: bool,
    totals_are_unread: bool,
}

impl Events {
    pub(super) fn new(plan: Plan, totals: Totals) -> Self {
        Self {
            plan,
            periods: VecDeque::new(),
            frontier: VecDeque::new(),
            labels: None,
            totals,
            is_end: false,
            totals_are_unread: true,
        }
    }

    /// Makes these the last events of their series.
    pub(super) fn into_end(self) -> Self {
        Self { is_end: true, ..self }
    }

    /// The totals that these events end with, for a caller that needs nothing else.
    pub fn totals(&self) -> Totals {
        self.totals
    }

    /// Whether there is nothing to tell but the totals.
    pub(crate) fn are_only_totals(&self) -> bool {
        self.len() == 1
    }

    /// Whether they end with [`Event::Done`].
    pub(crate) fn are_last(&self) -> bool {
        self.is_end
    }

    /// Adds the same solver's next events. Every trade and period is kept, and the later totals replace the earlier ones.
    pub(crate) fn followed_by(mut self, mut later: Self) -> Self {
        self.periods.append(&mut later.periods);
        self.plan.append(later.plan);
        Self { plan: self.plan, periods: self.periods, ..later }
    }

    /// The most memory that [`Self::followed_by`] takes. A list that outgrows its buffer is copied to one twice as large.
    pub(crate) fn bytes_while_joining(&self, later: &Self) -> usize {
        let periods_fit = self.periods.len() + later.periods.len() <= self.periods.capacity();
        let copies = if periods_fit && self.plan.has_room_for(&later.plan) { 1 } else { 3 };
        copies * (self.bytes() + later.bytes())
    }

    /// The tick of the next event, if that is a fill.
    pub(crate) fn next_fill_index(&self) -> Option<u64> {
        self.plan.next_fill_index()
    }

    /// Leaves out the trades that exit and the fills that fall at or before a tick, and the periods that start at or
    /// before a time.
    pub(crate) fn leave_out(&mut self, through_index: Option<u64>, through_period: Option<i64>) {
        through_index.into_iter().for_each(|index| self.plan.leave_out(index));
        let is_later = |period: &Period| Some(period.start_time) > through_period;
        self.periods.retain(is_later);
        self.totals.current_period = self.totals.current_period.filter(is_later);
    }

    pub(crate) fn drop_trades(&mut self) {
        self.plan.clear();
    }

    /// The memory that they hold.
    pub(crate) fn bytes(&self) -> usize {
        let labels = self.labels.as_ref().map_or(0, |labels| labels.bytes());
        self.plan.bytes()
            + self.periods.capacity() * size_of::<Period>()
            + labels
            + self.frontier.capacity() * size_of::<Decimal>()
    }
}

impl Iterator for Events {
    type Item = Event;

    #[inline]
    fn next(&mut self) -> Option<Event> {
        if let Some(trade) = self.plan.next_trade() {
            return Some(Event::Trade(trade));
        }
        if let Some(fill) = self.plan.next_fill() {
            return Some(Event::Fill(fill));
        }
        if let Some(period) = self.periods.pop_front() {
            return Some(Event::Period(period));
        }
        if let Some(labels) = self.labels.take() {
            return Some(Event::Labels(labels));
        }
        if let Some(profit) = self.frontier.pop_front() {
            return Some(Event::Frontier(profit));
        }
        let last = if self.is_end { Event::Done } else { Event::Totals };
        std::mem::take(&mut self.totals_are_unread).then(|| last(self.totals))
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        let count = self.plan.len()
            + self.periods.len()
            + self.frontier.len()
            + usize::from(self.labels.is_some())
            + usize::from(self.totals_are_unread);
        (count, Some(count))
    }
}

impl ExactSizeIterator for Events {}
