//! Seeded cases, and ways to run the engine on them.

use fastrand::Rng;

use super::oracle::Case;
use crate::{
    driver::{Event, Solver},
    engine::Backend,
    model::{Decimal, Direction, Include, MAX_GRID_UNITS, Objective, Prices, Quotes, Rules, Solution, Terms, Ticks},
};

pub const EVERYTHING: Include = Include { trades: true, frontier: true, periods: None, labels: false };
pub const SHAPES: usize = 8;

pub fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.usize(..choices.len())]
}

/// Two ticks share each second.
pub fn time_of(index: i64) -> i64 {
    (index / 2 - 5) * 1_000_000_000
}

/// Walk, noise, flat, rising, sawtooth, narrowing, widening, and a walk with jumps.
pub fn shape(random: &mut Rng, kind: usize, length: usize) -> Vec<i64> {
    let mut level = 0;
    (0..length as i64)
        .map(|at| {
            let sign = 1 - 2 * (at % 2);
            level += random.i64(-3..=3) * if kind == 7 && random.u8(..40) == 0 { 15 } else { 1 };
            [level, random.i64(-6..=6), 5, at, at % 7, sign * (length as i64 - at), sign * at, level][kind]
        })
        .collect()
}

/// Any combination of rules, over `prices` with or without a spread, small, or near the end of 64-bit work or of the range.
pub fn case(random: &mut Rng, prices: Vec<i64>, caps: &[u32]) -> Case {
    let log = random.u8(..6) == 0;
    let lift = if log { 4 - prices.iter().min().unwrap_or(&0) } else { pick(random, &[0, 0, 100]) };
    let reach = prices.iter().map(|price| (price + lift).abs() + 4).max().unwrap_or(1);
    let unit =
        pick(random, &[1, 1, 1, (1 << 56) / reach, (1 << 57) / reach, (1 << 50) / reach, MAX_GRID_UNITS / reach]);
    let spread = random.bool();
    let bids: Vec<i64> = prices.iter().map(|price| (price + lift) * unit).collect();
    let asks = bids.iter().map(|bid| bid + if spread { random.i64(-2..=3) * unit } else { 0 }).collect();
    let scale = pick(random, &[0, 2, 9]);
    let terms = Terms {
        max_trades: (random.u8(..3) > 0).then(|| pick(random, caps)),
        fee: Decimal::new(if log { 0 } else { pick(random, &[0, 0, 10, 20, 5, 70]) * i128::from(unit) }, scale + 1),
        fee_rate: pick(random, &["0", "0", "0", "0.01", "0.25", "0.00000123"]).parse().unwrap(),
        reentry_delay: pick(random, &[0, 0, 0, 0, 1, 2, 3, 40, u32::MAX]),
        direction: Some(pick(random, &[Direction::Long, Direction::Long, Direction::Short, Direction::Both])),
        objective: if log { Objective::LogReturn } else { Objective::Profit },
        scale: Some(scale),
        ..Terms::default()
    };
    Case { terms, bids, asks }
}

pub fn short_case(random: &mut Rng) -> Case {
    let (kind, length) = (random.usize(..2), random.usize(0..=8));
    let prices = shape(random, kind, length);
    case(random, prices, &[0, 1, 1, 2, 2, 3, 100, 1_000_000_000])
}

pub fn long_case(random: &mut Rng, number: usize) -> Case {
    let length = random.usize(50..400);
    let prices = shape(random, number % SHAPES, length);
    case(random, prices, &[1, 2, 3, 5, 17, 64, 65, 90, 20_000, 1_000_000_000])
}

impl Case {
    pub fn rules(&self) -> Rules {
        self.terms.clone().check().unwrap()
    }

    pub fn ticks(&self) -> Ticks<'_> {
        let quotes = Quotes::new(&self.bids, Some(&self.asks).filter(|&asks| *asks != self.bids));
        Ticks::new(Prices::Fixed(quotes)).with_times(Vec::from_iter((0..self.bids.len() as i64).map(time_of)))
    }

    pub fn solve(&self, include: Include) -> Solution {
        crate::solve(&self.rules(), &include, &self.ticks()).unwrap()
    }

    pub fn solve_in(&self, batches: &[Ticks<'_>], include: Include, backend: Backend) -> Solution {
        let mut solver = Solver::new(&self.rules(), &include).unwrap().with_backend(backend);
        let events: Vec<Event> = batches.iter().flat_map(|batch| solver.feed(batch).unwrap()).collect();
        Solution::of(events.into_iter().chain(solver.finish().unwrap()))
    }
}
