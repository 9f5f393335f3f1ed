//! The engine alone, beside the textbook loops and a plain read of the array.

use std::hint::black_box;

use fearless_simd::{Level, dispatch};
use profit_service::{Decimal, Include, Rules, RulesBuilder, Solver, Ticks};

use crate::{
    measure::{Target, best_of, fact, figure, heading, row},
    shapes::{self, Textbook},
    support::walk,
};

const LONG: usize = 20_000_000;

fn terms(cap: Option<u32>, fee: i64) -> RulesBuilder {
    cap.into_iter().fold(Rules::builder().fee(fee.into()).scale(0), RulesBuilder::max_trades)
}

fn fixed(prices: &[i64]) -> Ticks<'_> {
    Ticks::fixed_prices(prices)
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

/// Nanoseconds a tick, and the profit.
fn ours(runs: usize, terms: RulesBuilder, include: Include, ticks: &Ticks<'_>) -> (f64, i64) {
    let rules = terms.build().unwrap();
    let (seconds, profit) = best_of(runs, || solve(&rules, &include, ticks));
    (seconds * 1e9 / ticks.len() as f64, profit.to_string().parse().unwrap())
}

/// Nanoseconds a tick for the engine and for the textbook loop, which must agree.
fn race(runs: usize, cap: Option<u32>, fee: i64, prices: &[i64]) -> (f64, f64) {
    let (ours, profit) = ours(runs, terms(cap, fee), Include::default(), &fixed(prices));
    let (textbook, expected) = best_of(if cap > Some(2) { 1 } else { runs }, || Textbook::solve(cap, fee, prices));
    assert_eq!(profit, expected);
    (ours, textbook * 1e9 / prices.len() as f64)
}

fn ns(time: f64) -> String {
    format!("{} ns", figure(time))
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

pub fn run() {
    heading("Engine: time a tick");
    let (short, textbook) = race(3000, Some(2), 0, &walk(1, 100_000));
    row(
        "Walk of 100,000, K = 2",
        &ns(short),
        &format!("textbook loop, {}", ns(textbook)),
        textbook / short,
        Target::AtLeast(4.0),
    );

    let prices = walk(1, LONG);
    let sum = || dispatch!(Level::new(), _simd => black_box(&prices).iter().sum::<i64>());
    let read = best_of(15, sum).0 * 1e9 / LONG as f64;
    let plain_read = format!("plain read, {}", ns(read));
    let ((two, _), (hundred, textbook)) = (race(15, Some(2), 0, &prices), race(15, Some(100), 0, &prices));
    row("Walk of 20M, K = 2", &ns(two), &plain_read, two / read, Target::AtMost(1.3));
    row("Walk of 20M, K = 100", &ns(hundred), &plain_read, hundred / read, Target::AtMost(1.5));
    row(
        "Walk of 20M, K = 100",
        &ns(hundred),
        &format!("textbook loop, {}", ns(textbook)),
        textbook / hundred,
        Target::AtLeast(150.0),
    );
    let (many, profit) = ours(15, terms(Some(10_000), 0), Include::default(), &fixed(&prices));
    assert_eq!(profit, by_largest_swings(&prices, 10_000));
    row("Walk of 20M, K = 10,000", &ns(many), &format!("K = 2, {}", ns(two)), many / two, Target::AtMost(4.0));

    for (name, prices, fee) in shapes::all(LONG) {
        for (rules, cap, fee) in [("K = 2", Some(2), 0), ("fee, no cap", None, fee)] {
            let (ours, textbook) = race(7, cap, fee, &prices);
            row(
                &format!("20M {name}, {rules}"),
                &ns(ours),
                &format!("textbook loop, {}", ns(textbook)),
                ours / textbook,
                Target::AtMost(1.5),
            );
        }
    }

    let [small, large] = [50_000, 500_000].map(|pairs| {
        let (time, profit) =
            ours(9, terms(Some(pairs - 1), 0), Include::default(), &fixed(&[1, 2].repeat(pairs as usize)));
        assert_eq!(profit, i64::from(pairs) - 1);
        time
    });
    row(
        "1, 2 × 500,000, K = 499,999",
        &ns(large),
        &format!("a tenth of both, {}", ns(small)),
        large / small,
        Target::None,
    );

    // With one price a tick a delay of 1 changes no answer, but it needs the general machine.
    let trades = Include::default().with_trades();
    for (work, cap, length, include) in [
        ("Walk of 1M with a delay, no cap", None, 1_000_000, Include::default()),
        ("The same with trades", None, 1_000_000, trades.clone()),
        ("Walk of 1M with a delay, K = 100, with trades", Some(100), 1_000_000, trades.clone()),
        ("Walk of 100,000 with a delay, K = 10,000, with trades", Some(10_000), 100_000, trades),
    ] {
        let fee = if cap.is_none() { 10 } else { 0 };
        let (time, profit) = ours(1, terms(cap, fee).reentry_delay(1), include, &fixed(&prices[..length]));
        assert_eq!(profit, Textbook::solve(cap, fee, &prices[..length]));
        fact(work, &ns(time));
    }
}
