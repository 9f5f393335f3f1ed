//! What the trader may do, and what it costs.

use super::{
    calendar::{Calendar, SESSION_FIELDS, Schedule},
    costs::Costs,
    decimal::Decimal,
    error::{Error, wording},
    field::Field,
    quantity::{self, ONE_UNIT, Units},
    span,
};

/// The scale of rules that state none.
pub const DEFAULT_SCALE: u32 = 9;
/// The finest grid.
pub const MAX_SCALE: u32 = 18;
/// The decimals that a rate may have, and that a fee may have beyond the scale.
pub const RATE_DECIMALS: u32 = 8;
/// A fee stays below `10^FEE_DIGITS` grid units, over a thousand times the widest possible move.
const FEE_DIGITS: u32 = 22;
/// 1e9, in units of its last decimal.
const MAX_MULTIPLIER_UNITS: i128 = 10_i128.pow(9 + RATE_DECIMALS);

/// Which trades are allowed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Direction {
    /// Buy, then sell.
    #[default]
    Long,
    /// Sell, then buy.
    Short,
    /// Either, one at a time.
    Both,
}

impl Direction {
    /// What the command line and Python call each.
    #[doc(hidden)]
    pub const NAMES: [(&str, Self); 3] = [("long", Self::Long), ("short", Self::Short), ("both", Self::Both)];

    pub(crate) fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }
}

/// What a trade is worth.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Objective {
    /// The money made on one unit.
    #[default]
    Profit,
    /// The logarithm of growth under full reinvestment.
    LogReturn,
}

/// Rules as a caller states them, before they are checked. [`RulesBuilder`] says what each means.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "each field is described at its method of `RulesBuilder`")]
pub struct Terms {
    pub max_trades: Option<u32>,
    pub fee: Decimal,
    pub fee_rate: Decimal,
    pub reentry_delay: u32,
    /// `None` is long, but also says that the caller has not chosen.
    pub direction: Option<Direction>,
    pub objective: Objective,
    pub scale: Option<u32>,
    pub max_position: Option<Decimal>,
    pub session: Option<Calendar>,
    pub min_hold: u32,
    pub min_hold_time: Option<String>,
    pub max_order: Option<Decimal>,
    pub limit_to_sizes: bool,
    pub multiplier: Option<Decimal>,
}

impl Terms {
    /// The trades that are allowed.
    pub fn sides(&self) -> Direction {
        self.direction.unwrap_or_default()
    }

    /// The money that one unit makes on a move of 1.
    pub fn point_value(&self) -> Decimal {
        self.multiplier.unwrap_or(1.into())
    }

    /// Whether both allow the same trades at the same costs, though one may state a default that the other leaves out.
    pub fn mean_the_same(&self, other: &Self) -> bool {
        let stated = |terms: &Self| Self {
            direction: Some(terms.sides()),
            multiplier: Some(terms.point_value()),
            ..terms.clone()
        };
        stated(self) == stated(other)
    }

    /// The lowest scale that allows the fee's decimals.
    pub fn coarsest_scale(&self) -> u32 {
        self.fee.decimals().saturating_sub(RATE_DECIMALS).min(MAX_SCALE)
    }

    /// The only way to make [`Rules`] other than the default ones.
    pub fn check(self) -> Result<Rules, Error> {
        let (fee, fee_rate, scale) = (self.fee, self.fee_rate, self.scale.unwrap_or(DEFAULT_SCALE));
        let refuse = |rule, problem| Err(Error::invalid(Field::Rule(rule), problem));
        if scale > MAX_SCALE {
            return refuse("scale", wording![format!("{scale} is too fine; use 0 to {MAX_SCALE}")]);
        }
        let fee_decimals = scale + RATE_DECIMALS;
        if fee.is_negative() {
            return refuse("fee", wording![format!("{fee} is negative; use 0 or more")]);
        }
        if fee.decimals() > fee_decimals {
            let cause = format!("{fee} has more than the {fee_decimals} decimals that scale {scale} allows");
            return refuse("fee", wording![cause, "; shorten it or raise ", Field::Rule("scale")]);
        }
        if fee.to_units(fee_decimals).is_none_or(|units| units >= 10_i128.pow(FEE_DIGITS + RATE_DECIMALS)) {
            let cause = format!("must be below 1e{} at scale {scale}", FEE_DIGITS - scale);
            return refuse("fee", wording![cause, "; lower ", Field::Rule("scale")]);
        }
        if self.objective == Objective::LogReturn && !fee.is_zero() {
            return refuse(
                "fee",
                wording!["a flat fee has no meaning under log return; use ", Field::Rule("fee_rate")],
            );
        }
        if fee_rate.decimals() > RATE_DECIMALS {
            return refuse(
                "fee_rate",
                wording![format!("{fee_rate} has more than {RATE_DECIMALS} decimals; shorten it")],
            );
        }
        if !fee_rate.to_units(RATE_DECIMALS).is_some_and(|units| (0..10_i128.pow(RATE_DECIMALS)).contains(&units)) {
            return refuse("fee_rate", wording![format!("{fee_rate} is outside [0, 1); write 0.1% as 0.001")]);
        }
        check_quantity("max_position", self.max_position)?;
        if let Some(multiplier) = self.multiplier {
            if !multiplier.to_units(RATE_DECIMALS).is_some_and(|units| (1..=MAX_MULTIPLIER_UNITS).contains(&units)) {
                let cause =
                    format!("{multiplier:.40} is not above 0 and at most 1e9, with up to {RATE_DECIMALS} decimals");
                return refuse("multiplier", wording![cause]);
            }
            if Costs::of(&self).is_none() {
                let others = wording![Field::Rule("fee"), " and ", Field::Rule("fee_rate")];
                return refuse(
                    "multiplier",
                    wording!["it has too many digits for this ", others, "; shorten one of them"],
                );
            }
        }
        if self.objective == Objective::LogReturn && self.max_position.is_some() {
            return refuse(
                "max_position",
                wording!["log return reinvests everything; leave it out, or change ", Field::Rule("objective")],
            );
        }
        self.session.as_ref().map(|calendar| calendar.check(SESSION_FIELDS)).transpose()?;
        if let Some(text) = self.min_hold_time.as_ref().filter(|text| span::nanoseconds(text).is_none()) {
            return refuse(
                "min_hold_time",
                wording![format!("\"{text:.40}\" is not a span such as 250ms, 30s, 5m, 4h or 2d")],
            );
        }
        check_quantity("max_order", self.max_order)?;
        let one_unit_rules = [
            ("max_trades", self.max_trades.is_some()),
            ("reentry_delay", self.reentry_delay > 0),
            ("min_hold", self.min_hold > 1),
            ("min_hold_time", self.min_hold_time.is_some()),
            ("objective", self.objective == Objective::LogReturn),
        ];
        if let Some((limit, (rule, _))) = self.order_limit().zip(one_unit_rules.into_iter().find(|rule| rule.1)) {
            let subject = if rule == "objective" { "log return " } else { "" };
            return refuse(rule, wording![subject, "cannot go with ", limit, "; leave one of them out"]);
        }
        Ok(Rules(self))
    }

    /// A rule that limits each order, if there is one.
    pub fn order_limit(&self) -> Option<Field> {
        self.max_order.map(|_| "max_order").or(self.limit_to_sizes.then_some("limit_to_sizes")).map(Field::Rule)
    }

    /// A rule that cannot do without times, if there is one.
    pub fn timed_rule(&self) -> Option<Field> {
        self.session
            .as_ref()
            .map(|_| "session")
            .or(self.min_hold_time.as_ref().map(|_| "min_hold_time"))
            .map(Field::Rule)
    }
}

fn check_quantity(rule: &'static str, quantity: Option<Decimal>) -> Result<(), Error> {
    let problem = match quantity.map(|quantity| (quantity, quantity::to_units(quantity))) {
        None | Some((_, Ok(1..))) => return Ok(()),
        Some((quantity, Ok(_))) => format!("must be above 0, not {quantity}"),
        Some((_, Err(problem))) => problem,
    };
    Err(Error::invalid(Field::Rule(rule), problem))
}

/// How an error says that a price does not fit the grid.
pub fn beyond_grid(scale: u32) -> String {
    format!("beyond the 4e{} that scale {scale} can hold", MAX_SCALE - scale)
}

/// What the trader may do and what it costs. Every value of this type has passed the checks.
///
/// The default is any number of long trades at no cost. [`Rules::builder`] makes others.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rules(Terms);

impl Rules {
    /// Starts from the default rules.
    pub fn builder() -> RulesBuilder {
        RulesBuilder(Terms::default())
    }

    pub(crate) fn terms(&self) -> &Terms {
        &self.0
    }

    /// The decimals of the price grid.
    pub(crate) fn grid_scale(&self) -> u32 {
        self.0.scale.unwrap_or(DEFAULT_SCALE)
    }

    pub(crate) fn session_schedule(&self) -> Result<Option<Schedule>, Error> {
        self.0.session.as_ref().map(|calendar| calendar.check(SESSION_FIELDS)).transpose()
    }

    /// The least that a trade lasts, in ticks and in nanoseconds.
    pub(crate) fn shortest_hold(&self) -> (u32, i64) {
        (self.0.min_hold.max(1), self.0.min_hold_time.as_deref().and_then(span::nanoseconds).unwrap_or(0))
    }

    /// Whether an exit must wait after its entry, or an entry after the last exit.
    pub(crate) fn have_a_wait(&self) -> bool {
        self.0.reentry_delay > 0 || self.shortest_hold() != (1, 0)
    }

    /// The most that may be held.
    pub(crate) fn position_units(&self) -> Units {
        self.0.max_position.map_or(ONE_UNIT, |most| quantity::to_units(most).expect("it was checked"))
    }

    /// The rules that give the same trades when time runs backwards.
    pub(crate) fn reversed(&self) -> Self {
        let direction = match self.0.sides() {
            Direction::Long => Direction::Short,
            Direction::Short => Direction::Long,
            Direction::Both => Direction::Both,
        };
        Self(Terms { direction: Some(direction), ..self.0.clone() })
    }
}

/// Collects rules, which [`RulesBuilder::build`] then checks.
///
/// A trade earns `multiplier * (sold - bought - fee_rate * (|sold| + |bought|)) - fee` for each unit.
#[derive(Clone, Debug)]
#[must_use]
pub struct RulesBuilder(Terms);

impl RulesBuilder {
    /// The most trades allowed. By default there is no cap.
    pub fn max_trades(self, cap: u32) -> Self {
        Self(Terms { max_trades: Some(cap), ..self.0 })
    }

    /// The flat cost of one round trip: 0 or more, with up to 8 decimals beyond the scale.
    pub fn fee(self, fee: Decimal) -> Self {
        Self(Terms { fee, ..self.0 })
    }

    /// The fraction of the price paid on each side: from 0 to below 1, with up to 8 decimals.
    pub fn fee_rate(self, fee_rate: Decimal) -> Self {
        Self(Terms { fee_rate, ..self.0 })
    }

    /// The ticks from an exit to the earliest next entry. By default that may be the same tick.
    pub fn reentry_delay(self, ticks: u32) -> Self {
        Self(Terms { reentry_delay: ticks, ..self.0 })
    }

    /// Which trades are allowed.
    pub fn direction(self, direction: Direction) -> Self {
        Self(Terms { direction: Some(direction), ..self.0 })
    }

    /// What a trade is worth.
    pub fn objective(self, objective: Objective) -> Self {
        Self(Terms { objective, ..self.0 })
    }

    /// The decimals of the price grid, from 0 to 18. The default is 9, but ticks in grid units need it stated.
    pub fn scale(self, decimals: u32) -> Self {
        Self(Terms { scale: Some(decimals), ..self.0 })
    }

    /// The quantity that may be held, long or short. The default is 1. The fee is for each unit.
    pub fn max_position(self, quantity: Decimal) -> Self {
        Self(Terms { max_position: Some(quantity), ..self.0 })
    }

    /// The money that one unit makes on a move of 1, such as 50 for an index future or 100 for an option. It is above 0
    /// and at most 1e9, with up to 8 decimals. The default is 1, and log return ignores it.
    pub fn multiplier(self, multiplier: Decimal) -> Self {
        Self(Terms { multiplier: Some(multiplier), ..self.0 })
    }

    /// The trader is flat at the last tick of each period of `calendar`. The cap and the delay then start afresh.
    pub fn session(self, calendar: Calendar) -> Self {
        Self(Terms { session: Some(calendar), ..self.0 })
    }

    /// A trade exits this many ticks or more after it enters.
    pub fn min_hold(self, ticks: u32) -> Self {
        Self(Terms { min_hold: ticks, ..self.0 })
    }

    /// The same as a span, such as `250ms`, `30s`, `5m`, `4h` or `2d`. The ticks need times.
    pub fn min_hold_time(self, span: &str) -> Self {
        Self(Terms { min_hold_time: Some(span.into()), ..self.0 })
    }

    /// The most that may be bought on one tick, and the most that may be sold. The plan is then made of
    /// [`Fill`](crate::Fill)s in place of trades. Not with a cap, a delay, a minimum hold or log return.
    pub fn max_order(self, quantity: Decimal) -> Self {
        Self(Terms { max_order: Some(quantity), ..self.0 })
    }

    /// Limits each order to the size on offer at its tick, as [`Self::max_order`] does to one quantity.
    pub fn limit_to_sizes(self) -> Self {
        Self(Terms { limit_to_sizes: true, ..self.0 })
    }

    /// Checks the rules, each by itself and against the others.
    pub fn build(self) -> Result<Rules, Error> {
        self.0.check()
    }
}
