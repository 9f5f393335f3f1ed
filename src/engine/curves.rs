//! The forward and reverse profit tables.

use super::{intake::check_columns, solver::Solver, supervisor::Supervisor};
use crate::model::{Decimal, Error, Include, Prices, Rules, Ticks};

/// The best profit over each beginning and each ending of a series.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Curves {
    /// Over ticks `0..=i`.
    pub forward: Vec<Decimal>,
    /// Over ticks `i..`.
    pub reverse: Vec<Decimal>,
}

/// Runs the rules over the ticks, and their mirror image over the ticks backwards.
pub fn curves(rules: &Rules, ticks: &Ticks, supervisor: &mut dyn Supervisor) -> Result<Curves, Error> {
    fn backwards<T: Copy>(column: &[T]) -> Vec<T> {
        column.iter().rev().copied().collect()
    }
    check_columns(ticks, 0)?;
    let forward = running_profits(rules.clone(), ticks, supervisor)?;
    let reversed = match &ticks.prices {
        Prices::Doubles(quotes) => Prices::Doubles(quotes.map(backwards)),
        Prices::Fixed(quotes) => Prices::Fixed(quotes.map(backwards)),
    };
    let mut reverse = running_profits(rules.reversed(), &reversed.into(), supervisor)?;
    reverse.reverse();
    Ok(Curves { forward, reverse })
}

fn running_profits(rules: Rules, ticks: &Ticks, supervisor: &mut dyn Supervisor) -> Result<Vec<Decimal>, Error> {
    let mut solver = Solver::new(rules, Include::default());
    (0..ticks.len())
        .map(|at| solver.feed_part(ticks, at..at + 1, supervisor).map(|()| solver.summary().profit))
        .collect()
}
