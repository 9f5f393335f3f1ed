//! What may grow, and where it is refused.

use crate::{
    driver::{Event, Solver},
    engine::Limits,
    model::{Direction, Error, ErrorKind, Include, Terms, Ticks},
};

const TRADES: Include = Include { trades: true, frontier: false, periods: None, labels: false };

fn run(terms: Terms, include: Include, prices: impl Iterator<Item = i64>, mut limits: Limits) -> Result<Solver, Error> {
    let mut solver = Solver::new(&Terms { scale: Some(0), ..terms }.check()?, &include)?;
    solver.feed_supervised(&Ticks::fixed_prices(Vec::from_iter(prices)), &mut limits)?;
    Ok(solver)
}

fn zigzag(pairs: i64) -> impl Iterator<Item = i64> {
    (0..2 * pairs).map(|at| 1 + at % 2)
}

fn narrowing(length: i64) -> impl Iterator<Item = i64> {
    (0..length).map(move |at| (length - at) * (2 * (at % 2) - 1))
}

fn totals(solver: &Solver) -> (String, u64) {
    let totals = solver.clone().finish().unwrap().totals();
    (totals.profit.to_string(), totals.trade_count)
}

fn assert_limit(result: Result<Solver, Error>, words: &str) {
    let error = result.map(|solver| totals(&solver)).unwrap_err();
    assert!(error.kind() == ErrorKind::Limit && error.to_string().contains(words), "{error}");
}

#[test]
fn a_cap_just_below_half_a_million_trades_binds() {
    let terms = Terms { max_trades: Some(499_999), ..Terms::default() };
    let solver = run(terms, Include::default(), zigzag(500_000), Limits::DEFAULT).unwrap();
    assert_eq!(totals(&solver), ("499999".into(), 499_999));
}

#[test]
fn huge_caps_and_delays_allocate_only_what_the_ticks_need() {
    for (direction, reentry_delay) in [(Direction::Long, 0), (Direction::Both, 0), (Direction::Long, u32::MAX)] {
        for max_trades in [Some(10_000), Some(1_000_000_000), None] {
            let terms = Terms { max_trades, direction: Some(direction), reentry_delay, ..Terms::default() };
            assert!(run(terms, TRADES, zigzag(3), Limits::DEFAULT).unwrap().heap_bytes() < 4096);
        }
    }
}

#[test]
fn a_series_that_narrows_forever_needs_no_more_state_than_its_cap() {
    for max_trades in [None, Some(100), Some(u32::MAX)] {
        let terms = Terms { max_trades, ..Terms::default() };
        assert!(run(terms, Include::default(), narrowing(100_000), Limits::DEFAULT).unwrap().heap_bytes() < 20_000);
    }
}

#[test]
fn state_past_the_limit_is_refused() {
    let small = Limits { state_bytes: 100_000, ..Limits::DEFAULT };
    let frontier = Include { trades: false, frontier: true, periods: None, labels: false };
    assert_limit(run(Terms::default(), frontier, narrowing(100_000), small), "100000 bytes");
    assert_limit(run(Terms::default(), TRADES, zigzag(100_000), small), "100000 bytes");
    let terms = Terms { reentry_delay: u32::MAX, ..Terms::default() };
    assert_limit(run(terms, Include::default(), 0..100_000, small), "100000 bytes");
}

#[test]
fn a_cap_past_the_limits_is_refused_only_when_it_binds() {
    let both =
        |cap| Terms { max_trades: Some(cap), direction: Some(Direction::Both), reentry_delay: 1, ..Terms::default() };
    let solver = run(both(30_000), TRADES, zigzag(10_000), Limits::DEFAULT).unwrap();
    assert_eq!(totals(&solver), ("10000".into(), 10_000));
    assert_limit(run(both(10_001), TRADES, zigzag(20_000), Limits::DEFAULT), "10000 trades");

    let little_work = Limits { work: 1000, ..Limits::DEFAULT };
    assert_eq!(totals(&run(both(2000), TRADES, zigzag(1000), little_work).unwrap()).1, 1000);
    assert_limit(run(both(100), TRADES, zigzag(1000), little_work), "1000 ticks times trades");
    assert_eq!(totals(&run(both(64), TRADES, zigzag(1000), little_work).unwrap()).1, 64);
}

#[test]
fn a_cap_that_binds_after_the_backlog_was_replayed_is_still_exact() {
    let terms = Terms { max_trades: Some(70), direction: Some(Direction::Both), reentry_delay: 1, ..Terms::default() };
    let mut solver = run(terms, TRADES, (0..2_200_000).map(|at| 1 + 9 * i64::from(at == 5)), Limits::DEFAULT).unwrap();
    assert!(solver.heap_bytes() < 100_000);
    solver.feed(&Ticks::fixed_prices(Vec::from_iter(zigzag(100)))).unwrap();
    assert_eq!(totals(&solver), ("78".into(), 70));
    assert!(matches!(solver.finish().unwrap().next(), Some(Event::Trade(trade)) if trade.exit.index == 5));
}
