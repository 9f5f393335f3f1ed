//! Events as `Solution` messages, and back.

use prost::Message;

use super::pb;
use crate::{
    driver::{Event, Events},
    model::{Execution, NotDecimal, Side, Totals, Trade},
};

/// The most events in one response: few enough to make without holding up other calls. The totals count as an event,
/// so a response that lists fewer than this many things ends the answer to its batch.
pub const PIECE_EVENTS: usize = 256;

impl pb::Solution {
    pub fn with_totals(self, totals: Totals) -> Self {
        Self {
            profit: totals.profit.into(),
            trade_count: totals.trade_count,
            tick_count: totals.tick_count,
            rounded_count: totals.rounded_count,
            achieved_profit: totals.achieved_profit.map(String::from).unwrap_or_default(),
            capture_ratio: totals.capture_ratio(),
            ..self
        }
    }

    /// Adds an event to the list that it belongs in, and returns the length of what was added there.
    #[inline]
    pub fn add(&mut self, event: Event) -> Option<usize> {
        match event {
            Event::Trade(trade) => Some(self.trades.push_mut(trade.into()).encoded_len()),
            Event::Frontier(profit) => Some(self.frontier.push_mut(profit.into()).len()),
            Event::Totals(_) | Event::Done(_) => None,
        }
    }
}

/// The next response's solution, and whether it is the last of all.
pub fn encode_piece(events: &mut Events) -> (pb::Solution, bool) {
    let (mut solution, mut done) = (pb::Solution::from(events.totals()), false);
    for event in events.take(PIECE_EVENTS) {
        done = matches!(event, Event::Done(_));
        solution.add(event);
    }
    (solution, done)
}

/// The events that [`encode_piece`] took.
pub fn decode_piece(solution: &pb::Solution, done: bool) -> Result<Vec<Event>, NotDecimal> {
    let trades = solution.trades.iter().map(|trade| trade.try_into().map(Event::Trade));
    let frontier = solution.frontier.iter().map(|profit| profit.parse().map(Event::Frontier));
    let mut events: Vec<Event> = trades.chain(frontier).collect::<Result<_, _>>()?;
    if done {
        events.push(Event::Done(solution.try_into()?));
    } else if events.len() < PIECE_EVENTS {
        events.push(Event::Totals(solution.try_into()?));
    }
    Ok(events)
}

impl From<Totals> for pb::Solution {
    fn from(totals: Totals) -> Self {
        Self::default().with_totals(totals)
    }
}

impl TryFrom<&pb::Solution> for Totals {
    type Error = NotDecimal;

    fn try_from(solution: &pb::Solution) -> Result<Self, NotDecimal> {
        let achieved = Some(&solution.achieved_profit).filter(|text| !text.is_empty());
        Ok(Self {
            profit: solution.profit.parse()?,
            trade_count: solution.trade_count,
            tick_count: solution.tick_count,
            rounded_count: solution.rounded_count,
            achieved_profit: achieved.map(|text| text.parse()).transpose()?,
        })
    }
}

impl From<Trade> for pb::Trade {
    fn from(Trade { side, entry, exit, profit, settled_index }: Trade) -> Self {
        Self {
            side: if side == Side::Long { pb::Side::Long } else { pb::Side::Short }.into(),
            entry_index: entry.index,
            exit_index: exit.index,
            entry_price: entry.price.into(),
            exit_price: exit.price.into(),
            profit: profit.into(),
            entry_time: entry.time,
            exit_time: exit.time,
            settled_index,
        }
    }
}

impl TryFrom<&pb::Trade> for Trade {
    type Error = NotDecimal;

    fn try_from(trade: &pb::Trade) -> Result<Self, NotDecimal> {
        Ok(Self {
            side: if trade.side() == pb::Side::Short { Side::Short } else { Side::Long },
            entry: Execution { index: trade.entry_index, price: trade.entry_price.parse()?, time: trade.entry_time },
            exit: Execution { index: trade.exit_index, price: trade.exit_price.parse()?, time: trade.exit_time },
            profit: trade.profit.parse()?,
            settled_index: trade.settled_index,
        })
    }
}
