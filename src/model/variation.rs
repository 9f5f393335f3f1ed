//! Values to try for some rules, each with each.

#![allow(missing_docs, reason = "only `internals` exposes it")]

use std::str::FromStr;

use super::{
    calendar::Calendar,
    decimal::Decimal,
    error::Error,
    field::Field,
    rules::Terms,
    span::{self, DAY},
};

const MAX_COMBINATIONS: usize = 10_000;
const RULES: [&str; 11] = [
    "fee",
    "fee_rate",
    "max_trades",
    "reentry_delay",
    "min_hold",
    "min_hold_time",
    "max_position",
    "max_order",
    "multiplier",
    "session",
    "scale",
];

fn refusal(problem: String) -> Error {
    Error::invalid(Field::Include("vary"), problem)
}

/// One rule and its values, as they were written.
#[derive(Clone, Debug)]
pub struct Varied {
    pub rule: &'static str,
    pub values: Vec<String>,
}

impl Varied {
    pub fn new(rule: &str, values: Vec<String>) -> Result<Self, Error> {
        let name = rule.trim().trim_start_matches('-').replace('-', "_");
        let unknown =
            || refusal(format!("{rule:.40} is no rule with a number or a span; use one of {}", RULES.join(", ")));
        let varied = Self { rule: RULES.into_iter().find(|&known| known == name).ok_or_else(unknown)?, values };
        if varied.values.is_empty() {
            return Err(refusal(format!("{name} needs a value")));
        }
        for value in &varied.values {
            let unfit = || refusal(format!("\"{value:.40}\" is no value for {name}"));
            varied.set(value, &mut Terms::default(), &Calendar::default()).ok_or_else(unfit)?;
        }
        Ok(varied)
    }

    /// `None` if `value` is not of the rule's kind. A new session takes its zone and its start of day from `calendar`.
    fn set(&self, value: &str, terms: &mut Terms, calendar: &Calendar) -> Option<()> {
        let amount = || value.parse::<Decimal>().ok();
        let count = || value.parse::<u32>().ok();
        match self.rule {
            "fee" => terms.fee = amount()?,
            "fee_rate" => terms.fee_rate = amount()?,
            "max_trades" => terms.max_trades = Some(count()?),
            "reentry_delay" => terms.reentry_delay = count()?,
            "max_position" => terms.max_position = Some(amount()?),
            "max_order" => terms.max_order = Some(amount()?),
            "multiplier" => terms.multiplier = Some(amount()?),
            "scale" => terms.scale = Some(count()?),
            "session" => terms.session.get_or_insert_with(|| calendar.clone()).every = value.into(),
            "min_hold" if count().is_some() => terms.min_hold = count()?,
            _ => terms.min_hold_time = span::nanoseconds(value).map(|_| Some(value.into()))?,
        }
        Some(())
    }

    /// The size of each value, to place it on an axis. `None` if they mix ticks with spans.
    pub fn sizes(&self) -> Option<Vec<f64>> {
        let number = |value: &String| Some(value.parse::<Decimal>().ok()?.to_double());
        let calendar_days = [("1w", 7), ("1mo", 30), ("3mo", 91), ("1y", 365)];
        let length = |value: &String| {
            let days = calendar_days.into_iter().find(|(name, _)| name == value).map(|(_, days)| days * DAY);
            Some(days.or_else(|| span::nanoseconds(value)).or((value == "0").then_some(0))? as f64)
        };
        self.values.iter().map(number).collect::<Option<_>>().or_else(|| self.values.iter().map(length).collect())
    }
}

impl FromStr for Varied {
    type Err = Error;

    /// Such as `fee-rate=0,0.001,0.002`.
    fn from_str(text: &str) -> Result<Self, Error> {
        let (rule, values) = text.split_once('=').ok_or_else(|| refusal("expected RULE=VALUE,VALUE,...".into()))?;
        Self::new(rule, values.split(',').map(|value| value.trim().into()).collect())
    }
}

/// The combinations are numbered as digits count, so the first rule changes slowest.
#[derive(Clone, Debug)]
pub struct Variation {
    pub varied: Vec<Varied>,
    /// The zone and the start of the day for sessions.
    calendar: Calendar,
}

impl Variation {
    pub fn new(varied: Vec<Varied>, calendar: Calendar) -> Result<Self, Error> {
        for (at, Varied { rule, .. }) in varied.iter().enumerate() {
            if varied[..at].iter().any(|earlier| earlier.rule == *rule) {
                return Err(refusal(format!("{rule} is given twice; list all its values at once")));
            }
        }
        let variation = Self { varied, calendar };
        match variation.count() {
            ..=MAX_COMBINATIONS => Ok(variation),
            _ => Err(refusal(format!("there are more than {MAX_COMBINATIONS} combinations; give fewer values"))),
        }
    }

    pub fn count(&self) -> usize {
        self.varied.iter().map(|varied| varied.values.len()).fold(1, usize::saturating_mul)
    }

    /// For each rule, the place of its value in a combination.
    pub fn places(&self, combination: usize) -> Vec<usize> {
        let mut stride = self.count();
        let place = |varied: &Varied| {
            stride /= varied.values.len();
            combination / stride % varied.values.len()
        };
        self.varied.iter().map(place).collect()
    }

    pub fn values(&self, combination: usize) -> impl Iterator<Item = &str> {
        self.varied.iter().zip(self.places(combination)).map(|(varied, place)| &*varied.values[place])
    }

    /// Such as `fee 0.1, min_hold 5`.
    pub fn describe(&self, combination: usize) -> String {
        let parts =
            self.varied.iter().zip(self.values(combination)).map(|(varied, value)| format!("{} {value}", varied.rule));
        Vec::from_iter(parts).join(", ")
    }

    /// `base` with one combination in place of its own values.
    pub fn terms(&self, combination: usize, base: &Terms) -> Terms {
        let mut terms = base.clone();
        // Where holds are given as spans, a count of ticks among them takes the place of the span too.
        let has_spans =
            |varied: &Varied| varied.rule == "min_hold" && varied.values.iter().any(|it| it.parse::<u32>().is_err());
        terms.min_hold_time.take_if(|_| self.varied.iter().any(has_spans));
        for (varied, value) in self.varied.iter().zip(self.values(combination)) {
            varied.set(value, &mut terms, &self.calendar).expect("it was checked");
        }
        terms
    }

    /// Checks every combination, and returns terms that ask of a table all that any of them does: its times, and a grid
    /// that is fine enough. [`Self::terms`] gives the same from these as from `base`.
    pub fn most_demanding(&self, base: &Terms) -> Result<Terms, Error> {
        let mut most = Terms { min_hold: base.min_hold, ..self.terms(0, base) };
        for terms in (0..self.count()).map(|combination| self.terms(combination, base)) {
            Terms { scale: Some(terms.scale.unwrap_or(terms.coarsest_scale())), ..terms.clone() }.check()?;
            most.fee = if terms.fee.decimals() > most.fee.decimals() { terms.fee } else { most.fee };
            most.scale = most.scale.max(terms.scale);
            most.min_hold_time = most.min_hold_time.or(terms.min_hold_time);
        }
        Ok(most)
    }

    /// The lengths of sessions that are tried.
    pub fn sessions(&self) -> impl Iterator<Item = &str> {
        self.varied
            .iter()
            .filter(|varied| varied.rule == "session")
            .flat_map(|varied| &varied.values)
            .map(String::as_str)
    }
}
