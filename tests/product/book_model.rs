//! Books as a plain model: every version in a map, and each score worked out from the start.

use std::{collections::BTreeMap, ops::Range};

use fastrand::Rng;

use crate::support::{bust, execution, pb};

#[derive(Clone, Copy, Debug)]
struct Trade {
    time: i64,
    quantity: i64,
    price: i64,
}

/// By account, id and version. `None` is a bust.
#[derive(Clone, Default)]
pub struct BookModel(BTreeMap<&'static str, BTreeMap<u32, BTreeMap<u64, Option<Trade>>>>);

/// By account: the achieved profit, the best, the carry cost, the two positions and the count of executions.
pub type Figures = BTreeMap<String, [i64; 6]>;

pub fn figures_of(book: &pb::BookScore) -> Option<[i64; 6]> {
    let pb::BookScore { achieved_profit, profit, carry_cost, opening_position, position, execution_count, .. } = book;
    let texts = [achieved_profit, profit, carry_cost, opening_position, position, &execution_count.to_string()];
    book.error.is_none().then(|| texts.map(|text| text.parse().unwrap()))
}

impl BookModel {
    /// New executions, corrections, busts, old versions that come late, and repeats. The model has them at once.
    pub fn draw(&mut self, random: &mut Rng, series: &str, times: Range<i64>, count: usize) -> Vec<pb::Execution> {
        let mut draw_one = |_| {
            let account = random.choice(["x", "y", "z"]).unwrap();
            let book = self.0.entry(account).or_default();
            let id = if random.u8(..3) == 0 { random.u32(..=book.len() as u32) } else { book.len() as u32 };
            let version = random.u64(..4);
            // Times are coarse, so that many executions share one.
            let time = times.start + (times.end - times.start) / 200 * random.i64(..200).rem_euclid(200);
            let new = Trade { time, quantity: random.i64(-3..=3), price: random.i64(0..1_000_000_000) };
            let drawn = Some(new).filter(|_| version == 0 || random.u8(..4) > 0);
            let id_text = format!("{id:06}");
            match *book.entry(id).or_default().entry(version).or_insert(drawn) {
                Some(Trade { time, quantity, price }) => {
                    pb::Execution { version, ..execution(account, series, &id_text, time, quantity, price) }
                }
                None => bust(account, series, &id_text, version),
            }
        };
        (0..count).map(&mut draw_one).collect()
    }

    /// `ticks` are all that there ever were, as times and prices. The rules are a flat `fee`.
    pub fn score(&self, ticks: &[(i64, i64)], window: Range<i64>, fee: i64) -> Figures {
        let before = |time: i64| ticks.partition_point(|tick| tick.0 < time);
        let score = |book: &BTreeMap<u32, BTreeMap<u64, Option<Trade>>>| {
            let mut trades = Vec::from_iter(book.values().filter_map(|versions| *versions.values().next_back()?));
            trades.sort_by_key(|trade| trade.time);
            let value_at = |time: i64| {
                let (mut cash, mut position, mut last_price) = (0, 0_i64, 0);
                for trade in trades.iter().filter(|trade| trade.time < time && trade.quantity != 0) {
                    let closed =
                        if trade.quantity * position < 0 { trade.quantity.abs().min(position.abs()) } else { 0 };
                    cash -= trade.quantity * trade.price + closed * fee;
                    position += trade.quantity;
                    last_price = trade.price;
                }
                let closing = ticks[..before(time)].last().map(|tick| position * tick.1 - position.abs() * fee);
                (cash + closing.unwrap_or(position * last_price), position)
            };
            let [(opening, carried), (closing, position)] = [window.start, window.end].map(value_at);
            let within = Vec::from_iter(trades.iter().filter(|trade| window.contains(&trade.time)));
            let mut held = vec![0, carried];
            for same_time in within.chunk_by(|a, b| a.time == b.time) {
                held.push(held.last().unwrap() + same_time.iter().map(|trade| trade.quantity).sum::<i64>());
            }
            let [least, most] = [held.iter().min(), held.iter().max()].map(|extreme| *extreme.unwrap());
            let prices = &ticks[before(window.start).saturating_sub(1)..before(window.end)];
            let best = best_for_one_unit(prices, fee, most > 0, least < 0) * most.max(-least);
            let carry_cost = if before(window.start) > 0 { carried.abs() * fee } else { 0 };
            [closing - opening, best, carry_cost, carried, position, within.len() as i64]
        };
        self.0.iter().map(|(account, book)| (account.to_string(), score(book))).collect()
    }
}

fn best_for_one_unit(ticks: &[(i64, i64)], fee: i64, may_buy: bool, may_sell: bool) -> i64 {
    let (mut flat, mut long, mut short) = (0, i64::MIN / 2, i64::MIN / 2);
    for &(_, price) in ticks {
        flat = flat.max(long + price - fee).max(short - price - fee);
        long = if may_buy { long.max(flat - price) } else { long };
        short = if may_sell { short.max(flat + price) } else { short };
    }
    flat
}
