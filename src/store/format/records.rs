//! A series' rules, its totals and its checkpoint.

use prost::Message;

use super::{
    changes::Changes,
    edition::Edition,
    seal::{place, seal, unseal},
};
use crate::{
    driver::State,
    model::{BrokenRules, Calendar, Decimal, Direction, Held, Objective, Rules, Terms, Totals},
    store::StoreError,
};

/// Formats 1 and 2 wrote 0 for long, whether it was stated or not.
const DIRECTIONS: [Option<Direction>; 4] = [None, Some(Direction::Short), Some(Direction::Both), Some(Direction::Long)];

fn encode_direction(direction: Option<Direction>) -> u32 {
    DIRECTIONS.iter().take_while(|&&other| other != direction).count() as u32
}

fn decode_direction(number: u32) -> Result<Option<Direction>, Unreadable> {
    DIRECTIONS.get(number as usize).copied().ok_or(Unreadable::Newer)
}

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
    #[prost(string, optional, tag = "8")]
    max_position: Option<String>,
    /// Empty, or the calendar's length, zone and start of the day.
    #[prost(string, repeated, tag = "9")]
    session: Vec<String>,
    #[prost(uint32, tag = "10")]
    min_hold: u32,
    #[prost(string, optional, tag = "11")]
    min_hold_time: Option<String>,
    #[prost(string, optional, tag = "12")]
    max_order: Option<String>,
    #[prost(bool, tag = "13")]
    limit_to_sizes: bool,
    #[prost(string, optional, tag = "14")]
    multiplier: Option<String>,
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
    #[prost(string, repeated, tag = "5")]
    broken_rules: Vec<String>,
    #[prost(string, optional, tag = "6")]
    volume: Option<String>,
    #[prost(uint64, tag = "7")]
    revision: u64,
    #[prost(uint64, tag = "8")]
    first_index: u64,
    #[prost(string, optional, tag = "9")]
    opening_position: Option<String>,
    /// Pairs of a revision and an index.
    #[prost(uint64, repeated, tag = "10")]
    corrections: Vec<u64>,
    #[prost(string, optional, tag = "11")]
    most_held: Option<String>,
    #[prost(uint32, tag = "12")]
    sides_held: u32,
    #[prost(bytes = "vec", tag = "13")]
    last_dropped: Vec<u8>,
}

/// Why a record cannot be used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unreadable {
    /// It fails its checksum.
    Damaged,
    /// It is whole, but says something that this release does not understand.
    Newer,
}

impl Unreadable {
    /// `subject` is what the record belongs to, such as `series "a"`.
    pub fn of(self, subject: impl std::fmt::Display) -> StoreError {
        match self {
            Self::Damaged => StoreError::Damaged(format!("the record of {subject} fails its checksum")),
            Self::Newer => StoreError::Unusable(format!("{subject} has a rule from a newer release; upgrade profit")),
        }
    }
}

/// prost passes over fields that it does not know, and then the record is shorter when it is written again.
pub(super) fn decode_record<R: Message + Default>(place: &[u8], bytes: &[u8]) -> Result<R, Unreadable> {
    let body = unseal(place, bytes).ok_or(Unreadable::Damaged)?;
    R::decode(body).ok().filter(|record| record.encoded_len() == body.len()).ok_or(Unreadable::Newer)
}

pub(super) fn parse(text: &str) -> Result<Decimal, Unreadable> {
    text.parse().map_err(|_| Unreadable::Newer)
}

/// The rules of the series called `name`.
pub fn encode_rules(name: &str, rules: &Rules) -> Vec<u8> {
    let rules = rules.terms();
    let record = RulesRecord {
        max_trades: rules.max_trades,
        fee: rules.fee.into(),
        fee_rate: rules.fee_rate.into(),
        reentry_delay: rules.reentry_delay,
        direction: encode_direction(rules.direction),
        multiplier: rules.multiplier.map(String::from),
        log_return: rules.objective == Objective::LogReturn,
        scale: rules.scale,
        min_hold: rules.min_hold,
        min_hold_time: rules.min_hold_time.clone(),
        max_order: rules.max_order.map(String::from),
        limit_to_sizes: rules.limit_to_sizes,
        max_position: rules.max_position.map(String::from),
        session: rules
            .session
            .iter()
            .flat_map(|session| [&session.every, &session.time_zone, &session.starts_at])
            .cloned()
            .collect(),
    };
    seal(name.as_bytes(), record.encode_to_vec())
}

/// The inverse of [`encode_rules`].
pub fn decode_rules(name: &str, bytes: &[u8]) -> Result<Rules, Unreadable> {
    let record: RulesRecord = decode_record(name.as_bytes(), bytes)?;
    let terms = Terms {
        max_trades: record.max_trades,
        fee: parse(&record.fee)?,
        fee_rate: parse(&record.fee_rate)?,
        reentry_delay: record.reentry_delay,
        direction: decode_direction(record.direction)?,
        multiplier: record.multiplier.as_deref().map(parse).transpose()?,
        objective: if record.log_return { Objective::LogReturn } else { Objective::Profit },
        scale: record.scale,
        min_hold: record.min_hold,
        min_hold_time: record.min_hold_time,
        max_order: record.max_order.as_deref().map(parse).transpose()?,
        limit_to_sizes: record.limit_to_sizes,
        max_position: record.max_position.as_deref().map(parse).transpose()?,
        session: match &record.session[..] {
            [] => None,
            [every, zone, start] => Some(Calendar::every(every).in_zone(zone).starting_at(start)),
            _ => return Err(Unreadable::Newer),
        },
    };
    terms.check().map_err(|_| Unreadable::Newer)
}

/// `totals` have the next offset for their tick count.
pub fn encode_totals(series_id: i64, totals: &Totals, edition: &Edition) -> Vec<u8> {
    let record = TotalsRecord {
        revision: edition.revision,
        first_index: edition.first_index,
        opening_position: (!edition.opening_position.is_zero()).then(|| edition.opening_position.into()),
        last_dropped: edition.last_dropped.clone(),
        corrections: edition.corrections.0.iter().flat_map(|&(revision, index)| [revision, index]).collect(),
        profit: totals.profit.into(),
        trade_count: totals.trade_count,
        volume: totals.volume.map(String::from),
        rounded_count: totals.rounded_count,
        achieved_profit: totals.achieved_profit.map(String::from),
        broken_rules: totals.broken_rules.names().map(String::from).collect(),
        most_held: totals.held.map(|held| held.max_position.into()),
        sides_held: encode_direction(totals.held.map(|held| held.direction)),
    };
    seal(&place(series_id, totals.tick_count), record.encode_to_vec())
}

/// A new series has no record. Whether what was held is unlike the rules is for the caller to say.
pub fn decode_totals(series_id: i64, tick_count: u64, bytes: &[u8]) -> Result<(Totals, Edition), Unreadable> {
    if tick_count == 0 && bytes.is_empty() {
        return Ok(Default::default());
    }
    let record: TotalsRecord = decode_record(&place(series_id, tick_count), bytes)?;
    let edition = Edition {
        revision: record.revision,
        first_index: record.first_index,
        opening_position: record.opening_position.as_deref().map(parse).transpose()?.unwrap_or_default(),
        last_dropped: record.last_dropped,
        corrections: Changes(
            record.corrections.as_chunks().0.iter().map(|&[revision, index]| (revision, index)).collect(),
        ),
    };
    let held = record.most_held.as_deref().map(parse).transpose()?.zip(decode_direction(record.sides_held)?);
    let totals = Totals {
        held: held.map(|(max_position, direction)| Held { max_position, direction }),
        is_unlike: false,
        profit: parse(&record.profit)?,
        trade_count: record.trade_count,
        volume: record.volume.as_deref().map(parse).transpose()?,
        tick_count,
        rounded_count: record.rounded_count,
        achieved_profit: record.achieved_profit.as_deref().map(parse).transpose()?,
        broken_rules: BrokenRules::from_names(&record.broken_rules),
        current_period: None,
    };
    Ok((totals, edition))
}

/// The state's version is part of its place, so another version reads as damaged and is replayed.
pub fn encode_checkpoint(series_id: i64, state: &State) -> Vec<u8> {
    seal(&place(series_id, State::VERSION.into()), postcard::to_stdvec(state).expect("every state serialises"))
}

/// The inverse of [`encode_checkpoint`].
pub fn decode_checkpoint(series_id: i64, bytes: &[u8]) -> Option<State> {
    postcard::from_bytes(unseal(&place(series_id, State::VERSION.into()), bytes)?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        driver::Solver,
        model::{Include, Ticks},
    };

    #[test]
    fn a_rule_from_a_newer_release_is_refused() {
        let known = encode_rules("a", &Rules::default());
        let newer = seal(b"a", [unseal(b"a", &known).unwrap(), &[0xf8, 0x07, 1]].concat());
        assert_eq!(
            (decode_rules("a", &known), decode_rules("a", &newer)),
            (Ok(Rules::default()), Err(Unreadable::Newer))
        );
    }

    /// When this fails, raise `State::VERSION` and pin the new pair.
    #[test]
    fn the_state_version_changes_with_the_saved_form() {
        let ticks = Ticks::fixed_prices(&[3, 9, 1, 4, 2, 8, 5, 7, 1, 6])
            .with_times(Vec::from_iter(0..10))
            .with_positions(&[1; 10]);
        let mut saved = Vec::new();
        for (max_trades, reentry_delay) in
            [(None, 0), (Some(2), 0), (Some(3), 0), (None, 2), (Some(2), 2), (Some(100), 2)]
        {
            let rules = Terms { max_trades, reentry_delay, scale: Some(0), ..Terms::default() }.check().unwrap();
            let mut solver = Solver::new(&rules, &Include::default()).unwrap();
            solver.feed(&ticks).unwrap();
            saved.extend(postcard::to_stdvec(solver.state().unwrap()).unwrap());
        }
        for terms in [
            Terms { direction: Some(Direction::Both), max_trades: Some(2), ..Terms::default() },
            Terms { max_order: Some(1.into()), ..Terms::default() },
            Terms { min_hold_time: Some("2ns".into()), ..Terms::default() },
        ] {
            let mut solver =
                Solver::new(&Terms { scale: Some(0), ..terms }.check().unwrap(), &Include::default().with_trades())
                    .unwrap();
            solver.feed(&ticks).unwrap();
            saved.extend(postcard::to_stdvec(solver.state().unwrap()).unwrap());
        }
        assert_eq!((State::VERSION, crc32fast::hash(&saved)), (11, 3_043_524_642));
    }
}
