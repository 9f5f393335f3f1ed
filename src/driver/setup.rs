//! What stays the same while one series is solved.

use crate::{
    engine::{Backend, Planner},
    model::{Error, Field, Include, PERIOD_FIELDS, Rules, Schedule, wording},
};

#[derive(Clone, Debug)]
pub struct Setup {
    pub rules: Rules,
    pub include: Include,
    pub session: Option<Schedule>,
    pub periods: Option<Schedule>,
    pub backend: Backend,
}

/// Refuses `asked`, which is the frontier or the curves, under rules that make no single series of trades.
pub fn check_is_one_plan(rules: &Rules, asked: Field) -> Result<(), Error> {
    match rules.terms().session.as_ref().map(|_| Field::Rule("session")).or(rules.terms().order_limit()) {
        Some(rule) => Err(Error::invalid(asked, wording!["cannot go with ", rule, "; leave one of them out"])),
        None => Ok(()),
    }
}

impl Setup {
    pub fn new(rules: &Rules, include: &Include) -> Result<Self, Error> {
        if include.frontier {
            check_is_one_plan(rules, Field::Include("frontier"))?;
        }
        Ok(Self {
            session: rules.session_schedule()?,
            periods: include.periods.as_ref().map(|calendar| calendar.check(PERIOD_FIELDS)).transpose()?,
            rules: rules.clone(),
            include: include.clone(),
            backend: Backend::default(),
        })
    }

    /// Labels are made from the plan, so it is needed for them too.
    pub fn needs_plan(&self) -> bool {
        self.include.trades || self.include.labels
    }

    /// For the first ticks of a session.
    pub fn planner(&self) -> Planner {
        Planner::new(
            &self.rules,
            &Include { trades: self.needs_plan(), frontier: self.include.frontier, ..Include::default() },
        )
    }

    /// An input that cannot do without times, if there is one.
    pub fn needs_times(&self) -> Option<Field> {
        self.rules.terms().timed_rule().or(self.periods.as_ref().map(|_| Field::Include("periods")))
    }
}
