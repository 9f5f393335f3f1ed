//! The library alone, beside the textbook loops.

use std::hint::black_box;

use profit_service::{Decimal, Include, Rules, RulesBuilder, Solver, Ticks};

use crate::{
    measure::{heading, in_turn, row, time_a_tick, timed},
    shapes::{self, Textbook, textbook_with_cooldown, textbook_with_hold},
    support::walk,
};

const LONG: usize = 20_000_000;

fn rules(cap: Option<u32>, fee: i64) -> RulesBuilder {
    cap.into_iter().fold(Rules::builder().fee(fee.into()).scale(0), RulesBuilder::max_trades)
}

/// Solves `ticks` and reads out any trades. Returns the profit.
pub fn solve(rules: &Rules, include: &Include, ticks: &Ticks<'_>) -> Decimal {
    let mut solver = Solver::new(rules, include).unwrap();
    let (settled, rest) = (solver.feed(black_box(ticks)).unwrap(), solver.finish().unwrap());
    let totals = rest.totals();
    let trades = (settled.map(black_box).count() + rest.map(black_box).count() - 2) as u64;
    assert_eq!(trades, if *include == Include::default() { 0 } else { totals.trade_count });
    totals.profit
}

/// The sum of the largest `cap` swings, found by repeated cancelling: an oracle for caps that no table can reach.
fn by_largest_swings(prices: &[i64], cap: usize) -> i64 {
    let (mut gains, mut open) = (Vec::new(), Vec::<(i64, i64)>::new());
    for run in prices.chunk_by(|a, b| a <= b) {
        let (mut valley, peak) = (run[0], run[run.len() - 1]);
        while let Some((low, high)) = open.pop_if(|&mut (low, high)| valley < low || peak >= high) {
            gains.push(high - low.max(valley));
            valley = valley.min(low);
        }
        open.push((valley, peak));
    }
    gains.extend(open.iter().map(|(low, high)| high - low));
    gains.sort_unstable();
    gains.iter().rev().take(cap).sum()
}

/// Times the library and `other` in turn on `prices`. Both must give the same profit, every time.
fn race(work: &str, rules: RulesBuilder, prices: &[i64], other_name: &str, other: impl Fn() -> i64) {
    let (rules, ticks, expected) = (rules.build().unwrap(), Ticks::fixed_prices(prices), other());
    let turns = if prices.len() < 1_000_000 { 201 } else { 7 };
    let [[ours], [theirs]] = in_turn(
        turns,
        [&mut || [timed(|| assert_eq!(solve(&rules, &Include::default(), &ticks), expected.into()))], &mut || {
            [timed(|| assert_eq!(other(), expected))]
        }],
    );
    let each = |seconds: f64| time_a_tick(seconds, prices.len());
    row(work, &each(ours), &format!("{other_name}, {}", each(theirs)), ours / theirs);
}

pub fn run() {
    heading("Library: time a tick, totals only");
    for (shape, prices, fee) in shapes::all(LONG) {
        for (name, cap, fee) in [("K = 2", Some(2), 0), ("a fee and no cap", None, fee)] {
            let textbook = || Textbook::solve(cap, fee, &prices);
            race(&format!("{shape}, {name}"), rules(cap, fee), &prices, "textbook loop", textbook);
        }
    }
    let prices = &walk(1, LONG);
    let million = &prices[..1_000_000];
    race("walk of 1M, K = 100", rules(Some(100), 0), million, "textbook loop", || {
        Textbook::solve(Some(100), 0, million)
    });
    let sorting = || by_largest_swings(prices, 10_000);
    race("walk, K = 10,000", rules(Some(10_000), 0), prices, "sorting all swings", sorting);
    for (name, cap, fee) in [("a fee and no cap", None, 10), ("K = 100", Some(100), 0)] {
        let (work, rules) = (format!("walk of 1M, a delay of 2, {name}"), rules(cap, fee).reentry_delay(2));
        race(&work, rules, million, "textbook loop", || textbook_with_cooldown(cap, fee, million));
    }
    let held = rules(None, 10).min_hold(10);
    race("walk of 1M, a minimum hold of 10, a fee and no cap", held, million, "textbook loop", || {
        textbook_with_hold(10, 10, million)
    });
}
