//! Follows the caller's fills from flat to flat, and notes the best and the worst moments on the way.
//!
//! Between two fills the position is constant, so the value is a straight function of the price. The ticks there are
//! compared as whole numbers, and only their extremes are turned into money.

use std::ops::Range;

use super::{
    findings::RoundTrip,
    ledger::{Ledger, Step},
    market::Market,
};
use crate::{
    engine::{Valuation, paid, priced},
    model::{
        Decimal, Error, Execution, Field, Fill, RATE_DECIMALS, Rules, Side,
        quantity::{self, Units},
    },
};

/// How far through a bar a round trip's fills have got.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Moment {
    Open,
    Close,
    /// Somewhere between, so nobody knows what was held at the high and the low.
    Unknown,
}

/// A fill, or its share in one round trip.
#[derive(Clone, Copy)]
struct Part {
    units: Units,
    price: i64,
    fee: Option<Decimal>,
    moment: Moment,
}

struct OpenTrip {
    entry: Execution,
    side: Side,
    cash_before: Decimal,
    most_held: Units,
    /// The least and the greatest value so far.
    extremes: Option<[Decimal; 2]>,
    moment: Moment,
    /// What the caller had after the fills at the current bar's open.
    through_bar: Step,
}

impl OpenTrip {
    fn note(&mut self, value: Decimal) {
        let [least, most] = self.extremes.unwrap_or([value; 2]);
        self.extremes = Some([least.least(value), most.greatest(value)]);
    }

    /// `held` was held through the whole of each of these bars.
    fn note_bars(&mut self, held: Step, ticks: Range<usize>, market: &Market, valuation: &Valuation) -> Option<()> {
        if market.has_bars() && held.position != 0 {
            let [_, highs, lows] = &market.bars;
            for &price in [highs[ticks.clone()].iter().max(), lows[ticks].iter().min()].into_iter().flatten() {
                self.note(held.value_at(price, valuation)?);
            }
        }
        Some(())
    }

    /// The bar at `tick` has had all its fills of this round trip.
    fn end_bar(&mut self, tick: usize, market: &Market, valuation: &Valuation) -> Option<()> {
        match self.moment {
            Moment::Unknown => Some(()),
            _ => self.note_bars(self.through_bar, tick..tick + 1, market, valuation),
        }
    }
}

pub struct Bookkeeper {
    rules: Rules,
    valuation: Valuation,
    pub ledger: Ledger,
    /// Its tick is that of the latest fill.
    now: Step,
    trip: Option<OpenTrip>,
    highest_value: Decimal,
    /// The sum of each quantity times its price.
    paid_before_costs: Decimal,
    /// What the latest tick has sold, and what it has bought.
    ordered: [Units; 2],
}

impl Bookkeeper {
    pub fn new(rules: &Rules) -> Self {
        Self {
            rules: rules.clone(),
            valuation: Valuation::new(rules),
            ledger: Ledger::default(),
            now: Step::default(),
            trip: None,
            highest_value: Decimal::default(),
            paid_before_costs: Decimal::default(),
            ordered: [0; 2],
        }
    }

    pub fn position(&self) -> Units {
        self.now.position
    }

    /// Takes the next fill, whose shape has been checked. `market` has its tick.
    pub fn add(&mut self, fill: &Fill, market: &Market) -> Result<(), Error> {
        let (units, price) = priced(fill, market.quotes(), self.now.position, &self.rules)?;
        let tick = fill.index as usize;
        let quotes = market.quotes();
        let moment = match () {
            _ if fill.price.is_some() && market.bars[0].get(tick) == Some(&price) => Moment::Open,
            _ if price == quotes.bids[tick] || price == quotes.asks[tick] => Moment::Close,
            _ => Moment::Unknown,
        };
        self.ledger.fills.extend((units != 0).then_some((tick, price, units > 0)));
        let whole = Part { units, price, fee: fill.fee, moment };
        let added = self.move_to(tick, market).and_then(|()| self.split(whole, market));
        added.ok_or_else(|| Error::total_too_large(Field::Column("fills"), fill.index))
    }

    /// Closes what is still held at the last tick of `market`, which is not empty.
    pub fn close(mut self, market: &Market) -> Result<Ledger, Error> {
        let last = market.len() - 1;
        let mut close = || {
            self.move_to(last, market)?;
            self.hold(last + 1, market)?;
            if self.now.position != 0 {
                let price = market.closing_prices(self.now.position > 0)[last];
                self.trade(Part { units: -self.now.position, price, fee: None, moment: Moment::Unknown }, market)?;
                self.ledger.round_trips.last_mut()?.is_open = true;
            }
            let before_costs = self.paid_before_costs.times(self.rules.terms().point_value())?.negated();
            before_costs.minus(self.now.cash)
        };
        let fees = close().ok_or_else(|| Error::total_too_large(Field::Column("fills"), last as u64))?;
        Ok(Ledger { fees, achieved_profit: self.now.cash, ..self.ledger })
    }

    fn move_to(&mut self, tick: usize, market: &Market) -> Option<()> {
        if tick > self.now.tick {
            self.hold(tick, market)?;
            self.now.tick = tick;
            self.ordered = [0; 2];
        }
        Some(())
    }

    /// Notes the values from the tick of the latest fill up to `end`.
    fn hold(&mut self, end: usize, market: &Market) -> Option<()> {
        let Self { now, valuation, .. } = *self;
        self.ledger.steps.push(now);
        let Some(trip) = &mut self.trip else { return self.note_values([now.cash; 2], Decimal::default()) };
        let is_long = now.position > 0;
        let mut worths = market.closing_prices(is_long)[now.tick..end].iter().map(|&at| valuation.closing(is_long, at));
        let first = worths.next()?;
        let (low, high, fall) = worths
            .fold((first, first, 0), |(low, high, fall), next| (low.min(next), high.max(next), fall.max(high - next)));
        let values = [now.cash.plus(now.money(low, &valuation)?)?, now.cash.plus(now.money(high, &valuation)?)?];
        values.into_iter().for_each(|value| trip.note(value));
        trip.end_bar(now.tick, market, &valuation)?;
        trip.note_bars(now, now.tick + 1..end, market, &valuation)?;
        trip.moment = Moment::Open;
        trip.through_bar = now;
        self.note_values(values, now.money(fall, &valuation)?)
    }

    /// Takes the least and the greatest of some consecutive values, and the largest fall among them.
    fn note_values(&mut self, [low, high]: [Decimal; 2], fall: Decimal) -> Option<()> {
        self.ledger.max_drawdown = self.ledger.max_drawdown.greatest(fall).greatest(self.highest_value.minus(low)?);
        self.highest_value = self.highest_value.greatest(high);
        Some(())
    }

    /// A fill that crosses zero ends one round trip and begins the next.
    fn split(&mut self, whole: Part, market: &Market) -> Option<()> {
        let position = self.now.position;
        if whole.units == 0 {
            self.now.cash = self.now.cash.minus(whole.fee.unwrap_or_default())?;
            return Some(());
        } else if position.signum() * (position + whole.units).signum() >= 0 {
            return self.trade(whole, market);
        }
        let decimals = self.rules.grid_scale() + RATE_DECIMALS;
        let (first_fee, second_fee) = match whole.fee {
            Some(fee) => {
                let share = fee.share(position.abs(), whole.units.abs(), decimals)?;
                (Some(share), Some(fee.minus(share)?))
            }
            None => (None, None),
        };
        self.trade(Part { units: -position, fee: first_fee, ..whole }, market)?;
        self.trade(Part { units: position + whole.units, fee: second_fee, ..whole }, market)
    }

    /// `part` trades something, and does not cross zero.
    fn trade(&mut self, part: Part, market: &Market) -> Option<()> {
        let before = self.now;
        let Self { valuation, now, .. } = self;
        let price = valuation.price(part.price);
        now.cash = now.cash.minus(paid(part.units, part.price, part.fee, now.position, valuation, &self.rules)?)?;
        now.position += part.units;
        self.paid_before_costs = self.paid_before_costs.plus(price.times(quantity::from_units(part.units))?)?;
        self.note_order(part, market);

        let execution = Execution { index: before.tick as u64, price, time: market.times.get(before.tick).copied() };
        let trip = self.trip.get_or_insert(OpenTrip {
            entry: execution,
            side: if part.units > 0 { Side::Long } else { Side::Short },
            cash_before: before.cash,
            most_held: 0,
            extremes: None,
            moment: Moment::Open,
            through_bar: before,
        });
        trip.most_held = trip.most_held.max(self.now.position.abs());
        let is_also_the_close =
            [true, false].iter().any(|&side| market.closing_prices(side)[before.tick] == part.price);
        match (trip.moment, part.moment) {
            (Moment::Open, Moment::Open) => trip.through_bar = self.now,
            (Moment::Unknown, _) => {}
            (Moment::Close, Moment::Open) if is_also_the_close => {}
            (Moment::Close, Moment::Open) => trip.moment = Moment::Unknown,
            (_, moment) => trip.moment = moment,
        }
        if self.now.position == 0 { self.end_trip(execution, before.position, market) } else { Some(()) }
    }

    fn note_order(&mut self, part: Part, market: &Market) {
        let side = usize::from(part.units > 0);
        self.ordered[side] += part.units.abs();
        let ledger = &mut self.ledger;
        ledger.holding.move_to(self.now.position);
        ledger.volume += part.units.abs();
        ledger.has_price_of_zero_or_less |= part.price <= 0;
        let max_order = self.rules.terms().max_order.and_then(|most| quantity::to_units(most).ok());
        let on_offer = market.sizes[side].get(self.now.tick).map(|&size| quantity::of_size(size));
        for (has_passed, limit) in ledger.passed_limits.iter_mut().zip([max_order, on_offer]) {
            *has_passed |= limit.is_some_and(|limit| self.ordered[side] > limit);
        }
    }

    fn end_trip(&mut self, exit: Execution, last_closed: Units, market: &Market) -> Option<()> {
        let mut trip = self.trip.take()?;
        trip.end_bar(self.now.tick, market, &self.valuation)?;
        trip.note(self.now.cash);
        let [least, most] = trip.extremes?;
        self.ledger.last_closed.push(last_closed);
        self.ledger.round_trips.push(RoundTrip {
            side: trip.side,
            entry: trip.entry,
            exit,
            quantity: quantity::from_units(trip.most_held),
            profit: self.now.cash.minus(trip.cash_before)?,
            is_open: false,
            most_favorable: most.minus(trip.cash_before)?,
            most_adverse: least.minus(trip.cash_before)?,
        });
        Some(())
    }
}
