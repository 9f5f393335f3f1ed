//! Numbers that are taken literally, unless that could only be a mistake.

use crate::{
    driver::{Solver, solve},
    model::{Calendar, Field, Include, Objective, Rules, Ticks, Trust},
};

fn profit(rules: &Rules, ticks: &Ticks<'_>) -> Result<String, (Option<Field>, Option<u64>)> {
    let solution = solve(rules, &Include::default(), ticks).map_err(|error| (error.field(), error.index()))?;
    Ok(solution.totals.profit.into())
}

#[test]
fn a_small_price_is_not_rounded_on_a_grid_that_nobody_chose() {
    let usual = Rules::default();
    let refused_at = |index| Err((Some(Field::Column("prices")), Some(index)));
    assert_eq!(profit(&usual, &Ticks::prices(&[1e-9, 1.4e-9])), refused_at(1));
    assert_eq!(profit(&usual, &Ticks::prices(&[0.0, 1e-9, 3e-9])), Ok("0.000000003".into()));
    assert_eq!(profit(&usual, &Ticks::prices(&[1.0, 0.1 + 0.2 - 0.3, 2.0])), Ok("2".into()));
    assert_eq!(profit(&Rules::builder().scale(9).build().unwrap(), &Ticks::prices(&[1.2e-9, 1.4e-9])), Ok("0".into()));
    assert_eq!(profit(&usual, &Ticks { trust: Trust::Everything, ..Ticks::prices(&[1.2e-9, 1.4e-9]) }), Ok("0".into()));

    let log_return = Rules::builder().objective(Objective::LogReturn).build().unwrap();
    assert_eq!(profit(&log_return, &Ticks::prices(&[1.0, 1.4e-9])), refused_at(1));

    let mut solver = Solver::new(&usual, &Include::default()).unwrap();
    solver.feed(&Ticks::prices(&[1.0])).unwrap();
    assert_eq!(solver.feed(&Ticks::prices(&[1.4e-9])).unwrap().totals().rounded_count, 1);
}

#[test]
fn times_in_the_wrong_unit_are_refused_where_they_count() {
    let daily = Rules::builder().session(Calendar::every("1d")).build().unwrap();
    for unit in [1, 1000, 1_000_000] {
        let ticks = Ticks::prices(&[1.0, 2.0]).with_times(vec![1_700_000_000 * unit, 1_700_090_000 * unit]);
        assert_eq!(profit(&daily, &ticks), Err((Some(Field::Column("times")), Some(0))));
        assert_eq!(profit(&Rules::default(), &ticks), Ok("1".into()));
        assert_eq!(profit(&daily, &ticks.with_certain_times()), Ok("1".into()));
    }
    let passing_through = Ticks::prices(&[1.0, 2.0]).with_times(&[1_000_000_000, 1_700_000_000]);
    assert_eq!(profit(&daily, &passing_through), Ok("1".into()));
}
