//! `Solution` and `Trade` between the wire and the model.

use super::pb;
use crate::model::{Execution, NotDecimal, Side, Summary, Trade};

impl From<Summary> for pb::Solution {
    fn from(summary: Summary) -> Self {
        Self {
            profit: summary.profit.into(),
            trade_count: summary.trade_count,
            tick_count: summary.tick_count,
            rounded_count: summary.rounded_count,
            achieved_profit: summary.achieved_profit.map(String::from).unwrap_or_default(),
            capture_ratio: summary.capture_ratio(),
            ..Self::default()
        }
    }
}

impl TryFrom<&pb::Solution> for Summary {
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
