//! `Rules` and `Include` between the wire and the model.

use super::pb;
use crate::model::{Calendar, Decimal, Direction, Error, Field, Include, Objective, Rules, Terms};

/// Three times the digits that any decimal can use.
const MAX_DECIMAL_BYTES: usize = 128;

/// `None` for an empty field. An error says what is wrong, and the caller adds where.
pub fn decode_decimal(text: &str) -> Result<Option<Decimal>, String> {
    match text.len() {
        0 => Ok(None),
        1..=MAX_DECIMAL_BYTES => text.parse().map(Some).map_err(|problem| format!("\"{text:.40}\" is {problem}")),
        length => Err(format!("has {length} bytes, and a decimal may have {MAX_DECIMAL_BYTES}; shorten it")),
    }
}

/// Checked rules.
pub fn decode_rules(rules: &pb::Rules) -> Result<Rules, Error> {
    decode_terms(rules)?.check()
}

/// Rules that are well formed, and not yet checked against each other.
pub fn decode_terms(rules: &pb::Rules) -> Result<Terms, Error> {
    let decimal = |rule, text| decode_decimal(text).map_err(|problem| Error::invalid(Field::Rule(rule), problem));
    let unknown =
        |rule, value: i32, known: &str| Error::invalid(Field::Rule(rule), format!("{value} is unknown; use {known}"));
    let direction = match pb::Direction::try_from(rules.direction) {
        Ok(direction) => direction.into(),
        Err(_) => {
            return Err(unknown("direction", rules.direction, "DIRECTION_LONG, DIRECTION_SHORT or DIRECTION_BOTH"));
        }
    };
    let objective = match pb::Objective::try_from(rules.objective) {
        Ok(pb::Objective::Unspecified | pb::Objective::Profit) => Objective::Profit,
        Ok(pb::Objective::LogReturn) => Objective::LogReturn,
        Err(_) => return Err(unknown("objective", rules.objective, "OBJECTIVE_PROFIT or OBJECTIVE_LOG_RETURN")),
    };
    Ok(Terms {
        max_trades: rules.max_trades,
        fee: decimal("fee", &rules.fee)?.unwrap_or_default(),
        fee_rate: decimal("fee_rate", &rules.fee_rate)?.unwrap_or_default(),
        reentry_delay: rules.reentry_delay,
        direction,
        objective,
        scale: rules.scale,
        max_position: decimal("max_position", &rules.max_position)?,
        session: rules.session.clone().map(Calendar::from),
        min_hold: rules.min_hold,
        min_hold_time: Some(rules.min_hold_time.clone()).filter(|span| !span.is_empty()),
        max_order: decimal("max_order", &rules.max_order)?,
        limit_to_sizes: rules.limit_to_sizes,
        multiplier: decimal("multiplier", &rules.multiplier)?,
    })
}

impl From<pb::Direction> for Option<Direction> {
    fn from(direction: pb::Direction) -> Self {
        match direction {
            pb::Direction::Unspecified => None,
            pb::Direction::Long => Some(Direction::Long),
            pb::Direction::Short => Some(Direction::Short),
            pb::Direction::Both => Some(Direction::Both),
        }
    }
}

impl From<Direction> for pb::Direction {
    fn from(direction: Direction) -> Self {
        match direction {
            Direction::Long => Self::Long,
            Direction::Short => Self::Short,
            Direction::Both => Self::Both,
        }
    }
}

/// For every RPC but `MaxProfit`, which serves the curves itself.
pub fn decode_include(include: pb::Include) -> Result<Include, Error> {
    if include.curves {
        return Err(Error::invalid(
            Field::Include("curves"),
            "the reverse table needs the whole series at once; call MaxProfit",
        ));
    }
    Ok(Include {
        trades: include.trades,
        frontier: include.frontier,
        periods: include.periods.map(Calendar::from),
        labels: false,
    })
}

impl From<&Include> for pb::Include {
    fn from(include: &Include) -> Self {
        let periods = include.periods.clone().map(Into::into);
        Self { trades: include.trades, frontier: include.frontier, curves: false, periods }
    }
}

impl From<pb::Calendar> for Calendar {
    fn from(pb::Calendar { every, time_zone, starts_at }: pb::Calendar) -> Self {
        Self { every, time_zone, starts_at }
    }
}

impl From<Calendar> for pb::Calendar {
    fn from(Calendar { every, time_zone, starts_at }: Calendar) -> Self {
        Self { every, time_zone, starts_at }
    }
}

/// Defaults are left out, as a caller would leave them.
impl From<&Rules> for pb::Rules {
    fn from(rules: &Rules) -> Self {
        let rules = rules.terms();
        let cost = |cost: Decimal| if cost.is_zero() { String::new() } else { cost.to_string() };
        let direction = rules.direction.map_or(pb::Direction::Unspecified, Into::into);
        let objective = match rules.objective {
            Objective::Profit => pb::Objective::Unspecified,
            Objective::LogReturn => pb::Objective::LogReturn,
        };
        Self {
            max_trades: rules.max_trades,
            fee: cost(rules.fee),
            fee_rate: cost(rules.fee_rate),
            reentry_delay: rules.reentry_delay,
            direction: direction.into(),
            objective: objective.into(),
            scale: rules.scale,
            max_position: rules.max_position.map(String::from).unwrap_or_default(),
            session: rules.session.clone().map(Into::into),
            min_hold: rules.min_hold,
            min_hold_time: rules.min_hold_time.clone().unwrap_or_default(),
            max_order: rules.max_order.map(String::from).unwrap_or_default(),
            limit_to_sizes: rules.limit_to_sizes,
            multiplier: rules.multiplier.map(String::from).unwrap_or_default(),
        }
    }
}
