//! What the trader may do, what it costs, and what the caller wants back.

use std::ops::Deref;

use serde::{Deserialize, Serialize};

use super::{Decimal, Error};

/// The scale of rules that state none.
pub const DEFAULT_SCALE: u32 = 9;
/// The finest grid.
pub const MAX_SCALE: u32 = 18;
/// The decimals that a rate may have, and that a fee may have beyond the scale.
pub const RATE_DECIMALS: u32 = 8;
/// A fee stays below `10^FEE_DIGITS` grid units, over a thousand times the widest possible move.
const FEE_DIGITS: u32 = 22;

/// Which trades are allowed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Direction {
    /// Buy, then sell.
    #[default]
    Long,
    /// Sell, then buy.
    Short,
    /// Either, one at a time.
    Both,
}

/// What a trade is worth.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Objective {
    /// The money made on one unit.
    #[default]
    Profit,
    /// The logarithm of growth under full reinvestment.
    LogReturn,
}

/// Rules as a caller states them, before they are checked.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Terms {
    /// The cap on trades.
    pub max_trades: Option<u32>,
    /// The flat cost of a round trip.
    pub fee: Decimal,
    /// The fraction of the price paid on each side.
    pub fee_rate: Decimal,
    /// Ticks from an exit to the earliest next entry.
    pub reentry_delay: u32,
    /// Which trades are allowed.
    pub direction: Direction,
    /// What a trade is worth.
    pub objective: Objective,
    /// The decimals of the price grid, where the caller stated them.
    pub scale: Option<u32>,
}

impl Terms {
    /// The lowest scale that allows the fee's decimals.
    pub fn coarsest_scale(&self) -> u32 {
        self.fee.decimals().saturating_sub(RATE_DECIMALS).min(MAX_SCALE)
    }
}

/// How an error says that a price does not fit the grid.
pub fn beyond_grid(scale: u32) -> String {
    format!("beyond the 4e{} that scale {scale} can hold", MAX_SCALE - scale)
}

/// [`Terms`] that passed every check.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rules(Terms);

impl Rules {
    /// Checks `terms`.
    pub fn new(terms: Terms) -> Result<Self, Error> {
        let Terms { fee, fee_rate, .. } = terms;
        let scale = terms.scale.unwrap_or(DEFAULT_SCALE);
        let refuse = |field: &str, problem: String| Err(Error::invalid(format_args!("rules.{field}"), problem));
        if scale > MAX_SCALE {
            return refuse("scale", format!("{scale} is too fine; use 0 to {MAX_SCALE}"));
        }
        let fee_decimals = scale + RATE_DECIMALS;
        if fee.is_negative() {
            return refuse("fee", format!("{fee} is negative; use 0 or more"));
        }
        if fee.decimals() > fee_decimals {
            let problem = format!("{fee} has more than the {fee_decimals} decimals that scale {scale} allows");
            return refuse("fee", format!("{problem}; shorten it or raise the scale"));
        }
        if fee.to_units(fee_decimals).is_none_or(|units| units >= 10_i128.pow(FEE_DIGITS + RATE_DECIMALS)) {
            return refuse("fee", format!("must be below 1e{} at scale {scale}; lower the scale", FEE_DIGITS - scale));
        }
        if terms.objective == Objective::LogReturn && !fee.is_zero() {
            return refuse("fee", "a flat fee has no meaning under log return; use fee_rate".into());
        }
        if fee_rate.decimals() > RATE_DECIMALS {
            return refuse("fee_rate", format!("{fee_rate} has more than {RATE_DECIMALS} decimals; shorten it"));
        }
        if !fee_rate.to_units(RATE_DECIMALS).is_some_and(|units| (0..10_i128.pow(RATE_DECIMALS)).contains(&units)) {
            return refuse("fee_rate", format!("{fee_rate} is outside [0, 1); write 0.1% as 0.001"));
        }
        Ok(Self(terms))
    }

    /// The decimals of the price grid.
    pub fn grid_scale(&self) -> u32 {
        self.scale.unwrap_or(DEFAULT_SCALE)
    }

    /// The rules that give the same trades when time runs backwards.
    pub fn reversed(&self) -> Self {
        let direction = match self.direction {
            Direction::Long => Direction::Short,
            Direction::Short => Direction::Long,
            Direction::Both => Direction::Both,
        };
        Self(Terms { direction, ..self.0.clone() })
    }
}

impl Deref for Rules {
    type Target = Terms;

    fn deref(&self) -> &Terms {
        &self.0
    }
}

/// What a solver keeps beyond the totals.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Include {
    /// The plan.
    pub trades: bool,
    /// The best profit for each number of trades.
    pub frontier: bool,
}
