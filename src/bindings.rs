//! What the Python module needs beyond the public items.

pub use crate::chart::{Panel, draw};
use crate::{
    driver::{Events, Solver},
    engine::{Limits, Supervisor},
    model::{Error, Include, Rules, Ticks},
};

/// The usual names of columns.
pub mod names {
    pub use crate::names::*;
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

/// [`Solver::feed`], which asks `is_wanted` often and stops once it says no.
pub fn feed_while(solver: &mut Solver, ticks: &Ticks<'_>, is_wanted: impl FnMut() -> bool) -> Result<Events, Error> {
    solver.feed_supervised(ticks, &mut WhileWanted(is_wanted))
}

/// Solves a whole series, to draw it.
pub fn panel(symbol: Option<&str>, rules: &Rules, ticks: &Ticks<'_>, time_zone: &str) -> Result<Panel, Error> {
    ticks.check_shape(0)?;
    let (mut panel, length) = (Panel::new(symbol, rules, ticks.len(), time_zone), Panel::batch_ticks(ticks.len()));
    let mut solver = Solver::new(rules, &Include::default().with_trades())?;
    for start in (0..ticks.len()).step_by(length) {
        let batch = ticks.slice(0, start..ticks.len().min(start + length));
        panel.add_ticks(&batch);
        solver.feed(&batch)?.for_each(|event| panel.add_event(&event));
    }
    solver.finish()?.for_each(|event| panel.add_event(&event));
    Ok(panel)
}
