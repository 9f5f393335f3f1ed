//! The tick from which no later price can change a row's advantages.
//!
//! Each tick turns the backward table after it into the table before it. Those steps compose. Once the steps of the
//! ticks after a row give the same table whatever comes after them, the row is known.

use crate::engine::machine::Worth;

/// What some consecutive ticks do to the backward table.
pub trait Stretch<W>: Copy {
    fn of_tick(buy: W, sell: W, fee: W) -> Self;

    fn then(self, later: Self) -> Self;

    /// Whether nothing after these ticks matters before them. More ticks on either side keep that so.
    fn hide_the_future(self) -> bool;
}

/// With one side, a tick clamps the value of holding between what selling fetches and what buying costs.
#[derive(Clone, Copy)]
pub struct Clamp<W> {
    low: W,
    high: W,
}

impl<W: Worth> Stretch<W> for Clamp<W> {
    #[inline]
    fn of_tick(buy: W, sell: W, fee: W) -> Self {
        Self { low: sell - fee, high: buy }
    }

    #[inline]
    fn then(self, later: Self) -> Self {
        Self { low: self.low.max(later.low), high: self.high.min(later.high) }
    }

    #[inline]
    fn hide_the_future(self) -> bool {
        self.low >= self.high
    }
}

/// With both sides, a crossed tick lets one side's future reach the other's past. So all of the best cash from each
/// state to each state is kept, in the order flat, long, short.
#[derive(Clone, Copy)]
pub struct Transitions([[i128; 3]; 3]);

impl<W: Worth> Stretch<W> for Transitions {
    fn of_tick(buy: W, sell: W, fee: W) -> Self {
        let [buy, sell, fee]: [i128; 3] = [buy, sell, fee].map(W::into);
        let (exits, entries) = ([0, sell - fee, -buy - fee], [0, -buy, sell]);
        let cash = |from: usize, to: usize| {
            if from == to { (exits[from] + entries[to]).max(0) } else { exits[from] + entries[to] }
        };
        Self(std::array::from_fn(|from| std::array::from_fn(|to| cash(from, to))))
    }

    #[inline]
    fn then(self, Self(later): Self) -> Self {
        let through =
            |row: [i128; 3], to: usize| (row[0] + later[0][to]).max(row[1] + later[1][to]).max(row[2] + later[2][to]);
        Self(self.0.map(|row| std::array::from_fn(|to| through(row, to))))
    }

    #[inline]
    fn hide_the_future(self) -> bool {
        let [flat, others @ ..] = self.0;
        others.iter().all(|row| (1..3).all(|to| row[to] - flat[to] == row[0] - flat[0]))
    }
}

/// The ticks after the oldest row that is not yet known. They are a queue made of two stacks, so each is composed only
/// a few times.
pub struct Horizons<W, S> {
    /// The steps from each of the older ticks to the newest of them, with the oldest on top.
    older: Vec<S>,
    /// What buying and selling are worth at the rest, and their steps together if there are any.
    newer: Vec<[W; 2]>,
    newer_steps: S,
    row: usize,
    tick_count: usize,
    fee: W,
}

impl<W: Worth, S: Stretch<W>> Horizons<W, S> {
    pub fn new(fee: W) -> Self {
        Self {
            older: Vec::new(),
            newer: Vec::new(),
            newer_steps: S::of_tick(fee, fee, fee),
            row: 0,
            tick_count: 0,
            fee,
        }
    }

    /// Takes the next ticks. Each row that one of them makes known has its place in `known` raised to that tick,
    /// counted from `first_index`.
    #[inline(never)]
    pub fn extend(&mut self, buy: &[W], sell: &[W], known: &mut [u64], first_index: usize) {
        let fee = self.fee;
        let step = |[buy, sell]: [W; 2]| S::of_tick(buy, sell, fee);
        let mut note = |row: usize, tick: usize| known[row] = known[row].max((first_index + tick) as u64);
        // No row comes before the first tick.
        let skipped = usize::from(self.tick_count == 0);
        let start = self.newer.len();
        self.newer.extend(buy.iter().zip(sell).skip(skipped).map(|(&buy, &sell)| [buy, sell]));
        let mut older = std::mem::take(&mut self.older);
        let mut newer_steps = self.newer_steps;
        let mut newer_from = 0;
        let mut row = self.row;
        for (at, tick) in (start..self.newer.len()).zip(self.tick_count + skipped..) {
            let mut steps = step(self.newer[at]);
            let recent = if at == newer_from { steps } else { newer_steps.then(steps) };
            while older.pop_if(|steps| steps.then(recent).hide_the_future()).is_some() {
                note(row, tick);
                row += 1;
            }
            newer_steps = recent;
            if older.is_empty() && recent.hide_the_future() {
                while !steps.hide_the_future() {
                    older.push(steps);
                    steps = step(self.newer[at - older.len()]).then(steps);
                }
                (row..tick - older.len()).for_each(|row| note(row, tick));
                row = tick - older.len();
                newer_from = at + 1;
            }
        }
        self.newer.drain(..newer_from);
        self.older = older;
        self.newer_steps = newer_steps;
        self.row = row;
        self.tick_count += buy.len();
    }

    /// The first row that the ticks so far have left open.
    pub fn unknown_from(&self) -> usize {
        self.row
    }
}
