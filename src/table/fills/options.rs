//! The options that settle what a table of fills leaves open.

use jiff::tz::TimeZone;

use crate::{
    model::Wording,
    table::{Filter, setting::FILLS_COLUMN},
};

#[derive(Clone, Debug, Default)]
pub struct FillOptions {
    /// A column is given by its name, by its number from 1, or as `none`.
    pub columns: Vec<(Role, String)>,
    pub filters: Vec<Filter>,
    pub sides: Vec<(String, SideWord)>,
    pub time_zone: Option<TimeZone>,
    pub costs: Option<CostSign>,
}

/// What a column of fills holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Time,
    Quantity,
    Side,
    Price,
    Fee,
    Symbol,
    ExitTime,
    ExitPrice,
    TickIndex,
    Net,
    Profit,
    Id,
    Account,
    Version,
}

impl Role {
    pub const NAMES: [(&str, Self); 14] = [
        ("time", Self::Time),
        ("quantity", Self::Quantity),
        ("side", Self::Side),
        ("price", Self::Price),
        ("fee", Self::Fee),
        ("symbol", Self::Symbol),
        ("exit_time", Self::ExitTime),
        ("exit_price", Self::ExitPrice),
        ("tick_index", Self::TickIndex),
        ("net", Self::Net),
        ("profit", Self::Profit),
        ("id", Self::Id),
        ("account", Self::Account),
        ("version", Self::Version),
    ];

    pub(super) fn name(self) -> &'static str {
        Self::NAMES[self as usize].0
    }

    /// The setting that gives this role to `column`.
    pub(super) fn to(self, column: &str) -> Wording {
        FILLS_COLUMN.to(format!("{}={column}", self.name()))
    }
}

/// What the user says a word in the column of sides means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SideWord {
    Buy,
    Sell,
    Skip,
}

impl SideWord {
    pub const NAMES: [(&str, Self); 3] = [("buy", Self::Buy), ("sell", Self::Sell), ("skip", Self::Skip)];
}

/// The sign with which a cost is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CostSign {
    Positive,
    Negative,
}

impl CostSign {
    pub const NAMES: [(&str, Self); 2] = [("positive", Self::Positive), ("negative", Self::Negative)];
}
