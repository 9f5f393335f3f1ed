//! What the Python module needs beyond the public items.

pub use crate::page::chart::{Panel, draw};
use crate::{
    driver::{Events, Solver},
    engine::{Limits, Supervisor},
    model::{Error, Include, Rules, Ticks},
    outliers::{Outlier, Outliers, are_far_apart, are_many, are_narrow, is_split},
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

/// What the command line would warn of in these prices: each finding, its first tick, and how many ticks have it.
/// `times` and `adjusted` may be empty.
pub fn suspects(prices: &[f64], times: &[i64], adjusted: &[f64]) -> Vec<(&'static str, usize, usize)> {
    fn tally(finding: &'static str, mut ticks: impl Iterator<Item = usize>) -> Option<(&'static str, usize, usize)> {
        Some((finding, ticks.next()?, 1 + ticks.count()))
    }
    let mut outliers = Outliers::beginning_with(prices.iter().copied());
    let judged = if are_narrow(prices.iter().copied()) { &[] } else { prices };
    let found = Vec::from_iter(judged.iter().enumerate().filter_map(|(at, &price)| Some((at, outliers.check(price)?))));
    let of_kind = |kind: Outlier| {
        tally(kind.describe(), found.iter().filter(|found| found.1 == kind && !outliers.is_signed).map(|found| found.0))
    };
    let pair = |at: usize| Some((prices[at], adjusted[at])).filter(|pair| pair.0 > 0.0 && pair.1 > 0.0);
    let splits = (1..adjusted.len()).filter(|&at| pair(at - 1).zip(pair(at)).is_some_and(|(a, b)| is_split(a, b)));
    let apart = (1..times.len()).filter(|&at| times[at] == times[at - 1] && are_far_apart(prices[at - 1], prices[at]));
    let findings = [
        of_kind(Outlier::Placeholder),
        of_kind(Outlier::WrongUnit),
        tally("jumps and the adjusted close does not, as at a split", splits),
        tally("is far from another price at the same time, as if the rows were several series", apart)
            .filter(|&(.., count)| are_many(count, prices.len())),
    ];
    findings.into_iter().flatten().collect()
}
