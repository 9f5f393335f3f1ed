//! Reviews as JSON with the API's field names.

use std::io::{self, Write};

use serde::Serialize;

use super::Reviews;
use crate::{
    model::words::side_name,
    report::json::{PeriodJson, Tagged, rules_json, write_line},
    review::{Evidence, Review, RoundTrip, Standing, WhatIf},
};

#[derive(Serialize)]
struct EvidenceJson {
    excess: f64,
    error: f64,
    p_value: f64,
}

impl From<Evidence> for EvidenceJson {
    fn from(Evidence { excess, error, p_value }: Evidence) -> Self {
        Self { excess, error, p_value }
    }
}

#[derive(Serialize)]
struct RoundTripJson {
    side: String,
    entry_index: u64,
    exit_index: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    entry_time: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    exit_time: Option<i64>,
    entry_price: String,
    exit_price: String,
    quantity: String,
    profit: String,
    is_open: bool,
    most_favorable: String,
    most_adverse: String,
}

impl From<&RoundTrip> for RoundTripJson {
    fn from(trip: &RoundTrip) -> Self {
        Self {
            side: format!("SIDE_{}", side_name(trip.side).to_uppercase()),
            entry_index: trip.entry.index,
            exit_index: trip.exit.index,
            entry_time: trip.entry.time,
            exit_time: trip.exit.time,
            entry_price: trip.entry.price.into(),
            exit_price: trip.exit.price.into(),
            quantity: trip.quantity.into(),
            profit: trip.profit.into(),
            is_open: trip.is_open,
            most_favorable: trip.most_favorable.into(),
            most_adverse: trip.most_adverse.into(),
        }
    }
}

#[derive(Serialize)]
struct WhatIfJson {
    kind: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    ticks: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fraction: Option<String>,
    change: String,
    evidence: EvidenceJson,
    advised: bool,
}

impl From<&WhatIf> for WhatIfJson {
    fn from(&WhatIf { kind, change, evidence, advised }: &WhatIf) -> Self {
        Self {
            kind: format!("WHAT_IF_KIND_{}", kind.name().to_uppercase()),
            ticks: kind.ticks(),
            fraction: kind.fraction().map(String::from),
            change: change.into(),
            evidence: evidence.into(),
            advised,
        }
    }
}

#[derive(Serialize)]
struct ReviewJson<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    rules: Option<serde_json::Value>,
    profit: String,
    achieved_profit: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    carry_cost: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    capture_ratio: Option<f64>,
    broken_rules: &'a [String],
    fees: String,
    max_drawdown: String,
    round_trip_count: u64,
    winning_count: u64,
    winning_profit: String,
    losing_count: u64,
    losing_profit: String,
    benchmark_profit: f64,
    luck: EvidenceJson,
    what_ifs: Vec<WhatIfJson>,
    periods: Vec<PeriodJson>,
    #[serde(skip_serializing_if = "Option::is_none")]
    round_trips: Option<Vec<RoundTripJson>>,
}

impl<'a> ReviewJson<'a> {
    /// A total has neither rules nor round trips of its own.
    fn new(review: &'a Review, is_total: bool) -> Self {
        Self {
            rules: (!is_total).then(|| rules_json(&review.rules)),
            profit: review.profit.into(),
            achieved_profit: review.achieved_profit.into(),
            carry_cost: review.carry_cost.map(String::from),
            capture_ratio: review.capture_ratio(),
            broken_rules: &review.broken_rules,
            fees: review.fees.into(),
            max_drawdown: review.max_drawdown.into(),
            round_trip_count: review.round_trip_count,
            winning_count: review.winning_count,
            winning_profit: review.winning_profit.into(),
            losing_count: review.losing_count,
            losing_profit: review.losing_profit.into(),
            benchmark_profit: review.benchmark_profit,
            luck: review.luck.into(),
            what_ifs: review.what_ifs.iter().map(Into::into).collect(),
            periods: review.periods.iter().map(Into::into).collect(),
            round_trips: (!is_total).then(|| review.round_trips.iter().map(Into::into).collect()),
        }
    }
}

/// A line for each symbol, and a last one for their total.
pub fn write_json(out: &mut impl Write, reviews: &Reviews<'_>) -> io::Result<()> {
    #[derive(Serialize)]
    struct Total<'a> {
        total: ReviewJson<'a>,
    }
    for &(symbol, review) in &reviews.each {
        write_line(out, &Tagged { event: None, symbol, body: ReviewJson::new(review, false) })?;
    }
    reviews.total.into_iter().try_for_each(|total| write_line(out, &Total { total: ReviewJson::new(total, true) }))
}

/// A line for each variant. `names` are in the order in which the variants were given.
pub fn write_standings_json(out: &mut impl Write, standings: &[Standing], names: &[String]) -> io::Result<()> {
    #[derive(Serialize)]
    struct Line<'a> {
        variant: &'a str,
        achieved_profit: String,
        max_drawdown: String,
        round_trip_count: u64,
        luck: EvidenceJson,
    }
    standings.iter().try_for_each(|standing| {
        let line = Line {
            variant: &names[standing.variant],
            achieved_profit: standing.achieved_profit.into(),
            max_drawdown: standing.max_drawdown.into(),
            round_trip_count: standing.round_trip_count,
            luck: standing.luck.into(),
        };
        write_line(out, &line)
    })
}
