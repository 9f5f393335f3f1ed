//! How much better it is to be long, or short, after a tick than to be flat, for one unit with no cap and no wait.
//!
//! A forward table has the best cash in each state after a tick, and a backward table the best from there on. Their sum
//! is the best plan through that state. Only differences from being flat matter, so each table is one number a side:
//!
//! ```text
//! forward:   gain  = max(0, long + sell - fee, short - buy - fee)    the best profit grows by this
//!            long  = max(long - gain, -buy)
//!            short = max(short - gain, sell)
//! backward:  entry = max(0, long - buy, short + sell)                what being flat before this tick is worth
//!            long  = max(long - entry, sell - fee)
//!            short = max(short - entry, -buy - fee)
//! ```
//!
//! An entry advantage is the backward table with the cost of entering, so no earlier price bears on it.
//!
//! Fresh memory costs more than all this arithmetic. So the tables exist for only one block of ticks at a time: a first
//! pass keeps the backward table at the end of each block, and the second works out the rest of it again.

mod horizon;
mod money;

use horizon::{Clamp, Horizons, Stretch, Transitions};
use money::Money;

use super::{
    grid::GridTicks,
    machine::{MAX_SWEEP_TICKS, UNREACHED, Worth},
    scan::Backend,
    valuation::Valuation,
};
use crate::model::{Decimal, Direction, Labels, Rules};

/// Fills what buying and selling are worth at some ticks.
type Value<'a, W> = &'a dyn Fn(GridTicks<'_>, &mut [W], &mut [W]);

/// The labels that come from the two tables, for the ticks of one session.
pub struct Advantages<'a> {
    pub rules: &'a Rules,
    pub backend: Backend,
    /// The best profit of the sessions before this one.
    pub profit: Decimal,
}

impl Advantages<'_> {
    /// Whether the rules have any.
    pub fn exist_under(rules: &Rules) -> bool {
        rules.terms().max_trades.is_none() && !rules.have_a_wait() && rules.terms().order_limit().is_none()
    }

    /// Adds the advantages and profits of a session, whose ticks are not empty. `labels` already has its positions, and
    /// for its known indices the ticks by which those had settled. `None` is a total past 37 digits.
    pub fn add(&mut self, ticks: GridTicks<'_>, labels: &mut Labels) -> Option<()> {
        let valuation = &Valuation::new(self.rules);
        let narrow = valuation.narrow_prices();
        let backend = self.backend;
        match ticks.first_outside(narrow, backend) {
            None => self.add_in(ticks, valuation, labels, &|ticks, buy, sell| {
                valuation.narrow_worths(ticks, narrow, buy, sell, backend);
            }),
            Some(_) => self.add_in(ticks, valuation, labels, &|ticks, buy, sell| {
                valuation.worths(ticks, buy, sell, |worth| worth);
            }),
        }
    }

    fn add_in<W: Worth>(
        &mut self,
        ticks: GridTicks<'_>,
        valuation: &Valuation,
        labels: &mut Labels,
        value: Value<'_, W>,
    ) -> Option<()> {
        match self.rules.terms().sides() {
            Direction::Long => self.add_sides::<W, Clamp<W>, true, false>(ticks, valuation, labels, value),
            Direction::Short => self.add_sides::<W, Clamp<W>, false, true>(ticks, valuation, labels, value),
            Direction::Both => self.add_sides::<W, Transitions, true, true>(ticks, valuation, labels, value),
        }
    }

    fn add_sides<W: Worth, S: Stretch<W>, const LONG: bool, const SHORT: bool>(
        &mut self,
        ticks: GridTicks<'_>,
        valuation: &Valuation,
        labels: &mut Labels,
        value: Value<'_, W>,
    ) -> Option<()> {
        let money = Money::new(valuation, self.rules.terms().max_position.map(Decimal::trimmed), self.backend);
        let length = ticks.bids.len();
        let first = ticks.first_index as usize;
        let blocks = (0..length).step_by(MAX_SWEEP_TICKS).map(|start| start..length.min(start + MAX_SWEEP_TICKS));
        let mut tables = Tables::<W, LONG, SHORT>::new(length.min(MAX_SWEEP_TICKS), valuation);

        let mut block_ends = vec![[Tables::<W, LONG, SHORT>::never(); 2]];
        for block in blocks.clone().skip(1).rev() {
            let before = tables.go_backward(ticks.slice(block), value, block_ends[block_ends.len() - 1]);
            block_ends.push(before);
        }

        let mut sides = [
            LONG.then_some([&mut labels.long_advantages, &mut labels.long_entry_advantages]),
            SHORT.then_some([&mut labels.short_advantages, &mut labels.short_entry_advantages]),
        ];
        sides.iter_mut().flatten().flatten().for_each(|column| column.reserve(length));
        labels.profits.reserve(length);
        let known = &mut labels.known_indices[first..first + length];
        let mut horizons = Horizons::<W, S>::new(tables.fee);
        for (block, &block_end) in blocks.zip(block_ends.iter().rev()) {
            tables.go_backward(ticks.slice(block.clone()), value, block_end);
            tables.go_forward(&mut known[block.clone()]);
            money.extend_totals(&mut labels.profits, self.profit, &tables.totals[..block.len()])?;
            let count = block.len() - usize::from(block.end == length);
            for (side, columns) in sides.iter_mut().enumerate() {
                for (column, worths) in columns.iter_mut().flatten().zip([&tables.advantages, &tables.backward]) {
                    money.extend(column, &worths[side][..count])?;
                }
            }
            horizons.extend(&tables.buy[..block.len()], &tables.sell, known, first);
        }
        known[horizons.unknown_from()..].fill((first + length) as u64);
        sides.iter_mut().flatten().flatten().for_each(|column| column.push(f64::NAN));
        self.profit = money.exact(tables.total)?.plus(self.profit)?;
        Some(())
    }
}

/// The two tables for one block of ticks. Each pair is for being long and for being short.
struct Tables<W, const LONG: bool, const SHORT: bool> {
    fee: W,
    buy: Vec<W>,
    sell: Vec<W>,
    /// After each tick. Going forward turns these into the entry advantages.
    backward: [Vec<W>; 2],
    advantages: [Vec<W>; 2],
    /// The best profit after each tick.
    totals: Vec<i128>,
    /// The forward table and the best profit after the last tick that it has reached.
    forward: [W; 2],
    total: i128,
}

impl<W: Worth, const LONG: bool, const SHORT: bool> Tables<W, LONG, SHORT> {
    fn new(width: usize, valuation: &Valuation) -> Self {
        let column = || vec![W::from(false); width];
        Self {
            fee: W::from_wide(valuation.fee),
            buy: column(),
            sell: column(),
            backward: [column(), column()],
            advantages: [column(), column()],
            totals: vec![0; width],
            forward: [Self::never(); 2],
            total: 0,
        }
    }

    fn never() -> W {
        W::from_wide(-UNREACHED)
    }

    /// The best of doing nothing and what the allowed sides give.
    #[inline(always)]
    fn best(long: W, short: W) -> W {
        let zero = W::from(false);
        zero.max(if LONG { long } else { zero }).max(if SHORT { short } else { zero })
    }

    /// `value` less the `gain` of the best move. With one side, that move can only be the one that is worth `value`
    /// less `limit`, and the result is found sooner without waiting for the gain.
    #[inline(always)]
    fn less(value: W, gain: W, limit: W) -> W {
        if LONG && SHORT { value - gain } else { value.min(limit) }
    }

    /// Moves to the block of `ticks`. Takes the backward table after them, and returns the one before them.
    fn go_backward(&mut self, ticks: GridTicks<'_>, value: Value<'_, W>, [mut long, mut short]: [W; 2]) -> [W; 2] {
        let count = ticks.bids.len();
        let [buy, sell] = [&mut self.buy[..count], &mut self.sell[..count]];
        value(ticks, buy, sell);
        let [longs, shorts] = self.backward.each_mut().map(|column| &mut column[..count]);
        for at in (0..count).rev() {
            let entry = Self::best(long - buy[at], short + sell[at]);
            if LONG {
                longs[at] = long;
                long = Self::less(long, entry, buy[at]).max(sell[at] - self.fee);
            }
            if SHORT {
                shorts[at] = short;
                short = Self::less(short, entry, -sell[at]).max(-buy[at] - self.fee);
            }
        }
        [long, short]
    }

    /// `settled` has the tick by which each row's position had settled. The advantages decide the position, so that
    /// tick is kept only where the two best states are equal.
    #[inline(never)]
    fn go_forward(&mut self, settled: &mut [u64]) {
        let count = settled.len();
        let [buy, sell] = [&self.buy[..count], &self.sell[..count]];
        let [later_longs, later_shorts] = self.backward.each_mut().map(|column| &mut column[..count]);
        let [longs, shorts] = self.advantages.each_mut().map(|column| &mut column[..count]);
        let totals = &mut self.totals[..count];
        let [mut long, mut short] = self.forward;
        let mut total = self.total;
        for at in 0..count {
            let gain = Self::best(long + sell[at] - self.fee, short - buy[at] - self.fee);
            total += gain.into();
            totals[at] = total;
            let mut ahead = [Self::never(); 2];
            if LONG {
                long = Self::less(long, gain, self.fee - sell[at]).max(-buy[at]);
                ahead[0] = long + later_longs[at];
                longs[at] = ahead[0];
                later_longs[at] = later_longs[at] - buy[at];
            }
            if SHORT {
                short = Self::less(short, gain, self.fee + buy[at]).max(sell[at]);
                ahead[1] = short + later_shorts[at];
                shorts[at] = ahead[1];
                later_shorts[at] = later_shorts[at] + sell[at];
            }
            let has_tie = (ahead[0].max(ahead[1]) == W::from(false)) | (ahead[0] == ahead[1]);
            settled[at] *= u64::from(has_tie);
        }
        self.forward = [long, short];
        self.total = total;
    }
}
