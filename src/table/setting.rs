//! The options that a message can offer as its remedy. The command line spells them as flags, and Python as keywords.

use crate::model::{Phrase, Wording};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Setting(&'static str);

impl Setting {
    /// A value that is the user's own text comes in quotes.
    pub fn to(self, value: impl Into<String>) -> Wording {
        self.to_each(vec![value.into()])
    }

    pub fn to_each(self, values: Vec<String>) -> Wording {
        Phrase::Setting(self.0, values).into()
    }

    pub fn is_in(self, wording: &Wording) -> bool {
        wording.phrases().iter().any(|phrase| matches!(phrase, Phrase::Setting(name, _) if *name == self.0))
    }

    /// `wording` with `other` in place of this setting.
    pub fn replaced(self, wording: Wording, other: Self) -> Wording {
        let replace = |phrase: &Phrase| match phrase {
            Phrase::Setting(name, values) if *name == self.0 => other.to_each(values.clone()),
            same => same.clone().into(),
        };
        wording.phrases().iter().map(replace).fold(Wording::default(), |all, next| Wording::join([all, next]))
    }
}

impl From<Setting> for Wording {
    fn from(setting: Setting) -> Self {
        setting.to_each(Vec::new())
    }
}

pub const ACCOUNT: Setting = Setting("account");
pub const ALL_COLUMNS: Setting = Setting("all_columns");
pub const ASK_COLUMN: Setting = Setting("ask_column");
pub const ASK_SIZE_COLUMN: Setting = Setting("ask_size_column");
pub const BID_COLUMN: Setting = Setting("bid_column");
pub const BID_SIZE_COLUMN: Setting = Setting("bid_size_column");
pub const COLUMN: Setting = Setting("column");
pub const DATE_ORDER: Setting = Setting("date_order");
pub const DECIMAL: Setting = Setting("decimal");
pub const DIRECTION: Setting = Setting("direction");
pub const ENCODING: Setting = Setting("encoding");
pub const FILE_TIME_ZONE: Setting = Setting("file_time_zone");
pub const FILLS: Setting = Setting("fills");
pub const FILLS_COLUMN: Setting = Setting("fills_column");
pub const FILLS_COSTS: Setting = Setting("fills_costs");
pub const FILLS_SHEET: Setting = Setting("fills_sheet");
pub const FILLS_SIDE: Setting = Setting("fills_side");
pub const FILLS_TIME_ZONE: Setting = Setting("fills_time_zone");
pub const FILLS_WHERE: Setting = Setting("fills_where");
pub const FROM: Setting = Setting("from");
pub const MAX_POSITION: Setting = Setting("max_position");
pub const MULTIPLIER: Setting = Setting("multiplier");
pub const POSITION_COLUMN: Setting = Setting("position_column");
pub const SERIES: Setting = Setting("series");
pub const SHEET: Setting = Setting("sheet");
pub const SORT: Setting = Setting("sort");
pub const SUSPECT_ROWS: Setting = Setting("suspect_rows");
pub const SYMBOL: Setting = Setting("symbol");
pub const SYMBOL_COLUMN: Setting = Setting("symbol_column");
pub const TIME_COLUMN: Setting = Setting("time_column");
pub const TIME_ZONE: Setting = Setting("time_zone");
pub const TO: Setting = Setting("to");
pub const WHERE: Setting = Setting("where");
