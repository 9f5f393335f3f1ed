//! Minimum holds, and both directions before and after a crossed tick.

use fastrand::Rng;

use super::{
    assert_close, assert_legal,
    cases::{EVERYTHING, SHAPES, long_case, pick, shape, short_case},
    oracle::Case,
};
use crate::{
    driver::curves,
    engine::{Backend, Limits},
    model::{Decimal, Direction, Include, Terms},
};

fn with_a_hold(random: &mut Rng, mut case: Case) -> Case {
    case.terms.min_hold = pick(random, &[0, 2, 2, 3, 5, 300]);
    case.terms.min_hold_time = pick(random, &[None, None, Some("0s"), Some("1s"), Some("2s")]).map(String::from);
    case
}

#[test]
fn minimum_holds_agree_with_exhaustive_search() {
    let mut random = Rng::with_seed(40);
    for _ in 0..4000 {
        let case = short_case(&mut random);
        let case = with_a_hold(&mut random, case);
        let ((profit, fewest), answer) = (case.exhaustive(), case.solve(EVERYTHING));
        assert_close(&case, answer.totals.profit, profit);
        assert!(case.is_log() || answer.totals.trade_count as i64 == -fewest, "{case:?}");
        assert_legal(&case, &answer);
        assert_eq!(case.solve(Include::default()).totals, answer.totals, "{case:?}");
        let reverse = curves(&case.rules(), &case.ticks(), &mut { Limits::DEFAULT }).unwrap().reverse;
        assert_eq!(reverse.first().copied().unwrap_or_default(), answer.totals.profit, "{case:?}");
    }
}

#[test]
fn minimum_holds_give_one_plan_whatever_the_batches() {
    let mut random = Rng::with_seed(41);
    for number in 0..200 {
        let case = long_case(&mut random, number);
        let case = with_a_hold(&mut random, case);
        let (ticks, include) = (case.ticks(), Include::default().with_trades());
        let (whole, singles) =
            (case.solve(include.clone()), Vec::from_iter((0..ticks.len()).map(|at| ticks.slice(0, at..at + 1))));
        assert_legal(&case, &whole);
        assert_eq!(case.solve_in(&singles, include, Backend::default()), whole, "{case:?}");
        assert_eq!(case.solve(Include::default()).totals, whole.totals, "{case:?}");
    }
}

/// With one price a tick, a delay of 1 forbids nothing useful, but it selects the machine that keeps a tree of plans.
#[test]
fn a_tree_of_plans_settles_each_trade_at_the_earliest_tick() {
    let prices = shape(&mut Rng::with_seed(43), 0, 5000);
    let [prompt, from_a_tree] = [0, 1].map(|reentry_delay| {
        let terms = Terms { reentry_delay, fee: 3.into(), scale: Some(0), ..Terms::default() };
        let case = Case { terms, bids: prices.clone(), asks: prices.clone() };
        Vec::from_iter(case.solve(Include::default().with_trades()).trades.iter().map(|trade| trade.settled_index))
    });
    assert!(prompt.len() > 100 && from_a_tree == prompt, "{from_a_tree:?}");
}

#[test]
fn both_directions_agree_with_the_table_wherever_the_first_crossed_tick_is() {
    let mut random = Rng::with_seed(42);
    for number in 0..800 {
        let length = random.usize(2..260);
        let mut bids = shape(&mut random, number % SHAPES, length);
        let asks = Vec::from_iter(bids.iter().map(|bid| bid + random.i64(0..2)));
        (0..random.usize(..3)).for_each(|_| bids[random.usize(..length)] += random.i64(1..30));
        let max_trades =
            pick(&mut random, &[None, Some(1), Some(2), Some(3), Some(8), Some(65), Some(66), Some(3_000_000)]);
        let fee = Decimal::new(random.i128(0..3), 0);
        let case = Case {
            terms: Terms { max_trades, fee, direction: Some(Direction::Both), scale: Some(0), ..Terms::default() },
            bids,
            asks,
        };
        let (answer, ticks, cut) = (case.solve(EVERYTHING), case.ticks(), random.usize(..length));
        assert_eq!(Vec::from_iter(answer.frontier.iter().map(|&profit| case.units(profit))), case.table(), "{case:?}");
        assert_legal(&case, &answer);
        assert_eq!(case.solve(Include::default()).totals, answer.totals, "{case:?}");
        let batches = [ticks.slice(0, 0..cut), ticks.slice(0, cut..length)];
        assert_eq!(
            case.solve_in(&batches, Include::default().with_trades(), Backend::default()).trades,
            answer.trades,
            "{case:?}"
        );
    }
}
