//! Seeded property tests of the driver and the engine together.

mod cases;
mod holds;
mod labels;
mod limits;
mod oracle;
mod order_limits;
mod scoring;
mod slips;

use cases::{EVERYTHING, long_case, pick, shape, short_case};
use fastrand::Rng;
use oracle::Case;

use super::{Solver, curves};
use crate::{
    engine::{Backend, Limits},
    model::{Decimal, Direction, Include, Prices, Side, Solution, Terms},
};

/// Log returns are rounded at each price, and the oracle's at each trade.
fn assert_close(case: &Case, got: Decimal, expected: i128) {
    let tolerance = if case.is_log() { 3 * case.bids.len() as i128 } else { 0 };
    assert!((case.units(got) - expected).abs() <= tolerance, "got {got}, expected {expected} units: {case:?}");
}

/// The trades obey the rules, are priced from the ticks and add up to the profit.
fn assert_legal(case: &Case, answer: &Solution) {
    let (mut earliest, mut total) = (0, 0);
    for trade in &answer.trades {
        let (entry, exit) = (trade.entry.index as usize, trade.exit.index as usize);
        assert!(
            earliest <= entry && entry < exit && case.is_long_enough(entry, exit) && case.sides().contains(&trade.side),
            "{trade:?}: {case:?}"
        );
        let columns = if trade.side == Side::Long { [&case.asks, &case.bids] } else { [&case.bids, &case.asks] };
        for (end, column) in [trade.entry, trade.exit].iter().zip(columns) {
            assert_eq!(end.price, Decimal::new(column[end.index as usize].into(), case.terms.scale.unwrap()));
            assert_eq!(end.time, Some(cases::time_of(end.index as i64)));
        }
        assert_close(case, trade.profit, case.gain(trade.side, entry, exit));
        assert!(case.terms.max_trades.is_none() || trade.settled_index.is_none());
        earliest = exit + case.terms.reentry_delay as usize;
        total += case.units(trade.profit);
    }
    assert_eq!(total, case.units(answer.totals.profit), "{case:?}");
    assert_eq!(answer.trades.len() as u64, answer.totals.trade_count, "{case:?}");
    assert!(answer.totals.trade_count <= case.terms.max_trades.map_or(u64::MAX, u64::from));
}

#[test]
fn all_rules_agree_with_exhaustive_search() {
    let mut random = Rng::with_seed(2);
    for _ in 0..6000 {
        let case = short_case(&mut random);
        let (profit, fewest) = case.exhaustive();
        let answer = case.solve(EVERYTHING);
        assert_close(&case, answer.totals.profit, profit);
        assert!(case.is_log() || answer.totals.trade_count as i64 == -fewest, "{case:?}");
        assert_legal(&case, &answer);
        assert_eq!(case.solve(Include::default()).totals, answer.totals, "{case:?}");
    }
}

#[test]
fn every_machine_agrees_with_the_textbook_table_on_long_series() {
    let mut random = Rng::with_seed(3);
    for number in 0..480 {
        let case = long_case(&mut random, number);
        let (table, answer) = (case.table(), case.solve(EVERYTHING));
        assert_close(&case, answer.totals.profit, table.last().copied().unwrap_or(0));
        assert_eq!(answer.frontier.len() as u64, answer.totals.trade_count, "{case:?}");
        assert!(case.is_log() || table.len() == answer.frontier.len(), "{case:?}");
        answer.frontier.iter().zip(table).for_each(|(&got, expected)| assert_close(&case, got, expected));
        assert_legal(&case, &answer);
        assert_eq!(case.solve(Include::default()).totals, answer.totals, "{case:?}");
        assert_eq!(case.solve(Include::default().with_trades()).trades, answer.trades, "{case:?}");
        assert_eq!(case.solve(Include::default().with_frontier()).frontier, answer.frontier, "{case:?}");
    }
}

/// With one price a tick, a delay of 1 forbids nothing useful, but it selects a machine for waits.
#[test]
fn the_machines_agree_with_each_other_on_very_long_series() {
    let mut random = Rng::with_seed(4);
    for kind in 0..cases::SHAPES {
        let prices = shape(&mut random, kind, 20_000);
        for max_trades in [None, Some(2), Some(30)] {
            let terms = Terms { max_trades, fee: Decimal::new(3, 0), scale: Some(0), ..Terms::default() };
            let case = Case { terms, bids: prices.clone(), asks: prices.clone() };
            let general = Case { terms: Terms { reentry_delay: 1, ..case.terms.clone() }, ..case.clone() };
            let expected = case.solve(Include::default()).totals;
            for case in [case, general] {
                let answer = case.solve(Include::default().with_trades());
                assert_eq!(answer.totals, expected, "shape {kind}, cap {max_trades:?}");
                assert_legal(&case, &answer);
            }
        }
    }
}

#[test]
fn forgetting_the_trades_midway_leaves_the_totals_as_they_were() {
    let mut random = Rng::with_seed(13);
    for number in 0..400 {
        let case = long_case(&mut random, number);
        let ticks = case.ticks();
        let cut = random.usize(..=ticks.len());
        let include = Include { trades: true, frontier: number % 4 == 0, ..Include::default() };
        let mut solver = Solver::new(&case.rules(), &include).unwrap();
        solver.feed(&ticks.slice(0, 0..cut)).unwrap();
        solver.forget_trades();
        solver.feed(&ticks.slice(0, cut..ticks.len())).unwrap();
        let (answer, expected) = (Solution::of(solver.finish().unwrap()), case.solve(include));
        assert_eq!((answer.totals, answer.frontier), (expected.totals, expected.frontier), "{case:?}");
    }
}

/// Runs grow long enough for every vector pass only after some hundreds of ticks that matter.
#[test]
fn long_runs_agree_with_the_textbook_recurrence_on_every_back_end() {
    let mut random = Rng::with_seed(12);
    for number in 0..160 {
        let prices = shape(&mut random, number % cases::SHAPES, 1500);
        let mut case = cases::case(&mut random, prices, &[0]);
        let direction = pick(&mut random, &[Direction::Long, Direction::Short]);
        case.terms = Terms { max_trades: None, reentry_delay: 0, direction: Some(direction), ..case.terms };
        let (profit, fewest) = case.uncapped();
        for (backend, trades) in
            Backend::supported().into_iter().flat_map(|backend| [(backend, false), (backend, true)])
        {
            let totals = case.solve_in(&[case.ticks()], Include { trades, ..Include::default() }, backend).totals;
            assert_close(&case, totals.profit, profit);
            assert!(case.is_log() || totals.trade_count as i64 == -fewest, "{backend:?}: {case:?}");
        }
    }
}

#[test]
fn batching_encoding_and_back_end_never_change_an_answer() {
    let mut random = Rng::with_seed(5);
    for number in 0..240 {
        let case = long_case(&mut random, number);
        let (ticks, expected) = (case.ticks(), case.solve(EVERYTHING));
        let fits_doubles = case.asks.iter().chain(&case.bids).all(|price| price.abs() < 1 << 40);
        for backend in Backend::supported() {
            let longest = pick(&mut random, &[1, 5, 200]);
            let (mut batches, mut start) = (Vec::new(), 0);
            while start < ticks.len() {
                let end = ticks.len().min(start + random.usize(0..=longest));
                let mut batch = ticks.slice(0, start..end);
                if let (Prices::Fixed(quotes), true) = (&batch.prices, fits_doubles && random.bool()) {
                    let double = |&units: &i64| Decimal::new(units.into(), case.terms.scale.unwrap()).to_double();
                    batch.prices = Prices::Doubles(quotes.map(|column| column.iter().map(double).collect::<Vec<_>>()));
                }
                batches.push(batch);
                start = end;
            }
            assert_eq!(case.solve_in(&batches, EVERYTHING, backend), expected, "{backend:?}: {case:?}");
            assert_eq!(case.solve_in(&batches, Include::default(), backend).totals, expected.totals);
        }
    }
}

/// `case` up to `length`, then other prices from its own range and from just beyond it.
fn continued(random: &mut Rng, case: &Case, length: usize) -> Case {
    let mut other = case.slice(0..length);
    for _ in 0..random.usize(0..30) {
        let at = random.usize(..case.bids.len());
        let jump = pick(random, &[0, 0, 1]) * case.bids[at].abs().min(1000);
        other.bids.push((case.bids[at] + jump).min(crate::model::MAX_GRID_UNITS));
        other.asks.push(case.asks[random.usize(..case.bids.len())]);
    }
    other
}

#[test]
fn no_continuation_changes_a_settled_trade() {
    let mut random = Rng::with_seed(6);
    let mut settled_seen = 0;
    for number in 0..800 {
        let mut case = long_case(&mut random, number);
        case.terms.max_trades = None;
        let include = Include::default().with_trades();
        let length = random.usize(..case.bids.len());
        let mut settled = case.slice(0..length).solve(include.clone()).trades;
        settled.retain(|trade| trade.settled_index.is_some());
        settled_seen += settled.len();
        for _ in 0..3 {
            let other = continued(&mut random, &case, length);
            let answer = other.solve(include.clone());
            assert_eq!(answer.trades[..settled.len()], settled, "{other:?}");
            assert_eq!(answer.totals, other.solve(Include::default()).totals);
            assert_legal(&other, &answer);
        }
    }
    assert!(settled_seen > 5000, "only {settled_seen} trades settled");
}

#[test]
fn in_one_direction_a_trade_settles_at_the_earliest_possible_tick() {
    let mut random = Rng::with_seed(7);
    for _ in 0..40 {
        let prices = shape(&mut random, 0, 60);
        let direction = pick(&mut random, &[Direction::Long, Direction::Short]);
        let terms = Terms {
            fee: Decimal::new(random.i128(0..4), 0),
            direction: Some(direction),
            scale: Some(0),
            ..Terms::default()
        };
        let case = Case { terms, bids: prices.clone(), asks: prices };
        for (number, trade) in case.solve(EVERYTHING).trades.into_iter().enumerate() {
            let mut other = case.slice(0..trade.settled_index.map_or(60, |index| index as usize));
            let extreme = if direction == Direction::Long { 10_000 } else { -10_000 };
            other.bids.push(extreme);
            other.asks.push(extreme);
            assert_ne!(other.solve(EVERYTHING).trades[number].exit, trade.exit, "{case:?}");
        }
    }
}

#[test]
fn curves_are_the_best_profit_of_each_beginning_and_ending() {
    let mut random = Rng::with_seed(8);
    for _ in 0..600 {
        let case = short_case(&mut random);
        let tables = curves(&case.rules(), &case.ticks(), &mut { Limits::DEFAULT }).unwrap();
        assert_eq!((tables.forward.len(), tables.reverse.len()), (case.bids.len(), case.bids.len()));
        for at in 0..case.bids.len() {
            assert_close(&case, tables.forward[at], case.slice(0..at + 1).exhaustive().0);
            assert_close(&case, tables.reverse[at], case.slice(at..case.bids.len()).exhaustive().0);
        }
    }
}

#[test]
fn the_best_sum_of_the_one_trade_tables_is_the_two_trade_answer() {
    let mut random = Rng::with_seed(9);
    for number in 0..80 {
        let mut case = long_case(&mut random, number);
        (case.terms.max_trades, case.terms.reentry_delay) = (Some(1), 0);
        let tables = curves(&case.rules(), &case.ticks(), &mut { Limits::DEFAULT }).unwrap();
        let sums = tables.forward.iter().zip(&tables.reverse).map(|(&a, &b)| case.units(a) + case.units(b));
        let best = sums.max();
        case.terms.max_trades = Some(2);
        assert_eq!(best, Some(case.units(case.solve(Include::default()).totals.profit)), "{case:?}");
    }
}

#[test]
fn achieved_profit_is_the_sum_of_the_callers_round_trips() {
    let mut random = Rng::with_seed(10);
    for number in 0..200 {
        let case = long_case(&mut random, number);
        let positions: Vec<i32> =
            shape(&mut random, 0, case.bids.len()).iter().map(|level| (level / 4 % 2) as i32).collect();
        let (mut expected, mut entry) = (0, 0);
        for held in positions.chunk_by(|a, b| a == b) {
            let exit = (entry + held.len()).min(positions.len() - 1);
            expected += match held[0] {
                0 => 0,
                position => case.gain(if position > 0 { Side::Long } else { Side::Short }, entry, exit),
            };
            entry = exit;
        }
        let ticks = case.ticks().with_positions(positions);
        let batches = [ticks.slice(0, 0..20), ticks.slice(0, 20..ticks.len())];
        let totals = case.solve_in(&batches, Include::default(), Backend::default()).totals;
        assert_close(&case, totals.achieved_profit.unwrap(), expected);
    }
}

#[cfg(feature = "service")]
#[test]
fn a_saved_solver_goes_on_as_the_original_would() {
    let mut random = Rng::with_seed(11);
    for number in 0..160 {
        let case = long_case(&mut random, number);
        let (ticks, rules, include) = (case.ticks(), case.rules(), Include::default());
        let mut solver = Solver::new(&rules, &include).unwrap();
        solver.feed(&ticks.slice(0, 0..40)).unwrap();
        let saved = postcard::to_stdvec(solver.state().unwrap()).unwrap();
        let mut restored = Solver::new(&rules, &include).unwrap().resuming(postcard::from_bytes(&saved).unwrap());
        let totals = restored.feed(&ticks.slice(0, 40..ticks.len())).unwrap().totals();
        assert_eq!(totals, case.solve(include).totals, "{case:?}");
    }
}
