//! The general machine has the same recurrence in its plain form, so it is the oracle here.

use fastrand::Rng;

use super::Lagged;
use crate::{
    engine::{
        Backend, GridTicks, Limits, Valuation,
        algorithms::General,
        machine::{Best, Machine},
        skipper::{Context, Skipper},
    },
    model::{Direction, Rules, Side, Terms},
};

/// Whether it is long, where it opens and closes, at which prices, and where it settled.
type Told = (bool, [u64; 2], [i64; 2], Option<u64>);

fn solve(mut machine: impl Machine, rules: &Rules, ticks: GridTicks<'_>, random: &mut Rng) -> (Best, Vec<Told>) {
    let valuation = Valuation::new(rules);
    let mut skipper = Skipper::new(rules.terms().sides() == Direction::Short, &valuation);
    let mut limits = Limits::OWN_PROCESS;
    let mut context = Context::new(valuation, random.choice(Backend::supported()).unwrap(), &mut limits);
    let longest = random.choice([3, 300, 3000]).unwrap();
    let mut trades = Vec::new();
    let mut start = 0;
    while start < ticks.bids.len() {
        let end = ticks.bids.len().min(start + random.usize(1..=longest));
        skipper.feed(&mut machine, ticks.slice(start..end), &mut context).unwrap();
        trades.extend(machine.take_settled());
        start = end;
    }
    let told = trades.into_iter().chain(machine.unsettled()).map(|trade| {
        let ends = [trade.entry, trade.exit];
        (trade.side == Side::Long, ends.map(|end| end.index), ends.map(|end| end.price), trade.settled_index)
    });
    (machine.best(), told.collect())
}

/// Stretches of walks, calms, trends and cycles. Trends make many plans wait, and cycles keep plans apart for long.
fn prices(random: &mut Rng, reach: i64) -> Vec<i64> {
    let mut prices = vec![0_i64];
    while prices.len() < 2000 {
        let level = prices[prices.len() - 1];
        let (kind, period, slope) = (random.u8(..5), random.i64(2..8), random.i64(-2..=2));
        let mut walk = level;
        prices.extend((0..random.i64(1..600)).map(|at| {
            walk += random.i64(-5..=5);
            match kind {
                0 => walk,
                1 => level,
                2 => level + slope * at,
                3 => level + at % period * 9,
                _ => (at % 2) * reach + random.i64(-2..=0),
            }
        }));
    }
    prices
}

/// The sizes of the moves lie on both sides of what a packed state holds.
#[test]
fn totals_trades_and_settled_ticks_are_those_of_the_general_machine() {
    let mut random = Rng::with_seed(44);
    let mut settled_count = 0;
    for _ in 0..600 {
        let reach = 1_i64 << random.choice([1, 3, 5, 39, 40, 41, 42, 50, 60]).unwrap();
        let bids = prices(&mut random, reach);
        let spread = random.i64(0..=1);
        let asks = Vec::from_iter(bids.iter().map(|bid| bid + random.i64(-spread..=spread)));
        let ticks = GridTicks { bids: &bids, asks: &asks, ..GridTicks::default() };
        let delay = random.choice([0, 1, 2, 3, 30, Lagged::MAX_LAG]).unwrap();
        let hold = random.choice([1, 1, 2, 10, 70, Lagged::MAX_LAG]).unwrap();
        let direction = random.choice([Direction::Long, Direction::Short, Direction::Both]);
        let both_sides = direction == Some(Direction::Both);
        let fee = random.choice([0, 1, 10, reach / 2]).unwrap();
        let terms = Terms { reentry_delay: delay, min_hold: hold, direction, fee: fee.into(), ..Terms::default() };
        let rules = Terms { scale: Some(0), ..terms }.check().unwrap();

        let expected = solve(General::new(&rules, None, fee.into(), true), &rules, ticks, &mut random);
        let lagged = |with_trades| Lagged::new(fee.into(), delay, hold, both_sides, with_trades);
        assert_eq!(solve(lagged(true), &rules, ticks, &mut random), expected, "{rules:?}");
        assert_eq!(solve(lagged(false), &rules, ticks, &mut random), (expected.0, Vec::new()), "{rules:?}");
        settled_count += expected.1.iter().filter(|trade| trade.3.is_some()).count();
    }
    assert!(settled_count > 10_000, "only {settled_count} trades settled");
}
