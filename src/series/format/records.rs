//! A series' rules, its totals and its checkpoint. Each decoder gives `None` for a damaged record.

use prost::Message;

use super::{place, seal, unseal};
use crate::{
    engine::Solver,
    model::{Direction, Objective, Rules, Summary, Terms},
};

const DIRECTIONS: [Direction; 3] = [Direction::Long, Direction::Short, Direction::Both];

#[derive(Message)]
struct RulesRecord {
    #[prost(uint32, optional, tag = "1")]
    max_trades: Option<u32>,
    #[prost(string, tag = "2")]
    fee: String,
    #[prost(string, tag = "3")]
    fee_rate: String,
    #[prost(uint32, tag = "4")]
    reentry_delay: u32,
    #[prost(uint32, tag = "5")]
    direction: u32,
    #[prost(bool, tag = "6")]
    log_return: bool,
    #[prost(uint32, optional, tag = "7")]
    scale: Option<u32>,
}

#[derive(Message)]
struct TotalsRecord {
    #[prost(string, tag = "1")]
    profit: String,
    #[prost(uint64, tag = "2")]
    trade_count: u64,
    #[prost(uint64, tag = "3")]
    rounded_count: u64,
    #[prost(string, optional, tag = "4")]
    achieved_profit: Option<String>,
}

/// The rules of the series called `name`.
pub fn encode_rules(name: &str, rules: &Rules) -> Vec<u8> {
    let record = RulesRecord {
        max_trades: rules.max_trades,
        fee: rules.fee.into(),
        fee_rate: rules.fee_rate.into(),
        reentry_delay: rules.reentry_delay,
        direction: DIRECTIONS.iter().take_while(|&&direction| direction != rules.direction).count() as u32,
        log_return: rules.objective == Objective::LogReturn,
        scale: rules.scale,
    };
    seal(name.as_bytes(), record.encode_to_vec())
}

/// The inverse of [`encode_rules`].
pub fn decode_rules(name: &str, bytes: &[u8]) -> Option<Rules> {
    let record = RulesRecord::decode(unseal(name.as_bytes(), bytes)?).ok()?;
    let terms = Terms {
        max_trades: record.max_trades,
        fee: record.fee.parse().ok()?,
        fee_rate: record.fee_rate.parse().ok()?,
        reentry_delay: record.reentry_delay,
        direction: *DIRECTIONS.get(record.direction as usize)?,
        objective: if record.log_return { Objective::LogReturn } else { Objective::Profit },
        scale: record.scale,
    };
    Rules::new(terms).ok()
}

/// The totals at `summary.tick_count`.
pub fn encode_totals(series_id: i64, summary: &Summary) -> Vec<u8> {
    let record = TotalsRecord {
        profit: summary.profit.into(),
        trade_count: summary.trade_count,
        rounded_count: summary.rounded_count,
        achieved_profit: summary.achieved_profit.map(String::from),
    };
    seal(&place(series_id, summary.tick_count), record.encode_to_vec())
}

/// A series with no ticks has no record.
pub fn decode_totals(series_id: i64, tick_count: u64, bytes: &[u8]) -> Option<Summary> {
    if tick_count == 0 && bytes.is_empty() {
        return Some(Summary::default());
    }
    let record = TotalsRecord::decode(unseal(&place(series_id, tick_count), bytes)?).ok()?;
    Some(Summary {
        profit: record.profit.parse().ok()?,
        trade_count: record.trade_count,
        tick_count,
        rounded_count: record.rounded_count,
        achieved_profit: record.achieved_profit.map(|text| text.parse()).transpose().ok()?,
    })
}

/// The state's version is part of its place, so another version reads as damaged and is replayed.
pub fn encode_checkpoint(series_id: i64, solver: &Solver) -> Vec<u8> {
    seal(&place(series_id, Solver::STATE_VERSION.into()), postcard::to_stdvec(solver).expect("every state serialises"))
}

/// The inverse of [`encode_checkpoint`].
pub fn decode_checkpoint(series_id: i64, bytes: &[u8]) -> Option<Solver> {
    postcard::from_bytes(unseal(&place(series_id, Solver::STATE_VERSION.into()), bytes)?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        engine::Limits,
        model::{Include, Prices, Quotes, Ticks},
    };

    /// When this fails, raise `Solver::STATE_VERSION` and pin the new pair.
    #[test]
    fn the_state_version_changes_with_the_saved_form() {
        let prices = Prices::Fixed(Quotes::single(vec![3, 9, 1, 4, 2, 8, 5, 7, 1, 6]));
        let ticks = Ticks { prices, times: (0..10).collect(), positions: vec![1; 10] };
        let mut saved = Vec::new();
        for (max_trades, reentry_delay) in
            [(None, 0), (Some(2), 0), (Some(3), 0), (None, 2), (Some(2), 2), (Some(100), 2)]
        {
            let rules = Rules::new(Terms { max_trades, reentry_delay, scale: Some(0), ..Terms::default() }).unwrap();
            let mut solver = Solver::new(rules, Include::default());
            solver.feed(&ticks, &mut { Limits::DEFAULT }).unwrap();
            saved.extend(postcard::to_stdvec(&solver).unwrap());
        }
        assert_eq!((Solver::STATE_VERSION, crc32fast::hash(&saved)), (2, 3_700_987_431));
    }
}
