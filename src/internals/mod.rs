//! For this package's own Python module and fuzz targets. Anything here may change in any release.

#![allow(missing_docs, reason = "each item is described where it is defined")]

#[cfg(feature = "service")]
pub mod fuzzing;
pub mod messages;

use crate::{
    driver::{Events, Solver},
    engine::{Limits, Supervisor},
    model::{Calendar, Error, Rules, Ticks, Totals},
};
pub use crate::{
    model::{DEFAULT_SCALE, Phrase, Terms, Variation, Varied, Wording},
    page::{Panel, chart::draw},
};

pub mod formats {
    pub use crate::formats::*;
}

pub mod review {
    pub use crate::{
        engine::Supervisor,
        page::{sheet::Sheet, verdict},
        review::{Account, Sweep, period_ends, total},
    };
}

pub mod table {
    pub use crate::table::*;
}

pub fn terms(rules: &Rules) -> &Terms {
    rules.terms()
}

pub fn sum(all: &[Totals]) -> Option<Totals> {
    Totals::sum(all)
}

/// Its length, its zone and the start of its day.
pub fn calendar_parts(calendar: &Calendar) -> [&str; 3] {
    [&calendar.every, &calendar.time_zone, &calendar.starts_at]
}

struct WhileWanted<F>(F);

impl<F: FnMut() -> bool> Supervisor for WhileWanted<F> {
    fn max_work(&self) -> u64 {
        Limits::DEFAULT.work
    }

    fn allow(&mut self, _: usize) -> Result<(), Error> {
        if self.0() { Ok(()) } else { Err(Error::cancelled()) }
    }
}

/// Stops the work once `is_wanted`, which it asks often, says no.
pub fn while_wanted(is_wanted: impl FnMut() -> bool) -> impl Supervisor {
    WhileWanted(is_wanted)
}

pub fn feed_supervised(
    solver: &mut Solver,
    ticks: &Ticks<'_>,
    supervisor: &mut dyn Supervisor,
) -> Result<Events, Error> {
    solver.feed_supervised(ticks, supervisor)
}
