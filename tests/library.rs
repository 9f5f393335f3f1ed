//! The public API, as another crate sees it. These run without the default features too.

use profit_service::{Direction, ErrorKind, Event, Field, Include, Objective, Rules, Side, Solver, Ticks, solve};

#[test]
fn every_rule_and_column_reaches_the_answer() {
    let rules = Rules::builder().max_trades(1).fee("0.1".parse().unwrap()).fee_rate("0.01".parse().unwrap());
    let rules = rules.reentry_delay(1).direction(Direction::Short).scale(2).build().unwrap();
    let in_doubles = Ticks::quotes(&[10.0, 7.5, 9.0], vec![10.5, 8.0, 9.5]);
    for ticks in [in_doubles, Ticks::fixed_quotes(&[1000, 750, 900], &[1050, 800, 950])] {
        let ticks = ticks.with_times(&[-5, 0, 7]).with_positions(&[0, 1, 1]);
        let solution = solve(&rules, &Include::default().with_trades().with_frontier(), &ticks).unwrap();
        let [trade] = solution.trades[..] else { panic!("{solution:?}") };
        assert_eq!((trade.side, trade.entry.time, trade.exit.price), (Side::Short, Some(-5), 8.into()));
        assert_eq!(solution.frontier, ["1.72".parse().unwrap()]);
        assert_eq!(solution.totals.achieved_profit.unwrap().to_string(), "0.73");
    }
}

#[test]
fn each_batch_ends_with_its_totals_and_the_series_with_done() {
    let include = Include::default().with_trades().with_frontier();
    let mut solver = Solver::new(&Rules::builder().scale(0).build().unwrap(), &include).unwrap();
    let batches: [&[i64]; 3] = [&[1, 5], &[], &[2, 9]];
    let events: Vec<Event> =
        batches.iter().flat_map(|&batch| solver.feed(&Ticks::fixed_prices(batch)).unwrap()).collect();
    let told = events.into_iter().chain(solver.finish().unwrap()).map(|event| match event {
        Event::Trade(trade) => format!("trade {}", trade.profit),
        Event::Frontier(profit) => format!("frontier {profit}"),
        Event::Totals(totals) => format!("totals {}", totals.profit),
        Event::Done(totals) => format!("done {}", totals.profit),
        other => panic!("{other:?}"),
    });
    let expected = "totals 4, totals 4, trade 4, totals 11, trade 7, frontier 8, frontier 11, done 11";
    assert_eq!(told.collect::<Vec<_>>().join(", "), expected);
}

#[test]
fn a_solver_that_has_failed_gives_no_more_answers() {
    let mut solver = Solver::new(&Rules::default(), &Include::default()).unwrap();
    solver.feed(&Ticks::prices(&[1.0, 2.0])).unwrap();
    let mut before = solver.clone();
    let error = solver.feed(&Ticks::prices(&[9.0, f64::NAN])).unwrap_err();
    assert_eq!(
        (error.kind(), error.field(), error.index()),
        (ErrorKind::Invalid, Some(Field::Column("prices")), Some(3))
    );
    assert_eq!(solver.feed(&Ticks::prices(&[3.0])).unwrap_err(), error);
    assert_eq!(solver.finish().unwrap_err(), error);
    assert_eq!(before.feed(&Ticks::prices(&[3.0])).unwrap().totals().profit, 2.into());
}

#[test]
fn a_caller_words_every_field_that_an_error_mentions() {
    let name = |field: Field| format!("<{}>", field.name());
    let error = Rules::builder().objective(Objective::LogReturn).fee(1.into()).build().unwrap_err();
    assert_eq!(error.to_string(), "rules.fee: a flat fee has no meaning under log return; use rules.fee_rate");
    assert_eq!(error.problem(name), "a flat fee has no meaning under log return; use <fee_rate>");
    let error = solve(&Rules::default(), &Include::default(), &Ticks::prices(&[1.0, 5e9])).unwrap_err();
    assert_eq!(
        error.describe(name),
        "<prices>[1]: 5000000000.0 is beyond the 4e9 that scale 9 can hold; lower <scale>"
    );
}
