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

/// The vector instructions that the library may use.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Vectors {
    Best,
    Avx2,
}

impl Vectors {
    pub fn solver(self, rules: &Rules, include: &Include) -> Solver {
        let solver = Solver::new(rules, include).unwrap();
        if self == Self::Avx2 { solver.on_avx2().expect("this CPU has AVX2") } else { solver }
    }
}

/// Solves `ticks` and reads out any trades. Returns the profit.
pub fn solve(rules: &Rules, include: &Include, ticks: &Ticks<'_>) -> Decimal {
    solve_with(Vectors::Best, rules, include, ticks)
}

pub fn solve_with(vectors: Vectors, rules: &Rules, include: &Include, ticks: &Ticks<'_>) -> Decimal {
    let mut solver = vectors.solver(rules, include);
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
fn race(vectors: Vectors, work: &str, rules: RulesBuilder, prices: &[i64], other_name: &str, other: impl Fn() -> i64) {
    let (rules, ticks, expected) = (rules.build().unwrap(), Ticks::fixed_prices(prices), other());
    let turns = if prices.len() <= 1_000_000 { 51 } else { 11 };
    let [[ours], [theirs]] = in_turn(
        turns,
        [
            &mut || [timed(|| assert_eq!(solve_with(vectors, &rules, &Include::default(), &ticks), expected.into()))],
            &mut || [timed(|| assert_eq!(other(), expected))],
        ],
    );
    let each = |seconds: f64| time_a_tick(seconds, prices.len());
    row(work, &each(ours), &format!("{other_name}, {}", each(theirs)), ours / theirs);
}

fn on_a_shape(vectors: Vectors, shape: &str, prices: &[i64], fee: i64) {
    for (name, cap, fee) in [("K = 2", Some(2), 0), ("a fee and no cap", None, fee)] {
        let textbook = || Textbook::solve(cap, fee, prices);
        race(vectors, &format!("{shape}, {name}"), rules(cap, fee), prices, "textbook loop", textbook);
    }
}

fn under_waits(vectors: Vectors, million: &[i64]) {
    let work = "walk of 1M, a delay of 2, a fee and no cap";
    let textbook = || textbook_with_cooldown(None, 10, million);
    race(vectors, work, rules(None, 10).reentry_delay(2), million, "textbook loop", textbook);
    let work = "walk of 1M, a minimum hold of 10, a fee and no cap";
    let textbook = || textbook_with_hold(10, 10, million);
    race(vectors, work, rules(None, 10).min_hold(10), million, "textbook loop", textbook);
}

pub fn run() {
    heading("Library: time a tick, totals only");
    for (shape, prices, fee) in shapes::all(LONG) {
        on_a_shape(Vectors::Best, shape, &prices, fee);
    }
    let prices = &walk(1, LONG);
    let million = &prices[..1_000_000];
    let textbook = || Textbook::solve(Some(100), 0, million);
    race(Vectors::Best, "walk of 1M, K = 100", rules(Some(100), 0), million, "textbook loop", textbook);
    let sorting = || by_largest_swings(prices, 10_000);
    race(Vectors::Best, "walk, K = 10,000", rules(Some(10_000), 0), prices, "sorting all swings", sorting);
    let delayed = rules(Some(100), 0).reentry_delay(2);
    let textbook = || textbook_with_cooldown(Some(100), 0, million);
    race(Vectors::Best, "walk of 1M, a delay of 2, K = 100", delayed, million, "textbook loop", textbook);
    under_waits(Vectors::Best, million);
}

/// The rows that lean on vectors once more, as most CPUs run them.
pub fn with_avx2() {
    if Vectors::Best.solver(&Rules::default(), &Include::default()).on_avx2().is_none() {
        return println!("\nThe avx2 section needs a CPU with AVX2.");
    }
    heading("Library: with AVX2 in place of the CPU's best vectors");
    let prices = &walk(1, LONG);
    on_a_shape(Vectors::Avx2, "walk", prices, 10);
    under_waits(Vectors::Avx2, &prices[..1_000_000]);
    crate::rules::waits(Vectors::Avx2, "trades", &Include::default().with_trades());
    crate::peers::trades_beside(Vectors::Avx2, "vectorbt", "1.2.2", 5);
    crate::scoring::labels(Vectors::Avx2);
}
