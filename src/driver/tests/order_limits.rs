//! Order limits, against a table over every position.

use fastrand::Rng;

use super::cases::{pick, shape};
use crate::{
    driver::{Event, Solver},
    model::{Decimal, Direction, Include, Rules, Solution, Terms, Ticks},
    solve,
};

/// Quantities are in quarters.
#[derive(Debug)]
struct Market {
    terms: Terms,
    most: i64,
    fee: i64,
    quotes: Vec<[i64; 2]>,
    /// What may be sold and bought at each tick, and the sizes that were sent.
    limits: Vec<[i64; 2]>,
    sizes: Vec<[i64; 2]>,
}

fn quarters(count: i64) -> Decimal {
    Decimal::new(25 * i128::from(count), 2)
}

impl Market {
    fn new(random: &mut Rng, kind: usize) -> Self {
        let (length, most, fee) = (random.usize(0..40), random.i64(1..9), random.i64(0..3));
        let quotes = Vec::from_iter(shape(random, kind, length).into_iter().map(|bid| [bid, bid + random.i64(-2..3)]));
        let (limit_to_sizes, sizes) =
            (random.bool(), Vec::from_iter((0..length).map(|_| [random.i64(0..12), random.i64(0..12)])));
        let max_order = (!limit_to_sizes || random.bool()).then(|| random.i64(1..20));
        let limit = |size: i64| max_order.unwrap_or(99).min(if limit_to_sizes { size } else { 99 });
        let terms = Terms {
            max_position: Some(quarters(most)),
            max_order: max_order.map(quarters),
            limit_to_sizes,
            fee: fee.into(),
            direction: Some(pick(random, &[Direction::Long, Direction::Short, Direction::Both])),
            scale: Some(0),
            ..Terms::default()
        };
        Self { terms, most, fee, quotes, limits: sizes.iter().map(|sizes| sizes.map(limit)).collect(), sizes }
    }

    fn ticks(&self) -> Ticks<'static> {
        let [bids, asks] = [0, 1].map(|side| Vec::from_iter(self.quotes.iter().map(|quote| quote[side])));
        let [bid_sizes, ask_sizes] =
            [0, 1].map(|side| Vec::from_iter(self.sizes.iter().map(|size| size[side] as f64 / 4.0)));
        Ticks::fixed_quotes(bids, asks).with_sizes(bid_sizes, ask_sizes)
    }

    fn positions(&self) -> std::ops::RangeInclusive<i64> {
        let side = |barred| if self.terms.sides() == barred { 0 } else { self.most };
        -side(Direction::Long)..=side(Direction::Short)
    }

    /// The most cash, and the least volume that makes it.
    fn table(&self) -> (i64, i64) {
        let mut best = std::collections::HashMap::from([(0, (0, 0))]);
        for (&[bid, ask], &[to_sell, to_buy]) in self.quotes.iter().zip(&self.limits) {
            let mut steps = [(-to_sell..=0, bid - self.fee), (0..=to_buy, ask)];
            steps.rotate_left(usize::from(self.terms.sides() == Direction::Short));
            for (changes, price) in steps {
                for (position, (cash, volume)) in best.clone() {
                    for change in changes.clone().filter(|change| self.positions().contains(&(position + change))) {
                        let reached = (cash - change * price, volume - change.max(0));
                        best.entry(position + change).and_modify(|kept| *kept = reached.max(*kept)).or_insert(reached);
                    }
                }
            }
        }
        (best[&0].0, -best[&0].1)
    }
}

#[test]
fn the_plan_is_legal_and_earns_what_the_table_does_with_the_least_volume() {
    let mut random = Rng::with_seed(50);
    for number in 0..800 {
        let market = Market::new(&mut random, number % 8);
        let (rules, ticks, (cash, volume)) = (market.terms.clone().check().unwrap(), market.ticks(), market.table());
        let answer = solve(&rules, &Include::default().with_trades(), &ticks).unwrap();
        assert_eq!(
            (answer.totals.profit, answer.totals.volume),
            (quarters(cash), Some(quarters(volume))),
            "{market:?}"
        );
        assert_eq!(solve(&rules, &Include::default(), &ticks).unwrap().totals, answer.totals);
        let (mut position, mut bought) = (0, 0);
        for fill in &answer.fills {
            let change = (fill.quantity.to_double() * 4.0) as i64;
            (position, bought) = (position + change, bought + change.max(0));
            assert!(
                change.abs() <= market.limits[fill.index as usize][usize::from(change > 0)]
                    && market.positions().contains(&position)
            );
        }
        assert_eq!((position, bought), (0, volume), "{market:?}");
        let scored = solve(&rules, &Include::default(), &ticks.clone().with_fills(&answer.fills)).unwrap().totals;
        assert_eq!(scored.achieved_profit.unwrap_or_default(), answer.totals.profit, "{market:?}");

        // What a stream has sent is final, so it begins the plan however the input goes on, and if it ends.
        let mut solver = Solver::new(&rules, &Include::default().with_trades()).unwrap();
        let mut sent: Vec<Event> = Vec::new();
        for at in 0..ticks.len() {
            sent.extend(solver.feed(&ticks.slice(0, at..at + 1)).unwrap());
            let ended = solve(&rules, &Include::default().with_trades(), &ticks.slice(0, 0..at + 1)).unwrap();
            assert!(ended.fills.starts_with(&Solution::of(sent.iter().cloned()).fills));
        }
        assert_eq!(Solution::of(sent.into_iter().chain(solver.finish().unwrap())), answer);
    }
}

#[test]
fn ticks_whose_lots_went_unused_are_forgotten() {
    let rules = Rules::builder().max_position(2.into()).max_order(1.into()).scale(0).build().unwrap();
    let mut solver = Solver::new(&rules, &Include::default().with_trades()).unwrap();
    // The first purchase stays open, while each later one is displaced by a cheaper one.
    let asks = Vec::from_iter((0..100_000).map(|at| if at == 0 { 5 } else { 200_000 - at }));
    solver.feed(&Ticks::fixed_quotes(vec![0; asks.len()], asks)).unwrap();
    assert!(solver.heap_bytes() < 400_000, "{}", solver.heap_bytes());
}
