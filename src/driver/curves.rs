//! The forward and reverse profit tables.

use super::{setup::check_is_one_plan, solver::Solver};
use crate::{
    engine::Supervisor,
    model::{Decimal, Error, Field, Include, Prices, Rules, Ticks, Trust},
};

/// The best profit over each beginning and each ending of a series.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Curves {
    /// Over ticks `0..=i`.
    pub forward: Vec<Decimal>,
    /// Over ticks `i..`.
    pub reverse: Vec<Decimal>,
}

/// Solves the ticks under the rules, and then the ticks backwards under the rules' mirror image.
pub fn curves(rules: &Rules, ticks: &Ticks<'_>, supervisor: &mut dyn Supervisor) -> Result<Curves, Error> {
    fn backwards<T: Copy>(column: &[T]) -> Vec<T> {
        column.iter().rev().copied().collect()
    }
    check_is_one_plan(rules, Field::Include("curves"))?;
    ticks.check_shape(0)?;
    let forward = running_profits(rules, ticks, supervisor)?;
    let reversed = match &ticks.prices {
        Prices::Doubles(quotes) => Prices::Doubles(quotes.map(backwards)),
        Prices::Fixed(quotes) => Prices::Fixed(quotes.map(backwards)),
    };
    // Inverting the bits negates a time, less 1, and cannot overflow.
    let times = Vec::from_iter(ticks.times.iter().rev().map(|time| !time));
    let reversed = Ticks { trust: Trust::Everything, ..Ticks::new(reversed).with_times(times) };
    let mut reverse = running_profits(&rules.reversed(), &reversed, supervisor)?;
    reverse.reverse();
    Ok(Curves { forward, reverse })
}

fn running_profits(rules: &Rules, ticks: &Ticks<'_>, supervisor: &mut dyn Supervisor) -> Result<Vec<Decimal>, Error> {
    let mut solver = Solver::new(rules, &Include::default())?;
    let profit_after = |at| Ok(solver.feed_supervised(&ticks.slice(0, at..at + 1), supervisor)?.totals().profit);
    (0..ticks.len()).map(profit_after).collect()
}
