//! The series that are measured, and the textbook loops that check and pace the engine.

use std::hint::black_box;

use crate::{measure::file_named_by, support::walk};

/// Each with a fee that leaves it some trades. The real day has its own length.
pub fn all(length: usize) -> Vec<(&'static str, Vec<i64>, i64)> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut made =
        |price: &mut dyn FnMut(i64, i64) -> i64| (0..length as i64).map(|at| price(at, random.i64(0..1000))).collect();
    let mut shapes = vec![
        ("walk", walk(1, length), 10),
        ("noise", made(&mut |_, noise| noise), 10),
        ("rising", made(&mut |at, _| at), 10),
        ("sawtooth", made(&mut |at, _| at % 50), 10),
        ("widening", made(&mut |at, _| at * (1 - 2 * (at % 2))), 10),
    ];
    shapes.extend(real_day().map(|prices| ("a real day", prices, 150)));
    shapes
}

/// A day of real trades, with the price in the second field.
fn real_day() -> Option<Vec<i64>> {
    let text = file_named_by("BENCH_TICKS")?;
    Some(text.lines().map(|line| line.split(',').nth(1).unwrap().parse().unwrap()).collect())
}

/// The textbook table with one idle tick between an exit and the next entry, which is a re-entry delay of 2.
pub fn textbook_with_cooldown(cap: Option<u32>, fee: i64, prices: &[i64]) -> i64 {
    // Each state is the cash when holding, when flat, and when flat a tick earlier.
    let start = [i64::MIN / 2, 0, 0];
    let step = |[hold, release, _]: [i64; 3], ready: i64, price: i64| {
        [hold.max(ready - price), release.max(hold + price - fee), release]
    };
    let Some(cap) = cap else {
        return black_box(prices).iter().fold(start, |state, &price| step(state, state[2], price))[1];
    };
    let mut layers = vec![start; cap as usize];
    for &price in black_box(prices) {
        let mut ready = 0;
        for state in &mut layers {
            (ready, *state) = (state[2], step(*state, ready, price));
        }
    }
    layers[layers.len() - 1][1]
}

/// The textbook table with no cap, in which a sale needs what was held `ticks` earlier. Those are 1 to 15.
pub fn textbook_with_hold(ticks: usize, fee: i64, prices: &[i64]) -> i64 {
    let mut holds = [i64::MIN / 2; 16];
    let (mut hold, mut release) = (i64::MIN / 2, 0);
    for (at, &price) in black_box(prices).iter().enumerate() {
        release = release.max(holds[at.wrapping_sub(ticks) % 16] + price - fee);
        hold = hold.max(release - price);
        holds[at % 16] = hold;
    }
    release
}

/// The hold/release table, a tick at a time.
pub struct Textbook {
    hold: Vec<i64>,
    release: Vec<i64>,
    capped: bool,
    fee: i64,
}

impl Textbook {
    pub fn new(cap: Option<u32>, fee: i64) -> Self {
        let layers = cap.unwrap_or(1) as usize;
        Self { hold: vec![i64::MIN / 2; layers], release: vec![0; layers], capped: cap.is_some(), fee }
    }

    pub fn solve(cap: Option<u32>, fee: i64, prices: &[i64]) -> i64 {
        Self::new(cap, fee).feed(black_box(prices).iter().copied())
    }

    /// Returns the best profit so far. No cap and a cap of two keep their state in registers, as their textbook forms do.
    pub fn feed(&mut self, prices: impl Iterator<Item = i64>) -> i64 {
        let fee = self.fee;
        match (self.capped, &mut self.hold[..], &mut self.release[..]) {
            (false, [hold], [release]) => {
                let step = |(hold, release): (i64, i64), price: i64| {
                    (hold.max(release - price), release.max(hold + price - fee))
                };
                (*hold, *release) = prices.fold((*hold, *release), step);
            }
            (true, [hold_1, hold_2], [release_1, release_2]) => {
                let step = |[hold_1, release_1, hold_2, release_2]: [i64; 4], price: i64| {
                    [
                        hold_1.max(-price),
                        release_1.max(hold_1 + price - fee),
                        hold_2.max(release_1 - price),
                        release_2.max(hold_2 + price - fee),
                    ]
                };
                [*hold_1, *release_1, *hold_2, *release_2] =
                    prices.fold([*hold_1, *release_1, *hold_2, *release_2], step);
            }
            (_, hold, release) => prices.for_each(|price| {
                let mut below = 0;
                for (hold, release) in hold.iter_mut().zip(&mut *release) {
                    let before = std::mem::replace(release, (*release).max(*hold + price - fee));
                    *hold = (*hold).max(below - price);
                    below = before;
                }
            }),
        }
        self.release[self.release.len() - 1]
    }
}
