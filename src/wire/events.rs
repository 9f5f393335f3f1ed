//! Events as `Solution` messages, and back.

use super::pb;
use crate::{
    driver::{Event, Events},
    model::{BrokenRules, Decimal, Execution, Held, NotDecimal, Period, Side, Totals, Trade},
};

/// The most events in one response: few enough to make without holding up other calls. The totals count as an event,
/// so a response that lists fewer than this many things ends the answer to its batch.
pub const PIECE_EVENTS: usize = 256;

impl pb::Solution {
    pub fn with_totals(self, totals: Totals) -> Self {
        Self {
            profit: totals.profit.into(),
            trade_count: totals.trade_count,
            volume: totals.volume.map(String::from).unwrap_or_default(),
            tick_count: totals.tick_count,
            rounded_count: totals.rounded_count,
            achieved_profit: totals.achieved_profit.map(String::from).unwrap_or_default(),
            capture_ratio: totals.capture_ratio(),
            broken_rules: totals.broken_rules.names().map(String::from).collect(),
            held: totals.held.map(|Held { max_position, direction }| pb::Held {
                max_position: max_position.into(),
                direction: pb::Direction::from(direction).into(),
            }),
            current_period: totals.current_period.map(Into::into),
            ..self
        }
    }

    /// Adds an event to the list that it belongs in.
    #[inline]
    pub fn add(&mut self, event: Event) {
        match event {
            Event::Trade(trade) => self.trades.push(trade.into()),
            Event::Fill(fill) => self.fills.push((&fill).into()),
            Event::Period(period) => self.periods.push(period.into()),
            Event::Frontier(profit) => self.frontier.push(profit.into()),
            Event::Labels(_) | Event::Totals(_) | Event::Done(_) => {}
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
    if solution.fills.last().is_some_and(|last| Some(last.index) == events.next_fill_index()) {
        solution.add(events.next().expect("a fill is next"));
    }
    (solution, done)
}

/// The events that [`encode_piece`] took.
pub fn decode_piece(solution: &pb::Solution, done: bool) -> Result<Vec<Event>, NotDecimal> {
    let trades = solution.trades.iter().map(|trade| trade.try_into().map(Event::Trade));
    let fills = solution.fills.iter().map(|fill| fill.try_into().map(Event::Fill).map_err(|_| NotDecimal));
    let periods = solution.periods.iter().map(|period| period.try_into().map(Event::Period));
    let frontier = solution.frontier.iter().map(|profit| profit.parse().map(Event::Frontier));
    let mut events: Vec<Event> = trades.chain(fills).chain(periods).chain(frontier).collect::<Result<_, _>>()?;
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
        let held = |held: &pb::Held| {
            let direction = Option::from(held.direction()).unwrap_or_default();
            Ok(Held { max_position: held.max_position.parse()?, direction })
        };
        Ok(Self {
            held: solution.held.as_ref().map(held).transpose()?,
            is_unlike: is_withheld(solution.capture_ratio, &solution.achieved_profit, &solution.profit),
            profit: solution.profit.parse()?,
            trade_count: solution.trade_count,
            volume: optional(&solution.volume)?,
            tick_count: solution.tick_count,
            rounded_count: solution.rounded_count,
            achieved_profit: optional(&solution.achieved_profit)?,
            broken_rules: BrokenRules::from_names(&solution.broken_rules),
            current_period: solution.current_period.as_ref().map(Period::try_from).transpose()?,
        })
    }
}

impl From<Trade> for pb::Trade {
    fn from(Trade { side, entry, exit, quantity, profit, settled_index }: Trade) -> Self {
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
            quantity: quantity.map(String::from).unwrap_or_default(),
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
            quantity: optional(&trade.quantity)?,
            profit: trade.profit.parse()?,
            settled_index: trade.settled_index,
        })
    }
}

impl From<Period> for pb::Period {
    fn from(period: Period) -> Self {
        Self {
            start_time: period.start_time,
            tick_count: period.tick_count,
            profit: period.profit.into(),
            achieved_profit: period.achieved_profit.map(String::from).unwrap_or_default(),
            capture_ratio: period.capture_ratio(),
        }
    }
}

impl TryFrom<&pb::Period> for Period {
    type Error = NotDecimal;

    fn try_from(period: &pb::Period) -> Result<Self, NotDecimal> {
        Ok(Self {
            start_time: period.start_time,
            tick_count: period.tick_count,
            profit: period.profit.parse()?,
            achieved_profit: optional(&period.achieved_profit)?,
            is_unlike: is_withheld(period.capture_ratio, &period.achieved_profit, &period.profit),
        })
    }
}

/// Whether a ratio is missing though both its parts are there.
fn is_withheld(capture_ratio: Option<f64>, achieved_profit: &str, profit: &str) -> bool {
    capture_ratio.is_none() && !achieved_profit.is_empty() && profit != "0"
}

fn optional(text: &str) -> Result<Option<Decimal>, NotDecimal> {
    Some(text).filter(|text| !text.is_empty()).map(str::parse).transpose()
}
