//! Reviews and their requests between the wire and the model.

use super::{
    pb,
    rules::{decode_decimal, decode_rules},
};
use crate::{
    model::{Calendar, Decimal, Error, Execution, Field, NotDecimal, Period, Rules, Side, Ticks},
    review::{Change, Evidence, Inquiry, Review, RoundTrip, WhatIf},
};

/// So many round trips or periods fit the transport's buffer, so little is left behind if nobody reads them.
const PIECE_ITEMS: usize = 256;

pub fn decode_inquiry(periods: Option<pb::Calendar>, what_ifs: &[pb::WhatIf]) -> Result<Inquiry, Error> {
    let what_ifs = what_ifs.iter().map(Change::try_from).collect::<Result<_, _>>()?;
    Ok(Inquiry { periods: periods.map(Calendar::from), what_ifs })
}

/// The first request of a call, which has no ticks.
pub fn encode_opening(rules: &Rules, inquiry: &Inquiry) -> pb::ReviewTradingRequest {
    pb::ReviewTradingRequest {
        rules: Some(rules.into()),
        periods: inquiry.periods.clone().map(Into::into),
        what_ifs: inquiry.what_ifs.iter().copied().map(Into::into).collect(),
        ..Default::default()
    }
}

impl From<Ticks<'_>> for pb::ReviewTradingRequest {
    fn from(mut ticks: Ticks<'_>) -> Self {
        let [opens, highs, lows] = ticks.bars.take().map(|bars| bars.map(Vec::from)).unwrap_or_default();
        Self { ticks: Some(ticks.into()), opens, highs, lows, ..Self::default() }
    }
}

impl TryFrom<&pb::WhatIf> for Change {
    type Error = Error;

    fn try_from(what_if: &pb::WhatIf) -> Result<Self, Error> {
        let fraction =
            decode_decimal(&what_if.fraction).map_err(|problem| Self::refusal(format!("a fraction {problem}")))?;
        match (what_if.kind(), what_if.ticks, fraction) {
            (pb::WhatIfKind::EnterLater, ticks, None) => Ok(Self::EnterLater(ticks)),
            (pb::WhatIfKind::ExitLater, ticks, None) => Ok(Self::ExitLater(ticks)),
            (pb::WhatIfKind::TimeStop, ticks, None) => Ok(Self::TimeStop(ticks)),
            (pb::WhatIfKind::StopLoss, 0, Some(fraction)) => Ok(Self::StopLoss(fraction)),
            (pb::WhatIfKind::TakeProfit, 0, Some(fraction)) => Ok(Self::TakeProfit(fraction)),
            _ => Err(Self::refusal(
                "give each a kind, with only a fraction for STOP_LOSS and TAKE_PROFIT, and only ticks for the others"
                    .into(),
            )),
        }
    }
}

impl From<Change> for pb::WhatIf {
    fn from(change: Change) -> Self {
        let kind = match change {
            Change::EnterLater(_) => pb::WhatIfKind::EnterLater,
            Change::ExitLater(_) => pb::WhatIfKind::ExitLater,
            Change::TimeStop(_) => pb::WhatIfKind::TimeStop,
            Change::StopLoss(_) => pb::WhatIfKind::StopLoss,
            Change::TakeProfit(_) => pb::WhatIfKind::TakeProfit,
        };
        let fraction = change.fraction().map(String::from).unwrap_or_default();
        Self { kind: kind.into(), ticks: change.ticks().unwrap_or(0), fraction, ..Self::default() }
    }
}

impl From<Evidence> for pb::Evidence {
    fn from(Evidence { excess, error, p_value }: Evidence) -> Self {
        Self { excess, error, p_value }
    }
}

impl From<pb::Evidence> for Evidence {
    fn from(pb::Evidence { excess, error, p_value }: pb::Evidence) -> Self {
        Self { excess, error, p_value }
    }
}

impl From<&RoundTrip> for pb::RoundTrip {
    fn from(trip: &RoundTrip) -> Self {
        Self {
            side: if trip.side == Side::Long { pb::Side::Long } else { pb::Side::Short }.into(),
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

impl TryFrom<&pb::RoundTrip> for RoundTrip {
    type Error = NotDecimal;

    fn try_from(trip: &pb::RoundTrip) -> Result<Self, NotDecimal> {
        Ok(Self {
            side: if trip.side() == pb::Side::Short { Side::Short } else { Side::Long },
            entry: Execution { index: trip.entry_index, price: trip.entry_price.parse()?, time: trip.entry_time },
            exit: Execution { index: trip.exit_index, price: trip.exit_price.parse()?, time: trip.exit_time },
            quantity: trip.quantity.parse()?,
            profit: trip.profit.parse()?,
            is_open: trip.is_open,
            most_favorable: trip.most_favorable.parse()?,
            most_adverse: trip.most_adverse.parse()?,
        })
    }
}

/// The lists in pieces, and then all the rest. The flag is set on that last one.
pub fn encode_pieces(review: &Review) -> impl Iterator<Item = (pb::Review, bool)> {
    let round_trips = review
        .round_trips
        .chunks(PIECE_ITEMS)
        .map(|trips| pb::Review { round_trips: trips.iter().map(Into::into).collect(), ..Default::default() });
    let periods = review
        .periods
        .chunks(PIECE_ITEMS)
        .map(|periods| pb::Review { periods: periods.iter().copied().map(Into::into).collect(), ..Default::default() });
    let what_if = |&WhatIf { kind, change, evidence, advised }: &WhatIf| pb::WhatIf {
        change: change.into(),
        evidence: Some(evidence.into()),
        advised,
        ..kind.into()
    };
    let rest = pb::Review {
        rules: Some((&review.rules).into()),
        profit: review.profit.into(),
        achieved_profit: review.achieved_profit.into(),
        carry_cost: review.carry_cost.map(String::from).unwrap_or_default(),
        capture_ratio: review.capture_ratio(),
        broken_rules: review.broken_rules.clone(),
        fees: review.fees.into(),
        max_drawdown: review.max_drawdown.into(),
        round_trip_count: review.round_trip_count,
        winning_count: review.winning_count,
        winning_profit: review.winning_profit.into(),
        losing_count: review.losing_count,
        losing_profit: review.losing_profit.into(),
        benchmark_profit: review.benchmark_profit,
        luck: Some(review.luck.into()),
        what_ifs: review.what_ifs.iter().map(what_if).collect(),
        ..Default::default()
    };
    round_trips.chain(periods).map(|piece| (piece, false)).chain([(rest, true)])
}

/// Adds the next piece that [`encode_pieces`] made.
pub fn add_piece(review: &mut Review, piece: pb::Review, is_last: bool) -> Result<(), Error> {
    let unreadable = |problem: NotDecimal| Error::invalid(Field::Other("review"), format!("an amount is {problem}"));
    let money = |text: &str| text.parse::<Decimal>().map_err(unreadable);
    for trip in &piece.round_trips {
        review.round_trips.push(trip.try_into().map_err(unreadable)?);
    }
    for period in &piece.periods {
        review.periods.push(Period::try_from(period).map_err(unreadable)?);
    }
    for what_if in &piece.what_ifs {
        review.what_ifs.push(WhatIf {
            kind: what_if.try_into()?,
            change: money(&what_if.change)?,
            evidence: what_if.evidence.unwrap_or_default().into(),
            advised: what_if.advised,
        });
    }
    if is_last {
        *review = Review {
            rules: decode_rules(&piece.rules.unwrap_or_default())?,
            profit: money(&piece.profit)?,
            achieved_profit: money(&piece.achieved_profit)?,
            carry_cost: piece.carry_cost.parse().ok(),
            broken_rules: piece.broken_rules,
            fees: money(&piece.fees)?,
            max_drawdown: money(&piece.max_drawdown)?,
            round_trip_count: piece.round_trip_count,
            winning_count: piece.winning_count,
            winning_profit: money(&piece.winning_profit)?,
            losing_count: piece.losing_count,
            losing_profit: money(&piece.losing_profit)?,
            benchmark_profit: piece.benchmark_profit,
            luck: piece.luck.unwrap_or_default().into(),
            ..std::mem::take(review)
        };
    }
    Ok(())
}
