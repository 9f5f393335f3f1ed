//! What a table is read for, as far as that bears on how it is read.

use std::collections::HashMap;

use jiff::tz::TimeZone;

use super::{Refusal, refusal};
use crate::model::{Calendar, Decimal, Error, PERIOD_FIELDS, SESSION_FIELDS, Schedule, Terms, Variation};

#[derive(Clone, Debug, Default)]
pub struct Question {
    pub terms: Terms,
    pub periods: Option<Calendar>,
    /// The zone of the calendars, if the user gave one.
    pub time_zone: Option<TimeZone>,
    /// The lengths of sessions that are tried besides that of the terms.
    pub other_sessions: Vec<String>,
    /// How the grid is chosen if the terms state no scale.
    pub scaling: Scaling,
    pub purpose: Purpose,
    /// The terms of each symbol, where they differ.
    pub terms_by_symbol: HashMap<String, Terms>,
    /// Whether the rules stand already, as those of a stored series or a feed do. Otherwise an unset size, direction or
    /// multiplier is taken from the user's own trading.
    pub keeps_rules: bool,
    /// What a stored series holds before the first of these ticks.
    pub position_before: Decimal,
    /// Whether a fill's `tick_index` is a place among the rows given, as every index is in Python.
    pub indexes_rows: bool,
    /// How many of the first ticks a series holds already. Those are never refused for their prices.
    pub stored_ticks: u64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Scaling {
    /// The most decimals that a price is written with.
    #[default]
    AsWritten,
    /// The default scale, unless the prices are too small or too large for it. Doubles have no written decimals, and a
    /// new series needs room for the prices to come.
    Usual,
    /// This scale, which a feed or a stored series already has. Prices that are too small for it are refused.
    Fixed(u32),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Purpose {
    #[default]
    Solve,
    /// To solve under many rules.
    Vary,
    Label,
    Store,
    /// It also reads the opens, highs and lows of bars.
    Review,
}

impl Question {
    /// The question for a table that is to be solved under each combination.
    pub fn varied(mut self, variation: &Variation) -> Result<Self, Error> {
        for terms in self.terms_by_symbol.values_mut().chain([&mut self.terms]) {
            *terms = variation.most_demanding(terms)?;
        }
        Ok(Self { purpose: Purpose::Vary, other_sessions: variation.sessions().map(String::from).collect(), ..self })
    }

    pub(super) fn terms_for(&self, symbol: Option<&str>) -> Result<&Terms, Refusal> {
        let Some(symbol) = symbol.filter(|_| !self.terms_by_symbol.is_empty()) else { return Ok(&self.terms) };
        let lack = || refusal!(format!("a rule is given by key, but not for {symbol:?}; give it a value, or None"));
        self.terms_by_symbol.get(symbol).ok_or_else(lack)
    }

    /// Whether the rules or the periods cannot do without times.
    pub fn needs_times(&self) -> bool {
        self.terms_by_symbol.values().chain([&self.terms]).any(|terms| terms.timed_rule().is_some())
            || self.periods.is_some()
    }

    /// Puts the calendars in the zone that the data names, unless the user gave one.
    pub(super) fn follow_zone(&mut self, zone: &TimeZone) {
        let Some(name) = zone.iana_name().filter(|_| self.time_zone.is_none()) else { return };
        let all_terms = self.terms_by_symbol.values_mut().chain([&mut self.terms]);
        for calendar in all_terms.flat_map(|terms| &mut terms.session).chain(&mut self.periods) {
            calendar.time_zone = name.into();
        }
        self.time_zone = Some(zone.clone());
    }

    /// The calendars that are cut in UTC only because nobody has named a zone.
    pub(super) fn schedules_without_a_zone(&self) -> Result<Vec<Schedule>, Error> {
        let sessions = self.terms_by_symbol.values().chain([&self.terms]).map(|terms| (&terms.session, SESSION_FIELDS));
        let other =
            |every: &String| self.terms.session.clone().map(|session| Calendar { every: every.clone(), ..session });
        let others = Vec::from_iter(self.other_sessions.iter().map(other));
        let sessions = sessions.chain(others.iter().map(|session| (session, SESSION_FIELDS)));
        let unzoned = sessions.chain([(&self.periods, PERIOD_FIELDS)]).filter(|_| self.time_zone.is_none());
        unzoned.filter_map(|(calendar, fields)| Some(calendar.as_ref()?.check(fields))).collect()
    }
}
