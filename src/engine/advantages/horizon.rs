//! The tick from which no later price can change a row's advantages.
//!
//! Each tick turns the backward table after it into the table before it. Those steps compose. Once the steps of the
//! ticks after a row give the same table whatever comes after them, the row is known.

use crate::engine::machine::Worth;

/// What some consecutive ticks do to the backward table.
pub trait Stretch: Copy {
    fn then(self, later: Self) -> Self;

    /// Whether nothing after these ticks matters before them. More ticks on either side keep that so.
    fn hide_the_future(self) -> bool;
}

/// With one side, a tick clamps the value of holding between what selling fetches and what buying costs.
#[derive(Clone, Copy)]
pub struct Clamp<W> {
    pub low: W,
    pub high: W,
}

impl<W: Worth> Stretch for Clamp<W> {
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

impl Transitions {
    pub fn of(buy: i128, sell: i128, fee: i128) -> Self {
        let (exits, entries) = ([0, sell - fee, -buy - fee], [0, -buy, sell]);
        let cash = |from: usize, to: usize| {
            if from == to { (exits[from] + entries[to]).max(0) } else { exits[from] + entries[to] }
        };
        Self(std::array::from_fn(|from| std::array::from_fn(|to| cash(from, to))))
    }
}

impl Stretch for Transitions {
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

/// Calls `note` with each row, in order, and the first tick by which it is known, or `length`.
///
/// The ticks after the oldest unknown row are a queue made of two stacks, so each is composed only a few times.
#[inline]
pub fn horizons<S: Stretch>(length: usize, step: impl Fn(usize) -> S, mut note: impl FnMut(usize, usize)) {
    // `older` has the steps from each of its ticks to its newest, with the oldest on top. `newer` has those of the rest.
    let (mut older, mut newer, mut row) = (Vec::<S>::new(), None::<S>, 0);
    for tick in 1..length {
        let recent = newer.map_or(step(tick), |newer| newer.then(step(tick)));
        while older.pop_if(|steps| steps.then(recent).hide_the_future()).is_some() {
            note(row, tick);
            row += 1;
        }
        newer = Some(recent);
        if older.is_empty() && recent.hide_the_future() {
            let (mut from, mut steps) = (tick, step(tick));
            while !steps.hide_the_future() {
                older.push(steps);
                from -= 1;
                steps = step(from).then(steps);
            }
            (row..from).for_each(|row| note(row, tick));
            (row, newer) = (from, None);
        }
    }
    (row..length).for_each(|row| note(row, length));
}
